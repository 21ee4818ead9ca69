"""The one line that tells the user what oldhand did."""

from collections.abc import Sequence

from oldhand.models.injection import Injection
from oldhand.models.memory import Memory
from oldhand.store.store import Store
from oldhand.text.trim import one_line
from oldhand.tools.review import unproven_notice

_NAMED = 2


def compose(store: Store, injection: Injection | None) -> str:
    """Each thing learned is mentioned once, in whichever session can next show it."""
    by_key = store.index.catalog.by_key
    since, last_proposal = store.journal.last_announced()
    until, newest_proposal = store.changes.last_applied(), store.proposals.last_open()
    learned = []
    if until != since or newest_proposal > last_proposal:
        store.glance(max_age=1)
        new = (by_key.get(key) for key in store.changes.created_since(since))
        learned = [m for m in new if m and m.is_learned and m.type != "task"]
        store.journal.mark_announced(until, max(newest_proposal, last_proposal))
    verb = "recalled"
    if injection and injection.hold:
        verb = "stopped the agent for" if injection.checks else "held a command for"
    news = {verb: injection.memories if injection else (), "learned": learned}
    parts = [f"{verb} {_names(memories)}" for verb, memories in news.items() if memories]
    if newest_proposal > last_proposal:
        fresh = [p for p in store.proposals.in_state("open") if p.id > last_proposal]
        is_upgrade = any(proposal.kind == "unproven" for proposal in fresh)
        parts += [
            unproven_notice(store) if is_upgrade else "has a change for you in `oldhand review`"
        ]
    return f"oldhand {'; '.join(parts)}" if parts else ""


def _names(memories: Sequence[Memory]) -> str:
    more = f" and {len(memories) - _NAMED} more" if len(memories) > _NAMED else ""
    return ", ".join(one_line(memory.name, 50) for memory in memories[:_NAMED]) + more
