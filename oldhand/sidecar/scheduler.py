"""Decide when a project is reflected on, and keep a worker process for as long as there is work.

In a process of its own, reflection takes neither the interpreter nor a core from a hook.
"""

import asyncio
import contextlib
import json
import logging
import sys
import time
from collections.abc import Coroutine, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cachetools import LRUCache

from oldhand.engine.retention import expire_everywhere
from oldhand.errors import OldhandError
from oldhand.models.event import Event
from oldhand.rules import loader
from oldhand.service import has_unsent
from oldhand.settings import Settings
from oldhand.sidecar import urgency
from oldhand.sidecar.dispatcher import STORE_FAULTS
from oldhand.sidecar.project_thread import ProjectThread
from oldhand.signals.session import has_failed
from oldhand.store.journal import schema
from oldhand.store.journal.events import MAX_ATTEMPTS, Journal
from oldhand.store.project import Project, every_project

_LINGER_SECONDS = 10
_ROUND_SECONDS = 6 * 3_600

_log = logging.getLogger(__name__)

_Project = tuple[Path, Settings]


@dataclass
class _Turn:
    said: list[str] = field(default_factory=list)
    has_failure: bool = False


class Scheduler:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._wanted: dict[_Project, None] = {}
        self._alarms: dict[_Project, asyncio.TimerHandle] = {}
        self._at_once: dict[_Project, set[str]] = {}
        self._turns: LRUCache[str, _Turn] = LRUCache(2_000)
        self._has_work = asyncio.Event()
        self._worker: asyncio.subprocess.Process | None = None
        self._built_in_rules = loader.from_folders({})
        """They only decide how soon a turn is read. A project's own are on its thread."""
        self._deaths = 0
        self._tasks: set[asyncio.Task[None]] = set()

    @property
    def is_busy(self) -> bool:
        return bool(self._wanted or self._worker or self._alarms)

    def start(self) -> None:
        self._spawn(self._look_after_all())
        self._spawn(self._serve())

    def on_events(self, thread: ProjectThread, events: Sequence[Event]) -> None:
        project = (thread.root, thread.settings)
        for event in events:
            self._follow(thread, event)
        if events and project not in self._alarms:
            self._ask_later(project, thread.settings.idle_seconds)

    async def close(self) -> None:
        """What is cut short stays due."""
        for task in self._tasks:
            task.cancel()
        await self._dismiss()

    def _follow(self, thread: ProjectThread, event: Event) -> None:
        is_new = event.session not in self._turns  # not every client announces a session
        turn = self._turns.setdefault(event.session, _Turn())
        if (
            event.kind == "session_start" or (is_new and event.kind == "task")
        ) and not event.parent:
            self._spawn(self._ask_for_earlier(thread, event.session))
        if event.kind == "task":
            turn.said.append(event.text)
        elif event.kind in ("tool_result", "tool_failure"):
            turn.has_failure |= has_failed(event, self._built_in_rules)
        elif event.kind in ("task_done", "task_failed", "session_end"):
            self._turns[event.session] = _Turn()
            # The end of a turn is worth a run only if it can teach the sessions beside it.
            if turn.has_failure or event.kind != "task_done":
                self._spawn(self._ask_once_recorded(thread))
            elif turn.said:
                self._spawn(self._ask_if_a_rule(thread, turn.said))

    def _ask(self, project: _Project) -> None:
        self._wanted[project] = None
        self._has_work.set()

    def _ask_later(self, project: _Project, seconds: float) -> None:
        def ring() -> None:
            del self._alarms[project]
            self._ask(project)

        if project in self._alarms:
            self._alarms[project].cancel()
        self._alarms[project] = asyncio.get_running_loop().call_later(seconds + 0.1, ring)

    async def _ask_once_recorded(self, thread: ProjectThread) -> None:
        await asyncio.wait([asyncio.wrap_future(thread.submit(lambda _: None))])
        self._ask((thread.root, thread.settings))

    async def _ask_if_a_rule(self, thread: ProjectThread, said: Sequence[str]) -> None:
        with contextlib.suppress(*STORE_FAULTS):  # the dispatcher reports those
            if await asyncio.wrap_future(
                thread.submit(lambda e: urgency.may_change_a_rule(e, said))
            ):
                self._ask((thread.root, thread.settings))

    async def _ask_for_earlier(self, thread: ProjectThread, started: str) -> None:
        with contextlib.suppress(*STORE_FAULTS):
            if left := await asyncio.wrap_future(
                thread.submit(lambda service: urgency.left_unread(service, started))
            ):
                self._at_once.setdefault((thread.root, thread.settings), set()).update(left)
                self._ask((thread.root, thread.settings))

    async def _look_after_all(self) -> None:
        """Also the projects that no hook speaks of."""
        while True:
            behind = await asyncio.to_thread(_with_unread_sessions, self._settings)
            for project in behind:
                self._ask((project.root, self._settings))
            states = [project.state for project in behind]
            await asyncio.to_thread(expire_everywhere, self._settings, states)
            await asyncio.sleep(_ROUND_SECONDS)

    async def _serve(self) -> None:
        while True:
            try:
                linger = _LINGER_SECONDS if self._worker else None
                await asyncio.wait_for(self._has_work.wait(), linger)
            except TimeoutError:
                await self._dismiss()
                continue
            self._has_work.clear()
            while self._wanted:
                project = next(iter(self._wanted))
                del self._wanted[project]
                if (again := await self._reflect(project)) is not None:
                    self._ask_later(project, max(again - time.time(), 0))

    async def _reflect(self, project: _Project) -> float | None:
        """Returns when the project's next session will have gone idle."""
        root, settings = project
        at_once = sorted(self._at_once.pop(project, ()))
        request = {"root": str(root), "variables": dict(settings.variables), "at_once": at_once}
        try:
            self._worker = worker = self._worker or await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", "oldhand.sidecar.worker", str(settings.home)),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
            )
            assert worker.stdin and worker.stdout
            worker.stdin.write(json.dumps(request).encode() + b"\n")
            again: float | None = json.loads(await worker.stdout.readline())
            self._deaths = 0
            return again
        except (OSError, ValueError) as error:
            _log.warning("the worker died while reflecting on %s (%r)", root, error)
            await self._dismiss()
            self._at_once.setdefault(project, set()).update(at_once)
            self._deaths += 1
            return time.time() + 1 if self._deaths <= MAX_ATTEMPTS else None

    async def _dismiss(self) -> None:
        worker, self._worker = self._worker, None
        if worker and worker.returncode is None:
            worker.kill()
            await worker.wait()

    def _spawn(self, work: Coroutine[None, None, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)


def _with_unread_sessions(settings: Settings) -> list[Project]:
    behind = []
    for project in (each for each in every_project(settings.home) if each.root.is_dir()):
        try:
            file = project.state / "journal.sqlite"
            with contextlib.closing(schema.open_database(file, schema.JOURNAL)) as opened:
                unread = Journal(opened).unread(by_model=settings.model is not None)
                is_due = any(session.attempts < MAX_ATTEMPTS for session in unread)
                if is_due or has_unsent(project, opened):
                    behind.append(project)
        except OldhandError as error:
            _log.warning("%s", error)
    return behind
