"""Give a session the work that it resumes, whichever client left it. No model is asked."""

from collections.abc import Iterator

from oldhand.agents.recall.judges.questions import Candidate
from oldhand.models.event import Event
from oldhand.models.evidence import Recap
from oldhand.models.injection import UNSUMMED
from oldhand.models.memory import Memory
from oldhand.rules.book import RuleBook
from oldhand.signals import unfinished
from oldhand.signals.recap import recap
from oldhand.signals.session import Session
from oldhand.store.store import Store
from oldhand.tools.update import stable_id

_HEAD, _TAIL = 20, 250
_MOST_UNREAD = 3
_ASKED_CHARACTERS = 200
_WITHOUT_A_SUMMARY = Memory(id=UNSUMMED, name="hand-over", type="task", description="", body="")


def resumed_by(request: Event, store: Store, rules: RuleBook, *, is_first: bool) -> list[Candidate]:
    """A team's server stays out of this: where someone left off is on their own machine."""
    rule = rules.handover
    branch = "" if request.branch in rule.shared_branches else request.branch
    is_asked = is_first and bool(rule.asks.search(request.text[:_ASKED_CHARACTERS]))
    tickets = unfinished.tickets_in([request.text, branch * is_first], rules)
    if store.is_shared or not (is_asked or tickets or (branch and is_first)):
        return []
    earlier = list(_earlier(store, request.session, rules))
    same = (
        (name, past)
        for name, past in earlier
        if past.edited or past.is_committed
        if (is_first and branch and past.branch == branch)
        or tickets & unfinished.tickets_in([past.opening, past.branch], rules)
    )
    name, past = next(same, earlier[0] if earlier and is_asked else ("", None))
    if past is None:
        return []
    if not (unfinished.is_unfinished(past, rules) or (is_asked and not past.is_committed)):
        return []
    memory = _summary_of(name, store)
    note = unfinished.report(past, rules)
    return [Candidate(memory=memory, cue="handover", note=note)] if memory else []


def _earlier(store: Store, besides: str, rules: RuleBook) -> Iterator[tuple[str, Recap]]:
    """The user's sessions that did anything, latest first."""
    journal, found, unread = store.journal, [], 0
    for name, events in journal.last_active(rules.handover.sessions):
        if name == besides:
            continue
        past = journal.recap(name)
        if past.events < events and not past.is_subagent:
            # Its client may have died a moment ago. Reflection would come too late.
            if (unread := unread + 1) > _MOST_UNREAD:
                break
            past = _read_on(store, name, past, events, rules)
        if past.opening and past.steps and not past.is_subagent:
            found.append((name, past))
    # Transcripts are imported in any order.
    yield from sorted(found, key=lambda pair: pair[1].ended or float("inf"), reverse=True)


def _read_on(store: Store, name: str, earlier: Recap, events: int, rules: RuleBook) -> Recap:
    first, journal = earlier.events + 1, store.journal
    middle = max(first + _HEAD, events + 1 - _TAIL)
    ends = [*journal.events(name, first, _HEAD), *journal.events(name, middle, _TAIL)]
    return recap(Session(name, ends, store.root_of(name), rules, first, earlier))


def _summary_of(session: str, store: Store) -> Memory | None:
    """None if the user has had it forgotten or removed."""
    key = stable_id("task", session)
    if summary := store.index.catalog.by_key.get(key):
        return summary
    is_gone = store.evidence.was_forgotten(key) or store.changes.was_written(key)
    return None if is_gone else _WITHOUT_A_SUMMARY
