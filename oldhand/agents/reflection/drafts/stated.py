"""Turn what the user said outright in a session into drafts of memories."""

from collections.abc import Iterator
from datetime import date

from oldhand.agents.reflection.state import Draft
from oldhand.models.chat import Turn, turns_in
from oldhand.models.evidence import Saying
from oldhand.models.memory import Memory
from oldhand.rules.book import RuleBook
from oldhand.signals.session import Session
from oldhand.signals.statements import Statement, claim, statements
from oldhand.signals.withholding import unsaved_turns
from oldhand.store.store import Store
from oldhand.text.terms import slug
from oldhand.text.trim import one_line, shorten
from oldhand.tools.update import stable_id

_DESCRIPTION_CHARACTERS = 140
_BODY_CHARACTERS = 2_000


def extract(session: Session, store: Store) -> Iterator[Draft]:
    """Without the turns that were carried out in the chat."""
    unsaved = unsaved_turns(session.events, session.first)
    for turn in turns_in(session.events, session.first):
        if turn.number > session.earlier.events and turn.number not in unsaved:
            found = in_turn(turn, turn.day(session.day), session.rules)
            yield from found if found and not store.evidence.was_forgotten(turn.cause) else ()


def in_turn(turn: Turn, day: date, rules: RuleBook) -> list[Draft]:
    found = statements(turn.event.text, day, rules, turn.asked)
    return [_draft(each, turn.event.session, turn.number, day) for each in found]


def _draft(found: Statement, session: str, number: int, day: date) -> Draft:
    memory = Memory(
        id=stable_id("said", session, number, found.text),
        name=slug(claim(found.text)),
        type=found.type,
        description=one_line(found.text, _DESCRIPTION_CHARACTERS),
        body=shorten(found.text, _BODY_CHARACTERS),
        source=f"the user, in session {session}, event {number}, {day}",
        updated=day,
        until=found.until,
    )
    quote = one_line(" ".join(found.sentences), 600)
    saying = Saying(session=session, events=(number,), quote=quote, signs=(found.opener,))
    return Draft(memory=memory, saying=saying, is_doubtful=bool(found.doubt))
