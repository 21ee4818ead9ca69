"""Never let two memories that disagree pass as if both held."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date

from oldhand.agents.recall.judges.questions import Verdict
from oldhand.agents.recall.state import RecallContext, Weighed
from oldhand.models.memory import Memory
from oldhand.signals.relations import relate
from oldhand.signals.statements import is_stated

_RIVALS_WEIGHED = 4


def newest_first(weighed: Sequence[Weighed], context: RecallContext) -> list[Weighed]:
    """Where a memory applies and a newer one that was found with it disagrees, take the newer."""
    result = list(weighed)
    for place, (candidate, verdict) in enumerate(weighed):
        if not verdict.applies or candidate.can_hold or candidate.cue == "check":
            continue
        old, day = candidate.memory, _day(candidate.memory)
        others = _found_with(old, weighed)
        # Of a searched memory and a lesson that comes with any task, neither replaces the other.
        is_routine = candidate.cue == "common"
        newer = {
            m: w for m, w in others.items() if (m.is_triggered or not is_routine) and _day(m) > day
        }
        rivals = _rivals(old, newer, context)
        if new := _successor(old, others, context) or next(rivals, None):
            why = f"it is newer than {old.name}, which fitted and disagrees"
            result[place] = Weighed(others[new].candidate, Verdict(applies=True, why=why))
            why_not = f"the newer {new.name} disagrees"
            result.append(Weighed(candidate, Verdict(applies=False, why=why_not)))
    return result


def check(
    memory: Memory, told: Sequence[Memory], weighed: Sequence[Weighed], context: RecallContext
) -> tuple[str, str]:
    """Why it must not be injected, or else what to add to its note.

    Between memories of one day, as all are after a checkout, nothing says which one holds.
    """
    untold = (other for other in _found_with(memory, weighed) if _day(other) == _day(memory))
    rival = next(_rivals(memory, dict.fromkeys([*told, *untold]), context), None)
    if rival is None:
        return "", ""
    if _day(rival) > _day(memory):
        return f"the newer {rival.name} disagrees, and the agent has been told that", ""
    if _day(rival) < _day(memory):
        return "", f" (Newer than the note {rival.name}, which it contradicts.)"
    return "", f" (The memory {rival.name} may contradict this; check which holds.)"


def _successor(old: Memory, others: Iterable[Memory], context: RecallContext) -> Memory | None:
    """The rule that it gave way to."""
    ledger = context.store.ledger
    if not is_stated(old, context.rules) or "superseded" not in ledger.holds(old):
        return None
    return next(
        (m for m in others if ledger.found_in_conflict(old, m) and not ledger.holds(m)), None
    )


def _rivals(memory: Memory, others: Iterable[Memory], context: RecallContext) -> Iterator[Memory]:
    """Those that reflection found to disagree with it, or whose very words do."""
    ledger, rules = context.store.ledger, context.rules
    for other in others:
        if other.key == memory.key or "task" in (memory.type, other.type):
            continue
        if "unproven" in ledger.holds(other):
            continue
        if memory.is_triggered and other.is_triggered:
            if _warns_of_fix(memory, other) and relate(memory, other, rules).kind == "conflict":
                yield other
        elif ledger.found_in_conflict(memory, other):
            # Of two stated rules the older is held back, until the user says that both stand.
            is_reviewed = all(is_stated(m, rules) and not m.until for m in (memory, other))
            if not is_reviewed:
                yield other
        elif relate(memory, other, rules).kind == "conflict":
            yield other


def _warns_of_fix(lesson: Memory, other: Memory) -> bool:
    return any(command in other.triggers.unless for command in lesson.triggers.commands)


def _found_with(memory: Memory, weighed: Sequence[Weighed]) -> dict[Memory, Weighed]:
    """Lessons that come with any task say nothing about this one, and must not fill the places."""
    others: dict[Memory, Weighed] = {}
    for one in weighed:
        other, is_routine = one.candidate.memory, one.candidate.cue == "common"
        is_rival = not is_routine or _warns_of_fix(memory, other)
        if is_rival and other.key != memory.key and other.type != "task":
            others[other] = one
            if len(others) == _RIVALS_WEIGHED:
                break
    return others


def _day(memory: Memory) -> date:
    """As it says, or else when its file was written. A date to come would win every time."""
    if memory.updated or not memory.file:
        return min(memory.updated or date.min, date.today())
    try:
        return date.fromtimestamp(memory.file.stat().st_mtime)
    except OSError:
        return date.min
