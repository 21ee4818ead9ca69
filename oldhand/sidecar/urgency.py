"""What must not wait for the next batch, because the next session should know it."""

from collections.abc import Sequence
from datetime import date

from oldhand.service import Service
from oldhand.signals.statements import statements
from oldhand.signals.withholding import is_unsaved, to_forget
from oldhand.store.journal.events import MAX_ATTEMPTS, Journal


def may_change_a_rule(service: Service, turns: Sequence[str]) -> bool:
    """Whether plain code would find a rule in the user's words, or one taken back."""
    rules, today = service.engine.rules, date.today()
    return any(statements(t, today, rules) or to_forget(t, rules) or is_unsaved(t) for t in turns)


def left_unread(service: Service, besides: str) -> list[str]:
    """The other sessions that are to be read now that this one has started."""
    journal, by_model = service.store.journal, service.settings.model is not None
    return [
        session.name
        for session in journal.unread(by_model=by_model)
        if session.name != besides and session.attempts < MAX_ATTEMPTS
        if session.has_ended or _has_unread_words(journal, session.name, by_model)
    ]


def _has_unread_words(journal: Journal, session: str, by_model: bool) -> bool:
    """So a turn under way is read early once at most, however many sessions start beside it."""
    if any(event.parent for event in journal.events(session, limit=1)):
        return False  # a subagent's task is not the user's
    read = journal.read_by_model(session) if by_model else None
    return journal.has_task_after(session, journal.recap(session).events if read is None else read)
