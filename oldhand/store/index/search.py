"""Search over the memory files, by words and by meaning. All of it can be rebuilt from them."""

import itertools
import logging
import re
import sqlite3
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import TypeVar

from oldhand.models.memory import MEMORY_TYPES, Memory
from oldhand.store.database import transaction
from oldhand.store.disk import connect, is_damage, make_private_folder
from oldhand.store.index.catalog import Catalog, CuesOf, Problem
from oldhand.store.index.chroma import EmbeddedBackend, VectorBackend
from oldhand.store.index.embeddings import Vector
from oldhand.store.index.memory_text import EMBEDDED_CHARACTERS, QUERY_CHARACTERS, sections_of
from oldhand.store.index.ranking import Hit, Ranker, shares_of
from oldhand.store.index.topics import Topic
from oldhand.store.index.vector_loader import FEW, VectorLoader, finish
from oldhand.store.index.vectors import Vectors
from oldhand.store.project import Project

# In the file's name, so that raising it starts a new index. Raise it when parsing changes too.
_FORMAT = 4
_TASK_SHORTLIST, _SHORTLIST, _WIDE_SHORTLIST = 5, 8, 30
_EFFORT_PER_RESULT = 60

_log = logging.getLogger(__name__)
T = TypeVar("T")


class Index:
    def __init__(
        self,
        project: Project,
        embeddings: str,
        cues_of: CuesOf,
        *,
        hurried: bool = False,
        vectors: VectorBackend | None = None,
    ) -> None:
        self._project = project
        self._embeddings, self._cues_of = embeddings, cues_of
        self.is_hurried = hurried
        self.between_steps: Callable[[], None] = lambda: None
        """Called during a search, at moments when another thread could safely use the index."""
        self.aside: Callable[[], AbstractContextManager[None]] = nullcontext
        """Entered while a search waits for its query's embedding."""
        self._folder = project.state / "index"
        self._backend = vectors or EmbeddedBackend(self._folder)
        self._file = self._folder / f"text-{_FORMAT}.sqlite"
        self._database: sqlite3.Connection | None = None
        self._loader: VectorLoader | None = None
        self._upkeep: Iterator[None] | None = None
        self._topics = self._subjects = Topic((), [])
        self._rebuilding(self._open)

    @property
    def problems(self) -> list[Problem]:
        return list(self.catalog.problems.values())

    def rescan(self) -> None:
        self._rebuilding(self._scan_all)

    def reread(self, written: Sequence[Path]) -> None:
        """In one transaction, which for many files takes far less time than one each."""

        def work() -> None:
            assert self._database
            with transaction(self._database):
                self.catalog.reread(written)

        self._rebuilding(work)

    def renew_cues(self, keys: Sequence[str]) -> None:
        self._rebuilding(lambda: self.catalog.renew_cues(keys))

    def glance(self, written: Sequence[Path], max_age: float) -> None:
        """Read the files that oldhand wrote, and the small folders not listed within `max_age`.

        A large folder is listed only now and then; in a hurry, only by `upkeep`.
        """

        def work() -> None:
            self.catalog.reread(written)
            for folder in self.catalog.folders:
                if (folder.is_small or not self.is_hurried) and folder.is_due(max_age):
                    finish(self.catalog.scan(folder))

        self._rebuilding(work)

    def upkeep(self) -> bool:
        """Do a few milliseconds of the work that a hurried index put off. False if none is left."""

        def step() -> bool:
            self._upkeep = self._upkeep or self._catch_up()
            if next(self._upkeep, True):
                self._upkeep = None
            return self._upkeep is not None

        return self._rebuilding(step)

    @property
    def topics(self) -> Topic:
        if self._topics.members is not self.catalog.memories:
            self._topics = Topic((), self.catalog.memories)
        return self._topics

    @property
    def subjects(self) -> Topic:
        if self._subjects.members is not self.catalog.memories:
            self._subjects = Topic((), self.catalog.memories, by_subject=True)
        return self._subjects

    def search(
        self, query: str, limit: int, tasks: bool | None, *, wide: bool = False
    ) -> list[Hit]:
        """Among the task summaries, among the rest, or with None among both."""
        usual = {True: _TASK_SHORTLIST, False: _SHORTLIST}
        kinds = (False, True) if tasks is None else (tasks,)
        widths = {kind: max(limit, _WIDE_SHORTLIST if wide else usual[kind]) for kind in kinds}
        return self.rank(query, self._shortlists(query[:QUERY_CHARACTERS], widths))[:limit]

    def expect(self, query: str) -> None:
        """Begin to embed a query that is about to be searched for."""
        if self._loader:
            self._loader.begin_embedding(query[:EMBEDDED_CHARACTERS])

    def shortlist(self, query: str, width: int, tasks: bool) -> list[Memory]:
        """The best by words, and the best by meaning."""
        return self._shortlists(query, {tasks: width})

    def rank(self, query: str, memories: Sequence[Memory]) -> list[Hit]:
        """Best fit first."""

        def work() -> list[Hit]:
            shares, hits = shares_of(query[:QUERY_CHARACTERS]), list[Hit]()
            for tasks in {memory.type == "task" for memory in memories}:
                asked = self._embedded(query, tasks)
                centre = self._vectors.centre() if self._vectors and asked is not None else None
                ranker = Ranker(shares, self.catalog.text.holders(shares, tasks), asked, centre)
                for memory in (m for m in memories if (m.type == "task") == tasks):
                    self.between_steps()
                    hits.append(ranker.hit(memory, self.vectors_of(memory)))
            return sorted(hits, key=lambda hit: (-hit.fit, hit.memory.name))

        return self._rebuilding(work)

    def likest_task(self, request: str) -> float:
        """The cosine with the nearest past task's goal; 0 if there is none, or no embeddings."""

        def work() -> float:
            asked = self._embedded(request, True) if self.catalog.searchable_tasks else None
            if asked is None or self._vectors is None:
                return 0
            found = map(self._vectors.rows, self._vectors.nearest(asked, True, 1))
            return max((float(rows[0] @ asked) for rows in found if rows is not None), default=0)

        return self._rebuilding(work)

    def titled(self, terms: Collection[str], limit: int) -> list[Memory]:
        """Those with all of these stems in their title."""
        found = self._rebuilding(
            lambda: self.catalog.text.titled(terms, self.catalog.documents, limit)
        )
        return [self.catalog.documents[number] for number in found]

    def called(self, name: str) -> list[Memory]:
        """By name or file name, without going through them all."""
        words = re.sub(r"[_-]", " ", name.casefold().removesuffix(".md")).split()
        asked = shares_of(" ".join(words[1:] if words[:1] and words[0] in MEMORY_TYPES else words))
        few = self.catalog.memories if len(self.catalog.documents) < FEW else self.titled(asked, 50)
        return [memory for memory in few if name.casefold() in memory.handles]

    def citing(self, handle: str, limit: int) -> list[Memory]:
        """See `memory_text.handles_of`."""
        found = self._rebuilding(lambda: self.catalog.text.citing(handle, limit))
        return [self.catalog.documents[n] for n in found if n in self.catalog.documents]

    def vectors_of(self, memory: Memory) -> Vector | None:
        number = self.catalog.number_of(memory)
        return self._vectors.rows(number) if self._vectors and number is not None else None

    def embed(self, text: str) -> Vector | None:
        """None without embeddings."""
        return self._loader.embed(text) if self._loader else None

    def likeness(self, one: str, other: str) -> float | None:
        first, second = self.embed(one), self.embed(other)
        return None if first is None or second is None else float(first @ second)

    def gist_likeness(self, texts: Sequence[str], tasks: Sequence[Memory]) -> list[float]:
        """How like these texts each task's title and files are."""
        asked = [vector for vector in map(self.embed, texts) if vector is not None]
        found = map(self.vectors_of, tasks)
        return [0 if rows is None else sum(float(rows[-1] @ v) for v in asked) for rows in found]

    def close(self) -> None:
        self._upkeep = None
        if self._loader:
            self._loader.close()
            self._loader = None
        if self._database:
            self._database.close()

    @property
    def _vectors(self) -> Vectors | None:
        return self._loader.vectors if self._loader else None

    def _shortlists(self, query: str, widths: dict[bool, int]) -> list[Memory]:
        def work() -> list[Memory]:
            self.between_steps()
            text, documents, shares = self.catalog.text, self.catalog.documents, shares_of(query)
            holders = {tasks: held for tasks in widths if (held := text.holders(shares, tasks))}
            if not holders or not query.strip():
                return []
            self.expect(query)
            found = []
            for tasks, held in holders.items():
                effort = _EFFORT_PER_RESULT * widths[tasks]
                found += text.match(held, tasks, documents, widths[tasks], effort)
            for number in found:  # ranking needs these, and the embedding is still under way
                sections_of(documents[number])
            if self._vectors:
                self._vectors.await_embedding(self.aside)
            for tasks in holders:
                if (asked := self._embedded(query, tasks)) is not None and self._vectors:
                    found += sorted(self._vectors.nearest(asked, tasks, widths[tasks]))
            return [documents[number] for number in dict.fromkeys(found) if number in documents]

        return self._rebuilding(work)

    def _embedded(self, query: str, tasks: bool) -> Vector | None:
        return self._loader.embed(query[:EMBEDDED_CHARACTERS], tasks) if self._loader else None

    def _catch_up(self) -> Iterator[None]:
        for folder in self.catalog.folders:
            if not folder.is_small and folder.is_due(0):
                yield from self.catalog.scan(folder)
        if self._loader:
            yield from self._loader.catch_up()

    def _open(self) -> None:
        make_private_folder(self._folder)
        for older in self._folder.glob(f"text-[0-{_FORMAT - 1}].sqlite*"):
            with suppress(OSError):  # it may quote what is now redacted
                older.unlink()
        self._database = connect(self._file)
        self.catalog = Catalog(self._database, self._project.folders, self._cues_of)
        self._loader = VectorLoader(
            self._database, self._backend, self.catalog, self._embeddings, hurried=self.is_hurried
        )
        self._scan_all()
        self.catalog.sweep()

    def _scan_all(self) -> None:
        finish(itertools.chain(*map(self.catalog.scan, self.catalog.folders)))

    def _rebuilding(self, work: Callable[[], T]) -> T:
        """Do the work. If that finds the index damaged, build it anew and do it again."""
        try:
            return work()
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            _log.warning("the text index is damaged and is being rebuilt (%s)", error)
        self.close()
        for file in self._folder.glob(f"{self._file.name}*"):
            file.unlink(missing_ok=True)
        self._open()
        return work()
