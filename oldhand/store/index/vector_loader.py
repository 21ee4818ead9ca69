"""Load the embedding model and embed the memories, at once or a little at a time."""

import itertools
import logging
import sqlite3
import time
from collections import deque
from collections.abc import Iterable, Iterator

from oldhand.errors import EmbeddingFailed
from oldhand.store.index import chroma
from oldhand.store.index.background import embedder_if_loaded, found_since, loading
from oldhand.store.index.catalog import Catalog
from oldhand.store.index.embeddings import Vector, load_embedder
from oldhand.store.index.vectors import Vectors

FEW = 300
"""So many memories can be gone through one by one."""

_MOST_SCANNED = 20_000
"""Up to here a scan is as quick as Chroma, so the sidecar spares itself Chroma's 70 MB."""
_BATCH, _HURRIED_BATCH = 2_000, 16
_SLICES_IN_A_HURRY = 8
_REST_SECONDS = 60

_log = logging.getLogger(__name__)


class VectorLoader:
    """In a hurry it waits for no model to load, and leaves most embedding to `catch_up`."""

    def __init__(
        self,
        database: sqlite3.Connection,
        backend: chroma.VectorBackend,
        catalog: Catalog,
        setting: str,
        *,
        hurried: bool,
    ) -> None:
        self._database, self._backend, self._catalog = database, backend, catalog
        self._setting, self._hurried = setting, hurried
        self._resting_until = 0.0
        self.vectors: Vectors | None = None

    def embed(self, text: str, tasks: bool | None = None) -> Vector | None:
        """None if there is no model just now.

        With `tasks`, the task summaries (True) or the other memories (False) are embedded first.
        """
        vectors = self._load()
        if vectors is None or time.monotonic() < self._resting_until:
            return None
        try:
            if tasks is not None and not self._hurried:
                vectors.open_chroma()
                finish(vectors.embed_missing(tasks))
                finish(vectors.fill_chroma(_BATCH))
            elif tasks is False and len(self._catalog.searchable_notes) < FEW:
                finish(itertools.islice(vectors.embed_missing(False), _SLICES_IN_A_HURRY))
            vectors.centre()
            return vectors.embed(text)
        except EmbeddingFailed as error:
            self._rest(error)
            return None

    def begin_embedding(self, text: str) -> None:
        if self.vectors and time.monotonic() >= self._resting_until:
            self.vectors.begin_embedding(text)

    def catch_up(self) -> Iterator[None]:
        """Pauses every few milliseconds."""
        is_wanted = self._catalog.documents and time.monotonic() > self._resting_until
        if is_wanted and (vectors := self._load()):
            try:
                yield from itertools.chain(*map(vectors.embed_missing, (False, True)))
                vectors.centre()
            except EmbeddingFailed as error:
                self._rest(error)
            is_large = len(self._catalog.documents) > _MOST_SCANNED
            if (is_large or not self._hurried) and loading(chroma.load).done():
                vectors.open_chroma()
                yield from vectors.fill_chroma(_HURRIED_BATCH)

    def close(self) -> None:
        if self.vectors:
            self.vectors.close()
            self.vectors = None

    def _rest(self, error: EmbeddingFailed) -> None:
        _log.warning("searching by full text for a while: %s", error)
        self._resting_until = time.monotonic() + _REST_SECONDS

    def _load(self) -> Vectors | None:
        if self.vectors is None:
            if self._hurried:
                embedder = embedder_if_loaded(self._setting)
            else:
                embedder = load_embedder(self._setting) or found_since(self._setting)
            if embedder:
                self.vectors = Vectors(self._database, self._backend, embedder, self._catalog)
        return self.vectors


def finish(slices: Iterable[None]) -> None:
    deque(slices, maxlen=0)
