"""What the user retired stays retired: new evidence for it only makes a proposal."""

import itertools
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from oldhand.agents.reflection.state import ReflectionContext
from oldhand.errors import BadMemoryFile
from oldhand.models.chat import FROM_THE_CHAT
from oldhand.models.evidence import Saying
from oldhand.models.footprint import RECURRING
from oldhand.models.memory import Memory
from oldhand.models.review import ACCEPTED, RETIRED_BY_HAND, Proposal, Step
from oldhand.signals.relations import relate
from oldhand.signals.traps.causes import same_symptom
from oldhand.store.files import memory_file
from oldhand.tools.update import stable_id

_USERS_CAUSES = (RETIRED_BY_HAND, FROM_THE_CHAT, ACCEPTED, "undo ")


def goes_to_review(new: Memory, saying: Saying, context: ReflectionContext) -> bool:
    """True if it is like one that the user retired. That is proposed once for each."""
    old = next((old for old in _retired(context) if _is_like(old, new, saying, context)), None)
    if old is None:
        return False
    again = new.model_copy(
        update={"id": new.id if new.id == old.id else stable_id("again", old.key)}
    )
    summary = f"Keep again: {new.description} (you retired {old.name}, and it has come up since)"
    proposal = Proposal(
        kind="again", summary=summary, steps=[Step(action="create", memory=again)], saying=saying
    )
    context.editor.proposed += [summary] * context.store.proposals.add(proposal)
    return True


def _retired(context: ReflectionContext) -> Iterator[Memory]:
    for cause, file, content in context.store.changes.removed():
        with suppress(BadMemoryFile):
            if cause.startswith(_USERS_CAUSES):
                memory = memory_file.parse(content, file)
                if memory.type != "task" and not context.editor.find(memory.key):
                    yield memory


def _is_like(old: Memory, new: Memory, saying: Saying, context: ReflectionContext) -> bool:
    known = _errors_of(old, context.store.evidence.sayings(old.key))
    pairs = itertools.product(known, _errors_of(new, [saying]))
    if old.key == new.key or any(same_symptom(*pair) for pair in pairs):
        return True
    return relate(old, new, context.rules).kind == "duplicate"


def _errors_of(memory: Memory, sayings: Sequence[Saying]) -> Collection[str]:
    """A failure that only recurs has no trigger for its error, but its evidence quotes that."""
    is_recurring = memory.id.startswith(RECURRING)
    return {saying.quote for saying in sayings} if is_recurring else memory.triggers.errors
