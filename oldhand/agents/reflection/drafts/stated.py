"""Turn what the user said outright in a session into drafts of memories."""

from collections.abc import Iterator
from datetime import date

from oldhand.agents.reflection.state import Draft
from oldhand.models.evidence import Saying
from oldhand.models.memory import Memory
from oldhand.signals.session import Session
from oldhand.signals.statements import Statement, claim, statements
from oldhand.signals.withholding import unsaved_turns
from oldhand.text.terms import slug
from oldhand.text.trim import one_line, shorten
from oldhand.tools.update import stable_id

_DESCRIPTION_CHARACTERS = 140
_BODY_CHARACTERS = 2_000


def extract(session: Session) -> Iterator[Draft]:
    unsaved, asked = unsaved_turns(session.events, session.first), ""
    for number, event in enumerate(session.events, session.first):
        if event.kind in ("message", "plan", "task_done") and event.text:
            asked = event.text[-2_000:]
        if event.kind != "task":
            continue
        if number > session.earlier.events and number not in unsaved:
            day = event.time.date() if event.time else session.day
            for found in statements(event.text, day, session.rules, asked):
                yield _draft(found, session.name, number, day)
        asked = ""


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
