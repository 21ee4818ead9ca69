"""The wide search: several queries, the memories that the best ones link to, and a reranking."""

import re
from collections.abc import Iterator
from dataclasses import replace

from oldhand.models.memory import Memory
from oldhand.store.index.memory_text import EMBEDDED_CHARACTERS
from oldhand.store.index.ranking import Hit
from oldhand.store.store import Store
from oldhand.text.passages import pack
from oldhand.text.stems import stems
from oldhand.text.trim import sentences
from oldhand.tools.past_tasks import past_tasks

_MAX_QUERIES = 8
_READ_CHARACTERS = 6_000
_FEWEST_TERMS = 3
_PART_PENALTY = 0.1
"""One of several tries fits by chance more often than the only one."""
_LINKED_SHARE = 0.8
_LINK = re.compile(r"\[\[([^\]|#\n]{1,100})|\]\((?:[\w./-]*/)?([\w.-]{1,100})\.md\)")
_IDENTIFIER = re.compile(r"\b\w+(?:[_./:]\w+)+|\b[a-z]+[A-Z]\w+|\b(?:[A-Z][a-z]+){2,}\b")


def deep(store: Store, query: str, limit: int) -> list[Hit]:
    best: dict[str, Hit] = {}

    def keep(hit: Hit, fit: float) -> None:
        if hit.memory.key not in best or fit > best[hit.memory.key].fit:
            best[hit.memory.key] = replace(hit, fit=fit)

    for number, part in enumerate(dict.fromkeys(_queries(query))):
        for hit in store.index.search(part, limit, tasks=False, wide=True):
            keep(hit, hit.fit - _PART_PENALTY * bool(number))
    for source in sorted(best.values(), key=lambda hit: -hit.fit)[:2]:
        for hit in store.index.rank(query, list(_linked(store, source.memory))):
            keep(hit, max(hit.fit, _LINKED_SHARE * source.fit))
    hits = [*best.values(), *past_tasks(store, query, limit)]
    return sorted(hits, key=lambda hit: -hit.fit)[:limit]


def _queries(query: str) -> Iterator[str]:
    """The whole, its identifiers, and its parts: a long request's point may come at its end."""
    yield query
    text = query[:_READ_CHARACTERS]
    if len(names := list(dict.fromkeys(_IDENTIFIER.findall(text)))) > 1:
        yield " ".join(names)
    parts = sentences(text)
    if len(parts) > _MAX_QUERIES:
        parts = [" ".join(group) for group in pack(parts, EMBEDDED_CHARACTERS)]
    parts = [part for part in parts if len(stems(part)) >= _FEWEST_TERMS]
    half = _MAX_QUERIES // 2
    yield from parts if len(parts) <= _MAX_QUERIES else [*parts[:half], *parts[-half:]]


def _linked(store: Store, memory: Memory) -> Iterator[Memory]:
    for name in dict.fromkeys("".join(link).strip() for link in _LINK.findall(memory.body)[:10]):
        yield from store.index.called(name)
