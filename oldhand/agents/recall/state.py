"""What the recall graph passes along, and what it remembers about a session."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self, TypedDict

from pydantic import BaseModel

from oldhand.agents.recall.judges.local_judge import LocalRecallJudge
from oldhand.agents.recall.judges.questions import (
    Candidate,
    Cue,
    Progress,
    Search,
    Situation,
    Verdict,
)
from oldhand.models.event import Event
from oldhand.models.evidence import Area
from oldhand.models.memory import Memory
from oldhand.models.trace import Trace
from oldhand.rules.book import RuleBook
from oldhand.settings import Settings
from oldhand.store.journal.events import Journal
from oldhand.store.store import Store

if TYPE_CHECKING:  # they take a second to import, which `opening` does without
    from langchain_core.tools import BaseTool

    from oldhand.agents.recall.judges.model_judge import ModelRecallJudge

Loaded = Callable[[], Sequence[Path]]
"""Finds the files that the client has put in the context by itself."""


class Focus(BaseModel):
    """Kept in the journal between events, so any process can take a session's next one."""

    request: str = ""
    root: str = ""
    """The session's first working directory."""
    since: int = 0
    """The number of the event with which this context began."""
    is_primed: bool = False
    known: set[str] = set()
    """Memories already in the agent's context."""
    held: set[str] = set()
    """Guards and checks that have held a call or a stop."""
    broken: set[str] = set()
    """Rules that the agent has been told it broke, in this context."""
    due: set[str] = set()
    """See `checks.CheckState`."""
    has_edited: bool = False
    weighed: set[str] = set()
    """Lessons and triggers already judged in this context, as `cue key`."""
    searched: list[str] = []
    """The latest searches, as fingerprints."""
    high_mark: float = 0
    spent: float = 0
    spent_ahead: float = 0
    """Of the tokens spent, those on common traps, ahead of any sign of them."""
    spent_priming: float = 0
    parent: str = ""
    model_spent: int = 0
    """The tokens that the model has read and written for this session and its subagents."""
    asking_until: float = 0
    """The model takes one doubt at a time. A time, since its process may die."""
    passed_over: dict[str, float] = {}
    """The memories that the model did not want, with the margin that each then had."""

    @classmethod
    def of(cls, session: str, journal: Journal) -> Self:
        stored = journal.attention(session)
        return cls.model_validate_json(stored) if stored else cls()


@dataclass(frozen=True)
class Cues:
    """What an event touches and triggers: cheap to find, so found for every event."""

    area: Area
    failed: bool
    candidates: list[Candidate]
    reserved: float = 0
    """The tokens that priming is to leave for common traps."""
    known: Sequence[str] = ()
    """The keys of the memories whose errors it shows, and that were already told."""


class Weighed(NamedTuple):
    candidate: Candidate
    verdict: Verdict


class Doubt(NamedTuple):
    """What the local judge leaves to the model."""

    shortlist: list[Candidate]
    margins: dict[str, float]
    local: list[Weighed]
    """The local verdicts, which stand if the model gives none."""


class Note(NamedTuple):
    memory: Memory
    why: str
    text: str
    holds: bool = False
    cue: Cue = "search"
    is_partial: bool = False


class RecallState(TypedDict, total=False):
    event: Event
    number: int
    focus: Focus
    cues: Cues
    situation: Situation
    progress: Progress
    search: Search | None
    """The next one to make."""
    put_off: bool
    """A slow search is wanted, and this pass has no time for it."""
    candidates: list[Candidate]
    """Those that are yet to be judged."""
    weighed: list[Weighed]
    doubt: Doubt
    notes: list[Note]
    trace: Trace


@dataclass(frozen=True)
class RecallContext:
    store: Store
    rules: RuleBook
    settings: Settings
    tools: Mapping[str, "BaseTool"]
    judge: LocalRecallJudge
    loaded: Loaded
    deadline: float
    is_first_pass: bool = True
    """A later pass works on an event that has already raised attention."""
    is_hurried: bool = False
    is_dry: bool = False
    model_seconds: float = 0
    """How long a pass of the model may take; 0 if there is no model."""
    model: "ModelRecallJudge | None" = None
    """Only in the model's own pass."""
