"""What the reflection graph passes along."""

from dataclasses import dataclass
from typing import TypedDict

from oldhand.agents.judges.questions import ReflectionJudge
from oldhand.agents.reading.session import Session
from oldhand.models.evidence import Recap
from oldhand.models.memory import Memory
from oldhand.store.store import Store
from oldhand.tools.update import Editor


class ReflectionState(TypedDict, total=False):
    session: Session
    recap: Recap
    """The session up to the end of this part."""
    rules: list[str]
    """The names of the rule files whose condition holds."""
    touched: list[Memory]
    """The lessons that gained evidence."""
    duplicates: list[list[Memory]]


@dataclass(frozen=True)
class ReflectionContext:
    store: Store
    editor: Editor
    judge: ReflectionJudge
