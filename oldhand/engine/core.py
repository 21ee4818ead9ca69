"""One project's store and agents, put together. Surfaces reach it through `service`."""

import functools
import logging
import random
import sqlite3
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from oldhand.agents.recall.background import LaterPasses, Turn
from oldhand.agents.reflection.drafts.fingerprints import marks_of
from oldhand.engine.screening import is_off, screened
from oldhand.engine.upgrade.runner import take_slow_steps, take_urgent_steps
from oldhand.errors import OldhandError
from oldhand.models.event import Event
from oldhand.models.injection import BROKEN, UNSUMMED, Injection, as_refusal, delimit
from oldhand.models.memory import Memory
from oldhand.models.reflection import Reflection
from oldhand.models.trace import Trace
from oldhand.rules import loader
from oldhand.rules.book import RuleBook
from oldhand.settings import Settings
from oldhand.store.disk import explain
from oldhand.store.embedded import EmbeddedStore
from oldhand.store.project import locate
from oldhand.store.store import Store
from oldhand.tools.ageing import retire_oldest_tasks
from oldhand.tools.forget import Forgotten, forget
from oldhand.tools.review import diff
from oldhand.tools.update import editing

if TYPE_CHECKING:
    from oldhand.agents.asking import Asker
    from oldhand.agents.recall.agent import LaterPass, RecallAgent
    from oldhand.agents.recall.state import Loaded
    from oldhand.agents.reflection.agent import Progress, ReflectionAgent
    from oldhand.agents.reflection.state import Edit
    from oldhand.agents.reflection.upkeep.audit import Problem

_RESCAN_SECONDS = 1.0

