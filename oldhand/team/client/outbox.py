"""How much of the journal the server has, and what it has told this machine.

The journal itself is the spool: an event is in it before it is sent, and stays.
"""

from collections.abc import Iterable, Mapping
from contextlib import closing
from pathlib import Path

from oldhand.models.memory import Memory
from oldhand.store.database import Database, transaction
from oldhand.store.journal.origins import Origins
from oldhand.store.journal.schema import open_database
from oldhand.store.project import Project
from oldhand.store.store import Store

FILE = "outbox.sqlite"
STEPS = (
    """
    CREATE TABLE sent (session TEXT PRIMARY KEY, events INTEGER NOT NULL);
    CREATE TABLE unheard (session TEXT, memory TEXT, PRIMARY KEY (session, memory));
    CREATE TABLE told (key TEXT PRIMARY KEY, memory TEXT NOT NULL)
    """,
    """
    CREATE TABLE names (session TEXT PRIMARY KEY, name TEXT NOT NULL);
    CREATE TABLE struck (session TEXT, number INTEGER, quotes INTEGER, UNIQUE (session, number))
    """,
)


def has_unsent(project: Project, journal: Database) -> bool:
    """For a project that is not open."""
    if not project.is_connected:
        return False
    with closing(Outbox(project.state)) as outbox:
        return bool(outbox.unsent(Origins(journal, project).lengths()))


def origins_of(store: Store) -> Origins:
    return Origins(store.journal_database, store.project)


class Outbox:
    def __init__(self, state: Path) -> None:
        self._database = open_database(state / FILE, STEPS)

    def sent(self, session: str) -> int:
        query = "SELECT events FROM sent WHERE session = ?"
        return int((self._database.execute(query, (session,)).fetchone() or [0])[0])

    def unsent(self, lengths: Mapping[str, int]) -> dict[str, int]:
        """For each session that is behind, by how many events."""
        sent = dict(self._database.execute("SELECT session, events FROM sent"))
        return {name: n - sent.get(name, 0) for name, n in lengths.items() if n > sent.get(name, 0)}

    def mark_sent(self, lengths: Mapping[str, int], struck: Iterable[str] = ()) -> None:
        with transaction(self._database):
            self._database.executemany(
                """INSERT INTO sent VALUES (?1, ?2)
                   ON CONFLICT DO UPDATE SET events = max(events, ?2)""",
                lengths.items(),
            )
            self._database.executemany(
                "DELETE FROM unheard WHERE session = ? AND memory = ?",
                [(session, key) for key in struck for session in lengths],
            )

    def mark_unsent(self, session: str, number: int) -> None:
        """That event, and all after it."""
        query = "UPDATE sent SET events = min(events, ?) WHERE session = ?"
        self._database.execute(query, (number - 1, session))

    def name_of(self, session: str) -> str | None:
        """On the server, if another machine had taken its own."""
        query = "SELECT name FROM names WHERE session = ?"
        row = self._database.execute(query, (session,)).fetchone()
        return str(row[0]) if row else None

    def note_name(self, session: str, name: str) -> None:
        self._database.execute("INSERT OR REPLACE INTO names VALUES (?, ?)", (session, name))

    def struck(self) -> dict[tuple[str, int], int]:
        """How many personal quotes each turn has lost on the server."""
        return {(s, n): quotes for s, n, quotes in self._database.execute("SELECT * FROM struck")}

    def mark_struck(self, session: str, number: int, quotes: int) -> None:
        row = (session, number, quotes)
        self._database.execute("INSERT OR REPLACE INTO struck VALUES (?, ?, ?)", row)

    def mark_unheard(self, session: str, memory: Memory) -> None:
        self._database.execute("INSERT OR IGNORE INTO unheard VALUES (?, ?)", (session, memory.key))

    def unheard(self, session: str) -> list[str]:
        query = "SELECT memory FROM unheard WHERE session = ? LIMIT 100"
        return [memory for (memory,) in self._database.execute(query, (session,))]

    def keep(self, memory: Memory) -> None:
        row = (memory.key, memory.model_dump_json(exclude_defaults=True))
        self._database.execute("INSERT OR REPLACE INTO told VALUES (?, ?)", row)

    def told(self, key: str) -> Memory | None:
        row = self._database.execute("SELECT memory FROM told WHERE key = ?", (key,)).fetchone()
        return Memory.model_validate_json(row[0]) if row else None

    def keys_told(self) -> list[str]:
        return [key for (key,) in self._database.execute("SELECT key FROM told")]

    def drop(self, keys: Iterable[str]) -> None:
        self._database.executemany("DELETE FROM told WHERE key = ?", [(key,) for key in keys])

    def close(self) -> None:
        self._database.close()
