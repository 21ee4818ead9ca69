"""Take text out of a project's databases for good: by age, or because the user said so."""

import json
import sqlite3
import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path

from oldhand.models.evidence import Recap
from oldhand.store.database import Database, transaction
from oldhand.store.disk import connect
from oldhand.store.journal import schema
from oldhand.store.journal.changelog import FORGOTTEN
from oldhand.store.journal.events import MAX_ATTEMPTS

_SECONDS_PER_DAY = 86_400
_QUOTING = (
    ("proposals", "proposal"),
    ("reactions", "example"),
    ("verdicts", "verdict"),
    ("relations", "relation"),
    ("footprints", "footprint"),
    ("cues", "cues"),
)


class Eraser(ABC):
    def expire(self, days: float, *, also_unread: bool = False) -> int:
        """By default, the sessions that reflection has read or given up. Returns their number."""
        with self._journal() as journal:
            old = journal.execute(
                """SELECT name FROM sessions WHERE erased < events AND last_seen < ?
                   AND (reflected = events OR attempts >= ?)""",
                (time.time() - days * _SECONDS_PER_DAY, 0 if also_unread else MAX_ATTEMPTS),
            ).fetchall()
            for (name,) in old:
                _blank(journal, name)
        if old:
            with self._evidence() as evidence:
                evidence.executemany("DELETE FROM footprints WHERE session = ?", old)
        return len(old)

    def sessions_quoting(self, phrases: Iterable[str]) -> set[str]:
        query = "SELECT DISTINCT session FROM events WHERE instr(event, ?) > 0"
        with self._journal() as journal:
            return {name for p in phrases for (name,) in journal.execute(query, (_escaped(p),))}

    def erase_sessions(self, sessions: Collection[str]) -> None:
        with self._journal() as journal:
            for name in sessions:
                _blank(journal, name)
        with self._evidence() as evidence:
            for name in sessions:
                for table in ("verdicts", "footprints"):
                    evidence.execute(f"DELETE FROM {table} WHERE session = ?", (name,))
                evidence.execute(
                    "DELETE FROM findings WHERE session = ? AND memory IS NULL", (name,)
                )
                query = "DELETE FROM footprints WHERE json_extract(footprint, '$.parent') = ?"
                evidence.execute(query, (name,))
                query = "DELETE FROM proposals WHERE json_extract(proposal, '$.saying.session') = ?"
                evidence.execute(query, (name,))

    def erase_mentions(self, key: str, phrases: Collection[str], active: Collection[str]) -> None:
        """What oldhand itself wrote about a memory, or quoted from it, in any record."""
        with self._journal() as journal:
            journal.execute("DELETE FROM injections WHERE memory = ?", (key,))
            for phrase in (*phrases, key):
                query = "DELETE FROM traces WHERE instr(trace, ?) > 0"
                journal.execute(query, (_escaped(phrase),))
        with self._evidence() as evidence:
            for table, column in _QUOTING:
                query = f"DELETE FROM {table} WHERE instr({column}, ?) > 0"
                evidence.executemany(query, [(t,) for p in phrases for t in {p, _escaped(p)}])
            # A file's name, and a hand-written memory's key, are made of its words.
            query = "UPDATE changes SET file = ?1, memory = ?1 WHERE memory = ?2 AND applied"
            evidence.execute(query, (FORGOTTEN, key))
            query = """DELETE FROM changes WHERE applied AND action = 'list'
                       AND (instr(before, ?1) > 0 OR instr(after, ?1) > 0)"""
            evidence.executemany(query, [(phrase.encode(),) for phrase in phrases])
            query = """SELECT id, memory FROM changes
                       WHERE applied AND (instr(before, ?1) > 0 OR instr(after, ?1) > 0)"""
            quoting = [row for p in phrases for row in evidence.execute(query, (p.encode(),))]
            evidence.executemany(
                "UPDATE changes SET before = NULL, after = NULL WHERE id = ?",
                [(change,) for change, memory in quoting if memory not in active],
            )

    def erase_echoes(self, session: str, phrases: Collection[str]) -> None:
        """What recall and reflection have copied of words that are no longer in the session."""
        with self._journal() as journal:
            journal.execute("DELETE FROM traces WHERE session = ?", (session,))
            query = """UPDATE sessions SET attention = NULL, recap = replace(recap, ?, '')
                       WHERE name = ?"""
            journal.executemany(query, [(_escaped(phrase), session) for phrase in phrases])

    @abstractmethod
    def compact(self) -> None:
        """Deleted text lingers in free pages, write-ahead logs and full-text segments."""

    @abstractmethod
    def _journal(self) -> AbstractContextManager[Database]: ...

    @abstractmethod
    def _evidence(self) -> AbstractContextManager[Database]: ...


