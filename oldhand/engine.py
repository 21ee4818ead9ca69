"""One project's store and agents, put together. Every surface goes through this."""

import functools
import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from oldhand.agents.later import LaterPasses
from oldhand.agents.reading import symptoms
from oldhand.models.event import Event
from oldhand.models.injection import Injection, as_refusal, delimit
from oldhand.models.memory import Memory
from oldhand.models.reflection import Reflection
from oldhand.models.trace import Trace
from oldhand.settings import Settings
from oldhand.store.changelog import Change
from oldhand.store.project import locate
from oldhand.store.store import Store
from oldhand.tools.recall import named
from oldhand.tools.update import Editor, editing

if TYPE_CHECKING:
    from oldhand.agents.judges.model.asking import Asker
    from oldhand.agents.recall.agent import RecallAgent
    from oldhand.agents.recall.state import Loaded
    from oldhand.agents.reflection.graph import ReflectionAgent

_RESCAN_SECONDS = 1.0

_log = logging.getLogger(__name__)


class Engine:
    """Threads that share it hold `turn`. A model's pass lets go of it while the model thinks.

    A `hurried` engine puts off all that is slow. One that `waits` runs the model's pass before it
    answers; otherwise that runs in the background, and its result rides on a later event.
    """

    def __init__(
        self, directory: Path, settings: Settings, *, hurried: bool = False, waits: bool = False
    ) -> None:
        self.settings = settings
        self.turn = threading.Lock()
        self.store = Store(locate(directory, settings), settings, hurried=hurried)
        self._hurried, self._waits = hurried, waits
        self._later = LaterPasses(self.turn)

    def observe(self, event: Event) -> Injection:
        self.take_in(event, can_hold=True)
        return self.deliver(event.session)

    def take_in(self, event: Event, loaded: "Loaded" = tuple, *, can_hold: bool = False) -> None:
        """Record the event, and let the recall agent see it. Its notes wait for `deliver`."""
        number = self.store.journal.append(event)
        if number is None:
            return
        self.store.glance(max_age=0 if event.kind in ("task", "session_start") else _RESCAN_SECONDS)
        asker = self._asker(steps_aside=not self._waits)
        later = self._recall_agent.observe(
            event, number, self.settings, loaded, asker, can_hold=can_hold
        )
        if later and self._waits:
            later()
        elif later:
            self._later.add(event.session, later)

    def deliver(self, session: str) -> Injection:
        by_key, injections = self.store.index.catalog.by_key, self.store.injections
        hold = injections.is_holding(session)
        notes = {key: note for key, note in injections.deliver(session) if key in by_key}
        memories, context = tuple(by_key[key] for key in notes), delimit(list(notes.values()))
        return Injection(session, memories, as_refusal(context) if hold else context, hold)

    def explain(self, request: str) -> list[Trace]:
        return self._recall_agent.explain(request, self.settings, self._asker(steps_aside=False))

    def due(self, *, also_under_way: bool = False) -> list[str]:
        """Finished sessions with events that reflection has not read, oldest first."""
        idle_since = time.time() - self.settings.idle_seconds
        unread = self.store.journal.unread()
        return [s.name for s in unread if also_under_way or s.has_ended or s.last_seen < idle_since]

    def reflect(self, sessions: Iterable[str], *, check_store: bool = False) -> Reflection:
        """Each session commits by itself; one that fails stays due, and the rest go on."""
        attempted = (self._attempt(name) for name in sessions)
        report = self._reflect(attempted, check_store, lambda cause: editing(self.store, cause))
        if check_store:
            self.store.update_contents()
        return report

    def rehearse(self, sessions: Iterable[str]) -> Reflection:
        """A dry run. All sessions share one editor, so later ones see what earlier ones taught."""
        with editing(self.store, "dry run", dry=True) as editor:
            return self._reflect(sessions, True, lambda _: nullcontext(editor))

    def forget(self, names: Iterable[str]) -> list[Memory]:
        with editing(self.store, "forget") as editor:
            memories = list(dict.fromkeys(named(self.store, name) for name in names))
            for memory in memories:
                editor.forget(memory, map(symptoms.pattern, memory.triggers.errors))
        return memories

    def _attempt(self, session: str) -> str:
        self.store.journal.mark_attempt(session)
        return session

    def _reflect(
        self,
        sessions: Iterable[str],
        check_store: bool,
        edit: Callable[[str], AbstractContextManager[Editor]],
    ) -> Reflection:
        editors: list[Editor] = []
        done, rules, problems = [], set(), []
        for name in sessions:
            try:
                with edit(f"session {name}") as editor:
                    rules.update(self._reflection_agent.reflect(name, editor))
            except (OSError, sqlite3.Error):
                raise  # the next session would fare no better
            except Exception as error:
                problems.append(f"cannot reflect on session {name}: {error!r}")
                _log.warning("%s", problems[-1])
                self.store.journal.mark_failed(name, repr(error))
            else:
                done.append(name)
                editors.append(editor)
        if check_store:
            with edit("check") as editor:
                self._reflection_agent.check_store(editor)
            editors.append(editor)
            problems += map(str, self.store.index.problems)
        changes = [change for editor in dict.fromkeys(editors) for change in editor.changes]
        return _report(done, changes, sorted(rules), problems)

    def close(self) -> None:
        self._later.cancel()
        self.store.close()

    def _asker(self, *, steps_aside: bool) -> "Asker | None":
        if self.settings.model is None:
            return None
        from oldhand.agents.judges.model.asking import Asker
        from oldhand.llm.model import connect

        model = connect(self.settings)
        assert model
        return Asker(model, self._later.stepping_aside if steps_aside else nullcontext)

    # The graphs take over a second to import, which `list` and `show` should not pay.
    @functools.cached_property
    def _recall_agent(self) -> "RecallAgent":
        from oldhand.agents.recall.agent import RecallAgent

        return RecallAgent(self.store, hurried=self._hurried)

    @functools.cached_property
    def _reflection_agent(self) -> "ReflectionAgent":
        from oldhand.agents.judges.local.reflection import LocalReflectionJudge
        from oldhand.agents.reflection.graph import ReflectionAgent

        return ReflectionAgent(self.store, LocalReflectionJudge(self.store.evidence))


def _report(
    sessions: list[str], changes: list[Change], rules: list[str], problems: list[str]
) -> Reflection:
    final = {change.file: change for change in changes}
    new = {change.file for change in changes if change.action == "create"}
    kept = [change for change in final.values() if change.after is not None]
    return Reflection(
        sessions=tuple(sessions),
        created=tuple(change.memory for change in kept if change.file in new),
        revised=tuple(change.memory for change in kept if change.file not in new),
        retired=tuple(c.memory for c in final.values() if c.after is None and c.file not in new),
        rules=tuple(rules),
        problems=tuple(problems),
    )
