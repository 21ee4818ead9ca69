"""Each memory's cues, and how often its rule was kept. No memory file is touched for these."""

from typing import NamedTuple

from oldhand.models.cues import Cues
from oldhand.models.memory import Memory
from oldhand.store.database import Database


class Conduct(NamedTuple):
    """In sessions."""

    kept: int = 0
    broken: int = 0


class CueTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of(self, memory: Memory) -> Cues | None:
        """None if it has none, or its words have changed since."""
        # No task summary is given any, and on a server each look-up is a round trip.
        cues = None if memory.type == "task" else self.latest(memory.key)
        return cues if cues and cues.of == memory.wording and not memory.verbatim else None

    def latest(self, memory: str) -> Cues | None:
        row = self._database.execute("SELECT cues FROM cues WHERE memory = ?", (memory,)).fetchone()
        return Cues.model_validate_json(row[0]) if row else None

    def keep(self, memory: str, cues: Cues) -> None:
        """The model has seen every breach so far."""
        self._database.execute("DELETE FROM cues WHERE memory = ?", (memory,))
        self._database.execute(
            "INSERT INTO cues (memory, cues, breaches) VALUES (?, ?, ?)",
            (memory, cues.model_dump_json(exclude_defaults=True), self.conduct_of(memory).broken),
        )

    def written_since(self, last: int) -> tuple[int, list[str]]:
        """The number of the latest, and the keys."""
        query = "SELECT id, memory FROM cues WHERE id > ? ORDER BY id"
        rows = self._database.execute(query, (last,)).fetchall()
        return rows[-1][0] if rows else last, [memory for _, memory in rows]

    def last_written(self) -> int:
        return int(self._database.execute("SELECT max(id) FROM cues").fetchone()[0] or 0)

    def note_conduct(self, memory: str, session: str, *, broken: bool) -> None:
        """A breach in any part of the session stands."""
        self._database.execute(
            """INSERT INTO conduct VALUES (?1, ?2, ?3)
               ON CONFLICT (memory, session) DO UPDATE SET broken = ?3 WHERE conduct.broken = 0""",
            (memory, session, int(broken)),
        )

    def conduct_of(self, memory: str) -> Conduct:
        query = "SELECT count(*), coalesce(sum(broken), 0) FROM conduct WHERE memory = ?"
        [(sessions, broken)] = self._database.execute(query, (memory,))
        return Conduct(int(sessions - broken), int(broken))

    def to_review(self) -> list[str]:
        """Those whose breaches have more than doubled since the model last saw them."""
        rows = self._database.execute(
            """SELECT memory FROM cues JOIN conduct USING (memory)
               GROUP BY memory, breaches HAVING sum(broken) > 2 * breaches"""
        )
        return [memory for (memory,) in rows]

    def forget_breaches(self, memory: str) -> None:
        """They were found by a check that proved wrong."""
        self._database.execute("DELETE FROM conduct WHERE memory = ?", (memory,))

    def move(self, source: str, target: str) -> None:
        self.forget_breaches(target)
        self._database.execute("UPDATE conduct SET memory = ? WHERE memory = ?", (target, source))
        if cues := self.latest(source):
            self.keep(target, cues)
            self.erase(source)

    def erase(self, memory: str) -> None:
        self.forget_breaches(memory)
        self._database.execute("DELETE FROM cues WHERE memory = ?", (memory,))
