"""Record what became of an injected memory, and mend it once the verdicts agree."""

from collections.abc import Sequence

from oldhand.agents.reflection.state import ReflectionContext
from oldhand.models.evidence import Assessment
from oldhand.models.memory import Memory
from oldhand.models.review import retiring, revising
from oldhand.signals.session import Session
from oldhand.store.journal.ledger import shared_terms
from oldhand.text.stems import stems
from oldhand.text.trim import one_line


def record(
    session: Session,
    memory: Memory,
    told_at: int,
    assessment: Assessment,
    context: ReflectionContext,
) -> None:
    evidence, rule = context.store.evidence, context.rules.verdicts
    told_with = context.store.journal.events(session.name, told_at, 1)
    occasion = " ".join([*(e.text or e.command for e in told_with), session.request])
    fields = {"session": session.name, "occasion": one_line(occasion, 600), "digest": memory.digest}
    evidence.add_assessment(memory.key, assessment.model_copy(update=fields))
    # Verdicts on an earlier wording say nothing about this one.
    latest = [a for a in evidence.assessments(memory.key) if a.digest == memory.digest]
    if assessment.effect == "helped":
        context.store.ledger.release(memory.key, "misdirected")
    elif _agree(latest, rule.hurt_sessions, "content"):
        _mend_content(memory, latest, context)
    elif not memory.is_triggered and _agree(latest, rule.misdirected_sessions, "use case"):
        _mend_use_case(memory, latest, context)


def _agree(latest: Sequence[Assessment], needed: int, fault: str) -> bool:
    return len(latest) >= needed and all(a.fault == fault for a in latest[:needed])


def _mend_content(memory: Memory, latest: Sequence[Assessment], context: ReflectionContext) -> None:
    editor, why = context.editor, f"it misled the last sessions that were told: {latest[0].why}"
    if not context.suggest("wrong", f"Retire {memory.name}: {why}", [retiring(memory)], sure=True):
        editor.hold(memory, "wrong", why)


def _mend_use_case(
    memory: Memory, latest: Sequence[Assessment], context: ReflectionContext
) -> None:
    occasions = [a.occasion for a in latest if a.fault == "use case"]
    misleading = {term for occasion in occasions for term in shared_terms(memory, occasion)}
    keywords = tuple(word for word in memory.keywords if not set(stems(word)) <= misleading)
    better, why = (
        memory.model_copy(update={"keywords": keywords}),
        "it went unused on requests like this one",
    )
    if better != memory:
        summary = f"Narrow {memory.name}: it came up where it was of no use"
        context.suggest("misdirected", summary, [revising(memory, better)], sure=True)
    context.editor.hold(context.editor.find(memory.key) or memory, "misdirected", why, misleading)
