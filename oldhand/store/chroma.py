"""Embedded Chroma, opened by one process at a time: a second one would corrupt it."""

import contextlib
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from oldhand import telemetry
from oldhand.store.embeddings import Vector

if TYPE_CHECKING:
    from chromadb.api.models.Collection import Collection

_BATCH = 2_000


class Chroma:
    """Task summaries have a collection of their own, because Chroma's filters are slow."""

    def __init__(self, folder: Path, embedder: str) -> None:
        self._client = _open(folder)
        self._collections: dict[bool, Collection] = {}
        try:
            for tasks, name in ((False, f"notes-{embedder}"), (True, f"tasks-{embedder}")):
                self._collections[tasks] = self._client.get_or_create_collection(
                    name, embedding_function=None, configuration={"hnsw": {"space": "cosine"}}
                )
            self._held = {
                tasks: set(map(int, collection.get(include=[])["ids"]))
                for tasks, collection in self._collections.items()
            }
        except BaseException:
            self.close()
            raise

    def hold(self, tasks: bool, vectors: Mapping[int, Vector]) -> None:
        """Make the collection hold exactly these documents."""
        collection, held = self._collections[tasks], self._held[tasks]
        gone, new = sorted(held - vectors.keys()), sorted(vectors.keys() - held)
        for start in range(0, len(gone), _BATCH):
            collection.delete(ids=list(map(str, gone[start : start + _BATCH])))
        for start in range(0, len(new), _BATCH):
            batch = new[start : start + _BATCH]
            collection.add(list(map(str, batch)), np.stack([vectors[d] for d in batch]))
        self._held[tasks] = set(vectors)

    def nearest(self, tasks: bool, vector: Vector, limit: int) -> list[int]:
        found = self._collections[tasks].query(vector[np.newaxis], n_results=limit, include=[])
        return list(map(int, found["ids"][0]))

    def close(self) -> None:
        self._client.close()


def _open(folder: Path) -> Any:
    telemetry.switch_off()
    folder.mkdir(exist_ok=True)
    # Importing chromadb parses `.env` in the working directory, which is the user's project.
    with contextlib.chdir(folder) if Path(".env").exists() else contextlib.nullcontext():
        import chromadb

    # Spelled out, so that CHROMA_* variables meant for the user's project cannot redirect us.
    fixed: dict[str, Any] = {
        "_env_file": None,
        "anonymized_telemetry": False,
        "chroma_api_impl": "chromadb.api.rust.RustBindingsAPI",
        "chroma_otel_collection_endpoint": "",
        "chroma_otel_granularity": None,
    }
    return chromadb.PersistentClient(folder, chromadb.config.Settings(**fixed))
