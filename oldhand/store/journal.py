"""What happened in each session, and what was injected into it."""

import sqlite3
import time

from oldhand.models.event import Event
from oldhand.models.evidence import Area
from oldhand.store.disk import transaction


class Journal:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def append(self, event: Event) -> int | None:
        """Returns the event's number in its session, from 1; None if it was already there."""
        # Clients give a tool's call and its result the same id.
        identity = f"{event.kind}:{event.id}" if event.id else None
        with transaction(self._database):
            seen = "SELECT 1 FROM events WHERE session = ? AND identity = ?"
            if identity and self._database.execute(seen, (event.session, identity)).fetchone():
                return None
            [(number,)] = self._database.execute(
                """INSERT INTO sessions (name, events, last_kind, last_seen) VALUES (?1, 1, ?2, ?3)
                   ON CONFLICT DO UPDATE SET events = events + 1, last_kind = ?2, last_seen = ?3
                   RETURNING events""",
                (event.session, event.kind, time.time()),
            )
            self._database.execute(
                "INSERT INTO events VALUES (?, ?, ?, ?)",
                (event.session, number, identity, event.model_dump_json(exclude_defaults=True)),
            )
        return int(number)

    def events(self, session: str) -> list[Event]:
        rows = self._database.execute(
            "SELECT event FROM events WHERE session = ? ORDER BY number", (session,)
        )
        return [Event.model_validate_json(event) for (event,) in rows]

    def due(self, idle_seconds: float) -> list[str]:
        """Finished sessions with events that reflection has not read, oldest first."""
        rows = self._database.execute(
            """SELECT name FROM sessions WHERE reflected < events AND
               (last_kind IN ('session_end', 'task_done', 'task_failed') OR last_seen < ?)
               ORDER BY last_seen""",
            (time.time() - idle_seconds,),
        )
        return [name for (name,) in rows]

    def mark_reflected(self, session: str, events: int, area: Area) -> None:
        self._database.execute(
            "UPDATE sessions SET reflected = ?, area = ? WHERE name = ?",
            (events, area.model_dump_json(), session),
        )

    def recent_areas(self, limit: int) -> list[Area]:
        rows = self._database.execute(
            "SELECT area FROM sessions WHERE area IS NOT NULL ORDER BY rowid DESC LIMIT ?", (limit,)
        )
        return [Area.model_validate_json(area) for (area,) in rows]

    def attention(self, session: str) -> str | None:
        row = self._database.execute(
            "SELECT attention FROM sessions WHERE name = ?", (session,)
        ).fetchone()
        return row[0] if row else None

    def save_attention(self, session: str, state: str) -> None:
        self._database.execute("UPDATE sessions SET attention = ? WHERE name = ?", (state, session))

    def record_injection(self, session: str, number: int, memory: str, why: str, note: str) -> None:
        self._database.execute(
            "INSERT INTO injections VALUES (?, ?, ?, ?, ?)", (session, number, memory, why, note)
        )

    def told(self, session: str) -> dict[str, int]:
        """For each injected memory, the number of the first event that it rode on."""
        return dict(
            self._database.execute(
                "SELECT memory, min(number) FROM injections WHERE session = ? GROUP BY memory",
                (session,),
            )
        )

    def sessions_told(self, memory: str) -> int:
        query = "SELECT count(DISTINCT session) FROM injections WHERE memory = ?"
        return int(self._database.execute(query, (memory,)).fetchone()[0])
