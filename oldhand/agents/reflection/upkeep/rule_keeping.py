"""Count the sessions that kept or broke each rule, and offer the user to have it enforced."""

from oldhand.agents.reflection.state import ReflectionContext
from oldhand.models.memory import Memory
from oldhand.models.review import Proposal, revising
from oldhand.signals.checks import CheckTable
from oldhand.signals.session import Session


def note(session: Session, context: ReflectionContext) -> None:
    store = context.store
    checked = {memory.key: memory for memory in store.index.catalog.cued if memory.checked_by}
    if not checked:
        return
    table = CheckTable.of(checked.values(), session.rules)
    broken, near = table.replay(session.events, session.roots[0], session.first)
    for key in sorted(near | set(broken)):
        if not (store.ledger.why_doubted(checked[key]) or checked[key].has_ended()):
            store.cues.note_conduct(key, session.name, broken=key in broken)


def offer_to_enforce(memory: Memory, context: ReflectionContext) -> None:
    """Once for each rule. An offer that is still open follows the check as it is mended."""
    proposals, check = context.store.proposals, memory.checked_by
    earlier = [each for each in proposals.about(memory.key) if each.kind == "enforce"]
    if any(each.state in ("accepted", "rejected") for each in earlier):
        return
    for each in earlier:
        proposals.withdraw(each)
    if check and not check.enforced:
        enforced = memory.model_copy(update={"check": check.model_copy(update={"enforced": True})})
        does = "Send the agent back" if check.needs and not check.command else "Hold the call"
        summary = f"{does}, once a session, when it breaks {memory.name}"
        proposals.add(Proposal(kind="enforce", summary=summary, steps=[revising(memory, enforced)]))
        context.editor.proposed += [summary] * (not earlier)
