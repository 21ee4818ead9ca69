"""Check a draft against what is stored, and keep it: as evidence, a memory, or a replacement."""

from oldhand.agents.judges.local.relations import relate
from oldhand.agents.judges.questions import Draft
from oldhand.agents.reflection.marks import marks_of
from oldhand.agents.reflection.merging import merged
from oldhand.agents.reflection.state import ReflectionContext
from oldhand.models.memory import Memory
from oldhand.models.review import Proposal, Step, retiring, revising
from oldhand.rules.loader import load
from oldhand.rules.schema import AnomalyRule
from oldhand.signals import symptoms
from oldhand.tools.update import stable_id

_WAITING_COMPARED = 300


def keep(draft: Draft, context: ReflectionContext) -> None:
    editor, evidence, memory = context.editor, context.store.evidence, draft.memory
    replaced = editor.find(draft.replaces)
    if memory is None:
        if replaced:
            _supersede(replaced, f"the user withdrew it: {draft.saying.quote}", draft, context)
        return
    is_wanted = context.store.learns("user" if memory.is_personal else memory.type)
    if not is_wanted or any(map(evidence.was_forgotten, marks_of(memory))):
        return
    stored = editor.find(memory.key)
    if stored is None and context.store.changes.was_written(memory.key):
        return  # it was deleted, merged or superseded, and its session is only being read again
    if stored and stored.file == memory.file:
        evidence.add_saying(stored.key, draft.saying)
        return
    if not (stored or replaced) and (same := _duplicate(memory, context)):
        evidence.add_saying(same.key, draft.saying)
        if not draft.is_doubtful and (fuller := merged(same, memory)) != same:
            summary = f"Add to {same.name} what the user said when repeating it"
            editor.suggest("duplicate", summary, [revising(same, fuller)], sure=True)
        return
    if draft.is_doubtful and not (stored or replaced):
        _leave_waiting(draft, memory, context)
        return
    is_workflow = stored and memory.type == "skill"
    kept = (
        stored
        if is_workflow
        else editor.revise(stored, memory)
        if stored
        else editor.create(memory)
    )
    assert kept
    evidence.add_saying(kept.key, draft.saying)
    if replaced and replaced.key != kept.key:
        _supersede(replaced, f"{kept.name} replaces it", draft, context)


def hide_old_rule(old: Memory, context: ReflectionContext) -> None:
    """The summaries of the sessions that laid it down would say it again."""
    for saying in context.store.evidence.sayings(old.key):
        if summary := context.editor.find(stable_id("task", saying.session)):
            context.editor.hold(summary, "superseded", "it holds a rule that was replaced since")


def _supersede(old: Memory, why: str, draft: Draft, context: ReflectionContext) -> None:
    summary, is_sure = f"Retire {old.name}: {why}", not draft.is_doubtful
    is_retired = context.editor.suggest("conflict", summary, [retiring(old)], sure=is_sure)
    if is_sure and draft.memory:
        hide_old_rule(old, context)
        if not is_retired:
            context.editor.hold(old, "superseded", why)


def _duplicate(memory: Memory, context: ReflectionContext) -> Memory | None:
    for other in context.editor.near(memory.description, load(AnomalyRule).neighbours):
        # A rule that gave way, and is now stated again, is the newest and no mere repetition.
        is_superseded = "superseded" in context.store.ledger.holds(other)
        if other.key != memory.key and not is_superseded and _says_the_same(other, memory):
            return other
    if errors := set(map(symptoms.pattern, memory.triggers.errors)):
        for lesson in context.editor.lessons:
            if any(symptoms.shows(symptoms.pattern(e), errors) for e in lesson.triggers.errors):
                return lesson
    return None


def _leave_waiting(draft: Draft, memory: Memory, context: ReflectionContext) -> None:
    """Once, however often it is said: recurring makes its meaning no surer."""
    proposals = context.store.proposals
    for state in ("rejected", "waiting"):
        others = (p.steps[0].memory for p in proposals.in_state(state, _WAITING_COMPARED))
        if any(other and _says_the_same(other, memory) for other in others):
            return
    step, summary = Step(action="create", memory=memory), f"Keep: {memory.description}"
    proposals.add(
        Proposal(
            kind="candidate", summary=summary, steps=[step], saying=draft.saying, state="waiting"
        )
    )


def _says_the_same(old: Memory, new: Memory) -> bool:
    """For as long, and in as many projects."""
    if old.until != new.until or (new.type == "user" and old.type != "user"):
        return False
    relation = relate(old, new)
    return old.body == new.body or (relation.kind == "duplicate" and relation.sure)
