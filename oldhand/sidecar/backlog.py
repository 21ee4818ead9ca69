"""Calls that the store refused, kept in memory: on a full disk they cannot be spooled either."""

import logging
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from oldhand.models.event import Event
from oldhand.service import Service
from oldhand.sidecar.project_thread import ProjectThread

MAX_BYTES = 50_000_000
_BYTES_AROUND_AN_EVENT = 4_000
"""The objects that hold it, and its call's environment."""

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Kept:
    events: Sequence[Event]
    loaded: Callable[[], list[Path]]
    size: int


class Backlog:
    """Shared by the dispatcher's thread and the projects'."""

    def __init__(self, worth_retrying: tuple[type[Exception], ...]) -> None:
        self._worth_retrying = worth_retrying
        self._lock = threading.Lock()
        self._calls: dict[ProjectThread, dict[str, _Kept]] = {}
        self._recorded: dict[ProjectThread, list[Event]] = {}
        self._size = 0
        self._is_full = False

    @property
    def threads(self) -> list[ProjectThread]:
        with self._lock:
            return list(self._calls)

    def keep(
        self,
        thread: ProjectThread,
        call: str,
        events: Sequence[Event],
        loaded: Callable[[], list[Path]],
    ) -> None:
        size = sum(_BYTES_AROUND_AN_EVENT + len(e.model_dump_json().encode()) for e in events)
        with self._lock:
            if not events or call in self._calls.get(thread, ()):
                return
            if self._size + size <= MAX_BYTES:
                self._calls.setdefault(thread, {})[call] = _Kept(events, loaded, size)
                self._size += size
            elif not self._is_full:
                self._is_full = True
                _log.warning("no room to keep more calls; those that cannot be spooled are lost")

    def record(self, thread: ProjectThread, service: Service) -> None:
        """On the project's thread, oldest first. The journal knows an event that it already has."""
        while oldest := self._oldest(thread):
            call, kept = oldest
            try:
                for event in kept.events:
                    service.take_in(event, kept.loaded)
            except self._worth_retrying:
                raise
            except Exception:  # it would only fail again, and hold up the rest
                _log.exception("dropped the kept call %s", call)
            self._release(thread, call)

    def take_recorded(self) -> dict[ProjectThread, list[Event]]:
        with self._lock:
            recorded, self._recorded = self._recorded, {}
        return recorded

    def _oldest(self, thread: ProjectThread) -> tuple[str, _Kept] | None:
        with self._lock:
            return next(iter(self._calls.get(thread, {}).items()), None)

    def _release(self, thread: ProjectThread, call: str) -> None:
        with self._lock:
            kept = self._calls[thread].pop(call)
            if not self._calls[thread]:
                del self._calls[thread]
            self._recorded.setdefault(thread, []).extend(kept.events)
            self._size, self._is_full = self._size - kept.size, False
