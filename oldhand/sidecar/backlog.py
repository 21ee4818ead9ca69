"""Calls that the store refused, kept in memory: on a full disk they cannot be spooled either."""

import logging
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from oldhand.engine import Engine
from oldhand.models.event import Event
from oldhand.sidecar.desk import Desk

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
    """Shared by the office's thread and the desks'."""

    def __init__(self, worth_retrying: tuple[type[Exception], ...]) -> None:
        self._worth_retrying = worth_retrying
        self._lock = threading.Lock()
        self._calls: dict[Desk, dict[str, _Kept]] = {}
        self._recorded: dict[Desk, list[Event]] = {}
        self._size = 0
        self._is_full = False

    @property
    def desks(self) -> list[Desk]:
        with self._lock:
            return list(self._calls)

    def keep(
        self, desk: Desk, call: str, events: Sequence[Event], loaded: Callable[[], list[Path]]
    ) -> None:
        size = sum(_BYTES_AROUND_AN_EVENT + len(e.model_dump_json().encode()) for e in events)
        with self._lock:
            if not events or call in self._calls.get(desk, ()):
                return
            if self._size + size <= MAX_BYTES:
                self._calls.setdefault(desk, {})[call] = _Kept(events, loaded, size)
                self._size += size
            elif not self._is_full:
                self._is_full = True
                _log.warning("no room to keep more calls; those that cannot be spooled are lost")

    def record(self, desk: Desk, engine: Engine) -> None:
        """On the desk's thread, oldest first. The journal knows an event that it already has."""
        while oldest := self._oldest(desk):
            call, kept = oldest
            try:
                for event in kept.events:
                    engine.take_in(event, kept.loaded)
            except self._worth_retrying:
                raise
            except Exception:  # it would only fail again, and hold up the rest
                _log.exception("dropped the kept call %s", call)
            self._release(desk, call)

    def take_recorded(self) -> dict[Desk, list[Event]]:
        with self._lock:
            recorded, self._recorded = self._recorded, {}
        return recorded

    def _oldest(self, desk: Desk) -> tuple[str, _Kept] | None:
        with self._lock:
            return next(iter(self._calls.get(desk, {}).items()), None)

    def _release(self, desk: Desk, call: str) -> None:
        with self._lock:
            kept = self._calls[desk].pop(call)
            if not self._calls[desk]:
                del self._calls[desk]
            self._recorded.setdefault(desk, []).extend(kept.events)
            self._size, self._is_full = self._size - kept.size, False
