"""The one line that tells the user what oldhand did."""

from collections.abc import Callable, Sequence

from oldhand.models.chat import Outcome, advice_of
from oldhand.models.injection import Injection, with_note
from oldhand.models.memory import Memory
from oldhand.store.store import Store
from oldhand.text.trim import one_line
from oldhand.tools.review import unproven_notice

_NAMED = 2


def compose(store: Store, injection: Injection | None, heeded: Sequence[Outcome] = ()) -> str:
    """Each thing learned is mentioned once, in whichever session can next show it."""
    by_key = store.index.catalog.by_key
    since, last_proposal = store.journal.last_announced()
    until, newest_proposal = store.changes.last_applied(), store.proposals.last_open()
    learned = []
    if until != since or newest_proposal > last_proposal:
        store.glance(max_age=1)
        new = (by_key.get(key) for key in store.changes.created_since(since))
        shown = {outcome.key for outcome in heeded}
        learned = [m for m in new if m and m.is_learned and m.type != "task" and m.key not in shown]
        store.journal.mark_announced(until, max(newest_proposal, last_proposal))
    verb = "recalled"
    if injection and injection.hold:
        verb = "stopped the agent for" if injection.checks else "held a command for"
    parts = list(map(str, heeded))
    if injection and injection.memories:
        parts.append(f"{verb} {_listed(injection.memories, _with_advice)}")
    if learned:
        parts.append(f"learned {_listed(learned, _name)}")
    if newest_proposal > last_proposal and all(outcome.action != "held" for outcome in heeded):
        fresh = [p for p in store.proposals.in_state("open") if p.id > last_proposal]
        is_upgrade = any(proposal.kind == "unproven" for proposal in fresh)
        parts += [
            unproven_notice(store) if is_upgrade else "has a change for you in `oldhand review`"
        ]
    return f"oldhand {'; '.join(parts)}" if parts else ""


def for_the_agent(context: str, heeded: Sequence[Outcome]) -> str:
    """So that it does not do the same again, and says it where a client shows no line of ours."""
    if not heeded:
        return context
    done = "; ".join(map(str, heeded))
    is_open = any(outcome.action in ("unmatched", "unclear") for outcome in heeded)
    then = "If you have its tools, `search` for the note and `retire` it" if is_open else "Say so"
    return with_note(context, f"At the user's request, oldhand just {done}. {then}.")


def _listed(memories: Sequence[Memory], show: Callable[[Memory], str]) -> str:
    more = f" and {len(memories) - _NAMED} more" if len(memories) > _NAMED else ""
    return ", ".join(map(show, memories[:_NAMED])) + more


def _name(memory: Memory) -> str:
    return one_line(memory.name, 50)


def _with_advice(memory: Memory) -> str:
    return f"{_name(memory)}: “{advice_of(memory)}”"
