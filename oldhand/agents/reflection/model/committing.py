"""Carry out what a model has staged. What it may not do unasked goes to review."""

from collections.abc import Sequence

from oldhand.agents.reflection.drafts import notes, retired, verdicts
from oldhand.agents.reflection.state import Draft, ReflectionContext
from oldhand.agents.reflection.upkeep import anomalies
from oldhand.agents.reflection.upkeep.merging import merged
from oldhand.models.evidence import Relation
from oldhand.models.footprint import RECURRING
from oldhand.models.memory import Memory
from oldhand.models.review import Proposal, Step, merging, retiring, revising
from oldhand.tools.staging import Stage, Staged

OVERRULES = " overrules it: "

_WAITING_SEEN = 300


def waiting_in(context: ReflectionContext) -> dict[str, tuple[Memory, Proposal]]:
    """By key, newest first."""
    proposals = context.store.proposals.in_state("waiting", _WAITING_SEEN)
    return {m.key: (m, each) for each in proposals if (m := each.steps[0].memory)}


def commit(stage: Stage, context: ReflectionContext) -> None:
    editor, waiting = context.editor, waiting_in(context)
    for (key, place), found in stage.verdicts.items():
        digest = stage.digests[place]
        if memory := editor.find(key):
            verdicts.record(digest.session, memory, digest.told[key], found, context)
    # A sweep is for the user to approve, all of it.
    swept = sum(
        c.action == "retire" and bool(c.old and c.old.key not in waiting) for c in stage.changes
    )
    is_sweep = swept > context.rules.anomalies.most_retired_at_once + max(len(stage.digests) - 1, 0)
    touched: set[str] = set()
    for change in stage.changes:
        if change.old is None:
            _create(change, context)
        elif change.old.key in waiting and not editor.find(change.old.key):
            _decide_waiting(change, waiting[change.old.key][1], context)
        elif (old := editor.find(change.old.key)) and (
            old.key in touched or old.digest == change.old.digest
        ):
            _change(
                old,
                change,
                context,
                may_act=change.sure and not (is_sweep and change.action == "retire"),
            )
        touched.update(memory.key for memory in (change.old, change.new) if memory)
    for key, saying in stage.repeats:
        if editor.find(key):
            context.store.evidence.add_saying(key, saying)
            context.store.ledger.release(key, "misdirected")
    written = list(filter(None, map(editor.find, touched)))
    for memory, gone in anomalies.stale(written, context.store, context.rules):
        anomalies.mend_citations(memory, gone, context)


def note_relations(
    changes: Sequence[Staged], context: ReflectionContext, *, is_proposed: bool
) -> None:
    """So that `audit` can name the pairs that still stand, without asking again."""
    for change in (change for change in changes if change.old and change.other):
        assert change.old and change.other
        old, other = (context.editor.find(memory.key) for memory in (change.old, change.other))
        if old and other:
            relation = Relation(
                kind="duplicate" if change.action == "merge" else "conflict",
                why=change.why,
                sure=change.sure,
                by_model=True,
                is_proposed=is_proposed,
            )
            context.store.ledger.relate(other, old, relation)


def hold_overruled(changes: Sequence[Staged], context: ReflectionContext) -> None:
    """One that is still there is told no more, until the user says in review that it stands."""
    for change in (change for change in changes if change.overruled_by and change.old):
        assert change.old
        if (old := context.editor.find(change.old.key)) and old.digest == change.old.digest:
            summary = f"Retire {old.name}: {change.why}"
            proposal = Proposal(kind="wrong", summary=summary, steps=[retiring(old)])
            context.editor.proposed += [summary] * context.store.proposals.add(proposal)
            asked = context.store.proposals.like(proposal)
            if change.sure and asked and asked.state == "open":
                why = f"{change.overruled_by}{OVERRULES}{change.why}"
                context.editor.hold(old, "superseded", why)


def _create(change: Staged, context: ReflectionContext) -> None:
    store, memory = context.store, change.new
    assert memory
    if not notes.may_keep(memory, store):
        return
    # Another worker's model may have kept the same a moment ago.
    if same := context.editor.find(memory.key) or notes.duplicate_of(memory, context):
        _cite(same, change, context)
    elif not change.sure:
        notes.leave_waiting(Draft(memory, change.sayings[0]), context)
    elif store.changes.was_written(memory.key):
        return
    # A rule needs the user's own words, and those outrank their earlier choice.
    elif memory.is_rule or not retired.goes_to_review(memory, change.sayings[0], context):
        _cite(context.editor.create(memory), change, context)


def _decide_waiting(change: Staged, proposal: Proposal, context: ReflectionContext) -> None:
    if not change.sure:
        return
    context.store.proposals.settle(proposal, "lapsed")
    if change.action == "revise":
        sayings = [*filter(None, [proposal.saying]), *change.sayings]
        _create(Staged("create", new=change.new, sayings=sayings), context)


def _change(old: Memory, change: Staged, context: ReflectionContext, *, may_act: bool) -> None:
    editor = context.editor
    other = editor.find(change.other.key) if change.other else None
    if change.other and not other:
        return  # what was to take its place is not there
    steps: list[Step]
    if change.action == "retire":
        kind, summary, steps = (
            "conflict" if other else "wrong",
            f"Retire {old.name}: {change.why}",
            [retiring(old)],
        )
    elif other and change.new:
        joint = merged(other, old)
        if change.other and change.new.body != change.other.body:
            joint = joint.model_copy(update={"body": change.new.body})
        kind, summary = "duplicate", f"Merge {old.name} into {other.name}: {change.why}"
        steps = [merging(old, other), *[revising(other, joint)] * (joint != other)]
    else:
        assert change.new and change.old
        fields = {name: value for name, value in change.new if value != getattr(change.old, name)}
        if not fields:
            _cite(old, change, context)
            return
        kind, summary = "revision", f"Revise {old.name}"
        steps = [revising(old, old.model_copy(update=fields))]
    is_outdated = change.action == "retire" or (change.action == "revise" and "body" in fields)
    if may_act and is_outdated and old.type != "task":
        notes.hide_old_rule(old, context)
    is_done = editor.suggest(kind, summary, steps, sure=may_act, most_retired=float("inf"))
    if is_done and change.action == "revise":
        _cite(old, change, context)
    elif is_done and old.id.startswith(RECURRING):
        context.store.evidence.rule_out([old.key])  # or plain code would count it again
    elif may_act and is_outdated and change.sayings and editor.proposed[-1:] == [summary]:
        editor.hold(old, "superseded", summary)


def _cite(memory: Memory, change: Staged, context: ReflectionContext) -> None:
    for saying in change.sayings:
        context.store.evidence.add_saying(memory.key, saying)
