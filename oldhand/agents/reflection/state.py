"""What the steps of reflection pass to each other."""

from dataclasses import dataclass
from typing import NamedTuple

from oldhand.audit.staleness import Gone
from oldhand.models.evidence import Relation, Saying
from oldhand.models.memory import Memory
from oldhand.store.store import Store
from oldhand.tools.update import Editor


@dataclass(frozen=True)
class Draft:
    """Something that plain code found, and that may be worth keeping."""

    memory: Memory
    saying: Saying
    is_doubtful: bool = False


class Pair(NamedTuple):
    old: Memory
    new: Memory
    relation: Relation


class Anomalies(NamedTuple):
    same_fix: list[list[Memory]]
    pairs: list[Pair]
    stale: list[tuple[Memory, tuple[Gone, ...]]]


@dataclass(frozen=True)
class ReflectionContext:
    """One short transaction. No model is asked while it is open."""

    store: Store
    editor: Editor
