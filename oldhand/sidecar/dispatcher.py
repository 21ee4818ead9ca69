"""Take hook calls, live or spooled, to their projects' threads."""

import contextlib
import functools
import logging
import sqlite3
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any

from cachetools import LRUCache, TTLCache

from oldhand.errors import OldhandError
from oldhand.harnesses.shared.hooks import HOLDABLE
from oldhand.models.event import Event
from oldhand.service import Service
from oldhand.settings import Settings
from oldhand.sidecar import notices
from oldhand.sidecar.backlog import Backlog
from oldhand.sidecar.calls import Call, NewerFormat, unpack
from oldhand.sidecar.open_projects import OpenProjects
from oldhand.sidecar.paths import SidecarPaths
from oldhand.sidecar.project_thread import ProjectThread
from oldhand.store.disk import explain
from oldhand.store.files.folders import stamp_of
from oldhand.store.project import find_checkout, folder_named

STORE_FAULTS = (OSError, sqlite3.Error, OldhandError)
"""The call is good and the store is not, so the call is tried again."""

_SAME_CALL_SECONDS = 2
_RETRY_SPOOLED_SECONDS = 60
_RETRY_KEPT_SECONDS = 1

_log = logging.getLogger(__name__)


class Dispatcher:
    """Used from one thread. `on_events` hears of all that a project is given."""

    def __init__(
        self,
        paths: SidecarPaths,
        on_events: Callable[[ProjectThread, Sequence[Event]], None] = lambda *_: None,
    ) -> None:
        self._paths = paths
        self._on_events = on_events
        self._threads: dict[tuple[tuple[Path, Path], Settings], ProjectThread] = {}
        self._sessions: LRUCache[tuple[str, str, Settings], ProjectThread] = LRUCache(2_000)
        self._last_calls: LRUCache[str, tuple[int | None, float, str]] = LRUCache(2_000)
        self._told: LRUCache[str, list[str]] = LRUCache(2_000)
        self._announced: LRUCache[int, str] = LRUCache(2_000)
        self._checkouts: TTLCache[tuple[Path, str], tuple[Path, Path]] = TTLCache(200, 60)
        self._taken: TTLCache[Path, None] = TTLCache(100_000, _RETRY_SPOOLED_SECONDS)
        self._open = OpenProjects()
        self._backlog = Backlog(STORE_FAULTS)
        self._next_retry = 0.0

    @property
    def threads(self) -> list[ProjectThread]:
        return list(self._threads.values())

    @property
    def is_behind(self) -> bool:
        """Whether some calls would be lost with this process."""
        return bool(self._backlog.threads)

    def thread_at(self, folder: Path, settings: Settings) -> ProjectThread:
        # Asking git takes as long as the rest of a hook. The stamp changes with `git init`.
        key = (folder, stamp_of(str(folder)))
        if key not in self._checkouts:
            self._checkouts[key] = find_checkout(folder)
        checkout = self._checkouts[key]
        if (checkout, settings) not in self._threads:
            self._threads[checkout, settings] = ProjectThread(checkout[0], settings, self._open)
        return self._threads[checkout, settings]

    def thread_for(self, session: str, folders: Sequence[str], settings: Settings) -> ProjectThread:
        """A session stays in its first project, unless the first of `folders` names one."""
        key = (session, folders[0], settings)
        if key not in self._sessions:
            folder = next(filter(None, (folder_named(f, settings.home) for f in folders)), None)
            if folder is None:
                named = next(filter(None, folders), "")
                raise OldhandError(f"{named or 'the project'} is not the full path of a folder")
            self._sessions[key] = self.thread_at(folder, settings)
        self._sessions[key].settings = settings  # equal settings may differ in their model
        return self._sessions[key]

    def observe(self, thread: ProjectThread, event: Event) -> Future[Any]:
        observed = thread.submit(lambda service: service.observe(event))
        self._on_events(thread, [event])
        return observed

    def answer(self, call: Call) -> tuple[ProjectThread, Future[Any]]:
        """The future holds what the hook is to print, or None."""
        told = self._told[call.id] = []

        def reply(service: Service, thread: ProjectThread) -> Any:
            hook, store = call.hook, service.store
            holds = hook.can_hold and store.injections.is_holding(hook.session)
            injection = service.deliver(hook.session) if hook.can_inject or holds else None
            told.extend(memory.key for memory in (injection.memories if injection else ()))
            can_say = hook.can_inject or hook.can_notify
            heeded = thread.heeded.pop(hook.session, []) if can_say else []
            notice = notices.compose(store, injection, heeded) if hook.can_notify else ""
            if injection and holds:
                return call.harness.refusal(hook, injection.context, notice)
            context = notices.for_the_agent(injection.context if injection else "", heeded)
            return call.harness.reply(hook, context, notice)

        return self._take_in(call, reply)

    def catch_up(self) -> None:
        """Try again what the store refused, and take in what was spooled."""
        for thread, events in self._backlog.take_recorded().items():
            self._on_events(thread, events)  # when it first heard, they were not there to be read
        if time.monotonic() >= self._next_retry:  # a broken project must not slow every hook
            self._next_retry = time.monotonic() + _RETRY_KEPT_SECONDS
            self._retry()
        self._read_spool()

    def close(self, timeout: float | None = None) -> None:
        self._retry()
        wait([thread.close() for thread in self.threads], timeout)

    def _retry(self) -> None:
        for thread in self._backlog.threads:
            thread.submit(functools.partial(self._backlog.record, thread))

    def _read_spool(self) -> None:
        for file in self._paths.spooled():
            if file in self._taken:
                continue
            self._taken[file] = None
            try:
                if call := unpack(file.read_bytes(), self._paths.home, is_spooled=True):
                    self._take_in_spooled(call, file)
                    continue
            except (NewerFormat, OSError):
                continue
            except Exception as error:
                _log.warning("dropped the spooled call %s: %s", file.name, error)
            with contextlib.suppress(OSError):
                file.unlink()

    def _take_in_spooled(self, call: Call, file: Path) -> None:
        # If it was answered too, the answer came too late for the hook.
        unheard = self._told.pop(call.id, [])

        def correct(service: Service, _: ProjectThread) -> None:
            service.store.injections.take_back(call.hook.session, unheard)
            service.store.injections.mark_delivered(call.hook.session, call.told)

        def finish(future: Future[None]) -> None:
            if not isinstance(future.exception(), STORE_FAULTS):
                file.unlink(missing_ok=True)

        _, future = self._take_in(call, correct)
        future.add_done_callback(finish)

    def _take_in(
        self, call: Call, then: Callable[[Service, ProjectThread], Any]
    ) -> tuple[ProjectThread, Future[Any]]:
        thread = self.thread_for(call.hook.session, call.folders, call.settings)
        events = () if self._is_repeat(call) else self._without_announced(call.hook.events)
        loaded = functools.partial(call.harness.loaded_places, thread.root, call.environment)

        def work(service: Service) -> Any:
            try:
                self._backlog.record(thread, service)
                requests = list(filter(service.asks_something, events))
                for event in thread.transcripts.before(call, events, service):
                    service.take_in(event, loaded, can_hold=call.hook.can_hold)
                for request in requests:
                    thread.heeded.setdefault(request.session, []).extend(service.heed(request))
                return then(service, thread)
            except Exception as error:
                is_bug = not isinstance(error, STORE_FAULTS)
                _log.warning("%s: %s", thread.root, explain(error), exc_info=is_bug)
                raise

        # Not in `work`, which is never reached if the store cannot be opened.
        def keep_if_refused(done: Future[Any]) -> None:
            if isinstance(done.exception(), STORE_FAULTS):
                self._backlog.keep(thread, call.id, events, loaded)

        future = thread.submit(work)
        future.add_done_callback(keep_if_refused)
        self._on_events(thread, events)
        return thread, future

    def _without_announced(self, events: Sequence[Event]) -> Sequence[Event]:
        """Some clients give a call one id in the hook before it, and another in the hook after."""
        if not events or events[0].kind != "tool_call" or events[0].tool not in HOLDABLE:
            return events
        key, result = hash((events[0].session, events[0].command)), hash(events[-1].id)
        if len(events) == 1:
            self._announced[key] = events[0].id
        elif announced := self._announced.get(result) or self._announced.pop(key, None):
            self._announced[result] = announced  # this hook may come again, from the spool
            return [events[0].model_copy(update={"id": announced}), *events[1:]]
        return events

    def _is_repeat(self, call: Call) -> bool:
        """A hook that is installed twice fires twice. The journal knows those that have ids."""
        mark, when, first = self._last_calls.get(call.hook.session, (None, 0, ""))
        is_same = mark is not None and mark == call.repeat_mark and first != call.id
        if is_same and abs(call.time - when) < _SAME_CALL_SECONDS:
            return True
        self._last_calls[call.hook.session] = (call.repeat_mark, call.time, call.id)
        return False


def settle(paths: SidecarPaths) -> None:
    """Bring spooled calls into the journal, for a command that must not miss them."""
    dispatcher = Dispatcher(paths)
    dispatcher.catch_up()
    dispatcher.close()
