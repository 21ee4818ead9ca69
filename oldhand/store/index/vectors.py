"""Search by meaning. Vectors are cached in SQLite and searched in Chroma.

Those that Chroma does not hold are scanned instead: the newest, or all of them while this process
has not opened Chroma or after it has failed. So nothing ever waits for it.
"""

import functools
import itertools
import logging
import sqlite3
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager
from typing import TypeVar

import numpy as np
from cachetools import LRUCache

from oldhand.models.memory import Memory
from oldhand.store.database import transaction
from oldhand.store.index import memory_text
from oldhand.store.index.catalog import Catalog
from oldhand.store.index.chroma import Chroma, VectorBackend
from oldhand.store.index.embeddings import Embedder, Vector
from oldhand.store.index.fulltext import is_task
from oldhand.store.index.matrix import Matrix

_REPORT_EVERY = 500
_TEXTS_PER_SLICE = 2
_CENTRE_SAMPLE = 200
# What any session says. Likeness to these is no sign that a memory applies.
_EVERYDAY = (
    "Commit and push the changes",
    "Run the tests",
    "Fix this bug",
    "Can you explain how this code works?",
    "Continue with the next task",
    "Review the pull request",
    "Update the documentation",
    "The build failed with an error",
)

_log = logging.getLogger(__name__)
T = TypeVar("T")


