"""The memories that are on disk now, parsed once and kept with their full-text index.

Several processes and worktrees share the tables, so text is keyed by its digest, and each process
looks only at the files in its own folders.
"""

import hashlib
import logging
import os
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from oldhand.errors import BadMemoryFile
from oldhand.models.memory import Memory
from oldhand.store import contents, memory_file
from oldhand.store.disk import transaction
from oldhand.text.terms import terms

_TABLES = """
    CREATE TABLE IF NOT EXISTS files (
        path BLOB PRIMARY KEY, stamp TEXT NOT NULL, document INTEGER NOT NULL, memory TEXT NOT NULL
    );
    CREATE INDEX IF NOT EXISTS files_by_document ON files (document);
    CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (title, body, tokenize = 'porter unicode61')
"""
_MAX_QUERY_TERMS = 64

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Problem:
    file: Path
    line: int
    cause: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.cause}"


@dataclass(frozen=True)
class _Entry:
    stamp: str
    document: int
    memory: Memory


class Catalog:
    def __init__(self, database: sqlite3.Connection, folders: Sequence[Path]) -> None:
        self._database = database
        self._folders = folders
        self._stamps: dict[str, str] = {}
        self._entries: dict[str, _Entry] = {}
        self.problems: dict[str, Problem] = {}
        self.documents: dict[int, Memory] = {}
        self.memories: list[Memory] = []
        with transaction(database):
            for statement in _TABLES.split(";"):
                database.execute(statement)
            paths = [path for (path,) in database.execute("SELECT path FROM files")]
            for path in paths:
                if not Path(os.fsdecode(path)).exists():
                    self._remove(path)

    def rescan(self) -> bool:
        """Pick up files that were added, edited or removed, by anyone. True if there were any."""
        stamps = {path: stamp for folder in self._folders for path, stamp in _walk(str(folder))}
        if stamps == self._stamps:
            return False
        with transaction(self._database):
            for path in self._stamps.keys() - stamps.keys():
                self._drop(path)
            for path, stamp in stamps.items():
                if self._stamps.get(path) != stamp:
                    self._read(path, stamp)
        self._stamps = stamps
        entries = [self._entries[path] for path in sorted(self._entries)]
        self.memories = [entry.memory for entry in entries]
        self.documents = {entry.document: entry.memory for entry in entries}
        return True

    def match(self, query: str, limit: int, tasks: bool | None) -> list[tuple[int, float]]:
        """Documents by BM25, best first; only task summaries, only the rest, or with None both."""
        asked = list(dict.fromkeys(terms(query, query=True)))[:_MAX_QUERY_TERMS]
        if not asked:
            return []
        rows = self._database.execute(
            "SELECT rowid, -bm25(words, 3, 1) AS score FROM words(?) ORDER BY score DESC",
            (" OR ".join(f'"{term}"' for term in asked),),
        )
        found = []
        for document, score in rows:
            memory = self.documents.get(document)
            if memory and tasks in (None, memory.type == "task"):
                found.append((document, score))
                if len(found) == limit:
                    break
        rows.close()
        return found

    def _read(self, path: str, stamp: str) -> None:
        file, key = Path(path), os.fsencode(path)
        self.problems.pop(path, None)
        cached = self._database.execute(
            "SELECT document, memory FROM files WHERE path = ? AND stamp = ?", (key, stamp)
        ).fetchone()
        if cached:
            memory = Memory.model_validate_json(cached[1]).model_copy(update={"file": file})
            self._entries[path] = _Entry(stamp, cached[0], memory)
            return
        self._drop(path)
        try:
            if file.is_symlink():
                raise BadMemoryFile("links are not followed")
            with file.open("rb") as opened:
                memory = memory_file.parse(opened.read(memory_file.MAX_FILE_BYTES + 1), file)
        except (BadMemoryFile, OSError) as error:
            cause = getattr(error, "strerror", None) or str(error)
            self.problems[path] = Problem(file, getattr(error, "line", 1), cause)
            _log.warning("%s (skipped)", self.problems[path])
            return
        stored = memory.model_dump_json(exclude={"file"}, exclude_defaults=True)
        document = int.from_bytes(hashlib.sha256(stored.encode()).digest()[:7])
        title = " ".join([memory.name, memory.description, *memory.keywords])
        self._database.execute(
            "INSERT INTO files VALUES (?, ?, ?, ?)", (key, stamp, document, stored)
        )
        self._database.execute(
            "INSERT OR REPLACE INTO words (rowid, title, body) VALUES (?, ?, ?)",
            (document, " ".join(terms(title)), " ".join(terms(memory.body))),
        )
        self._entries[path] = _Entry(stamp, document, memory)

    def _drop(self, path: str) -> None:
        self._entries.pop(path, None)
        self.problems.pop(path, None)
        self._remove(os.fsencode(path))

    def _remove(self, path: bytes) -> None:
        removed = self._database.execute(
            "DELETE FROM files WHERE path = ? RETURNING document", (path,)
        ).fetchall()
        self._database.executemany(
            """DELETE FROM words WHERE rowid = ?1
               AND NOT EXISTS (SELECT 1 FROM files WHERE document = ?1)""",
            removed,
        )


def _walk(folder: str) -> Iterator[tuple[str, str]]:
    """Each memory file below a folder, with a stamp that changes when the file does."""
    try:
        entries = list(os.scandir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return
    for entry in entries:
        name = entry.name.lower()
        if name.startswith(".") or name == "readme.md" or contents.is_contents(name):
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from _walk(entry.path)
        elif name.endswith(".md") and (entry.is_file() or entry.is_symlink()):
            try:
                status = entry.stat(follow_symlinks=False)
            except FileNotFoundError:
                continue
            yield entry.path, f"{status.st_ino}:{status.st_size}:{status.st_ctime_ns}"
