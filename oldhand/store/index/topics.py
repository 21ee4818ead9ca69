"""The topic tree. A level is worked out when it is first opened, and kept until a file changes."""

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from oldhand.models.memory import Memory
from oldhand.store.index.memory_text import title_of
from oldhand.text.stems import stems

PAST_TASKS = "tasks"
_OTHER = "other"
_UNTOPICAL = frozenset(
    stems("always never use run instead before every rather via without first new fix add make")
)
_LEAF = 6
_MAX_CHILDREN = 16
_WIDEST_SHARE = 0.7
"""A word that nearly all of a topic's memories have does not divide it."""


class Topic:
    """A memory's place is its `topic` field, then its `scope`, then the words of its title."""

    def __init__(
        self, path: tuple[str, ...], members: Sequence[Memory], *, by_subject: bool = False
    ) -> None:
        """`by_subject` is for people: past tasks lie among the rest, and small groups count."""
        self.path, self._by_subject = path, by_subject
        self.members = members

    @property
    def name(self) -> str:
        return "/".join(self.path)

    @functools.cached_property
    def words(self) -> Counter[str]:
        """For each stem, how many of the members' titles have it."""
        return Counter(term for memory in self.members for term in _title_words(memory))

    @functools.cached_property
    def children(self) -> list["Topic"]:
        groups: dict[str, list[Memory]] = defaultdict(list)
        rest: list[Memory] = []
        for memory in self.members:
            declared = _subject(memory) if self._by_subject else _declared(memory)
            is_below = len(declared) > len(self.path) and declared[: len(self.path)] == self.path
            (groups[declared[len(self.path)]] if is_below else rest).append(memory)
        if len(rest) > (2 if self._by_subject and not self.path else _LEAF):
            for label, members in self._by_words(rest).items():
                groups[label] += members
        ordered = sorted(groups.items(), key=lambda g: (g[0] == _OTHER, -len(g[1]), g[0]))
        return [
            Topic((*self.path, label), members, by_subject=self._by_subject)
            for label, members in ordered
        ]

    @property
    def memories(self) -> list[Memory]:
        """Those that are in no subtopic."""
        below = {id(memory) for child in self.children for memory in child.members}
        return [memory for memory in self.members if id(memory) not in below]

    def find(self, name: str) -> "Topic | None":
        topic = self
        for label in filter(None, name.strip().casefold().split("/")):
            child = next((c for c in topic.children if c.path[-1] == label.strip()), None)
            if child is None:
                return None
            topic = child
        return topic

    def _by_words(self, memories: list[Memory]) -> dict[str, list[Memory]]:
        """Take the word that the most memories share, then the same among the others."""
        holders: dict[str, set[int]] = defaultdict(set)
        spellings: dict[str, str] = {}
        for number, memory in enumerate(memories):
            for term, word in _title_words(memory).items():
                if self._by_subject and word.isascii() and len(word) < 3:
                    continue  # mostly a file's extension
                holders[term].add(number)
                spellings.setdefault(term, word)
        widest = _WIDEST_SHARE * len(memories)
        terms = sorted((t for t in holders if 1 < len(holders[t]) <= widest), key=str)
        terms = sorted(terms, key=lambda term: -len(holders[term]))[: 20 * _MAX_CHILDREN]
        left, groups = set(range(len(memories))), dict[str, list[Memory]]()
        while terms and len(groups) < _MAX_CHILDREN:
            term = max(terms, key=lambda term: len(holders[term] & left))
            if len(taken := holders[term] & left) < 2:
                break
            groups[spellings[term]] = [memories[number] for number in sorted(taken)]
            left -= taken
        if groups and len(left) > _LEAF:
            groups.setdefault(_OTHER, []).extend(memories[number] for number in sorted(left))
        return groups


def _declared(memory: Memory) -> tuple[str, ...]:
    place = (memory.topic or memory.scope).casefold().split("/")
    labels = tuple(label.strip() for label in place if label.strip())
    return (PAST_TASKS, *labels) if memory.type == "task" else labels


def _subject(memory: Memory) -> tuple[str, ...]:
    """A folder's own name says more than `src` does."""
    labels = _declared(memory)[memory.type == "task" :]
    return labels if memory.topic else labels[-1:]


def _title_words(memory: Memory) -> dict[str, str]:
    return _spelled(title_of(memory))


@functools.lru_cache(maxsize=20_000)
def _spelled(title: str) -> dict[str, str]:
    """Each telling stem, with the word as it is written."""
    found: dict[str, str] = {}
    for word in re.findall(r"\w+", title):
        for term in stems(word)[: 1 if word.isascii() else None]:
            if not term.isdigit() and term not in _UNTOPICAL:
                found.setdefault(term, word.casefold() if word.isascii() else term)
    return found
