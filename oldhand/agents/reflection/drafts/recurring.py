"""Keep one lesson for each failure that recurs, for as long as it does."""

from collections.abc import Sequence

from oldhand.agents.reflection.drafts import retired
from oldhand.agents.reflection.state import ReflectionContext
from oldhand.models.evidence import Outcome, Saying
from oldhand.models.footprint import RECURRING, Footprint, identity_of, is_writing_code
from oldhand.models.memory import Memory
from oldhand.signals import timing
from oldhand.signals.recurrence.counting import Recurrence, quiet_tries, recurrence_of
from oldhand.signals.recurrence.footprints import footprint_of
from oldhand.signals.recurrence.wording import write_fact
from oldhand.signals.session import Session
from oldhand.signals.traps.causes import same_symptom


def take_footprint(session: Session, context: ReflectionContext) -> None:
    footprints, evidence = context.store.footprints, context.store.evidence
    taken = footprint_of(session, footprints.of(session.name), evidence.is_noise)
    footprints.save(taken, keep=context.rules.recurrence.window)


def learn(session: Session, context: ReflectionContext) -> None:
    editor = context.editor
    ours = context.store.footprints.of(session.name)
    facts = [lesson for lesson in editor.lessons if lesson.id.startswith(RECURRING)]
    if not ours or not (ours.sightings or facts):
        return
    recent = context.store.footprints.recent()
    shapes = {identity_of(s.shape): s.shape for each in recent for s in each.sightings}
    for fact in facts:
        shape = shapes.get(fact.id, "")
        steps = timing.steps_of(fact, recent)
        quiet = 0 if is_writing_code(steps) else quiet_tries(shape, steps, recent)
        has_lapsed = not shape or quiet >= context.rules.recurrence.quiet_tries
        is_counted = editor.is_ours(fact) and not context.store.evidence.is_a_models(fact.key)
        if is_counted and (has_lapsed or _has_a_fix(shape, recent, context)):
            editor.retire(fact)
        else:
            _note_outcome(fact.key, shape, ours, context)
    for sighting in ours.sightings:
        is_known = bool(editor.find(identity_of(sighting.shape)))
        found = recurrence_of(sighting.shape, recent, context.rules, is_known=is_known)
        if found and not _has_a_fix(sighting.shape, recent, context):
            _keep(found, recent, context)


def _has_a_fix(shape: str, recent: Sequence[Footprint], context: ReflectionContext) -> bool:
    examples = {sighting.example for each in recent if (sighting := each.saw(shape))}
    told = (m for m in context.editor.lessons if not context.store.ledger.why_held(m, ""))
    errors = [error for lesson in told for error in lesson.triggers.errors]
    return any(same_symptom(example, error) for example in examples for error in errors)


def _keep(found: Recurrence, recent: Sequence[Footprint], context: ReflectionContext) -> None:
    editor, evidence, identity = context.editor, context.store.evidence, identity_of(found.shape)
    stored = editor.find(identity)
    if evidence.was_forgotten(identity) or (
        not stored and _was_taken_away(identity, found, context)
    ):
        return
    for footprint, sighting in found.hits:
        where = {"session": footprint.parent or footprint.session, "events": (sighting.number,)}
        evidence.add_saying(
            identity, Saying(**where, quote=sighting.example, signs=("recurrence",))
        )
    sessions = len({saying.session for saying in evidence.sayings(identity)})
    fact: Memory = write_fact(found, sessions, context.rules).model_copy(update={"id": identity})
    if stored:
        if not evidence.is_a_models(identity):
            editor.revise(stored, fact)
        return
    if retired.goes_to_review(fact, evidence.sayings(identity)[-1], context):
        return
    editor.create(fact)
    for footprint in recent[recent.index(found.hits[0][0]) :]:
        _note_outcome(identity, found.shape, footprint, context)


def _note_outcome(key: str, shape: str, footprint: Footprint, context: ReflectionContext) -> None:
    outcome: Outcome = "hit" if footprint.saw(shape) else "untouched"
    context.store.evidence.set_outcome(key, footprint.session, outcome, context.rules.recall.window)


def _was_taken_away(identity: str, found: Recurrence, context: ReflectionContext) -> bool:
    """Once retired or deleted, it has to recur afresh."""
    if not context.store.changes.was_written(identity):
        return False
    counted = {saying.session for saying in context.store.evidence.sayings(identity)}
    fresh = [each for each, _ in found.hits if (each.parent or each.session) not in counted]
    return len(fresh) < context.rules.recurrence.sessions
