"""Find documents by their words, in a time that does not grow with their number."""

import json
import sqlite3
from collections import Counter
from collections.abc import Collection, Container, Iterable

from oldhand.models.memory import Memory
from oldhand.store.index import memory_text
from oldhand.text.stems import weighed

_TABLES = """
    CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (title, body);
    CREATE TABLE IF NOT EXISTS holders (
        tasks INTEGER, term TEXT, sections INTEGER NOT NULL, PRIMARY KEY (tasks, term)
    ) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS handles (
        handle TEXT, document INTEGER, PRIMARY KEY (handle, document)
    ) WITHOUT ROWID
"""
ALL = ""
"""Among the holders of terms, the number of sections in all."""
_MAX_QUERY_TERMS = 64


def is_task(document: int) -> bool:
    """A task summary's number is negative, so that tasks and notes are two ranges of rows."""
    return document < 0


class FullText:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        for statement in _TABLES.split(";"):
            database.execute(statement)

    def add(self, document: int, memory: Memory) -> None:
        texts = (
            memory_text.title_of(memory),
            "\n".join([*memory_text.moments_of(memory), memory.body]),
        )
        title, body = (" ".join(t for t, _ in weighed(text, query=False)) for text in texts)
        self._database.execute(
            "INSERT INTO words (rowid, title, body) VALUES (?, ?, ?)", (document, title, body)
        )
        self._count(document, memory, 1)
        self._database.executemany(
            "INSERT INTO handles VALUES (?, ?)", [(h, document) for h in _handles(memory)]
        )

    def remove(self, document: int, memory: Memory) -> None:
        self._database.execute("DELETE FROM words WHERE rowid = ?", (document,))
        self._count(document, memory, -1)
        self._database.executemany(
            "DELETE FROM handles WHERE handle = ? AND document = ?",
            [(handle, document) for handle in _handles(memory)],
        )

    def holders(self, terms: Iterable[str], tasks: bool) -> dict[str, int]:
        """How many sections of the tasks, or of the notes, hold each term that any holds."""
        return dict(
            self._database.execute(
                """SELECT term, sections FROM holders
                   WHERE tasks = ? AND term IN (SELECT value FROM json_each(?))""",
                (tasks, json.dumps([ALL, *terms])),
            )
        )

    def match(
        self, holders: dict[str, int], tasks: bool, among: Container[int], limit: int, effort: int
    ) -> list[int]:
        """By BM25 over the rarest terms: as many as `effort` holders in all allow."""
        rarest = sorted(holders.keys() - {ALL}, key=lambda t: (holders[t], t))[:_MAX_QUERY_TERMS]
        chosen = [term for term in rarest if (effort := effort - holders[term]) >= 0]
        found = self._rows(_joined("OR", chosen), tasks, among, limit, ranked=True)
        # Common terms tell something only together, and ranking all their holders is slow.
        for count in (3, 2, 1):
            if len(found) < limit and len(chosen) < len(rarest) >= count:
                found += self._rows(_joined("AND", rarest[:count]), tasks, among, limit)
        return list(dict.fromkeys(found))[:limit]

    def titled(self, terms: Collection[str], among: Container[int], limit: int) -> list[int]:
        """Those with every term in their title."""
        query = f"title : ({_joined('AND', terms)})" if terms else ""
        return [d for tasks in (False, True) for d in self._rows(query, tasks, among, limit)]

    def citing(self, handle: str, limit: int) -> list[int]:
        query = "SELECT document FROM handles WHERE handle = ? LIMIT ?"
        return [document for (document,) in self._database.execute(query, (handle, limit))]

    def _rows(
        self, query: str, tasks: bool, among: Container[int], limit: int, *, ranked: bool = False
    ) -> list[int]:
        if not query:
            return []
        kind = "rowid < 0" if tasks else "rowid >= 0"
        order = "ORDER BY bm25(words, 3, 1)" if ranked else ""
        rows = self._database.execute(f"SELECT rowid FROM words(?) WHERE {kind} {order}", (query,))
        found = []
        for (document,) in rows:
            if document in among:
                found.append(document)
                if len(found) == limit:
                    break
        rows.close()
        return found

    def _count(self, document: int, memory: Memory, sign: int) -> None:
        held = Counter(
            t for section in memory_text.sections_of(memory) for t in (ALL, *section.counts)
        )
        rows = [(is_task(document), term, sign * times) for term, times in held.items()]
        self._database.executemany(
            """INSERT INTO holders VALUES (?1, ?2, ?3)
               ON CONFLICT DO UPDATE SET sections = sections + ?3""",
            rows,
        )
        if sign < 0:
            self._database.executemany(
                "DELETE FROM holders WHERE tasks = ? AND term = ? AND sections <= 0",
                [row[:2] for row in rows],
            )


def _handles(memory: Memory) -> set[str]:
    """A memory with triggers has said for itself when it applies."""
    is_foreseen = memory.is_foreseen and not memory.guard
    has_own = memory.type == "task" or memory.is_triggered or memory.triggers or is_foreseen
    return set() if has_own else set(memory_text.handles_of(memory))


def _joined(operator: str, terms: Iterable[str]) -> str:
    return f" {operator} ".join(f'"{term}"' for term in terms)
