"""How the page names a memory: never by a path, so it can reach nothing but the memories."""

import hashlib
import os

from oldhand.errors import OldhandError
from oldhand.models.memory import Memory
from oldhand.store.store import Store


def ref_of(store: Store, memory: Memory) -> str:
    """Its key. Where two files share one, the second also gets a digest of its path."""
    first = store.index.catalog.by_key.get(memory.key, memory)
    if first.file == memory.file:
        return memory.key
    return f"{memory.key}@{version_of(os.fsencode(memory.file or ''))}"


def find(store: Store, ref: str) -> Memory:
    found = store.index.catalog.by_key.get(ref)
    found = found or next((m for m in store.memories if ref_of(store, m) == ref), None)
    if found is None:
        raise OldhandError("this memory is gone: it was retired, renamed or forgotten")
    return found


def mention(store: Store, key: str) -> dict[str, str] | None:
    """Enough for a link. None if the memory is gone."""
    memory = store.index.catalog.by_key.get(key)
    return {"ref": key, "name": memory.name} if memory else None


def version_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
