"""A project's collections in Chroma, and the back end that keeps them on this machine."""

import contextlib
import importlib
import logging
import shutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from filelock import FileLock, Timeout

from oldhand.store.index import telemetry
from oldhand.store.index.embeddings import Vector

if TYPE_CHECKING:
    from chromadb.api.models.Collection import Collection

# Spelled out, so that CHROMA_* variables meant for the user's project cannot redirect us.
QUIET: dict[str, Any] = {
    "_env_file": None,
    "anonymized_telemetry": False,
    "chroma_otel_collection_endpoint": "",
    "chroma_otel_granularity": None,
}

_log = logging.getLogger(__name__)


class Chroma:
    """Task summaries have a collection of their own, because Chroma's filters are slow."""

    def __init__(self, client: Any, suffix: str) -> None:
        self._client = client
        self._collections: dict[bool, Collection] = {}
        try:
            for tasks, name in ((False, f"notes-{suffix}"), (True, f"tasks-{suffix}")):
                self._collections[tasks] = self._client.get_or_create_collection(
                    name,
                    embedding_function=None,
                    configuration={"hnsw": {"space": "cosine", "ef_search": 48}},
                )
            ids = (collection.get(include=[])["ids"] for collection in self._collections.values())
            self.held = {int(document) for part in ids for document in part}
        except BaseException:
            self.close()
            raise

    def add(self, tasks: bool, vectors: Mapping[int, Vector]) -> None:
        self._collections[tasks].add(list(map(str, vectors)), np.stack(list(vectors.values())))
        self.held.update(vectors)

    def remove(self, documents: Sequence[int]) -> None:
        for collection in self._collections.values():
            collection.delete(ids=list(map(str, documents)))
        self.held.difference_update(documents)

    def nearest(self, tasks: bool, vector: Vector, limit: int) -> list[int]:
        found = self._collections[tasks].query(vector[np.newaxis], n_results=limit, include=[])
        return list(map(int, found["ids"][0]))

    def close(self) -> None:
        self._client.close()


class VectorBackend(Protocol):
    """Where a project's vectors are searched, and what other processes have embedded."""

    def open(self, embedder: str) -> Chroma | None:
        """None if it is not to be had just now."""

    def give_up(self, error: BaseException) -> None: ...

    def release(self) -> None: ...

    def newest(self) -> set[int]:
        """The documents that any process has embedded in the last few minutes."""
        return set()

    def fetch(self, documents: Iterable[int], embedder: str) -> dict[int, Vector]:
        """Beyond the index's own cache."""
        return {}

    def keep(self, document: int, embedder: str, rows: Vector) -> None:
        return None


class EmbeddedBackend(VectorBackend):
    """Opened by one process at a time: a second one would corrupt it."""

    def __init__(self, index: Path) -> None:
        self._folder = index / "chroma"
        self._lock = FileLock(index.parent / "chroma.lock", thread_local=False)
        self._has_failed = False

    def open(self, embedder: str) -> Chroma | None:
        if self._has_failed:
            return None
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            return None
        return Chroma(_open(self._folder), embedder)

    def give_up(self, error: BaseException) -> None:
        _log.warning("the vector index is damaged and will be rebuilt (%s)", error)
        self._has_failed = True
        shutil.rmtree(self._folder, ignore_errors=True)

    def release(self) -> None:
        self._lock.release(force=True)

    def discard(self) -> None:
        """Unless it is in use; its owner then drops the vectors of the files that changed."""
        with contextlib.suppress(Timeout), self._lock.acquire(blocking=False):
            shutil.rmtree(self._folder, ignore_errors=True)


def load() -> Any:
    """Takes over a second."""
    telemetry.switch_off()
    return importlib.import_module("chromadb")


def _open(folder: Path) -> Any:
    folder.mkdir(exist_ok=True)
    # Importing chromadb parses `.env` in the working directory, which is the user's project.
    with contextlib.chdir(folder) if Path(".env").exists() else contextlib.nullcontext():
        chromadb = load()

    settings = {**QUIET, "chroma_api_impl": "chromadb.api.rust.RustBindingsAPI"}
    return chromadb.PersistentClient(folder, chromadb.config.Settings(**settings))
