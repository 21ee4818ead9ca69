"""The questions that the graphs ask, and the form of the answers."""

from collections.abc import Iterator, Sequence
from typing import Literal, Protocol

from pydantic import BaseModel

from oldhand.models.event import Event
from oldhand.models.evidence import Area, Assessment, Recap, Relation, Saying
from oldhand.models.memory import Memory
from oldhand.signals.session import Session
from oldhand.tools.recall import Depth
from oldhand.tools.update import Editor

Cue = Literal["error", "command", "path", "plan", "cited", "search", "common", "always"]
"""What brought a memory up, in the order in which they get room. A common trap that finds none
comes with a later event."""


class Attention(BaseModel):
    """Something in focus that memory might help with."""

    background: str
    use_case: str
    recall: str
    score: float


class Search(BaseModel):
    tool: Depth
    query: str
    past_tasks: bool = True
    """Whether a shallow search includes them."""


class Progress(BaseModel):
    """How far a pass has come."""

    attention: list[Attention]
    dropped: list[Attention] = []
    tried: list[Search] = []
    found: int = 0
    """How many of the memories that they found apply."""
    account: list[str] = []
    """The searches and their results, in words."""


class Candidate(BaseModel):
    memory: Memory
    cue: Cue
    search: Search | None = None
    fit: float = 0
    similarity: float | None = None
    passage: str = ""
    is_known: bool = False
    """It is weighed all the same: if the best fit is known, the second best is not wanted."""
    is_best_task: bool = False
    can_hold: bool = False


class Situation(BaseModel):
    event: Event
    number: int
    known: list[str]
    """The descriptions of the memories in the agent's context."""
    request: str
    """What the user last asked for."""
    area: Area
    """Where this event shows the work to be."""


class Verdict(BaseModel):
    applies: bool
    why: str
    is_put_off: bool = False


class RecallJudge(Protocol):
    @property
    def name(self) -> str: ...

    def attend(self, situation: Situation) -> list[Attention]:
        """What is in focus?"""

    def choose(self, situation: Situation, progress: Progress) -> Search | None:
        """Which tool next? None if it is enough."""

    def applies(self, candidates: Sequence[Candidate], situation: Situation) -> list[Verdict]:
        """Does each of these memories apply now?"""


class Draft(BaseModel):
    """Something that may be worth keeping."""

    memory: Memory | None
    """None if the user only withdrew what it `replaces`."""
    saying: Saying
    replaces: str = ""
    is_doubtful: bool = False


class ReflectionJudge(Protocol):
    def assess(self, session: Session, memory: Memory, told_at: int) -> Assessment | None:
        """Did this injected memory help? None if the session does not show."""

    def extract(self, session: Session, editor: Editor) -> Iterator[Draft]:
        """What was said or decided that will last?"""

    def find_workflow(self, session: Session, recap: Recap) -> Draft | None:
        """Did it go through steps that other sessions have, too?"""

    def relate(self, memory: Memory, others: Sequence[Memory]) -> list[Relation]:
        """Is each of the others the same, in conflict with it, or neither?"""

    def summarise(self, session: Session, recap: Recap) -> Memory | None:
        """What was asked, done and achieved? None if nothing was asked."""
