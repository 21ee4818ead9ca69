"""Ways to find memories."""

import difflib
from typing import Literal

from oldhand.errors import OldhandError
from oldhand.models.memory import Memory
from oldhand.store.index import Hit
from oldhand.store.store import Store
from oldhand.text.terms import terms

Depth = Literal["direct", "shallow"]


def at_depth(depth: str, store: Store, query: str, limit: int) -> list[Hit]:
    return direct(store, query, limit) if depth == "direct" else shallow(store, query, limit)


def direct(store: Store, title: str, limit: int) -> list[Hit]:
    """By name or description: every word asked for must be there."""
    asked = set(terms(title, query=True))
    hits = []
    for memory in store.memories if asked else ():
        titles = (set(terms(text)) for text in (memory.name, memory.description))
        if shares := [len(asked) / len(words) for words in titles if asked <= words]:
            hits.append(Hit(memory, max(shares)))
    return sorted(hits, key=lambda hit: -hit.score)[:limit]


def shallow(store: Store, query: str, limit: int, tasks: bool | None = None) -> list[Hit]:
    """One search, by words and by meaning."""
    return store.index.search(query, limit, tasks)


def named(store: Store, name: str) -> Memory:
    """The one memory with this name, file name or path."""
    wanted = name.casefold()
    found = [memory for memory in store.memories if wanted in _names(memory)]
    if len(found) == 1:
        return found[0]
    if found:
        files = ", ".join(str(memory.file) for memory in found)
        raise OldhandError(f"several memories are called {name!r}; give one of the paths: {files}")
    close = difflib.get_close_matches(name, [memory.name for memory in store.memories], n=3)
    hint = f"; did you mean {' or '.join(close)}?" if close else ""
    raise OldhandError(f"no memory is called {name!r}{hint}")


def _names(memory: Memory) -> set[str]:
    file = memory.file
    names = (memory.name, str(file), file.name, file.stem) if file else (memory.name,)
    return {name.casefold() for name in names}
