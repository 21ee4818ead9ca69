"""What was injected into each session, and what waits for an event that can carry it."""

from collections.abc import Iterable

from oldhand.models.trace import Trace
from oldhand.store.database import Database, transaction
from oldhand.text.trim import clean


class Injections:
    def __init__(self, database: Database) -> None:
        self._database = database

    def queue(self, session: str, memory: str, why: str, note: str, holds: bool) -> None:
        self._database.execute(
            "INSERT INTO injections VALUES (?, NULL, ?, ?, ?, ?)",
            (session, memory, why, clean(note), holds),
        )

    def deliver(self, session: str) -> list[tuple[str, str, str]]:
        """Each waiting memory, its reason and its note. They ride on the session's latest event."""
        waiting = "session = ?1 AND number IS NULL"
        if not self._database.execute(
            f"SELECT 1 FROM injections WHERE {waiting}", (session,)
        ).fetchone():
            return []
        rows = self._database.execute(
            f"""UPDATE injections SET number = (SELECT events FROM sessions WHERE name = ?1)
                WHERE {waiting} RETURNING rowid, memory, why, note""",
            (session,),
        )
        return [(memory, why, note) for _, memory, why, note in sorted(rows)]

    def mark_delivered(self, session: str, memories: Iterable[str]) -> None:
        """These reached the agent another way, with the session's latest event."""
        self._database.executemany(
            """UPDATE injections SET number = (SELECT events FROM sessions WHERE name = ?1)
               WHERE session = ?1 AND memory = ?2 AND number IS NULL""",
            [(session, memory) for memory in memories],
        )

    def is_holding(self, session: str) -> bool:
        query = "SELECT 1 FROM injections WHERE session = ? AND number IS NULL AND holds"
        return bool(self._database.execute(query, (session,)).fetchone())

    def save_pass(self, session: str, attention: str, trace: Trace) -> None:
        with transaction(self._database):
            query = "UPDATE sessions SET attention = ? WHERE name = ?"
            self._database.execute(query, (attention, session))
            row = (session, trace.model_dump_json())
            self._database.execute("INSERT INTO traces VALUES (?, ?)", row)

    def traces(self, session: str) -> list[Trace]:
        query = "SELECT trace FROM traces WHERE session = ? ORDER BY rowid"
        return [Trace.model_validate_json(t) for (t,) in self._database.execute(query, (session,))]

    def take_back(self, session: str, memories: Iterable[str]) -> None:
        """The answer never reached the agent, so these wait again."""
        self._database.executemany(
            """UPDATE injections SET number = NULL, holds = FALSE WHERE rowid =
               (SELECT max(rowid) FROM injections WHERE session = ? AND memory = ?)""",
            [(session, memory) for memory in memories],
        )

    def strike(self, session: str, memories: Iterable[str]) -> None:
        """These were never shown to the agent, and will not be."""
        query = "DELETE FROM injections WHERE session = ? AND memory = ?"
        self._database.executemany(query, [(session, memory) for memory in memories])

    def since(self, session: str, number: int) -> list[tuple[str, str, str, bool]]:
        """What rode on that event or a later one: memory, reason, note, and whether it holds."""
        return self._database.execute(
            """SELECT memory, why, note, holds FROM injections
               WHERE session = ? AND number >= ? ORDER BY rowid""",
            (session, number),
        ).fetchall()

    def drop_waiting(self, session: str) -> None:
        query = "DELETE FROM injections WHERE session = ? AND number IS NULL"
        self._database.execute(query, (session,))

    def cancel(self, session: str, memory: str) -> None:
        """If its note still waits."""
        query = "DELETE FROM injections WHERE session = ? AND memory = ? AND number IS NULL"
        self._database.execute(query, (session, memory))

    def told(self, session: str) -> dict[str, int]:
        """For each injected memory, the number of the first event that it rode on."""
        return dict(
            self._database.execute(
                """SELECT memory, min(number) FROM injections
                   WHERE session = ? AND number IS NOT NULL GROUP BY memory ORDER BY memory""",
                (session,),
            )
        )

    def sessions_told(self, memory: str) -> int:
        query = "SELECT count(DISTINCT session) FROM injections WHERE memory = ? AND number > 0"
        return int(self._database.execute(query, (memory,)).fetchone()[0])

    def move(self, source: str, target: str) -> None:
        query = "UPDATE injections SET memory = ? WHERE memory = ?"
        self._database.execute(query, (target, source))

    def erase(self, memory: str) -> None:
        self._database.execute("DELETE FROM injections WHERE memory = ?", (memory,))
