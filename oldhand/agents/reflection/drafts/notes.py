"""Check a draft against what is stored, and keep it: as evidence, a memory, or one that waits."""

from oldhand.agents.reflection.drafts.fingerprints import marks_of
from oldhand.agents.reflection.state import Draft, ReflectionContext
from oldhand.agents.reflection.upkeep.merging import merged
from oldhand.models.memory import Memory
from oldhand.models.review import Proposal, Step, revising
from oldhand.rules.book import RuleBook
from oldhand.signals.relations import relate
from oldhand.store.store import Store
from oldhand.tools.update import stable_id

_WAITING_COMPARED = 300


def keep(draft: Draft, context: ReflectionContext) -> None:
    editor, evidence, memory = context.editor, context.store.evidence, draft.memory
    if not may_keep(memory, context.store):
        return
    stored = editor.find(memory.key)
    if stored:
        evidence.add_saying(stored.key, draft.saying)
    elif context.store.changes.was_written(memory.key):
        return  # it was deleted, merged or superseded, and its session is only being read again
    elif same := duplicate_of(memory, context):
        evidence.add_saying(same.key, draft.saying)
        if not draft.is_doubtful and (fuller := merged(same, memory)) != same:
            summary = f"Add to {same.name} what the user said when repeating it"
            context.suggest("duplicate", summary, [revising(same, fuller)], sure=True)
    elif draft.is_doubtful:
        leave_waiting(draft, context)
    else:
        evidence.add_saying(editor.create(memory).key, draft.saying)


def may_keep(memory: Memory, store: Store) -> bool:
    """Not if this store learns none of its type, or the user had it forgotten."""
    is_wanted = store.learns("user" if memory.is_personal else memory.type)
    return is_wanted and not any(map(store.evidence.was_forgotten, marks_of(memory)))


def hide_old_rule(old: Memory, context: ReflectionContext) -> None:
    """The summaries of the sessions that laid it down would say it again."""
    for saying in context.store.evidence.sayings(old.key):
        if summary := context.editor.find(stable_id("task", saying.session)):
            context.editor.hold(summary, "superseded", "it holds a rule that was replaced since")


def duplicate_of(memory: Memory, context: ReflectionContext) -> Memory | None:
    for other in context.editor.near(memory.description, context.rules.anomalies.neighbours):
        # A rule that gave way or was unproven, and is now stated, is no mere repetition.
        is_held = context.store.ledger.holds(other).keys() & {"superseded", "unproven"}
        if other.key != memory.key and not is_held and _says_the_same(other, memory, context.rules):
            return other
    return None


def leave_waiting(draft: Draft, context: ReflectionContext) -> None:
    """Once, however often it is said: recurring makes its meaning no surer."""
    proposals, memory = context.store.proposals, draft.memory
    for state in ("rejected", "waiting"):
        others = (p.steps[0].memory for p in proposals.in_state(state, _WAITING_COMPARED))
        if any(other and _says_the_same(other, memory, context.rules) for other in others):
            return
    step, summary = Step(action="create", memory=memory), f"Keep: {memory.description}"
    proposals.add(
        Proposal(
            kind="candidate", summary=summary, steps=[step], saying=draft.saying, state="waiting"
        )
    )


def _says_the_same(old: Memory, new: Memory, rules: RuleBook) -> bool:
    """For as long, and in as many projects."""
    if old.until != new.until or (new.type == "user" and old.type != "user"):
        return False
    relation = relate(old, new, rules)
    return old.body == new.body or (relation.kind == "duplicate" and relation.sure)
