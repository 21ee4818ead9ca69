"""mem0 on Chroma with our embedder, for `evals.search`, which runs it in mem0's own environment.

Reads JSON lines: the texts to hold, then queries. Answers each with the seconds that it took.
"""

import importlib
import json
import sys
import time
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from oldhand.store.index.embeddings import load_embedder

USER = {"user_id": "developer"}


def open_memory(folder: Path) -> Any:
    # mem0 insists on clients for an LLM and an embedder. Neither is ever called.
    unused = {"provider": "openai", "config": {"api_key": "unused"}}
    memory = importlib.import_module("mem0").Memory.from_config(
        {
            "vector_store": {"provider": "chroma", "config": {"path": str(folder / "chroma")}},
            "history_db_path": str(folder / "history.sqlite"),
            "llm": unused,
            "embedder": unused,
        }
    )
    embedder = load_embedder("")
    assert embedder
    memory.llm = None
    memory.embedding_model = SimpleNamespace(embed=lambda text, *_: embedder.embed(text).tolist())
    return memory


def fill(memory: Any, texts: list[str]) -> None:
    """Its `add` gives one record its fields; the rest go in by batches, which saves minutes."""
    store = memory.vector_store
    if not store.collection.count():
        memory.add(texts[0], infer=False, **USER)
    [fields] = store.collection.get(limit=1)["metadatas"]
    for start in range(store.collection.count(), len(texts), 1_000):
        batch = texts[start : start + 1_000]
        store.insert(
            vectors=[memory.embedding_model.embed(text) for text in batch],
            ids=[str(start + offset) for offset in range(len(batch))],
            payloads=[fields | {"data": text, "text_lemmatized": text} for text in batch],
        )


def main(folder: Path, results: int) -> None:
    memory = open_memory(folder)
    fill(memory, json.loads(input()))
    print(0, flush=True)
    for query in map(json.loads, sys.stdin):
        started = time.perf_counter()
        found = memory.search(query, top_k=results, filters=USER)
        seconds = time.perf_counter() - started
        assert found["results"]
        print(seconds, flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