class Vectors:
    def __init__(
        self,
        database: sqlite3.Connection,
        backend: VectorBackend,
        embedder: Embedder,
        catalog: Catalog,
    ) -> None:
        self._database = database
        self._backend = backend
        self._embedder = embedder
        self._catalog = catalog
        self._chroma: Chroma | None = None
        self._missing: dict[bool, set[int]] = {False: set(), True: set()}
        self._scanned = {False: Matrix(), True: Matrix()}
        self._gone: set[int] = set()
        self._queries: LRUCache[str, Vector] = LRUCache(32)
        self._helper = ThreadPoolExecutor(2)  # for an event, and for a search in the background
        self._begun: dict[str, Future[Vector]] = {}
        self._centre: Vector | None = None
        database.execute(
            """CREATE TABLE IF NOT EXISTS vectors (
               document INTEGER, embedder TEXT, width INTEGER, vector BLOB,
               PRIMARY KEY (document, embedder))"""
        )
        database.execute("DELETE FROM vectors WHERE document NOT IN (SELECT document FROM files)")
        catalog.changed.update(catalog.documents)

    def begin_embedding(self, text: str) -> None:
        """On another thread, while this one searches by words."""
        if text not in self._queries and text not in self._begun:
            self._begun = {text: self._helper.submit(self._embedder.embed, text)}

    def await_embedding(self, aside: Callable[[], AbstractContextManager[None]]) -> None:
        """Another search may begin one of its own meanwhile."""
        begun = self._begun
        with aside():
            wait(begun.values())
        self._begun = begun

    def embed(self, text: str) -> Vector:
        if text not in self._queries:  # one query serves notes and tasks, and then ranking
            begun, self._begun = self._begun.get(text), {}
            self._queries[text] = begun.result() if begun else self._embedder.embed(text)
        return self._queries[text]

    def rows(self, document: int) -> Vector | None:
        """One for each text of `memory_text.to_embed`. None if it is not embedded yet."""
        row = self._database.execute(
            "SELECT width, vector FROM vectors WHERE document = ? AND embedder = ?",
            (document, self._embedder.name),
        ).fetchone()
        return np.frombuffer(row[1], dtype=np.float32).reshape(-1, row[0]) if row else None

    def centre(self) -> Vector:
        """The direction that the notes share, from a sample of them."""
        if self._centre is None:
            sample = self._database.execute(
                """SELECT document FROM vectors WHERE document >= 0 AND embedder = ?
                   ORDER BY document LIMIT ?""",
                (self._embedder.name, _CENTRE_SAMPLE),
            ).fetchall()
            found = (self.rows(d) for (d,) in sample if d in self._catalog.documents)
            means = [rows.mean(0) for rows in found if rows is not None]
            self._centre = _unit(np.sum([*means, *self._everyday], axis=0))
        return self._centre

    def nearest(self, query: Vector, tasks: bool, limit: int) -> list[int]:
        """At least the `limit` nearest of the task summaries, or of the rest; in no order."""
        held = self._in_chroma(lambda chroma: chroma.nearest(tasks, query, limit)) or []
        self._follow_catalog()
        found = [*held, *self._scanned[tasks].nearest(query, limit)]
        return [document for document in found if document in self._catalog.documents]

    def embed_missing(self, tasks: bool) -> Iterator[None]:
        """Pauses before each few texts."""
        self._follow_catalog()
        missing = self._missing[tasks]
        self._take_known(missing)
        for done in itertools.count(1):
            if not missing:
                return
            document = next(iter(missing))
            if memory := self._catalog.documents.get(document):
                texts, vectors = memory_text.to_embed(memory), []
                for at in range(0, len(texts), _TEXTS_PER_SLICE):
                    yield
                    vectors += self._embedder.embed_many(texts[at : at + _TEXTS_PER_SLICE])
                rows = np.array(vectors, dtype=np.float32)
                self._backend.keep(document, self._embedder.name, rows)
                self._keep(document, rows)
            missing.discard(document)
            if done % _REPORT_EVERY == 0:
                _log.info("indexing: %d memories embedded, %d to go", done, len(missing))

    def open_chroma(self) -> None:
        """Unless another process has it."""
        if self._chroma:
            return
        self._chroma = self._guarded(lambda: self._backend.open(self._embedder.name))
        newest = self._in_chroma(lambda _: self._backend.newest()) or set()
        if self._chroma:
            # Another process may have added these for memories that this one has yet to see.
            self._chroma.held -= newest - self._catalog.documents.keys()
            self._gone = self._chroma.held - self._catalog.documents.keys()
            for document in self._chroma.held:
                self._scanned[is_task(document)].discard(document)

    def fill_chroma(self, batch: int) -> Iterator[None]:
        """Pauses after each batch."""
        self._follow_catalog()
        while self._chroma and self._gone:
            gone = [self._gone.pop() for _ in range(min(batch, len(self._gone)))]
            self._in_chroma(lambda chroma: chroma.remove(gone))  # noqa: B023
            yield
        for tasks, scanned in self._scanned.items():
            while self._chroma and (vectors := scanned.take(batch)):
                self._in_chroma(lambda chroma: chroma.add(tasks, vectors))  # noqa: B023
                yield

    def close(self) -> None:
        if self._chroma:
            self._chroma.close()
            self._chroma = None
        self._backend.release()

    def _follow_catalog(self) -> None:
        held = self._chroma.held if self._chroma else set()
        while self._catalog.changed:
            document = self._catalog.changed.pop()
            if document not in self._catalog.documents:
                self._scanned[is_task(document)].discard(document)
                self._gone |= {document} & held
            elif (rows := self.rows(document)) is None:
                self._gone.discard(document)
                self._missing[is_task(document)].add(document)
            elif document in held:
                self._gone.discard(document)
            else:
                whole = _one_vector(self._catalog.documents[document], rows)
                self._scanned[is_task(document)].add(document, whole)
            if not is_task(document) and len(self._catalog.searchable_notes) <= _CENTRE_SAMPLE:
                self._centre = None

    @functools.cached_property
    def _everyday(self) -> list[Vector]:
        return self._embedder.embed_many(_EVERYDAY)

    def _take_known(self, missing: set[int]) -> None:
        """Those that another process has embedded."""
        if missing and (known := self._backend.fetch(missing, self._embedder.name)):
            with transaction(self._database):
                for document, rows in known.items():
                    self._keep(document, rows)
            missing.difference_update(known)

    def _keep(self, document: int, rows: Vector) -> None:
        self._database.execute(
            "INSERT OR REPLACE INTO vectors VALUES (?, ?, ?, ?)",
            (document, self._embedder.name, rows.shape[1], rows.tobytes()),
        )
        self._catalog.changed.add(document)

    def _in_chroma(self, work: Callable[[Chroma], T]) -> T | None:
        chroma = self._chroma
        return self._guarded(lambda: work(chroma)) if chroma else None

    def _guarded(self, work: Callable[[], T]) -> T | None:
        try:
            return work()
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # a panic in Chroma's Rust core is not an Exception
            self._backend.give_up(error)
            self.close()
            self._catalog.changed.update(self._catalog.documents)
            return None


def _one_vector(memory: Memory, rows: Vector) -> Vector:
    """The one vector by which it is shortlisted. All its passages count as much as one heading."""
    if memory.type == "task":
        return _unit(rows[0])
    ends = len(memory_text.headings_of(memory)), len(rows) - len(memory_text.lookalikes_of(memory))
    headings, passages, _ = np.split(rows, ends)
    return _unit(headings.sum(0) + passages.sum(0) / max(len(passages), 1))


def _unit(vector: Vector) -> Vector:
    return np.asarray(vector / (np.linalg.norm(vector) or 1), dtype=np.float32)
