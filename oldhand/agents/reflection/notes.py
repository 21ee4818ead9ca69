"""Check a draft against what is stored, and keep it: as evidence, a memory, or a replacement."""

from oldhand.agents.judges.local.relations import relate
from oldhand.agents.judges.questions import Draft
from oldhand.agents.reading import symptoms
from oldhand.agents.reflection.marks import marks_of
from oldhand.agents.reflection.merging import merged
from oldhand.agents.reflection.state import ReflectionContext
from oldhand.models.memory import Memory
from oldhand.models.review import Proposal, Step, retiring, revising
from oldhand.rules.loader import load
from oldhand.rules.schema import AnomalyRule
from oldhand.text.stems import stems
from oldhand.tools.update import stable_id

_WAITING_COMPARED = 300


def keep(draft: Draft, context: ReflectionContext) -> None:
    editor, evidence, memory = context.editor, context.store.evidence, draft.memory
    replaced = editor.find(draft.replaces)
    if memory is None:
        if replaced:
            _supersede(replaced, f"the user withdrew it: {draft.saying.quote}", draft, context)
        return
    if not context.store.learns(memory.type) or any(map(evidence.was_forgotten, marks_of(memory))):
        return
    stored = editor.find(memory.key)
    if stored is None and context.store.changes.was_written(memory.key):
        return  # it was deleted, merged or superseded, and its session is only being read again
    if stored and stored.file == memory.file:
        evidence.add_saying(stored.key, draft.saying)
        return
    if not (stored or replaced) and (same := _duplicate(memory, context)):
        evidence.add_saying(same.key, draft.saying)
        if (fuller := merged(same, memory)) != same:
            summary = f"Add to {same.name} what the user said when repeating it"
            editor.suggest("duplicate", summary, [revising(same, fuller)], sure=True)
        return
    if draft.is_doubtful and not (stored or replaced or _has_recurred(draft, memory, context)):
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
    for key in evidence.said_only_at(draft.saying) if len(draft.saying.events) > 1 else ():
        if key != kept.key and (part := editor.find(key)) and editor.is_ours(part):
            editor.retire(part)  # one turn of a decision that has since been settled as a whole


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
        if other.key != memory.key and _says_the_same(other, memory, context):
            return other
    if errors := set(map(symptoms.pattern, memory.triggers.errors)):
        for lesson in context.editor.lessons:
            if any(symptoms.shows(symptoms.pattern(e), errors) for e in lesson.triggers.errors):
                return lesson
    return None


def _has_recurred(draft: Draft, memory: Memory, context: ReflectionContext) -> bool:
    """If no other session has said it, it joins those that wait."""
    proposals, words = context.store.proposals, set(stems(memory.description))
    for state in ("rejected", "waiting"):
        for waiting in proposals.in_state(state, _WAITING_COMPARED):
            other, saying = waiting.steps[0].memory, waiting.saying
            if not (other and saying) or 2 * len(words & set(stems(other.description))) < len(
                words
            ):
                continue
            if _says_the_same(other, memory, context):
                if state == "rejected" or saying.session == draft.saying.session:
                    return False
                proposals.settle(waiting, "lapsed")
                context.store.evidence.add_saying(memory.key, saying)
                return True
    step, summary = Step(action="create", memory=memory), f"Keep: {memory.description}"
    proposals.add(
        Proposal(
            kind="candidate", summary=summary, steps=[step], saying=draft.saying, state="waiting"
        )
    )
    return False


def _says_the_same(old: Memory, new: Memory, context: ReflectionContext) -> bool:
    return old.body == new.body or relate(old, new, context.store.index).relation == "duplicate"
