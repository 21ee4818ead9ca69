"""Never let two memories that disagree pass as if both held."""

from collections.abc import Sequence
from datetime import date

from oldhand.agents.judges.local.relations import in_conflict
from oldhand.agents.judges.questions import Verdict
from oldhand.agents.recall.state import Weighed
from oldhand.models.memory import Memory
from oldhand.store.store import Store

_RIVALS_WEIGHED = 4


def newest_first(weighed: Sequence[Weighed], store: Store) -> list[Weighed]:
    """Where a memory applies and a newer one that was found with it disagrees, take the newer."""
    result = list(weighed)
    for place, (candidate, verdict) in enumerate(weighed):
        if not verdict.applies:
            continue
        old = candidate.memory
        for other in _near(old, weighed):
            new = other.candidate.memory
            if _day(new) > _day(old) and in_conflict(old, new, store.index):
                why = f"it is newer than {old.name}, which fitted and disagrees"
                result[place] = Weighed(other.candidate, Verdict(applies=True, why=why))
                result.append(Weighed(candidate, Verdict(applies=False, why=_outdated_by(new))))
                break
    return result


def check(
    memory: Memory, told: Sequence[Memory], weighed: Sequence[Weighed], store: Store
) -> tuple[str, str]:
    """Why it must not be injected, or else what to add to its note."""
    for other in told:
        if other.key != memory.key and in_conflict(memory, other, store.index):
            if _day(other) >= _day(memory):
                return f"it disagrees with {other.name}, which the agent has been told", ""
            return "", f" (Newer than the note {other.name}, which it contradicts.)"
    for other in (near.candidate.memory for near in _near(memory, weighed)):
        if _day(other) == _day(memory) and in_conflict(memory, other, store.index):
            return "", f" (The memory {other.name} contradicts this; check which holds.)"
    return "", ""


def _near(memory: Memory, weighed: Sequence[Weighed]) -> list[Weighed]:
    others = (w for w in weighed if w.candidate.memory.key != memory.key)
    return [w for w in others if w.candidate.memory.type != "task"][:_RIVALS_WEIGHED]


def _outdated_by(memory: Memory) -> str:
    return f"the newer {memory.name} disagrees"


def _day(memory: Memory) -> date:
    """As it says, or else when its file was written."""
    try:
        return memory.updated or date.fromtimestamp(
            memory.file.stat().st_mtime if memory.file else 0
        )
    except OSError:
        return date.min
