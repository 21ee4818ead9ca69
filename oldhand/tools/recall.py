"""The four ways to find memories: by title, by one search, by a wide one, and by topic."""

import difflib
import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Literal

from oldhand.errors import OldhandError
from oldhand.models.memory import Memory
from oldhand.store.index.ranking import Hit
from oldhand.store.index.topics import Topic
from oldhand.store.store import Store
from oldhand.text.stems import stems, weighed
from oldhand.text.trim import one_line
from oldhand.tools.deep import deep

Depth = Literal["direct", "shallow", "deep", "topics"]

_TITLES_WEIGHED = 200
_BRANCHES_FOLLOWED = 3
_MAX_RANKED = 300
_TITLES_IN_OVERVIEW = 40


def at_depth(depth: str, store: Store, query: str, limit: int) -> list[Hit]:
    tools: dict[str, Callable[[Store, str, int], list[Hit]]] = {
        "direct": direct,
        "shallow": shallow,
        "deep": deep,
        "topics": by_topic,
    }
    return tools[depth](store, query, limit)


def direct(store: Store, title: str, limit: int) -> list[Hit]:
    """By name or description: every word asked for must be there."""
    asked = {term for term, _ in weighed(title)}
    called = store.index.called(title.strip())
    hits = [Hit(memory, 3) for memory in called]
    for memory in store.index.titled(asked, max(limit, _TITLES_WEIGHED)):
        titles = (memory.name, f"{memory.type} {memory.name}", memory.description)
        worded = ({term for term, _ in weighed(text, query=False)} for text in titles)
        shares = [len(asked) / len(words) for words in worded if asked <= words]
        if shares and memory not in called:
            hits.append(Hit(memory, 2 * max(shares)))
    return sorted(hits, key=lambda hit: -hit.fit)[:limit]


def shallow(store: Store, query: str, limit: int, *, past_tasks: bool = True) -> list[Hit]:
    """One search, by words and by meaning."""
    return store.index.search(query, limit, None if past_tasks else False)


def by_topic(store: Store, query: str, limit: int) -> list[Hit]:
    """Walk down the tree, at each level into the branches whose titles are most like the query."""
    if query.strip() and (named_topic := store.index.topics.find(query)):
        return store.index.rank(query, named_topic.members[:_MAX_RANKED])[:limit]
    asked, found = set(stems(query)), list[Memory]()
    level = [store.index.topics]
    while level:
        found += [memory for topic in level for memory in topic.memories]
        below = [child for topic in level for child in topic.children]
        spread = Counter(term for child in below for term in asked & child.words.keys())
        promise = {c: sum(1 / spread[t] for t in asked & c.words.keys()) for c in below}
        if below and not any(promise.values()):
            promise = {c: store.index.likeness(query, _label(c)) or 0 for c in below}
        level = sorted((c for c in below if promise[c] > 0), key=lambda c: -promise[c])
        level = level[:_BRANCHES_FOLLOWED]
    found.sort(key=lambda memory: -len(asked & set(stems(memory.description))))
    return store.index.rank(query, found[:_MAX_RANKED])[:limit]


def overview(store: Store) -> str:
    """What is in the store, in a few lines, to choose a tool by."""
    kinds = Counter(memory.type for memory in store.memories)
    if not kinds:
        return "There are no memories."
    lines = ["Memories: " + ", ".join(f"{count} {kind}" for kind, count in kinds.most_common())]
    if topics := store.index.topics.children:
        lines.append(f"Topics: {outline(topics)}")
    notes = [memory for memory in store.memories if memory.type != "task"]
    if 0 < len(notes) <= _TITLES_IN_OVERVIEW:
        lines.append("Names: " + ", ".join(one_line(memory.name, 60) for memory in notes))
    return "\n".join(lines)


def outline(topics: Iterable[Topic]) -> str:
    return ", ".join(f"{one_line(t.name, 60)} ({len(t.members)})" for t in list(topics)[:30])


def named(store: Store, name: str) -> Memory:
    """The one memory with this name, file name or path."""
    wanted = name.casefold()
    found = [memory for memory in store.memories if wanted in memory.handles]
    if len(found) == 1:
        return found[0]
    if found:
        files = ", ".join(str(memory.file) for memory in found)
        raise OldhandError(f"several memories are called {name!r}; give one of the paths: {files}")
    close = difflib.get_close_matches(name, [memory.name for memory in store.memories], n=3)
    hint = f"; did you mean {' or '.join(close)}?" if close else ""
    raise OldhandError(f"no memory is called {name!r}{hint}")


def _label(topic: Topic) -> str:
    return " ".join([re.sub("/", " ", topic.name), *(t for t, _ in topic.words.most_common(12))])