class SqliteEraser(Eraser):
    """It has connections of its own, which overwrite what they delete."""

    def __init__(self, state: Path) -> None:
        self._state = state

    def expire(self, days: float, *, also_unread: bool = False) -> int:
        if expired := super().expire(days, also_unread=also_unread):
            with self._journal() as journal:
                journal.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        self._remove_damaged_copies(before=time.time() - days * _SECONDS_PER_DAY)
        return expired

    def compact(self) -> None:
        self._remove_damaged_copies(before=time.time())
        for path in [*self._state.glob("*.sqlite"), *self._state.glob("index/text-*.sqlite")]:
            with closing(connect(path)) as database:
                tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
                if "words" in tables:
                    database.execute("INSERT INTO words (words) VALUES ('rebuild')")
                if "vectors" in tables:
                    query = "DELETE FROM vectors WHERE document NOT IN (SELECT document FROM files)"
                    database.execute(query)
                database.execute("VACUUM")
                database.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _remove_damaged_copies(self, before: float) -> None:
        """`repair` sets them aside, and nothing can be erased from them in part."""
        for file in self._state.glob("*.sqlite.damaged*"):
            if file.stat().st_mtime <= before:
                file.unlink(missing_ok=True)

    def _journal(self) -> AbstractContextManager[sqlite3.Connection]:
        return _overwriting(self._state / "journal.sqlite", schema.JOURNAL)

    def _evidence(self) -> AbstractContextManager[sqlite3.Connection]:
        return _overwriting(self._state / "evidence.sqlite", schema.EVIDENCE)


@contextmanager
def _overwriting(path: Path, steps: tuple[str, ...]) -> Iterator[sqlite3.Connection]:
    with closing(schema.open_database(path, steps)) as database:
        database.execute("PRAGMA secure_delete = ON")
        yield database


def _blank(journal: Database, session: str) -> None:
    """Each event keeps its number, kind, time and id, so that figures hold and it counts once."""
    with transaction(journal):
        query = "SELECT number, event FROM events WHERE session = ?"
        events = journal.execute(query, (session,)).fetchall()
        journal.executemany(
            "UPDATE events SET event = ?3 WHERE session = ?1 AND number = ?2",
            [(session, number, outline(event)) for number, event in events],
        )
        journal.execute("DELETE FROM traces WHERE session = ?", (session,))
        row = journal.execute("SELECT recap FROM sessions WHERE name = ?", (session,)).fetchone()
        recap = Recap.model_validate_json(row[0]) if row and row[0] else None
        counts = recap and {f: v for f, v in recap if f == "day" or isinstance(v, int)}
        journal.execute(
            """UPDATE sessions SET erased = events, reflected = events, attention = NULL,
                                   recap = ?, modelled = NULL, problem = NULL WHERE name = ?""",
            (Recap.model_validate(counts).model_dump_json() if counts else None, session),
        )


def outline(event: str) -> str:
    """A stored event without its words."""
    fields = json.loads(event)
    kept = {name: fields.get(name) for name in ("session", "kind", "time")}
    return json.dumps(kept, ensure_ascii=False, separators=(",", ":"))


def _escaped(phrase: str) -> str:
    return json.dumps(phrase, ensure_ascii=False)[1:-1]
