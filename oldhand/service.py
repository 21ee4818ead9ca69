"""One project's memory, local or connected. Every surface goes through this door."""

import logging
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Concatenate, ParamSpec, Self, TypeVar

from oldhand.engine import backfill, operations, ready_notes
from oldhand.engine.core import Engine
from oldhand.engine.retention import expire_everywhere
from oldhand.engine.rule_proposals import propose_rules
from oldhand.engine.stats.report import Report
from oldhand.engine.upgrade.unproven import why_unproven
from oldhand.errors import OldhandError
from oldhand.harnesses.registry import instruction_files
from oldhand.models.chat import Outcome
from oldhand.models.event import Event
from oldhand.models.injection import Injection
from oldhand.models.memory import Memory
from oldhand.models.reflection import Reflection
from oldhand.models.review import Proposal, State
from oldhand.settings import Settings
from oldhand.store.files.folders import stamp_of
from oldhand.store.index.ranking import Hit
from oldhand.store.project import locate
from oldhand.team.client.outbox import has_unsent as has_unsent
from oldhand.tools import curate, review, transfer
from oldhand.tools.curate import Wishes as Wishes
from oldhand.tools.forget import Forgotten
from oldhand.tools.recall import Depth as Depth

if TYPE_CHECKING:
    from oldhand.agents.recall.state import Loaded
    from oldhand.agents.reflection.agent import Progress
    from oldhand.team.client.link import Link

P = ParamSpec("P")
T = TypeVar("T")

_REQUEST = re.compile(r"\b(?:remember|forget)\b", re.I)
_SPARE_HITS = 3

_log = logging.getLogger(__name__)


