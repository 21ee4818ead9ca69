"""The memories that are on disk now, parsed once and kept with their full-text index.

Several processes and worktrees share the tables, so text is keyed by its digest, and each process
looks only at the files in its own folders. One changed file costs the same in a store of any size.
"""

import hashlib
import logging
import os
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from oldhand.errors import BadMemoryFile
from oldhand.models.cues import Cues
from oldhand.models.memory import Memory
from oldhand.store.database import transaction
from oldhand.store.files import memory_file
from oldhand.store.files.folders import Folder, is_passed_over, stamp_of
from oldhand.store.index.fulltext import FullText

_TABLES = """
    CREATE TABLE IF NOT EXISTS files (
        path BLOB PRIMARY KEY, stamp TEXT NOT NULL, document INTEGER NOT NULL, memory TEXT NOT NULL
    );
    CREATE INDEX IF NOT EXISTS files_by_document ON files (document)
"""
_FILES_PER_SLICE = 300

CuesOf = Callable[[Memory], Cues | None]

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Problem:
    file: Path
    line: int
    cause: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.cause}"


class Catalog:
    def __init__(
        self, database: sqlite3.Connection, folders: Sequence[Path], cues_of: CuesOf
    ) -> None:
        self._database, self._cues_of = database, cues_of
        self.folders = [Folder(folder) for folder in folders]
        self.problems: dict[str, Problem] = {}
        self.documents: dict[int, Memory] = {}
        self.by_key: dict[str, Memory] = {}
        self.names: Counter[str] = Counter()
        self.searchable_notes: set[str] = set()
        """The files that a search may bring up, other than task summaries."""
        self.searchable_tasks: set[str] = set()
        self.changed: set[int] = set()
        """Documents that came or went, until the vectors have taken note."""
        self.renamed: list[tuple[str, str]] = []
        """The old and the new key of files that were edited so, until the store has taken note."""
        self._entries: dict[str, tuple[int, Memory]] = {}
        self._copies: dict[int | str, list[Memory]] = {}
        self._cued: dict[str, Memory] = {}
        self._memories: list[Memory] | None = None
        self._cued_list: list[Memory] | None = None
        for statement in _TABLES.split(";"):
            database.execute(statement)
        self.text = FullText(database)

    @property
    def memories(self) -> list[Memory]:
        if self._memories is None:
            self._memories = [self._entries[path][1] for path in sorted(self._entries)]
        return self._memories

    @property
    def has_searchable(self) -> bool:
        return bool(self.searchable_notes or self.searchable_tasks)

    def number_of(self, memory: Memory) -> int | None:
        entry = self._entries.get(str(memory.file))
        return entry[0] if entry else None

    def stamp_of(self, memory: Memory) -> str:
        """Of its file, as it was when read."""
        return max(folder.stamps.get(str(memory.file), "") for folder in self.folders)

    @property
    def cued(self) -> list[Memory]:
        """Those that come unsought. It is a new list only after one of them has changed."""
        if self._cued_list is None:
            cued = (self._cued[path] for path in sorted(self._cued))
            self._cued_list = [memory for memory in cued if not self._is_outranked(memory)]
        return self._cued_list

    def scan(self, folder: Folder) -> Iterator[None]:
        """Pick up files that were added, edited or removed, pausing between slices of the work."""
        unseen = set(folder.stamps)
        for count, (path, stamp) in enumerate(folder.walk(), 1):
            unseen.discard(path)
            is_changed = folder.stamps.get(path) != stamp
            if is_changed:
                self._update(folder, path, stamp)
            if is_changed or count % _FILES_PER_SLICE == 0:
                yield
        for path in unseen:
            self._update(folder, path, stamp_of(path))
            yield

    def reread(self, files: Iterable[Path]) -> None:
        for path in (str(file) for file in files if not is_passed_over(file.name)):
            for folder in self.folders:
                stamp = stamp_of(path) if path.startswith(f"{folder.path}/") else None
                if stamp is not None and folder.stamps.get(path, "") != stamp:
                    self._update(folder, path, stamp)

    def renew_cues(self, keys: Iterable[str]) -> None:
        copies = [memory for key in keys for memory in self._copies.get(key, ())]
        for path in (str(m.file) for m in copies if m.cues != self._cues_of(m)):
            for folder in (folder for folder in self.folders if path in folder.stamps):
                self._update(folder, path, stamp_of(path))

    def sweep(self) -> None:
        """Forget the files that were deleted while no process was looking."""
        for (key,) in self._database.execute("SELECT path FROM files").fetchall():
            if (path := os.fsdecode(key)) not in self._entries and not stamp_of(path):
                with transaction(self._database):
                    self._remove(key)

    def _update(self, folder: Folder, path: str, stamp: str) -> None:
        entry = self._read(path, stamp)
        if path in self._entries:
            self._take_out(path)
        if entry:
            self._put_in(path, *entry)
        if stamp:
            folder.stamps[path] = stamp
        else:
            folder.stamps.pop(path, None)

    def _put_in(self, path: str, document: int, memory: Memory) -> None:
        self._entries[path] = (document, memory)
        self.documents[document] = self.by_key[memory.key] = memory
        self.names[memory.name] += 1
        for handle in (document, memory.key):
            self._copies.setdefault(handle, []).append(memory)
        if len(self._copies[memory.key]) > 1:
            self._choose_copy(memory.key)
        if not memory.is_triggered:
            self._searchable(memory).add(path)
        if memory.comes_unsought:
            self._cued[path], self._cued_list = memory, None
        self.changed.add(document)
        self._memories = None

    def _take_out(self, path: str) -> None:
        document, memory = self._entries.pop(path)
        del self.documents[document], self.by_key[memory.key]
        for handle in (document, memory.key):
            if others := [m for m in self._copies.pop(handle) if m is not memory]:
                self._copies[handle] = others
        if document in self._copies:
            self.documents[document] = self._copies[document][-1]
        if memory.key in self._copies:
            self._choose_copy(memory.key)
        self.names[memory.name] -= 1
        self._searchable(memory).discard(path)
        if self._cued.pop(path, None):
            self._cued_list = None
        self.changed.add(document)
        self._memories = None

    def _searchable(self, memory: Memory) -> set[str]:
        return self.searchable_tasks if memory.type == "task" else self.searchable_notes

    def _choose_copy(self, key: str) -> None:
        """A later folder outranks an earlier, so a repository cannot pose as a private memory."""
        self.by_key[key], self._cued_list = max(reversed(self._copies[key]), key=self._rank), None

    def _is_outranked(self, memory: Memory) -> bool:
        holder = self.by_key[memory.key]
        return holder is not memory and self._rank(holder) > self._rank(memory)

    def _rank(self, memory: Memory) -> int:
        file = str(memory.file)
        return max(n for n, folder in enumerate(self.folders) if file.startswith(f"{folder.path}/"))

    def _read(self, path: str, stamp: str) -> tuple[int, Memory] | None:
        file, key = Path(path), os.fsencode(path)
        self.problems.pop(path, None)
        cached = self._database.execute(
            "SELECT document, memory FROM files WHERE path = ? AND stamp = ?", (key, stamp)
        ).fetchone()
        if cached:
            memory = Memory.model_validate_json(cached[1])
            if memory.cues == self._cues_of(memory):
                return cached[0], memory.model_copy(update={"file": file})
        parsed = self._parse(file) if stamp else None
        parsed = parsed and parsed.model_copy(update={"cues": self._cues_of(parsed)})
        with transaction(self._database):
            old = self._remove(key)
            if old and parsed and old.key != parsed.key and not (old.id or parsed.id):
                self.renamed.append((old.key, parsed.key))
            return (self._store(key, stamp, parsed), parsed) if parsed else None

    def _parse(self, file: Path) -> Memory | None:
        try:
            return memory_file.read(file)
        except (BadMemoryFile, OSError) as error:
            cause = getattr(error, "strerror", None) or str(error)
            self.problems[str(file)] = Problem(file, getattr(error, "line", 1), cause)
            _log.warning("%s (skipped)", self.problems[str(file)])
            return None

    def _store(self, key: bytes, stamp: str, memory: Memory) -> int:
        stored = memory.model_dump_json(exclude={"file"}, exclude_defaults=True)
        if memory.cues:
            stored = f'{stored[:-1]},"cues":{memory.cues.model_dump_json(exclude_defaults=True)}}}'
        digest = int.from_bytes(hashlib.sha256(stored.encode()).digest()[:7])
        document = -1 - digest if memory.type == "task" else digest
        if not self._is_held(document):
            self.text.add(document, memory)
        self._database.execute(
            "INSERT INTO files VALUES (?, ?, ?, ?)", (key, stamp, document, stored)
        )
        return document

    def _remove(self, path: bytes) -> Memory | None:
        query = "DELETE FROM files WHERE path = ? RETURNING document, memory"
        for document, stored in self._database.execute(query, (path,)).fetchall():
            memory = Memory.model_validate_json(stored)
            if not self._is_held(document):
                self.text.remove(document, memory)
            return memory
        return None

    def _is_held(self, document: int) -> bool:
        query = "SELECT 1 FROM files WHERE document = ?"
        return bool(self._database.execute(query, (document,)).fetchone())
