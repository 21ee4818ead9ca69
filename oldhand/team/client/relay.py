"""Pass the journal's events on to the server, and its notes on to the agent.

Whatever goes wrong there, the agent goes on, and the events wait in the journal.
"""

import logging
import time
from collections.abc import Collection, Sequence

from oldhand.engine.core import Engine
from oldhand.errors import OldhandError, ServerAway
from oldhand.models.event import Event
from oldhand.team import served, wire
from oldhand.team.client import personal
from oldhand.team.client.connection import Connection
from oldhand.team.client.http import Client
from oldhand.team.client.outbox import Outbox, origins_of

_MOST_IN_A_HURRY = 20
_BATCH_BYTES = 1_000_000
_LONGEST_PATH = 500
_LONGEST_REST = 30
_LIVE_SECONDS = 10
"""A session that spoke this recently may be in another process's hands."""
_REFLECTION_SECONDS = 600

_log = logging.getLogger(__name__)


class Relay:
    def __init__(self, connection: Connection, engine: Engine) -> None:
        store = engine.store
        self.client = Client(connection)
        self.outbox = Outbox(store.project.state)
        self.problem = ""
        """Why the last exchange failed, if it did."""
        self.origins = origins_of(store)
        self._engine, self._store = engine, store
        self._rest, self._resting_until = 0.0, 0.0
        self._is_behind = True

    def exchange(
        self, session: str, number: int, *, can_hold: bool, waits: bool
    ) -> list[wire.Note] | None:
        """Send the session up to this event. None if the server was not heard from."""
        if not self.origins.is_ours(session):
            return None
        if number <= self.outbox.sent(session):  # it came late, and went in among those sent
            self.send_again(session, number)
        try:
            while time.monotonic() >= self._resting_until:
                backlog = number - self.outbox.sent(session)
                if backlog <= 0:
                    return []
                if backlog > _MOST_IN_A_HURRY and not waits:
                    break
                late = backlog - _MOST_IN_A_HURRY
                batch, last = self._batch(session, late if late > 0 else backlog)
                if late <= 0 and last == number:
                    batch.manner, batch.can_hold = "patient" if waits else "live", can_hold
                notes = self._send(session, batch, last, hurried=not waits)
                if last == number:
                    return notes
        except OldhandError as error:
            self._fail(error)
        self._is_behind = True
        return None

    def send_again(self, session: str, number: int) -> None:
        """From this event on. The server knows those that it has by their ids."""
        self.outbox.mark_unsent(session, number)
        self._is_behind = True

    def catch_up(self) -> float | None:
        """Send a little of what waits. Returns the seconds until there is more to do, if any."""
        if self._is_behind and time.monotonic() >= self._resting_until:
            session = next(iter(self.unsent()), None)
            self._is_behind = session is not None
            try:
                if session is not None:
                    self._send(session, *self._batch(session, 2 * _MOST_IN_A_HURRY), hurried=True)
            except OldhandError as error:
                self._fail(error)
        return max(self._resting_until - time.monotonic(), 0) if self._is_behind else None

    def flush(self, finished: Collection[str] | None = None) -> None:
        """Send these sessions, and those that are quiet; by default, all. Raises on failure."""
        quiet_since = time.time() - _LIVE_SECONDS
        for session, count in self.unsent().items():
            is_live = self._store.journal.last_seen(session) > quiet_since
            if finished is None or session in finished or not is_live:
                end = self.outbox.sent(session) + count
                while self.outbox.sent(session) < end:
                    self._send(session, *self._batch(session, wire.MAX_BATCH), hurried=False)
        try:
            self._strike_personal()
        except ServerAway:
            raise
        except OldhandError as error:  # a server of the first release cannot
            _log.warning("words about you are still on the server: %s", error)

    def _strike_personal(self) -> None:
        """Of the turns that the server has, those that have since taught about the user."""
        struck = self.outbox.struck()
        for (session, number), quotes in personal.cited_turns(self._store).items():
            is_sent = self.origins.is_ours(session) and number <= self.outbox.sent(session)
            if is_sent and len(quotes) != struck.get((session, number)):
                for event in self._store.journal.events(session, number, 1):
                    if event.kind == "task" and self.client.progress().can_write:
                        turn = self._outgoing(event, number, quotes)
                        kept = list(served.pieces_of(turn.text).values())
                        self.client.call(served.strike_turn, self.name_of(session), turn.id, kept)
                self.outbox.mark_struck(session, number, len(quotes))

    def name_of(self, session: str) -> str:
        """As the server knows it."""
        return self.outbox.name_of(session) or wire.short(session)

    def unsent(self) -> dict[str, int]:
        return self.outbox.unsent(self.origins.lengths())

    def await_reflection(self, sessions: Sequence[str], *, retry: bool = False) -> list[str]:
        """Returns the problems."""
        waiting, problems = list(map(self.name_of, sessions)), list[str]()
        deadline, pause = time.monotonic() + _REFLECTION_SECONDS, 0.05
        while waiting:
            asked, rest = waiting[: wire.MAX_BATCH], waiting[wire.MAX_BATCH :]
            progress = self.client.progress(wire.Awaited(sessions=asked, retry=retry))
            problems += [f"cannot reflect on session {s}: {e}" for s, e in progress.failed.items()]
            if len(progress.waiting) < len(asked):
                deadline = time.monotonic() + _REFLECTION_SECONDS
            if progress.waiting and not (progress.workers and time.monotonic() < deadline):
                cause = "its workers are behind" if progress.workers else "it has no worker"
                _log.warning("the server will reflect later: %s", cause)
                break
            waiting, retry = progress.waiting + rest, False
            time.sleep(pause * bool(progress.waiting))
            pause = min(pause * 1.3, 2)
        return problems

    def close(self) -> None:
        self.client.close()
        self.outbox.close()

    def _batch(self, session: str, limit: int) -> tuple[wire.Batch, int]:
        """The next events, and the number of the last."""
        journal, first = self._store.journal, self.outbox.sent(session) + 1
        events, size = list[Event](), 0
        stored = journal.events(session, first, min(limit, wire.MAX_BATCH))
        # A turn that is sent as it comes has taught nothing yet.
        cited = personal.cited_turns(self._store) if journal.fixed(session) >= first else {}
        for number, event in enumerate(stored, first):
            outgoing = self._outgoing(event, number, cited.get((session, number), ()))
            size += len(outgoing.model_dump_json(exclude_defaults=True).encode())
            if events and size > _BATCH_BYTES:
                break
            events.append(outgoing)
        # The events were checked and redacted when they were recorded.
        batch = wire.Batch.model_construct(
            events=events,
            manner="late" if journal.live_since(session) else "past",
            root=str(self._store.project.root).encode(errors="replace").decode(),
            origin=self.client.connection.origin,
            withheld=journal.is_withheld(session),
            unheard=self.outbox.unheard(session),
        )
        return batch, first + len(events) - 1

    def _outgoing(self, event: Event, number: int, quotes: Sequence[str]) -> Event:
        # Without the session, this would pass for another session's event in a transcript.
        own = f"{self.client.connection.origin}-{number}-{event.session}"
        fields = {
            "id": wire.short(event.id or own),
            "session": wire.short(event.session),
            "parent": wire.short(event.parent),
            "after": wire.short(event.after),
            "files": tuple(file[:_LONGEST_PATH] for file in event.files),
        }
        return personal.for_the_team(event, self._engine.rules, quotes).model_copy(update=fields)

    def _send(
        self, session: str, batch: wire.Batch, last: int, *, hurried: bool
    ) -> list[wire.Note]:
        answer = self.client.send(batch, hurried=hurried)
        if answer.session:
            self.outbox.note_name(session, answer.session)
        self.outbox.mark_sent({session: last}, batch.unheard)
        self.problem, self._rest, self._resting_until = "", 0, 0
        return answer.notes

    def _fail(self, error: OldhandError) -> None:
        if str(error) != self.problem:
            _log.warning("%s. Events wait on this machine, and are sent later", error)
        self.problem, self._rest = str(error), min(2 * self._rest or 1, _LONGEST_REST)
        self._resting_until = time.monotonic() + self._rest
