"""Search over the memory files, by words and by meaning. All of it can be rebuilt from them."""

import itertools
import logging
import sqlite3
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from oldhand.models.memory import Memory
from oldhand.store import chroma
from oldhand.store.background import loading
from oldhand.store.catalog import Catalog, Problem
from oldhand.store.disk import connect, make_private_folder
from oldhand.store.embeddings import load_embedder
from oldhand.store.project import Project
from oldhand.store.vectors import Vectors

# In the file's name, so that raising it starts a new index. Raise it when parsing changes too.
_FORMAT = 1
_DAMAGED = ("SQLITE_CORRUPT", "SQLITE_NOTADB")
_BATCH, _HURRIED_BATCH = 2_000, 16
_NOTES_EMBEDDED_IN_A_HURRY = 8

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
    def __init__(self, project: Project, embeddings: str, *, hurried: bool = False) -> None:
        self._project = project
        self._embeddings = embeddings
        self._hurried = hurried
        self._folder = project.state / "index"
        self._file = self._folder / f"text-{_FORMAT}.sqlite"
        self._database: sqlite3.Connection | None = None
        self._vectors: Vectors | None = None
        self._upkeep: Iterator[None] | None = None
        self._mending(self._open)

    @property
    def problems(self) -> list[Problem]:
        return list(self.catalog.problems.values())

    def rescan(self) -> None:
        self._mending(self._scan_all)

    def glance(self, written: Sequence[Path], max_age: float) -> None:
        """Read the files that oldhand wrote, and the small folders not listed within `max_age`.

        A large folder is listed only now and then; in a hurry, only by `upkeep`.
        """

        def work() -> None:
            self.catalog.reread(written)
            for folder in self.catalog.folders:
                if (folder.is_small or not self._hurried) and folder.is_due(max_age):
                    _finish(self.catalog.scan(folder))

        self._mending(work)

    def upkeep(self) -> bool:
        """Do a few milliseconds of the work that a hurried index put off. False if none is left."""

        def step() -> bool:
            self._upkeep = self._upkeep or self._catch_up()
            if next(self._upkeep, True):
                self._upkeep = None
            return self._upkeep is not None

        return self._mending(step)

    def search(self, query: str, limit: int, tasks: bool | None = None) -> list[Hit]:
        """Among task summaries only, among the rest only, or with None among both."""
        return self._mending(lambda: self._search(query, limit, tasks))

    def close(self) -> None:
        self._upkeep = None
        if self._vectors:
            self._vectors.close()
            self._vectors = None
        if self._database:
            self._database.close()

    def _search(self, query: str, limit: int, tasks: bool | None) -> list[Hit]:
        documents = self.catalog.documents
        if not documents or not query.strip():
            return []
        width = max(2 * limit, 20)
        words = dict(self.catalog.match(query, width, tasks))
        # BM25 has no scale of its own, and is near zero in a small store.
        best = max(words.values(), default=1.0)
        shelves = (False, True) if tasks is None else (tasks,)
        vectors = self._ready_vectors(shelves)
        if vectors is None:
            return [Hit(documents[n], score / best) for n, score in words.items()][:limit]

        asked = vectors.embed(query)
        near = [document for shelf in shelves for document in vectors.nearest(asked, shelf, width)]
        hits = []
        for number in dict.fromkeys([*words, *sorted(near)]):
            similarity = vectors.similarity(asked, number)
            score = 0.6 * max(similarity or 0, 0) + 0.4 * words.get(number, 0) / best
            hits.append(Hit(documents[number], score, similarity))
        return sorted(hits, key=lambda hit: -hit.score)[:limit]

    def _ready_vectors(self, shelves: Sequence[bool]) -> Vectors | None:
        vectors = self._load_vectors()
        if vectors and not self._hurried:
            vectors.open_chroma()
            _finish(itertools.chain(*map(vectors.embed_missing, shelves)))
            _finish(vectors.fill_chroma(_BATCH))
        elif vectors and False in shelves:
            _finish(itertools.islice(vectors.embed_missing(False), _NOTES_EMBEDDED_IN_A_HURRY))
        return vectors

    def _catch_up(self) -> Iterator[None]:
        for folder in self.catalog.folders:
            if not folder.is_small and folder.is_due(0):
                yield from self.catalog.scan(folder)
        if self.catalog.documents and (vectors := self._load_vectors()):
            yield from itertools.chain(*map(vectors.embed_missing, (False, True)))
            if loading(chroma.load).done():
                vectors.open_chroma()
                yield from vectors.fill_chroma(_HURRIED_BATCH)

    def _load_vectors(self) -> Vectors | None:
        if self._vectors is None:
            if self._hurried:
                model = loading(load_embedder, self._embeddings)
                embedder = model.result() if model.done() and not model.exception() else None
            else:
                embedder = load_embedder(self._embeddings)
            if embedder and self._database:
                self._vectors = Vectors(self._database, self._folder, embedder, self.catalog)
        return self._vectors

    def _open(self) -> None:
        make_private_folder(self._folder)
        self._database = connect(self._file)
        self.catalog = Catalog(self._database, self._project.folders)
        self._scan_all()
        self.catalog.sweep()

    def _scan_all(self) -> None:
        _finish(itertools.chain(*map(self.catalog.scan, self.catalog.folders)))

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


def _finish(slices: Iterable[None]) -> None:
    deque(slices, maxlen=0)
