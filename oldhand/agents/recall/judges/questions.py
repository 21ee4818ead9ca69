"""The questions that the recall graph asks, and the form of the answers."""

from typing import Literal

from pydantic import BaseModel

from oldhand.models.event import Event
from oldhand.models.evidence import Area
from oldhand.models.memory import Memory
from oldhand.tools.recall import Depth

Cue = Literal[
    "check",
    "handover",
    "error",
    "command",
    "path",
    "plan",
    "cited",
    "search",
    "act",
    "always",
    "standing",
    "common",
]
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


class Candidate(BaseModel):
    memory: Memory
    cue: Cue
    search: Search | None = None
    fit: float = 0
    similarity: float | None = None
    passage: str = ""
    """The part of it that fits; for a check, what broke it."""
    note: str = ""
    """What to tell, if that is not just the memory's own text."""
    is_partial: bool = False
    """The note gives only the rule, so the whole may still come when it is called for."""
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
