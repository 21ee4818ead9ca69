"""Embedded Chroma, opened by one process at a time: a second one would corrupt it."""

import contextlib
import importlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from oldhand import telemetry
from oldhand.store.embeddings import Vector

if TYPE_CHECKING:
    from chromadb.api.models.Collection import Collection


class Chroma:
    """Task summaries have a collection of their own, because Chroma's filters are slow."""

    def __init__(self, folder: Path, embedder: str) -> None:
        self._client = _open(folder)
        self._collections: dict[bool, Collection] = {}
        try:
            for tasks, name in ((False, f"notes-{embedder}"), (True, f"tasks-{embedder}")):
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


def load() -> Any:
    """Takes over a second."""
    telemetry.switch_off()
    return importlib.import_module("chromadb")


def _open(folder: Path) -> Any:
    folder.mkdir(exist_ok=True)
    # Importing chromadb parses `.env` in the working directory, which is the user's project.
    with contextlib.chdir(folder) if Path(".env").exists() else contextlib.nullcontext():
        chromadb = load()

    # Spelled out, so that CHROMA_* variables meant for the user's project cannot redirect us.
    fixed: dict[str, Any] = {
        "_env_file": None,
        "anonymized_telemetry": False,
        "chroma_api_impl": "chromadb.api.rust.RustBindingsAPI",
        "chroma_otel_collection_endpoint": "",
        "chroma_otel_granularity": None,
    }
    return chromadb.PersistentClient(folder, chromadb.config.Settings(**fixed))