class Service:
    """The `engine` works on this machine's store. The `link`, if any, adds the team's.

    Threads that share it hold `turn`. `Engine` says what `hurried` and `waits` mean.
    """

    def __init__(
        self, directory: Path, settings: Settings, *, hurried: bool = False, waits: bool = False
    ) -> None:
        self.engine = Engine(directory, settings, hurried=hurried, waits=waits)
        self.store, self.project = self.engine.store, self.engine.store.project
        self.turn = self.engine.turn
        self._link: Link | None = None
        self._link_stamp, self._project_stamp = "", self.project.stamp

    @property
    def settings(self) -> Settings:
        return self.engine.settings

    @settings.setter
    def settings(self, settings: Settings) -> None:
        self.engine.settings = settings

    @property
    def link(self) -> "Link | None":
        """It follows `connect` and `connect --remove`, whichever process ran them."""
        stamp = "" if self.settings.local else stamp_of(str(self.project.connection_file))
        if stamp != self._link_stamp:
            from oldhand.team.client.link import Link

            self._unlink()
            self._link, self._link_stamp = Link.open(self.engine), stamp
        return self._link

    def is_outdated(self) -> bool:
        """Whether its checkout has gone, or is another project's by now. Then open a new one."""
        project = self.project
        if not (project.root.is_dir() and project.state.is_dir()):
            return True
        if project.stamp != self._project_stamp:
            if locate(project.root, self.settings) != project:
                return True
            self._project_stamp = project.stamp
        return False

    def close(self) -> None:
        self._unlink()
        try:
            self.renew_ready_notes()
        finally:
            self.engine.close()

    def renew_ready_notes(self) -> None:
        """For a first prompt that finds no sidecar. Without them it only waits for a later hook."""
        try:
            if not self.is_outdated():
                ready_notes.renew(self.engine)
        except (OldhandError, OSError, sqlite3.Error) as error:
            _log.debug("no notes are kept ready for %s: %s", self.project.root, error)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # Events in, notes out

    def observe(self, event: Event) -> Injection:
        self.take_in(event, can_hold=True)
        return self.deliver(event.session)

    def take_in(self, event: Event, loaded: "Loaded" = tuple, *, can_hold: bool = False) -> None:
        """Record the event, and let the recall agent see it. Its notes wait for `deliver`."""
        (self.link or self.engine).take_in(event, loaded, can_hold=can_hold)

    def deliver(self, session: str) -> Injection:
        return (self.link or self.engine).deliver(session)

    def asks_something(self, event: Event) -> bool:
        """Whether it is new, and `heed` may have something to do once it is recorded."""
        is_request = event.kind == "task" and bool(_REQUEST.search(event.text))
        return is_request and not self.store.journal.number_of(event)

    def heed(self, event: Event) -> list[Outcome]:
        """Carry out a "remember…" or a "forget…" now, without waiting for reflection."""
        from oldhand.engine.chat import chat_heed
        from oldhand.tools.turns import of_event

        if (turn := of_event(self.store, event)) is None:
            return []
        done = chat_heed(self.engine, turn)
        if link := self.link:
            done = link.add_to_heeded(done, turn)
        for outcome in done:
            self.store.injections.cancel(event.session, outcome.key)
        return done

    def take_back(self, blank: Event) -> None:
        """Put `blank` in the place of an event that the user has rewound."""
        if (number := self.store.journal.take_back(blank)) and self.link:
            self.link.relay.send_again(blank.session, number)

    def keep_up(self) -> float | None:
        """Do a little of what was put off. Returns the seconds until there is more, if any."""
        wait = link.relay.catch_up() if (link := self.link) else None
        return 0 if self.store.index.upkeep() else wait

    def hand_in(self) -> bool:
        """Send what still waits, before a machine that may vanish ends. False if that failed."""
        return self.link.hand_in() if self.link else True

    # Learning

    def due(self, *, also_under_way: bool = False) -> list[str]:
        return self.engine.due(also_under_way=also_under_way)

    def rehearse(self, sessions: Iterable[str], *, again: bool = False) -> Reflection:
        """A dry run."""
        return self.engine.rehearse(sessions, again=again)

    def reflect(
        self, sessions: Iterable[str], *, may_go_on: bool = False, awaits_team: bool = False
    ) -> Reflection:
        report = self.engine.reflect(sessions, may_go_on=may_go_on)
        return self.link.after_reflection(report, waits=awaits_team) if self.link else report

    def reflect_and_check(self, sessions: Iterable[str], progress: "Progress" = iter) -> Reflection:
        """The offline run: these sessions, and then the whole store."""
        report = self.engine.reflect(sessions, check_store=True, progress=progress)
        expire_everywhere(self.settings, besides=[self.project.state])
        return self.link.after_reflection(report, thorough=True) if self.link else report

    def propose_rules(self) -> list[str]:
        return propose_rules(self.engine)

    def backfill(self, history: backfill.History, in_order: Iterable[Path]) -> backfill.Backfill:
        return backfill.backfill(self.engine, history, in_order, self.reflect)

    def seed(self) -> list[Memory]:
        return self.engine.seed(instruction_files(self.project.root))

    def audit(self, *, fix: bool, progress: "Progress" = iter) -> operations.Audit:
        """With `fix`, the problems are those that remain."""
        done = self.engine.audit(instruction_files(self.project.root), fix=fix, progress=progress)
        found = operations.Audit.of(self.engine, *done)
        return self.link.add_to_audit(found, fix=fix) if self.link else found

    # Looking

    def memories(self) -> list[Memory]:
        return self.link.memories() if self.link else operations.memories(self.engine)

    def held_back(self) -> dict[str, str]:
        """Why, by key."""
        return {key: "; ".join(whys.values()) for key, whys in self._holds().items()}

    def search(self, query: str, limit: int, depth: Depth) -> list[Hit]:
        """Without the stale and the doubted, for a caller that cannot mark them."""
        doubted = {key for key, whys in self._holds().items() if whys.keys() - {"misdirected"}}
        hits = self.search_all(query, limit + len(doubted) + _SPARE_HITS, depth)
        doubted |= self.stale_among([hit.memory for hit in hits]).keys()
        return [hit for hit in hits if hit.memory.key not in doubted][:limit]

    def stale_among(self, memories: Sequence[Memory]) -> dict[str, str]:
        """Why, by key, in this checkout as it is now."""
        from oldhand.audit.staleness import why_stale

        return why_stale(memories, self.store, self.engine.rules)

    def search_all(self, query: str, limit: int, depth: Depth) -> list[Hit]:
        if link := self.link:
            return link.search(query, limit, depth)
        return operations.search(self.engine, query, limit, depth)

    def use_tool(self, depth: Depth, query: str, limit: int) -> str:
        """What one of the four recall tools answers."""
        from oldhand.tools.toolbox import mark_stale

        if link := self.link:
            text, found = link.use_tool(depth, query, limit)
        else:
            text, found = operations.found_by_tool(self.engine, depth, query, limit)
        return mark_stale(text, found, self.stale_among(found))

    def topic(self, name: str) -> operations.Branch:
        return self.ask(operations.branch, name)

    def details(self, name: str) -> operations.Details:
        return self.link.details(name) if self.link else operations.details(self.engine, name)

    def reasons(self, subject: str, session: str | None) -> operations.Reasons:
        if link := self.link:
            return link.reasons(subject, session)
        return operations.reasons(self.engine, subject, session)

    def figures(self, days: int | None) -> Report:
        return self.ask(operations.figures, days)

    # Changing

    def remember(self, text: str, kind: str, wishes: Wishes | None = None) -> Memory:
        if kind != "user" and (link := self.link):
            return link.remember(text, kind, wishes or Wishes())
        return operations.remember(self.engine, text, kind, wishes or Wishes())

    def forget(self, names: Sequence[str], *, everywhere: bool) -> Forgotten:
        return (self.link or self.engine).forget(names, everywhere=everywhere)

    def share(self, names: Sequence[str], *, force: bool) -> list[Memory]:
        if self.link:
            raise OldhandError("this project is connected: use `oldhand push` and `oldhand pull`")
        return curate.share(self.store, names, force=force)

    def proposals(self, state: State) -> list[tuple[Proposal, str]]:
        """Each with its diff."""
        return self.ask(operations.proposals, state)

    def decide(self, number: int, *, accepts: bool) -> Proposal:
        return self.ask(operations.decide, number, accepts)

    def runs(self, number: int | None, limit: int) -> list[operations.RunSummary]:
        return self.ask(operations.runs, number, limit)

    def undo(self, number: int | None) -> operations.RunSummary:
        return self.ask(operations.undo, number)

    def export(self) -> transfer.Bundle:
        return self.link.bundle() if self.link else operations.bundle(self.engine)

    def import_bundle(self, content: bytes, file: Path) -> tuple[list[Memory], list[str]]:
        """The memories that were added, and the problems."""
        store = self.store
        rules = self.engine.rules
        added, problems = transfer.unpack(
            store,
            content,
            file,
            lambda m: why_unproven(m, store.evidence, store.journal, rules),
            rules,
        )
        if any("unproven" in store.ledger.holds(memory) for memory in added):
            _log.warning("%s", review.unproven_notice(store))
        return added, problems

    # Operations of a surface's own

    def ask(
        self, operation: Callable[Concatenate[Engine, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run an operation where the project's memories are."""
        if link := self.link:
            return link.ask(operation, *args, **kwargs)
        return operation(self.engine, *args, **kwargs)

    def ask_for(
        self,
        is_own: bool,
        operation: Callable[Concatenate[Engine, P], T],
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> T:
        """As `ask`; but on this machine, if it is about a memory that `is_own` to it."""
        if is_own:
            return operation(self.engine, *args, **kwargs)
        return self.ask(operation, *args, **kwargs)

    def ask_each(
        self, operation: Callable[Concatenate[Engine, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> Iterator[T]:
        """On this machine; and then, if the caller reads on, on the team's server."""
        yield operation(self.engine, *args, **kwargs)
        if self.link:
            yield self.ask(operation, *args, **kwargs)

    def fit_to_send(self, text: str) -> str:
        """The user's words as an argument of `ask`: redacted, if they leave the machine."""
        return self.link.safe(text) if self.link else text

    def _holds(self) -> dict[str, dict[str, str]]:
        return self.link.holds() if self.link else operations.holds(self.engine)

    def _unlink(self) -> None:
        link, self._link, self._link_stamp = self._link, None, ""
        if link:
            link.close()
