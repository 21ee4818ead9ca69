"""What the recall graph passes along, and what it remembers about a session."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypedDict

from pydantic import BaseModel

from oldhand.agents.judges.questions import Attention, Candidate, RecallJudge, Situation, Verdict
from oldhand.models.event import Event
from oldhand.models.evidence import Area
from oldhand.models.memory import Memory
from oldhand.store.store import Store

Loaded = Callable[[], Sequence[Path]]
"""Finds the files that the client has put in the context by itself."""


class Focus(BaseModel):
    """Kept in the journal between events, so any process can take a session's next one."""

    request: str = ""
    root: str = ""
    """The session's first working directory."""
    known: set[str] = set()
    """Memories already in the agent's context."""
    weighed: set[str] = set()
    """Lessons and triggers already judged in this context, as `cue key`."""
    searched: list[str] = []
    """The latest searches, as fingerprints."""
    high_mark: float = 0
    spent: float = 0
    """Tokens used on common traps, ahead of any sign of them."""


@dataclass(frozen=True)
class Cues:
    """What an event touches and triggers: cheap to find, so found for every event."""

    area: Area
    failed: bool
    candidates: list[Candidate]


class Note(NamedTuple):
    memory: Memory
    why: str
    text: str


class RecallState(TypedDict, total=False):
    event: Event
    loaded: Loaded
    focus: Focus
    cues: Cues
    situation: Situation
    attention: list[Attention]
    candidates: list[Candidate]
    accepted: list[tuple[Candidate, Verdict]]
    notes: list[Note]


@dataclass(frozen=True)
class RecallContext:
    store: Store
    judge: RecallJudge
