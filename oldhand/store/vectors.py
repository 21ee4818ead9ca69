"""Search by meaning. Vectors are cached in SQLite and searched in Chroma.

While another process owns Chroma, or after it has failed, the cached vectors are scanned instead,
so no command ever waits for the index.
"""

import logging
import shutil
import sqlite3
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from oldhand.models.memory import Memory
from oldhand.store.chroma import Chroma
from oldhand.store.embeddings import Embedder, Vector

_REPORT_EVERY = 500

_log = logging.getLogger(__name__)


class Vectors:
    def __init__(self, database: sqlite3.Connection, folder: Path, embedder: Embedder) -> None:
        self._database = database
        self._folder = folder / "chroma"
        self._embedder = embedder
        self._vectors: dict[int, Vector] = {}
        self._lock = FileLock(folder.parent / "chroma.lock", thread_local=False)
        self._chroma: Chroma | None = None
        self._chroma_failed = False
        self._embedded = 0
        self._last: tuple[str | None, Vector] = (None, np.zeros(0, np.float32))
        database.execute(
            """CREATE TABLE IF NOT EXISTS vectors (
               document INTEGER, embedder TEXT, vector BLOB, PRIMARY KEY (document, embedder))"""
        )
        database.execute("DELETE FROM vectors WHERE document NOT IN (SELECT document FROM files)")

    def embed(self, text: str) -> Vector:
        if text != self._last[0]:  # one query is often put to both collections
            self._last = (text, self._embedder.embed(text))
        return self._last[1]

    def similarity(self, query: Vector, document: int, memory: Memory) -> float:
        return float(query @ self._vector(document, memory))

    def nearest(
        self, query: Vector, documents: Mapping[int, Memory], tasks: bool, limit: int
    ) -> list[int]:
        """`documents` is all the task summaries, or all the rest."""
        if not documents:
            return []
        vectors = {number: self._vector(number, memory) for number, memory in documents.items()}
        try:
            if chroma := self._own_chroma():
                chroma.hold(tasks, vectors)
                return chroma.nearest(tasks, query, limit)
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # a panic in Chroma's Rust core is not an Exception
            _log.warning("the vector index is damaged and will be rebuilt (%s)", error)
            self._chroma_failed = True
            shutil.rmtree(self._folder, ignore_errors=True)
            self.close()
        order = np.argsort(-(np.stack(list(vectors.values())) @ query), kind="stable")[:limit]
        numbers = list(vectors)
        return [numbers[position] for position in order]

    def close(self) -> None:
        if self._chroma:
            self._chroma.close()
            self._chroma = None
        self._lock.release(force=True)

    def _own_chroma(self) -> Chroma | None:
        if self._chroma is None and not self._chroma_failed:
            try:
                self._lock.acquire(blocking=False)
            except Timeout:
                return None
            self._chroma = Chroma(self._folder, self._embedder.name)
        return self._chroma

    def _vector(self, document: int, memory: Memory) -> Vector:
        if document not in self._vectors:
            key = (document, self._embedder.name)
            row = self._database.execute(
                "SELECT vector FROM vectors WHERE document = ? AND embedder = ?", key
            ).fetchone()
            if row:
                vector = np.frombuffer(row[0], dtype=np.float32)
            else:
                vector = self._embedder.embed(_meaning(memory))
                self._embedded += 1
                if self._embedded % _REPORT_EVERY == 0:
                    _log.info("indexing: %d memories embedded so far", self._embedded)
                self._database.execute(
                    "INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", (*key, vector.tobytes())
                )
            self._vectors[document] = vector
        return self._vectors[document]


def _meaning(memory: Memory) -> str:
    """A task is like another by its goal; the steps of all tasks sound the same."""
    if memory.type == "task" and memory.body.startswith("**Goal:** "):
        return memory.body.split("\n")[0].removeprefix("**Goal:** ")
    return f"{memory.description}\n{memory.body}"
