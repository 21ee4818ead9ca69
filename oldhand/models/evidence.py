"""What sessions showed: the raw material of lessons, and how lessons fared afterwards."""

from collections import Counter
from collections.abc import Sequence
from datetime import date
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

BY_A_MODEL = "model"
"""The sign on the evidence that a model cited."""
AGAIN = "again"
"""The sign on evidence that only shows a memory to have been needed once more."""

FixKind = Literal["program", "flag", "variable", "directory", "setup", "edit"]

Outcome = Literal["hit", "heeded", "harmless", "untouched"]
"""How a session in a lesson's scope went: it hit the trap; it was told and used the fix; it ran
the risky command as it was with no harm; or it never came near."""


class Area(BaseModel):
    """The part of a project that some work is in."""

    model_config = ConfigDict(frozen=True)

    stacks: frozenset[str] = frozenset()
    folders: frozenset[str] = frozenset()

    def __or__(self, other: "Area") -> "Area":
        return Area(stacks=self.stacks | other.stacks, folders=self.folders | other.folders)

    def __bool__(self) -> bool:
        return bool(self.stacks or self.folders)


class Exchange(BaseModel):
    """A turn of the user's, and how the agent's answer to it ended."""

    model_config = ConfigDict(frozen=True)

    user: str = ""
    agent: str = ""
    refused: str = ""
    """A call that the user would not let run."""
    has_work: bool = False
    is_private: bool = False
    """The user's words were left out, and so the agent's are, which may repeat them."""


class Recap(BaseModel):
    """A session so far, in short, so that reflection need not read it again."""

    model_config = ConfigDict(frozen=True)

    events: int = 0
    steps: int = 0
    """Tool calls that finished, well or not."""
    day: date | None = None
    root: str = ""
    area: Area = Area()
    opening: str = ""
    """The user's first words, even if they ask for nothing."""
    requests: tuple[str, ...] = ()
    read: tuple[str, ...] = ()
    ran: dict[str, bool] = {}
    """Each command, and whether it failed the last time."""
    created: tuple[str, ...] = ()
    edited: tuple[str, ...] = ()
    used_scripts: bool = False
    last_test_failed: bool | None = None
    ending: str = ""
    exchanges: tuple[Exchange, ...] = ()
    """The last few."""
    branch: str = ""
    ended: float = 0
    """When its last event happened, if that is known."""
    is_committed: bool = False
    """A commit followed its last edit."""
    to_do: tuple[str, ...] = ()
    """Its to-do list, if it has not answered since."""
    is_subagent: bool = False
    """Then its requests come from another agent, and not from the user."""


class Fix(BaseModel):
    model_config = ConfigDict(frozen=True)

    kind: FixKind
    signature: str
    """Equal for fixes that are the same remedy, whatever the task."""
    command: str
    """The command that got past the trap, with the task's operands as placeholders."""
    change: tuple[str, ...] = ()
    """The flags, variables, folder or script lines that made the difference."""
    setup: tuple[str, ...] = ()
    """Steps to take first."""
    files: tuple[str, ...] = ()
    """Files to create or change first."""
    signs: tuple[str, ...] = ()
    """How to tell that a later command uses this fix: see `Triggers.unless`."""


class Finding(BaseModel):
    """One session hit one trap and got past it."""

    model_config = ConfigDict(frozen=True)

    session: str
    events: tuple[int, int]
    """The failure and the success, by their number in the session."""
    day: date
    symptom: str
    failed: str
    """The command that failed, with the task's operands as placeholders."""
    trigger: str = ""
    """Its opening words; empty if it ran a script that the agent wrote."""
    fix: Fix
    reason: str = ""
    """In the agent's words. Only old findings have it."""
    stacks: tuple[str, ...] = ()
    scope: str = ""
    doubtful: bool = False
    """Something else may have made the difference, so it waits until it recurs."""
    doubt: str = ""
    proof: Literal["", "same check", "replacement"] = ""
    """What got past. Empty if it was found by a release that asked for no proof."""

    @property
    def is_proven(self) -> bool:
        return bool(self.proof) and not self.doubtful


def leading_fixes(findings: Sequence[Finding]) -> list[tuple[str, int]]:
    """Fix signatures with the number of sessions that they worked in, most first."""
    votes = dict.fromkeys((f.fix.signature, f.session) for f in findings if f.is_proven)
    return Counter(signature for signature, _ in votes).most_common()


class Record(BaseModel):
    """How a lesson has fared in the recent sessions of its scope."""

    sessions: int = 0
    hit: int = 0
    heeded: int = 0
    harmless: int = 0


class Saying(BaseModel):
    """The events behind a memory, with the words in them that matter."""

    session: str
    events: tuple[int, ...]
    quote: str
    signs: tuple[str, ...] = ()
    """What made it seem lasting, the weightiest first."""


class Assessment(BaseModel):
    """What became of a memory in one session that it was injected into."""

    effect: Literal["helped", "unused", "hurt"]
    fault: Literal["none", "content", "use case"] = "none"
    why: str
    revision: dict[str, str | tuple[str, ...]] = {}
    """Part of the export format. Nothing fills it now, since a model revises through its tools."""
    session: str = ""
    occasion: str = ""
    """What brought it up."""
    digest: str = ""
    """The memory as it was then."""


class Relation(BaseModel):
    kind: Literal["duplicate", "conflict", "distinct"]
    why: str
    sure: bool = False
    by_model: bool = False
    is_proposed: bool = False
    """What to do about it is in review already."""


class Binding(NamedTuple):
    """Something that a memory cites, and that only some branches have."""

    citation: str
    file: str
    word: str
    """Empty if it is the file itself."""


class Effect(BaseModel):
    """What became of a memory in the recent sessions that it was injected into."""

    helped: int = 0
    unused: int = 0
    hurt: int = 0

    @property
    def lean(self) -> float:
        """From -1 to 1. One verdict is weak evidence, and moves it little."""
        weight = self.helped + self.unused + self.hurt + 2
        return max((self.helped - self.unused / 2 - 2 * self.hurt) / weight, -1)
