"""Search over the memory files, by words and by meaning. All of it can be rebuilt from them."""

import logging
import sqlite3
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from oldhand.models.memory import Memory
from oldhand.store.catalog import Catalog, Problem
from oldhand.store.disk import connect, make_private_folder
from oldhand.store.embeddings import load_embedder
from oldhand.store.project import Project
from oldhand.store.vectors import Vectors

# In the file's name, so that raising it starts a new index. Raise it when parsing changes too.
_FORMAT = 1
_DAMAGED = ("SQLITE_CORRUPT", "SQLITE_NOTADB")

_log = logging.getLogger(__name__)
T = TypeVar("T")


@dataclass(frozen=True)
class Hit:
    memory: Memory
    score: float
    """From 0 to 1, for ranking."""
    similarity: float | None = None
    """Cosine between query and memory; None without embeddings."""


class Index:
    def __init__(self, project: Project, embeddings: str) -> None:
        self._project = project
        self._embeddings = embeddings
        self._folder = project.state / "index"
        self._file = self._folder / f"text-{_FORMAT}.sqlite"
        self._database: sqlite3.Connection | None = None
        self._vectors: Vectors | None = None
        self._mending(self._open)

    @property
    def memories(self) -> list[Memory]:
        """A new list after each change, so its identity tells whether anything changed."""
        return self._catalog.memories

    @property
    def problems(self) -> list[Problem]:
        return list(self._catalog.problems.values())

    def rescan(self) -> bool:
        return self._mending(lambda: self._catalog.rescan())

    def search(self, query: str, limit: int, tasks: bool | None = None) -> list[Hit]:
        """Among task summaries only, among the rest only, or with None among both."""
        return self._mending(lambda: self._search(query, limit, tasks))

    def close(self) -> None:
        if self._vectors:
            self._vectors.close()
            self._vectors = None
        if self._database:
            self._database.close()

    def _search(self, query: str, limit: int, tasks: bool | None) -> list[Hit]:
        documents = self._catalog.documents
        shelves = {
            shelf: {n: m for n, m in documents.items() if (m.type == "task") == shelf}
            for shelf in ((False, True) if tasks is None else (tasks,))
        }
        if not any(shelves.values()) or not query.strip():
            return []
        width = max(2 * limit, 20)
        words = dict(self._catalog.match(query, width, tasks))
        # BM25 has no scale of its own, and is near zero in a small store.
        best = max(words.values(), default=1.0)
        vectors = self._load_vectors()
        if vectors is None:
            return [Hit(documents[n], score / best) for n, score in words.items()][:limit]

        asked = vectors.embed(query)
        near = [n for s, shelf in shelves.items() for n in vectors.nearest(asked, shelf, s, width)]
        hits = []
        for number in dict.fromkeys([*words, *near]):
            similarity = vectors.similarity(asked, number, documents[number])
            score = 0.6 * max(similarity, 0) + 0.4 * words.get(number, 0) / best
            hits.append(Hit(documents[number], score, similarity))
        return sorted(hits, key=lambda hit: -hit.score)[:limit]

    def _load_vectors(self) -> Vectors | None:
        if self._vectors is None and (embedder := load_embedder(self._embeddings)):
            assert self._database
            self._vectors = Vectors(self._database, self._folder, embedder)
        return self._vectors

    def _open(self) -> None:
        make_private_folder(self._folder)
        self._database = connect(self._file)
        self._catalog = Catalog(self._database, self._project.folders)
        self._catalog.rescan()

    def _mending(self, work: Callable[[], T]) -> T:
        try:
            return work()
        except sqlite3.DatabaseError as error:
            if not getattr(error, "sqlite_errorname", "").startswith(_DAMAGED):
                raise
            _log.warning("the text index is damaged and is being rebuilt (%s)", error)
        self.close()
        for file in self._folder.glob(f"{self._file.name}*"):
            file.unlink(missing_ok=True)
        self._open()
        return work()
