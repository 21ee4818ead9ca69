"""What plain code makes of a session: outcomes, proven lessons, a summary, and stated rules.

It is committed before any model is asked, so a model that is away or slow makes none of it late.
"""

import functools
from collections.abc import Iterator, Mapping

from oldhand.agents.reflection.drafts import (
    lessons,
    notes,
    recurring,
    stated,
    verdicts,
    withdrawals,
    workflows,
)
from oldhand.agents.reflection.state import ReflectionContext
from oldhand.agents.reflection.upkeep import anomalies, instruction_offers, rule_keeping
from oldhand.models.evidence import Recap
from oldhand.rules.book import RuleBook
from oldhand.signals import effects
from oldhand.signals.recap import is_subagent, recap
from oldhand.signals.session import Session
from oldhand.signals.summaries import summarise
from oldhand.store.store import Store
from oldhand.tools.update import stable_id

PART = 1_000
OVERLAP = 80
"""Events read again before the new ones: a failure's fix may come in the next turn."""
_RECAPS = 40


def part_after(store: Store, name: str, earlier: Recap, rules: RuleBook) -> Session:
    first = max(earlier.events + 1 - OVERLAP, 1)
    return Session(
        name, store.journal.events(name, first, PART), store.root_of(name), rules, first, earlier
    )


def parts_after(
    store: Store, name: str, earlier: Recap, rules: RuleBook
) -> Iterator[tuple[Session, Recap]]:
    """Each with the recap of the session up to its end."""
    while store.journal.events(name, earlier.events + 1, 1):
        session = part_after(store, name, earlier, rules)
        earlier = recap(session, for_team=store.is_shared)
        yield session, earlier


def told_in(store: Store, session: Session) -> dict[str, int]:
    told = store.injections.told(session.name)
    return {key: number for key, number in told.items() if number <= session.last}


def draft(session: Session, whole: Recap, context: ReflectionContext) -> None:
    editor, store = context.editor, context.store
    told, since = told_in(store, session), len(editor.changes)
    _evaluate(session, told, context)
    if store.learns("lesson"):
        lessons.extract(session, context)
        lessons.withdraw_bad_advice(context)
        recurring.learn(session, context)
    if store.learns("task"):
        _summarise(session, whole, context)
    if not is_subagent(session):
        for found in stated.extract(session, store):
            notes.keep(found, context)
        withdrawals.withdraw(session, context)
    others = functools.partial(store.journal.recent_recaps, _RECAPS, session.name)
    if workflow := workflows.recurring(session, whole, others):
        notes.keep(workflow, context)
    keys = dict.fromkeys(change.memory.key for change in editor.changes[since:] if change.memory)
    changed, cited = (list(filter(None, map(editor.find, some))) for some in (keys, told))
    anomalies.repair(anomalies.detect(changed, cited, context), context)
    instruction_offers.offer_lines(context)


def _evaluate(session: Session, told: Mapping[str, int], context: ReflectionContext) -> None:
    lessons.note_outcomes(session, told, context)
    recurring.take_footprint(session, context)
    rule_keeping.note(session, context)
    for key, told_at in told.items():
        memory = context.editor.find(key)
        if memory and (found := effects.assess(session, memory, told_at)):
            verdicts.record(session, memory, told_at, found, context)


def _summarise(session: Session, whole: Recap, context: ReflectionContext) -> None:
    editor, identity = context.editor, stable_id("task", session.name)
    if context.store.evidence.was_forgotten(identity):
        return
    summary, earlier = summarise(session, whole), editor.find(identity)
    if summary and earlier:
        editor.revise(earlier, summary)
    elif summary:
        editor.create(summary.model_copy(update={"id": identity}))
    elif earlier and editor.is_ours(earlier):
        editor.retire(earlier)  # the user has taken its only request back
