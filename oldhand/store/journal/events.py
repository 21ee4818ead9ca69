"""What happened in each session, and how far reflection has read it."""

import os
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from oldhand.models.event import KINDS, Event
from oldhand.models.evidence import Area, Recap
from oldhand.models.trace import Trace
from oldhand.store.database import Database, transaction

MAX_ATTEMPTS = 3
"""After so many failures in a row, a session is reflected on only when a command asks."""

_ENDINGS = ("session_end", "task_done", "task_failed")
_SPARE_TRACES = 50
"""An event has two at most, but those of late events lie among them."""
_WORDS = ("message", "task_done")
"""A transcript's last words pass from one kind to the other as it grows."""


@dataclass(frozen=True)
class Unread:
    """A session with events that reflection has not read."""

    name: str
    events: int
    last_kind: str
    is_past: bool
    """All of it came from a transcript."""
    last_seen: float
    attempts: int
    problem: str
    only_for_model: bool

    @property
    def has_ended(self) -> bool:
        return self.is_past or self.last_kind in _ENDINGS


class Journal:
    def __init__(self, database: Database) -> None:
        self._database = database

    def append(self, event: Event) -> int | None:
        """Returns the event's number in its session, from 1; None if it was already there."""
        with transaction(self._database):
            if self.take_back(event) if event.rewound else self.number_of(event):
                return None
            if event.after and (after := self._number_with(event.session, event.after, KINDS)):
                return self._insert(event, after)
            return self._add(event, event.time.timestamp() if event.time else time.time())

    def take_back(self, blank: Event) -> int | None:
        """Put it in place of the event with its id, whose number is returned."""
        if number := self._number_with(blank.session, blank.id, KINDS):
            [old] = self.events(blank.session, number, 1)
            stored = blank.model_copy(update={"time": old.time, "after": old.after})
            self._database.execute(
                "UPDATE events SET event = ? WHERE session = ? AND number = ?",
                (stored.model_dump_json(exclude_defaults=True), blank.session, number),
            )
        return number

    def rewound(self, session: str) -> list[int]:
        """The numbers of the events that the user took back."""
        query = "SELECT number FROM events WHERE session = ? AND instr(event, ?) > 0"
        return sorted(n for (n,) in self._database.execute(query, (session, '"rewound":true')))

    def fixed(self, session: str) -> int:
        """How many of its events keep their numbers, because evidence may cite them."""
        return int(self._field(session, "max(reflected, erased)") or 0)

    def holds(self, event: Event) -> bool:
        """Whether its session has this event of a transcript."""
        return bool(self._number_with(event.session, event.id, _kinds_of(event)))

    def number_of(self, event: Event) -> int | None:
        """None if it is new, or has no id to be known by."""
        query = "SELECT number FROM events WHERE identity = ? AND session = ?"
        row = self._database.execute(query, (_identity(event), event.session)).fetchone()
        return int(row[0]) if row else None

    def lengths(self) -> dict[str, int]:
        """How many events each session has, oldest first."""
        return dict(self._database.execute("SELECT name, events FROM sessions ORDER BY rowid"))

    def last_seen(self, session: str) -> float:
        return float(self._field(session, "last_seen") or 0)

    def append_past(self, events: Iterable[Event]) -> int:
        """Add a transcript's events, and count them. A resumed session repeats its forerunner's
        events under a new name, so an id that any session has is left out."""
        seen = "SELECT 1 FROM events WHERE identity = ?"

        def is_known(event: Event) -> bool:
            names = (f"{kind}:{event.id}" for kind in _kinds_of(event) if event.id)
            return any(self._database.execute(seen, (name,)).fetchone() for name in names)

        new = (event for event in events if not is_known(event))
        with transaction(self._database):
            return len([self._add(event, None) for event in new])

    def live_since(self, session: str) -> float | None:
        """When the session's events began to arrive as they happened."""
        since: float | None = self._field(session, "live_since")
        return since

    def is_withheld(self, session: str) -> bool | None:
        """None outside a holdout."""
        arm = self._field(session, "arm")
        return None if arm is None else bool(arm == "withheld")

    def enrol(self, session: str, *, withheld: bool) -> None:
        arm = "withheld" if withheld else "memory"
        self._database.execute("UPDATE sessions SET arm = ? WHERE name = ?", (arm, session))

    def has_read(self, transcript: Path, stamp: str) -> bool:
        query = "SELECT 1 FROM transcripts WHERE path = ? AND stamp = ?"
        return bool(self._database.execute(query, (os.fsencode(transcript), stamp)).fetchone())

    def mark_read(self, transcript: Path, stamp: str) -> None:
        self._database.execute(
            "INSERT OR REPLACE INTO transcripts VALUES (?, ?)", (os.fsencode(transcript), stamp)
        )

    def events(self, session: str, first: int = 1, limit: int = -1) -> list[Event]:
        rows = self._database.execute(
            "SELECT event FROM events WHERE session = ? AND number >= ? ORDER BY number LIMIT ?",
            (session, first, limit),
        )
        return [Event.model_validate_json(event) for (event,) in rows]

    def unread(self, *, by_model: bool = False, only: Sequence[str] | None = None) -> list[Unread]:
        """Oldest first. `by_model` adds those that only a model has yet to read."""
        among = "" if only is None else f"AND name IN (NULL{', ?' * len(only)})"
        rows = self._database.execute(
            f"""SELECT name, events, last_kind, live_since IS NULL, last_seen, attempts,
                      ifnull(problem, ''), reflected = events
               FROM sessions WHERE min(reflected, ifnull(modelled, events)) < events
               {among} ORDER BY last_seen""",
            only or (),
        )
        return [unread for row in rows if by_model or not row[-1] for unread in [Unread(*row)]]

    def has_task_after(self, session: str, number: int) -> bool:
        query = """SELECT 1 FROM events WHERE session = ? AND number > ?
                   AND json_extract(event, '$.kind') = 'task' LIMIT 1"""
        return bool(self._database.execute(query, (session, number)).fetchone())

    def latest(self, limit: int) -> list[str]:
        """Oldest first."""
        query = "SELECT name FROM sessions ORDER BY rowid DESC LIMIT ?"
        return [name for (name,) in self._database.execute(query, (limit,))][::-1]

    def last_active(self, limit: int) -> list[tuple[str, int]]:
        """Latest first, each with its number of events."""
        query = "SELECT name, events FROM sessions ORDER BY last_seen DESC LIMIT ?"
        return self._database.execute(query, (limit,)).fetchall()

    def find(self, name: str) -> str | None:
        """The session of this name, or the latest that begins so. Empty: the latest of all."""
        [found] = self._database.execute(
            """SELECT name FROM sessions
               WHERE name = ?1 OR (length(?1) NOT BETWEEN 1 AND 5 AND instr(name, ?1) = 1)
               ORDER BY name = ?1 DESC, last_seen DESC LIMIT 1""",
            (name,),
        ).fetchone() or [None]
        return None if found is None else str(found)

    def last_live_event(self) -> float | None:
        query = "SELECT max(last_seen) FROM sessions WHERE live_since IS NOT NULL"
        [(seen,)] = self._database.execute(query)
        return None if seen is None else float(seen)

    def recap(self, session: str) -> Recap:
        recap = self._field(session, "recap")
        return Recap.model_validate_json(recap) if recap else Recap()

    def recent_recaps(self, limit: int, besides: str) -> list[Recap]:
        rows = self._database.execute(
            """SELECT recap FROM sessions WHERE recap IS NOT NULL AND name != ?
               ORDER BY rowid DESC LIMIT ?""",
            (besides, limit),
        )
        return [Recap.model_validate_json(recap) for (recap,) in rows]

    def mark_reflected(self, session: str, recap: Recap, model_at: int | None) -> None:
        """`model_at` is how far a model has read, if one is to read the rest."""
        self._database.execute(
            """UPDATE sessions SET reflected = max(reflected, ?), area = ?, recap = ?,
                                   modelled = ifnull(modelled, ?) WHERE name = ?""",
            (
                recap.events,
                recap.area.model_dump_json(),
                recap.model_dump_json(),
                model_at,
                session,
            ),
        )

    def read_by_model(self, session: str) -> int | None:
        events: int | None = self._field(session, "modelled")
        return events

    def mark_read_by_model(self, session: str, events: int) -> None:
        self._database.execute("UPDATE sessions SET modelled = ? WHERE name = ?", (events, session))

    def mark_unread(self, sessions: Iterable[str]) -> None:
        self._database.executemany(
            "UPDATE sessions SET reflected = 0, recap = NULL, modelled = NULL WHERE name = ?",
            [(session,) for session in sessions],
        )

    def mark_unread_by_model(self) -> None:
        self._database.execute("UPDATE sessions SET modelled = erased, attempts = 0")

    def mark_attempt(self, session: str) -> None:
        """Counted beforehand, since a session that kills the process leaves no other trace."""
        query = "UPDATE sessions SET attempts = attempts + 1 WHERE name = ?"
        self._database.execute(query, (session,))

    def clear_attempts(self, session: str) -> None:
        query = "UPDATE sessions SET attempts = 0, problem = NULL WHERE name = ?"
        self._database.execute(query, (session,))

    def mark_failed(self, session: str, problem: str) -> None:
        self._database.execute("UPDATE sessions SET problem = ? WHERE name = ?", (problem, session))

    def last_announced(self) -> tuple[int, int]:
        """The last change, and the last proposal."""
        change, proposal = self._database.execute("SELECT * FROM announced").fetchone()
        return change, proposal

    def mark_announced(self, change: int, proposal: int) -> None:
        self._database.execute("UPDATE announced SET change = ?, proposal = ?", (change, proposal))

    def recent_areas(self, limit: int) -> list[Area]:
        rows = self._database.execute(
            "SELECT area FROM sessions WHERE area IS NOT NULL ORDER BY rowid DESC LIMIT ?", (limit,)
        )
        return [Area.model_validate_json(area) for (area,) in rows]

    def attention(self, session: str) -> str | None:
        attention: str | None = self._field(session, "attention")
        return attention

    def save_attention(self, session: str, state: str) -> None:
        self._database.execute("UPDATE sessions SET attention = ? WHERE name = ?", (state, session))

    def _add(self, event: Event, live_at: float | None) -> int:
        [(number,)] = self._database.execute(
            """INSERT INTO sessions (name, events, last_kind, last_seen, live_since)
               VALUES (?1, 1, ?2, ?3, ?4)
               ON CONFLICT (name) DO UPDATE SET events = sessions.events + 1, last_kind = ?2,
                   last_seen = ?3, live_since = coalesce(sessions.live_since, ?4),
                   -- A model's failures must not keep plain code from what follows.
                   attempts = CASE WHEN sessions.reflected = sessions.events THEN 0
                                   ELSE sessions.attempts END
               RETURNING events""",
            (event.session, event.kind, time.time(), live_at),
        )
        return self._store(event, number)

    def _insert(self, event: Event, after: int) -> int:
        """As near to its place as reflection allows, which may be reading just now."""
        session = event.session
        [(count, fixed, attempts, last_kind)] = self._database.execute(
            """UPDATE sessions SET events = events + 1, last_seen = ? WHERE name = ?
               RETURNING events, max(reflected, erased), attempts, last_kind""",
            (time.time(), session),
        )
        number = count if attempts else max(after, fixed) + 1
        if number < count:
            self._make_room(session, number, count - number)
        elif last_kind != "session_end":
            query = "UPDATE sessions SET last_kind = ? WHERE name = ?"
            self._database.execute(query, (event.kind, session))
        return self._store(event, number)

    def _make_room(self, session: str, number: int, later: int) -> None:
        execute, from_here = self._database.execute, "WHERE session = ? AND number >= ?"
        # In two steps, since the numbers must be unique after every row.
        execute(f"UPDATE events SET number = -number - 1 {from_here}", (session, number))
        execute("UPDATE events SET number = -number WHERE session = ? AND number < 0", (session,))
        execute(f"UPDATE injections SET number = number + 1 {from_here}", (session, number))
        query = "SELECT rowid, trace FROM traces WHERE session = ? ORDER BY rowid DESC LIMIT ?"
        for row, stored in execute(query, (session, 2 * later + _SPARE_TRACES)).fetchall():
            if (trace := Trace.model_validate_json(stored)).number >= number:
                trace.number += 1
                execute(
                    "UPDATE traces SET trace = ? WHERE session = ? AND rowid = ?",
                    (trace.model_dump_json(), session, row),
                )

    def _store(self, event: Event, number: int) -> int:
        self._database.execute(
            "INSERT INTO events VALUES (?, ?, ?, ?)",
            (event.session, number, _identity(event), event.model_dump_json(exclude_defaults=True)),
        )
        return int(number)

    def _number_with(self, session: str, name: str, kinds: Sequence[str]) -> int | None:
        among = ", ".join("?" * len(kinds))
        rows = self._database.execute(
            f"SELECT number FROM events WHERE session = ? AND identity IN ({among})",
            (session, *(f"{kind}:{name}" for kind in kinds)),
        )
        return max((int(number) for (number,) in rows), default=None)

    def _field(self, session: str, column: str) -> Any:
        query = f"SELECT {column} FROM sessions WHERE name = ?"
        [value] = self._database.execute(query, (session,)).fetchone() or [None]
        return value


def _kinds_of(event: Event) -> Sequence[str]:
    return _WORDS if event.kind in _WORDS else (event.kind,)


def _identity(event: Event) -> str | None:
    """Clients give a tool's call and its result the same id."""
    return f"{event.kind}:{event.id}" if event.id else None