_log = logging.getLogger(__name__)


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
        rules: RuleBook | None = None,
        store: Store | None = None,
    ) -> None:
        self.settings = settings
        self.turn = Turn()
        self.store = store or EmbeddedStore(locate(directory, settings), settings, hurried=hurried)
        self.hurried, self.waits = hurried, waits
        self._fixed_rules = rules
        self._rules: tuple[float, RuleBook] | None = None
        self._later = LaterPasses(self.turn)
        self.store.index.between_steps = self._later.give_way
        self.store.index.aside = self._later.aside
        self._last_agent: RecallAgent | None = None
        self._may_tell = False
        try:
            self.upgrade(slowly=not (hurried or self.store.is_shared))
        except (OldhandError, OSError, sqlite3.Error) as error:  # it can still be looked at
            _log.warning("cannot finish upgrading %s: %s", self.store.project.state, explain(error))

    def upgrade(self, *, slowly: bool) -> None:
        """Mend what an earlier release stored: see `upgrade.steps`."""
        if not self._may_tell:
            take_urgent_steps(self.store, self.rules)
            self._may_tell = True
        if slowly:
            take_slow_steps(self.store, self.rules)

    def observe(self, event: Event) -> Injection:
        self.take_in(event, can_hold=True)
        return self.deliver(event.session)

    def take_in(self, event: Event, loaded: "Loaded" = tuple, *, can_hold: bool = False) -> None:
        """Record the event, and let the recall agent see it. Its notes wait for `deliver`."""
        if recorded := self.screen_and_record(event):
            later = self.recall(*recorded, loaded, can_hold=can_hold, hurried=self.hurried)
            self.go_on(event.session, later, waits=self.waits)

    def screen_and_record(self, event: Event) -> tuple[Event, int] | None:
        """What the user's privacy choices left of it, and its number. None if nothing is new."""
        home, root = self.settings.home, self.store.project.root
        kept = None if is_off(home, root) else screened(event, home, root)
        number = self.record(kept) if kept else None
        return (kept, number) if kept and number else None

    def record(self, event: Event, withheld: bool | None = None) -> int | None:
        """Returns its number, if it is new. `withheld` is a draw that was made elsewhere."""
        journal = self.store.journal
        self.store.note_origin(event.session, is_local=self.settings.local)
        number = journal.append(event)
        if number == 1 and withheld is None and self.settings.holdout:
            drawn = random.random() < self.settings.holdout
            withheld = bool(journal.is_withheld(event.parent)) if event.parent else drawn
        if number == 1 and withheld is not None:
            journal.enrol(event.session, withheld=withheld)
        return number

    def recall(
        self, event: Event, number: int, loaded: "Loaded", *, can_hold: bool, hurried: bool
    ) -> "LaterPass | None":
        """The recall agent's first pass over a recorded event. Give the result to `go_on`."""
        self.upgrade(slowly=False)
        settings, asker = self.settings, self._asker(steps_aside=not self.waits)
        if self.store.journal.is_withheld(event.session):  # a guard takes no tokens, and holds
            settings, asker = replace(settings, session_tokens=0), None
        is_opening = event.kind in ("task", "session_start")
        self.store.glance(max_age=0 if is_opening else _RESCAN_SECONDS)
        return self._recall_agent().observe(
            event, number, settings, loaded, asker, can_hold=can_hold, hurried=hurried
        )

    def go_on(self, session: str, later: "LaterPass | None", *, waits: bool) -> None:
        if later and waits:
            later()
        elif later:
            self._later.add(session, later)

    def deliver(
        self, session: str, elsewhere: Callable[[str], Memory | None] = lambda _: None
    ) -> Injection:
        """The notes that wait. `elsewhere` finds a memory that is not this store's, by its key."""
        if is_off(self.settings.home, self.store.project.root):
            return Injection(session)
        hold = self.store.injections.is_holding(session)
        waiting = {key: told for key, *told in self.store.injections.deliver(session)}
        by_key = self.store.index.catalog.by_key
        notes = {m: waiting[key] for key in waiting if (m := by_key.get(key) or elsewhere(key))}
        unsummed = waiting.get(UNSUMMED, [])[1:]
        context = delimit([*unsummed, *(note for _, note in notes.values())])
        checks = tuple(memory.name for memory, (why, _) in notes.items() if why == BROKEN)
        if hold:
            context = as_refusal(context, by_check=bool(checks))
        return Injection(session, tuple(notes), context, hold, checks)

    def explain(self, request: str) -> list[Trace]:
        return self._recall_agent().explain(request, self.settings, self._asker(steps_aside=False))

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
        """Plain code commits each session by itself, and a model several at once. One that fails
        stays due, and the rest go on."""
        # A worker's jobs share the engine, and take turns while the model thinks.
        edit = functools.partial(editing, self.store)
        agent = self._reflection_agent(edit, steps_aside=self.store.is_shared)
        for group in self.store.in_like_groups(sessions):
            agent.reflect(group, may_go_on=may_go_on)
        if check_store:
            agent.check_store(progress)
            if self.settings.max_tasks:
                retire_oldest_tasks(self.store, self.settings.max_tasks)
            self.store.update_contents()
            agent.write_cues()
        elif agent.log.rules:  # the model has read something
            agent.write_cues(self.rules.reflecting.cue_requests)
        if check_store or not self.store.is_shared:
            self.store.eraser.expire(self.settings.retention_days)
        return agent.log.report()

    def check_store(self) -> Reflection:
        """Without the ageing and the retention that an offline run adds."""
        edit = functools.partial(editing, self.store)
        agent = self._reflection_agent(edit, steps_aside=self.store.is_shared)
        agent.check_store(iter)
        agent.write_cues()
        return agent.log.report()

    def rehearse(self, sessions: Iterable[str], *, again: bool = False) -> Reflection:
        """A dry run. All sessions share one editor, so later ones see what earlier ones taught."""
        with editing(self.store, "dry run", dry=True) as editor:
            agent = self._reflection_agent(lambda _: nullcontext(editor))
            for group in self.store.in_like_groups(sessions):
                agent.reflect(group, again=again, is_dry=True)
            agent.check_store(iter)
        return replace(agent.log.report(), diff=diff(editor.changes))

    def audit(
        self, instructions: Sequence[Path], *, fix: bool, progress: "Progress" = iter
    ) -> tuple[list["Problem"], Reflection]:
        """The problems, or with `fix` those that remain; and what was done."""
        from oldhand.agents.reflection.upkeep import audit

        agent = self._reflection_agent(functools.partial(editing, self.store))
        agent.compare(only_reports=not fix)
        if fix:
            with agent.opened("audit --fix") as context:
                audit.mend(agent.survey(context, progress), instructions, context)
            self.store.update_contents()
        with agent.opened("audit") as context:
            found = agent.survey(context, progress)
            problems = list(audit.problems(found, instructions, context))
        return problems, agent.log.report()

    def seed(self, instructions: Sequence[Path]) -> list[Memory]:
        """Learn from the repository's own files and history."""
        agent = self._reflection_agent(functools.partial(editing, self.store))
        agent.seed(instructions)
        return list(agent.log.report().created)

    def forget(
        self, names: Sequence[str], *, everywhere: bool = False, sessions: Sequence[str] = ()
    ) -> Forgotten:
        return forget(self.store, names, marks_of, everywhere, sessions)

    @property
    def rules(self) -> RuleBook:
        if self._fixed_rules:
            return self._fixed_rules
        if self._rules is None or time.monotonic() - self._rules[0] > _RESCAN_SECONDS:
            folders = self.store.project.rule_folders
            self._rules = (time.monotonic(), loader.from_folders(dict(folders.items())))
        return self._rules[1]

    def close(self) -> None:
        self._later.cancel()
        self.store.close()

    def _asker(self, *, steps_aside: bool) -> "Asker | None":
        if self.settings.model is None:
            return None
        from oldhand.agents.asking import Asker
        from oldhand.llm.model import connect

        model = connect(self.settings)
        assert model
        return Asker(model, self._later.stepping_aside if steps_aside else nullcontext)

    # The graphs take over a second to import, which `list` and `show` should not pay.
    def _recall_agent(self) -> "RecallAgent":
        """It keeps tables that are built from the rules, so new rules get a new agent."""
        rules = self.rules
        if self._last_agent is None or self._last_agent.rules is not rules:
            from oldhand.agents.recall.agent import RecallAgent

            self._last_agent = RecallAgent(self.store, rules)
        return self._last_agent

    def _reflection_agent(self, edit: "Edit", steps_aside: bool = False) -> "ReflectionAgent":
        from oldhand.agents.reflection.agent import ReflectionAgent

        return ReflectionAgent(self.store, self.rules, self._asker(steps_aside=steps_aside), edit)
