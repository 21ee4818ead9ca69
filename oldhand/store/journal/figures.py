"""Read-only queries for `stats` and `ui`. They count on no event's text being kept."""

import itertools
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from oldhand.models.injection import BROKEN, as_refusal, delimit
from oldhand.models.trace import Trace
from oldhand.store.database import Database

# Only the opening events are looked at, so that a long session costs no more than a short one.
_SESSIONS = """
    SELECT name, events, erased, reflected = events, arm,
           coalesce(CAST(json_extract(recap, '$.steps') AS INTEGER), 0),
           (SELECT json_extract(event, '$.time') FROM events
            WHERE session = name AND number <= 10 AND json_extract(event, '$.time') IS NOT NULL
            ORDER BY number LIMIT 1),
           live_since, json_extract(recap, '$.day'), last_seen
    FROM sessions"""


@dataclass(frozen=True)
class SessionRow:
    name: str
    events: int
    erased: int
    """How many of them have lost their text."""
    is_reflected: bool
    arm: str | None
    steps: int
    """As far as reflection has read."""
    began: float


@dataclass(frozen=True)
class Note:
    memory: str
    why: str
    text: str


@dataclass(frozen=True)
class Delivery:
    """The notes that rode on one event."""

    session: str
    number: int
    notes: list[Note]
    holds: bool

    @property
    def text(self) -> str:
        context = delimit([note.text for note in self.notes])
        by_check = any(note.why == BROKEN for note in self.notes)
        return as_refusal(context, by_check=by_check) if self.holds else context


class Figures:
    def __init__(self, journal: Database, evidence: Database) -> None:
        self._journal, self._evidence = journal, evidence

    def sessions(self) -> list[SessionRow]:
        """In the order in which they arrived."""
        return self._sessions("ORDER BY rowid")

    def unread_by_model(self) -> tuple[int, int]:
        """The sessions that a model could still read, and how many of them are not due for one."""
        [(unread, passed_over)] = self._journal.execute(
            """SELECT count(*), count(CASE WHEN modelled IS NULL AND reflected > erased THEN 1 END)
               FROM sessions WHERE erased < events AND coalesce(modelled, 0) < events"""
        )
        return unread, passed_over

    def latest_sessions(self, limit: int, words: Sequence[str] = ()) -> list[SessionRow]:
        """The most recently active first; of those with all these words, in name or events."""
        has_word = """(instr(lower(name), ?) > 0 OR EXISTS (
            SELECT 1 FROM events WHERE session = name AND instr(lower(event), ?) > 0))"""
        condition = " AND ".join(["TRUE", *[has_word] * len(words)])
        # SQLite lowers only ASCII.
        lowered = ["".join(c.lower() if c.isascii() else c for c in word) for word in words]
        values = [v for w in lowered for v in (w, json.dumps(w, ensure_ascii=False)[1:-1])]
        latest = f"SELECT rowid FROM sessions WHERE {condition} ORDER BY last_seen DESC LIMIT ?"
        return self._sessions(f"WHERE rowid IN ({latest}) ORDER BY last_seen DESC", *values, limit)

    def session(self, name: str) -> SessionRow | None:
        return next(iter(self._sessions("WHERE name = ?", name)), None)

    def opening(self, session: str) -> str:
        """The user's first words."""
        [(text,)] = self._journal.execute(
            """SELECT coalesce(
                   (SELECT json_extract(event, '$.text') FROM events
                    WHERE session = ?1 AND number <= 50 AND json_extract(event, '$.kind') = 'task'
                    ORDER BY number LIMIT 1),
                   (SELECT json_extract(recap, '$.opening') FROM sessions WHERE name = ?1), '')""",
            (session,),
        )
        return str(text)

    def kept_events(self, session: str) -> list[int]:
        query = "SELECT number FROM events WHERE session = ?"
        return [number for (number,) in self._journal.execute(query, (session,))]

    def event(self, session: str, number: int) -> dict[str, Any] | None:
        """Its fields as stored, which were cleaned and redacted on the way in."""
        query = "SELECT event FROM events WHERE session = ? AND number = ?"
        row = self._journal.execute(query, (session, number)).fetchone()
        return dict(json.loads(row[0])) if row else None

    def traces(self, session: str, numbers: list[int]) -> list[Trace]:
        rows = self._journal.execute(
            """SELECT trace FROM traces WHERE session = ?
               AND CAST(json_extract(trace, '$.number') AS INTEGER) BETWEEN ? AND ?
               ORDER BY rowid""",
            (session, min(numbers, default=1), max(numbers, default=0)),
        )
        found = (Trace.model_validate_json(trace) for (trace,) in rows)
        return [trace for trace in found if trace.number in numbers]

    def deliveries(self, session: str | None = None) -> Iterator[Delivery]:
        """Into one session, or into all."""
        only = () if session is None else (session,)
        rows = self._journal.execute(
            f"""SELECT session, number, memory, why, note, holds FROM injections
                WHERE number IS NOT NULL {"AND session = ?" * len(only)}
                ORDER BY session, number, rowid""",
            only,
        )
        for (name, number), group in itertools.groupby(rows, key=lambda row: row[:2]):
            found = list(group)
            notes = [Note(*row[2:5]) for row in found]
            yield Delivery(name, number, notes, any(row[5] for row in found))

    def hits(self) -> list[tuple[str, str, str]]:
        """Each time a session hit a lesson's trap: the lesson, that session, and the session
        that first taught the lesson."""
        return self._evidence.execute(
            """SELECT memory, outcomes.session, findings.session
               FROM outcomes JOIN findings USING (memory) WHERE outcome = 'hit'
               AND findings.rowid IN (SELECT min(rowid) FROM findings GROUP BY memory)"""
        ).fetchall()

    def conduct(self) -> list[tuple[str, str, int]]:
        """A rule, a session that came near it, and whether that broke it."""
        return self._evidence.execute("SELECT memory, session, broken FROM conduct").fetchall()

    def verdicts(self) -> list[tuple[str, str]]:
        """The session, and what an injected memory did there."""
        return self._evidence.execute("SELECT session, effect FROM verdicts").fetchall()

    def _sessions(self, clause: str, *values: object) -> list[SessionRow]:
        rows = self._journal.execute(f"{_SESSIONS} {clause}", values)
        return [
            SessionRow(name, events, erased, bool(is_reflected), arm, steps, _began(*times))
            for name, events, erased, is_reflected, arm, steps, *times in rows
        ]


def _began(time: str | None, live_since: float | None, day: str | None, last_seen: float) -> float:
    """The best of what is left. A time that no calendar can show counts as none."""
    for known in (time, live_since, day and f"{day}T12:00Z"):
        began = datetime.fromisoformat(known).timestamp() if isinstance(known, str) else known
        if began and 0 < began < 2**32:
            return began
    return last_seen
