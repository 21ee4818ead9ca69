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
        if not verdict.applies or candidate.can_hold:
            continue
        old = candidate.memory
        for other in _near(old, weighed):
            new = other.candidate.memory
            if _day(new) > _day(old) and _disagree(old, new, store):
                why = f"it is newer than {old.name}, which fitted and disagrees"
                result[place] = Weighed(other.candidate, Verdict(applies=True, why=why))
                why_not = f"the newer {new.name} disagrees"
                result.append(Weighed(candidate, Verdict(applies=False, why=why_not)))
                break
    return result


def check(
    memory: Memory, told: Sequence[Memory], weighed: Sequence[Weighed], store: Store
) -> tuple[str, str]:
    """Why it must not be injected, or else what to add to its note.

    Between memories of one day, as all are after a checkout, nothing says which one holds.
    """
    for other in told:
        if other.key != memory.key and _disagree(memory, other, store):
            if _day(other) > _day(memory):
                return f"the newer {other.name} disagrees, and the agent has been told that", ""
            if _day(other) < _day(memory):
                return "", f" (Newer than the note {other.name}, which it contradicts.)"
            return "", _doubt(other)
    for other in (near.candidate.memory for near in _near(memory, weighed)):
        if _day(other) == _day(memory) and _disagree(memory, other, store):
            return "", _doubt(other)
    return "", ""


def _disagree(one: Memory, other: Memory, store: Store) -> bool:
    """The comparison looks for a change from the older to the newer, so the order matters."""
    old, new = sorted((one, other), key=lambda memory: (_day(memory), memory.key))
    is_either_way = _day(old) == _day(new)
    return in_conflict(old, new, store.index) or (
        is_either_way and in_conflict(new, old, store.index)
    )


def _doubt(rival: Memory) -> str:
    return f" (The memory {rival.name} may contradict this; check which holds.)"


def _near(memory: Memory, weighed: Sequence[Weighed]) -> list[Weighed]:
    others = {w.candidate.memory.key: w for w in weighed if w.candidate.memory.type != "task"}
    others.pop(memory.key, None)
    return list(others.values())[:_RIVALS_WEIGHED]


def _day(memory: Memory) -> date:
    """As it says, or else when its file was written."""
    if memory.updated or not memory.file:
        return memory.updated or date.min
    try:
        return date.fromtimestamp(memory.file.stat().st_mtime)
    except OSError:
        return date.min
