"""A connected project: the server's memories and this machine's, as one."""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Self, TypeVar

from oldhand.engine import operations
from oldhand.engine.core import Engine
from oldhand.errors import OldhandError, ServerAway
from oldhand.models.chat import Outcome, Turn
from oldhand.models.event import Event
from oldhand.models.injection import Injection
from oldhand.models.memory import Memory
from oldhand.models.reflection import Reflection
from oldhand.store.index.ranking import Hit
from oldhand.team import wire
from oldhand.team.client import manifest, personal
from oldhand.team.client.connection import Connection
from oldhand.team.client.relay import Relay
from oldhand.text.counting import count
from oldhand.text.secrets import redact
from oldhand.text.trim import clean
from oldhand.tools import recall, transfer
from oldhand.tools.curate import Wishes
from oldhand.tools.forget import Forgotten, forget_mentions

if TYPE_CHECKING:
    from oldhand.agents.recall.state import Loaded

_log = logging.getLogger(__name__)
P = ParamSpec("P")
T = TypeVar("T")


class Link:
    """`checkout` is imported late here: it needs the agents, which `list` should not wait for."""

    def __init__(self, engine: Engine, connection: Connection) -> None:
        self.relay = Relay(connection, engine)
        self.client = self.relay.client
        self._engine, self._store = engine, engine.store
        project = engine.store.project
        self._copies = manifest.Copies([*project.team_folders, project.private_folder])
        self._store.kept_elsewhere = self._copies

    @classmethod
    def open(cls, engine: Engine) -> Self | None:
        file = engine.store.project.connection_file
        found = None if engine.settings.local else Connection.load(file)
        return cls(engine, found) if found else None

    def close(self) -> None:
        self._store.kept_elsewhere = ()
        self.relay.close()

    @staticmethod
    def safe(text: str) -> str:
        """As it may leave the machine."""
        return redact(clean(text))

    def ask(
        self, operation: Callable[Concatenate[Engine, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """A turn goes as its event did."""
        given: Any = [self._outgoing(each) if isinstance(each, Turn) else each for each in args]
        return self.client.call(operation, *given, **kwargs)

    def reasons(self, subject: str, session: str | None) -> operations.Reasons:
        """A session that never went to the server is looked up here."""
        asked = subject if session is None else session
        if asked and (own := self._store.journal.find(asked)):
            if not self.relay.origins.is_ours(own):
                return operations.reasons(self._engine, "", own)
            session = self.relay.outbox.name_of(own) or session
        return self.client.call(operations.reasons, self.safe(subject), session)

    def take_in(self, event: Event, loaded: "Loaded", *, can_hold: bool) -> None:
        from oldhand.team.client import checkout

        engine = self._engine
        if (recorded := engine.screen_and_record(event)) is None:
            return
        event, number = recorded
        notes = self.relay.exchange(event.session, number, can_hold=can_hold, waits=engine.waits)
        # While the server is away, the copies that were pushed or pulled stand in for it.
        self._store.kept_elsewhere = () if notes is None else self._copies
        try:
            later = engine.recall(event, number, loaded, can_hold=can_hold, hurried=engine.hurried)
        finally:
            self._store.kept_elsewhere = self._copies
        if notes:
            checkout.admit(notes, event, loaded, self._store, self.relay, engine.rules)
        engine.go_on(event.session, later, waits=engine.waits)

    def deliver(self, session: str) -> Injection:
        return self._engine.deliver(session, self.relay.outbox.told)

    def add_to_heeded(self, ours: list[Outcome], turn: Turn) -> list[Outcome]:
        """If the server cannot do its part now, its reflection will."""
        from oldhand.engine.chat import chat_heed

        found = [outcome for outcome in ours if outcome.action != "unmatched"]
        if self.relay.problem or not self.relay.origins.is_ours(turn.event.session):
            return found
        try:
            theirs = self.ask(chat_heed, turn)
        except OldhandError:
            return found
        return found + [each for each in theirs if not (found and each.action == "unmatched")]

    def unsent_events(self) -> int:
        return sum(self.relay.unsent().values())

    def hand_in(self) -> bool:
        try:
            self.relay.flush()
        except OldhandError as error:
            events = count(self.unsent_events(), "event")
            _log.warning("%s not sent: %s. `oldhand reflect` tries again", events, error)
            return False
        return True

    def after_reflection(
        self, report: Reflection, *, waits: bool = False, thorough: bool = False
    ) -> Reflection:
        """Let the server reflect on the report's sessions, and check what they were told.

        `thorough` sends every session, and checks every memory.
        """
        relay, problems = self.relay, list[str]()
        sessions = list(filter(relay.origins.is_ours, report.sessions))
        held = set(self._store.ledger.held("stale"))
        if relay.problem and not thorough:
            return report  # that has been said, and the events wait
        try:
            behind = list(relay.unsent()) if thorough else []
            relay.flush(None if thorough else sessions)
            if waits or thorough:
                awaited = list(dict.fromkeys([*behind, *sessions]))
                problems += relay.await_reflection(awaited, retry=thorough)
            elif sessions:
                names = list(map(relay.name_of, sessions[-wire.MAX_BATCH :]))
                self.client.progress(wire.Awaited(sessions=names))
            told = [key for session in sessions for key in self._store.injections.told(session)]
            stale = self.stale(None if thorough else told)
        except OldhandError as error:
            stale, problems = [], [*problems, str(error)]
        for problem in problems:
            _log.warning("%s", problem)
        new = (f"{memory.name}: {why}" for memory, why in stale if memory.key not in held)
        return replace(
            report, problems=(*report.problems, *problems), held_back=(*report.held_back, *new)
        )

    def stale(self, keys: Sequence[str] | None = None) -> list[tuple[Memory, str]]:
        """Hold back those of the server's memories that are stale in this checkout."""
        from oldhand.team.client import checkout

        return checkout.check(self._store, self.relay, self._engine.rules, keys)

    def add_to_audit(self, ours: operations.Audit, *, fix: bool) -> operations.Audit:
        problems = [*ours.problems, *(("stale", [m.name], why) for m, why in self.stale())]
        if fix or self.client.progress().can_write:
            theirs = self.client.call(operations.audit, fix)
            problems += theirs.problems
            ours = replace(theirs, changed=ours.changed + theirs.changed)
        # A memory that was pulled is found in both places.
        return replace(ours, problems=list({repr(each): each for each in problems}.values()))

    def memories(self) -> list[Memory]:
        theirs = self.client.call(operations.memories)
        keys = {memory.key for memory in theirs}
        return theirs + [m for m in self._store.memories if m.key not in keys and self._is_own(m)]

    def bundle(self) -> transfer.Bundle:
        whole = self.client.call(operations.bundle)
        whole.memories += transfer.pack(self._store, self._is_own).memories
        return whole

    def holds(self) -> dict[str, dict[str, str]]:
        try:
            theirs = self.client.call(operations.holds)
        except ServerAway:
            raise
        except OldhandError:
            theirs = {}  # a server of the first release cannot say
        ours = operations.holds(self._engine)
        return {key: whys for key, whys in ours.items() if key not in self._copies} | theirs

    def search(self, query: str, limit: int, depth: recall.Depth) -> list[Hit]:
        found = operations.search(self._engine, query, limit, depth)
        theirs = self.client.call(operations.search, self.safe(query), limit, depth)
        keys = {hit.memory.key for hit in theirs}
        ours = [hit for hit in found if hit.memory.key not in keys and self._is_own(hit.memory)]
        return sorted([*theirs, *ours], key=lambda hit: -hit.fit)[:limit]

    def use_tool(self, depth: recall.Depth, query: str, limit: int) -> tuple[str, list[Memory]]:
        from oldhand.tools.toolbox import NOTHING

        asked = depth, self.safe(query), limit
        try:
            theirs, there = self.client.call(operations.found_by_tool, *asked)
        except ServerAway:
            raise
        except OldhandError:  # a server of the first release
            theirs, there = self.client.call(operations.use_tool, *asked), []
        ours, here = operations.found_by_tool(self._engine, depth, query, limit)
        texts = (text for text in (theirs, ours) if text != NOTHING)
        return "\n\n".join(texts) or NOTHING, there + here

    def details(self, name: str) -> operations.Details:
        local = self._local(name)
        if local and self._is_own(local):
            return operations.details(self._engine, name)
        found = self.client.call(operations.details, local.name if local else self.safe(name))
        return replace(found, held=found.held or self._store.ledger.why_held(found.memory))

    def remember(self, text: str, kind: str, wishes: Wishes) -> Memory:
        guarded = tuple(map(self.safe, wishes.guarded_commands))
        safe = Wishes(self.safe(wishes.name), self.safe(wishes.description), wishes.always, guarded)
        return self.client.call(operations.remember, self.safe(text), kind, safe)

    def forget(self, names: Sequence[str], *, everywhere: bool) -> Forgotten:
        """On the server and here: a name that is found in neither place forgets nothing."""
        call, nothing = self.client.call, Forgotten([], set(), [])
        ours = [name for name in names if self._local(name)]
        theirs = [found for name in names if (found := self._name_on_server(name))]
        # Asked first: once they are erased here, nothing says which sessions those were.
        reaches_sessions = everywhere and self.client.progress().can_write
        there = call(operations.forget, theirs, everywhere) if theirs else nothing
        here = self._engine.forget(ours, everywhere=everywhere)
        # Another machine's session may be called as one of ours is.
        sent = {self.relay.name_of(name): name for name in self.relay.origins.lengths()}
        taught = [n for n in sent if sent[n] in here.sessions] if reaches_sessions else []
        taught = sorted(set(taught) - there.sessions)
        summaries = call(operations.forget_sessions, taught) if taught else nothing
        there = replace(there, memories=there.memories + summaries.memories)
        self.relay.outbox.drop(memory.key for memory in there.memories)
        own = {sent[name] for name in there.sessions if name in sent}
        forget_mentions(self._store, replace(there, sessions=own), everywhere)
        forgotten = {memory.key: memory for memory in (*there.memories, *here.memories)}
        sessions, still_in = there.sessions | here.sessions, there.still_in + here.still_in
        return Forgotten(list(forgotten.values()), sessions, still_in, here.sessions_elsewhere)

    def _outgoing(self, turn: Turn) -> Turn:
        event = personal.for_the_team(turn.event, self._engine.rules)
        session = self.relay.name_of(event.session)
        return replace(turn, event=event.model_copy(update={"session": session}))

    def _name_on_server(self, name: str) -> str | None:
        """None if the memory is on this machine alone."""
        local = self._local(name)
        if local and local.type == "user":
            return None
        try:
            found = self.client.call(operations.details, local.name if local else self.safe(name))
        except OldhandError as error:
            if not local or (isinstance(error, ServerAway) and not self._is_own(local)):
                raise
            return None
        return found.memory.name if not local or local.key == found.memory.key else None

    def _local(self, name: str) -> Memory | None:
        with suppress(OldhandError):
            return recall.named(self._store, name)
        return None

    def _is_own(self, memory: Memory) -> bool:
        """Whether it is more than a copy of the server's."""
        return memory.key not in self._copies
