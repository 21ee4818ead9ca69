"""Changes to the store, as a judge proposes them and as a person reviews them."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from oldhand.models.evidence import Saying
from oldhand.models.memory import Memory

State = Literal["open", "waiting", "accepted", "rejected", "lapsed"]
"""A doubtful candidate is `waiting`, out of sight, until it is approved."""

ACCEPTED, REJECTED, RETIRED_BY_HAND = "accepted proposal ", "rejected proposal ", "retired by hand"
"""How the causes of the runs begin in which the user decided something."""


class Step(BaseModel):
    action: Literal["create", "revise", "retire", "merge", "rule", "write", "instruct"]
    target: str = ""
    """A memory's key, or a rule's name."""
    digest: str = ""
    """The target as it was judged. If it has changed since, the step lapses."""
    memory: Memory | None = None
    into: str = ""
    text: str = ""
    """A rule file's new text; the line for an instruction file; or to `write`, a memory file's
    exact bytes in base64."""


class Proposal(BaseModel):
    kind: str
    summary: str
    steps: list[Step]
    saying: Saying | None = None
    id: int = 0
    state: State = "open"
    time: datetime | None = None
    lifted: list[tuple[str, str, str]] = []
    """The holds that its rejection lifted, for `undo`: each memory's key, the kind, and why."""


def revising(old: Memory, new: Memory) -> Step:
    new = new.model_copy(update={"file": None})
    return Step(action="revise", target=old.key, digest=old.digest, memory=new)


def retiring(memory: Memory) -> Step:
    return Step(action="retire", target=memory.key, digest=memory.digest)


def merging(absorbed: Memory, kept: Memory) -> Step:
    return Step(action="merge", target=absorbed.key, digest=absorbed.digest, into=kept.key)
