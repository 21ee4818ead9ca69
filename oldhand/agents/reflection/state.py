"""What the reflection graph passes along."""

from dataclasses import dataclass
from typing import NamedTuple, TypedDict

from oldhand.agents.checks.staleness import Gone
from oldhand.agents.judges.questions import ReflectionJudge
from oldhand.models.evidence import Recap, Relation
from oldhand.models.memory import Memory
from oldhand.signals.session import Session
from oldhand.store.store import Store
from oldhand.tools.update import Editor


class Pair(NamedTuple):
    old: Memory
    new: Memory
    relation: Relation


class Anomalies(NamedTuple):
    same_fix: list[list[Memory]]
    pairs: list[Pair]
    stale: list[tuple[Memory, tuple[Gone, ...]]]


class ReflectionState(TypedDict, total=False):
    session: Session
    recap: Recap
    """The session up to the end of this part."""
    told: dict[str, int]
    rules: list[str]
    """The names of the rule files whose condition holds."""
    anomalies: Anomalies


@dataclass(frozen=True)
class ReflectionContext:
    store: Store
    editor: Editor
    judge: ReflectionJudge
    since: int = 0
    """How many of the editor's changes are from earlier sessions, as in a dry run."""
    reads_commands: bool = True
    """Traps, workflows and the summary, which need no model."""
    reads_talk: bool = True
    """Verdicts, statements and decisions, which are left to a model if there is one."""
