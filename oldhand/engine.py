"""One project's store and agents, put together. Every surface goes through this."""

import functools
import random
import threading
import time
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from contextvars import copy_context
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from oldhand.agents.later import LaterPasses
from oldhand.agents.reflection.marks import marks_of
from oldhand.models.event import Event
from oldhand.models.injection import Injection, as_refusal, delimit
from oldhand.models.memory import Memory
from oldhand.models.reflection import Reflection
from oldhand.models.trace import Trace
from oldhand.rules import loader
from oldhand.screening import is_off, screened
from oldhand.settings import Settings
from oldhand.store.erasure import Eraser
from oldhand.store.project import locate
from oldhand.store.store import Store
from oldhand.tools.forget import Forgotten, forget
from oldhand.tools.review import diff
from oldhand.tools.update import editing

if TYPE_CHECKING:
    from oldhand.agents.judges.model.asking import Asker
    from oldhand.agents.recall.agent import RecallAgent
    from oldhand.agents.recall.state import Loaded
    from oldhand.agents.reflection.agent import Edit, Progress, ReflectionAgent
    from oldhand.agents.reflection.audit import Problem

_RESCAN_SECONDS = 1.0


class Engine:
    """Threads that share it hold `turn`. A model's pass lets go of it while the model thinks.

    A `hurried` engine puts off all that is slow. One that `waits` runs the model's pass before it
    answers; otherwise that runs in the background, and its result rides on a later event.
    """

    def __init__(
        self,
        directory: Path,
        settings: Settings,
        *,
        hurried: bool = False,
        waits: bool = False,
        rules: loader.RuleBook | None = None,
    ) -> None:
        self.settings = settings
        self.turn = threading.Lock()
        self.store = Store(locate(directory, settings), settings, hurried=hurried)
        self._hurried, self._waits = hurried, waits
        self._fixed_rules = rules
        self._rules: tuple[float, loader.RuleBook] | None = None
        self._later = LaterPasses(self.turn)

    def observe(self, event: Event) -> Injection:
        self.take_in(event, can_hold=True)
        return self.deliver(event.session)

    def take_in(self, event: Event, loaded: "Loaded" = tuple, *, can_hold: bool = False) -> None:
        """Record the event, and let the recall agent see it. Its notes wait for `deliver`."""
        home, root, journal = self.settings.home, self.store.project.root, self.store.journal
        kept = None if is_off(home, root) else screened(event, home, root)
        number = journal.append(kept) if kept else None
        if kept is None or number is None:
            return
        if number == 1 and self.settings.holdout:
            drawn = random.random() < self.settings.holdout
            withheld = journal.is_withheld(kept.parent) if kept.parent else drawn
            journal.enrol(kept.session, withheld=withheld)
        settings, asker = self.settings, self._asker(steps_aside=not self._waits)
        if journal.is_withheld(kept.session):  # a guard takes no tokens, and still holds
            settings, asker = replace(settings, session_tokens=0), None
        self.store.glance(max_age=0 if kept.kind in ("task", "session_start") else _RESCAN_SECONDS)
        with self.ruled():
            later = self._recall_agent.observe(
                kept, number, settings, loaded, asker, can_hold=can_hold
            )
            if later and self._waits:
                later()
            elif later:
                self._later.add(event.session, functools.partial(copy_context().run, later))

    def deliver(self, session: str) -> Injection:
        if is_off(self.settings.home, self.store.project.root):
            return Injection(session)
        by_key, injections = self.store.index.catalog.by_key, self.store.injections
        hold = injections.is_holding(session)
        notes = {key: note for key, note in injections.deliver(session) if key in by_key}
        memories, context = tuple(by_key[key] for key in notes), delimit(list(notes.values()))
        return Injection(session, memories, as_refusal(context) if hold else context, hold)

    def explain(self, request: str) -> list[Trace]:
        with self.ruled():
            return self._recall_agent.explain(
                request, self.settings, self._asker(steps_aside=False)
            )

    def due(self, *, also_under_way: bool = False) -> list[str]:
        """Finished sessions with events that reflection has not read, oldest first."""
        idle_since = time.time() - self.settings.idle_seconds
        unread = self.store.journal.unread(by_model=self.settings.model is not None)
        return [s.name for s in unread if also_under_way or s.has_ended or s.last_seen < idle_since]

    def reflect(
        self,
        sessions: Iterable[str],
        *,
        check_store: bool = False,
        may_go_on: bool = False,
        progress: "Progress" = iter,
    ) -> Reflection:
        """Each session commits by itself; one that fails stays due, and the rest go on."""
        journal = self.store.journal
        with self.ruled():
            agent, done = self._reflection_agent(functools.partial(editing, self.store)), []
            for name in sessions:
                journal.mark_attempt(name)
                done += [name] * agent.try_to_reflect(name, may_go_on=may_go_on)
                if name in agent.account.failed:
                    journal.mark_failed(name, agent.account.failed[name])
                else:
                    journal.clear_attempts(name)
            if check_store:
                agent.check_store(progress)
                self.store.update_contents()
        Eraser(self.store.project.state).expire(self.settings.retention_days)
        return agent.account.report(done)

    def rehearse(self, sessions: Iterable[str], *, again: bool = False) -> Reflection:
        """A dry run. All sessions share one editor, so later ones see what earlier ones taught."""
        with self.ruled(), editing(self.store, "dry run", dry=True) as editor:
            agent = self._reflection_agent(lambda _: nullcontext(editor))
            done = [name for name in sessions if agent.try_to_reflect(name, again=again)]
            agent.check_store(iter)
        return replace(agent.account.report(done), diff=diff(editor.changes))

    def audit(
        self, instructions: Sequence[Path], *, fix: bool, progress: "Progress" = iter
    ) -> tuple[list["Problem"], Reflection]:
        """The problems, or with `fix` those that remain; and what was done."""
        from oldhand.agents.reflection import audit

        with self.ruled():
            agent = self._reflection_agent(functools.partial(editing, self.store))
            if fix:
                with agent.run("audit --fix") as editor:
                    audit.mend(agent.survey(editor, progress), instructions, agent.context(editor))
                self.store.update_contents()
            with agent.run("audit") as editor:
                found = agent.survey(editor, progress)
                problems = list(audit.problems(found, instructions, agent.context(editor)))
        return problems, agent.account.report([])

    def seed(self, instructions: Sequence[Path]) -> list[Memory]:
        """Learn from the repository's own files and history."""
        from oldhand.agents.reflection.seeding import seed

        with self.ruled(), editing(self.store, "seeding") as editor:
            return seed(self.store, editor, instructions)

    def forget(self, names: Sequence[str], *, everywhere: bool = False) -> Forgotten:
        return forget(self.store, names, marks_of, everywhere)

    @property
    def rules(self) -> loader.RuleBook:
        if self._fixed_rules:
            return self._fixed_rules
        if self._rules is None or time.monotonic() - self._rules[0] > _RESCAN_SECONDS:
            folders = self.store.project.rule_folders
            self._rules = (time.monotonic(), loader.from_folders(dict(folders.items())))
        return self._rules[1]

    def ruled(self) -> AbstractContextManager[None]:
        """Puts this project's rules in force."""
        return loader.using(self.rules)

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

    def _reflection_agent(self, edit: "Edit") -> "ReflectionAgent":
        from oldhand.agents.reflection.agent import ReflectionAgent

        return ReflectionAgent(self.store, self._asker(steps_aside=False), edit)
