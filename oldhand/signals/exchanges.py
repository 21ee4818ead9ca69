"""A session's last exchanges, as far as a summary may quote them."""

import re
from collections.abc import Sequence

from oldhand.models.event import TO_OLDHAND, Event
from oldhand.models.evidence import Exchange
from oldhand.signals.personal import without_personal
from oldhand.signals.session import Session
from oldhand.signals.statements import statements
from oldhand.signals.withholding import is_unsaved, takes_back, to_forget
from oldhand.text.trim import head_and_tail, one_line

MAX_WORDS_CHARACTERS = 4_000
_FORM_TEXT = re.compile(r"<!--.*?(?:-->|\Z)", re.S)


def exchanges(session: Session, *, for_team: bool) -> tuple[list[Exchange], set[str]]:
    """The earlier ones with this part's, and the words that the user has taken back."""
    found, taken_back = list(session.earlier.exchanges), set()
    working = {act.step.number for act in session.acts if act.command.role in ("edit", "run")}
    for number, event in enumerate(session.new_events, session.earlier.events + 1):
        if event.kind == "task":
            if found and takes_back(event.text):
                taken_back.add(found[-1].user)
                found[-1] = Exchange(has_work=found[-1].has_work, is_private=True)
            found.append(_opened(event, session, found, for_team))
        elif found:
            found[-1] = _continued(found[-1], event, number in working)
    return found, taken_back


def _opened(event: Event, session: Session, before: Sequence[Exchange], for_team: bool) -> Exchange:
    turn = event.text
    if event.tool == TO_OLDHAND or is_unsaved(turn) or to_forget(turn, session.rules):
        return Exchange(is_private=True)
    text = _FORM_TEXT.sub("", turn).strip()[:MAX_WORDS_CHARACTERS]
    # A rule is a memory of its own. Quoted here, it would outlive its end or its replacement.
    asked = before[-1].agent if before else ""
    stated = [s for s in statements(turn, session.day, session.rules, asked) if not s.doubt]
    for sentence in (sentence for rule in stated for sentence in rule.sentences):
        text = text.replace("’", "'").replace(sentence, "").strip()
    said = without_personal(text, session.rules) if for_team else text
    return Exchange(user=said, is_private=bool(stated or text) and not said)


def _continued(exchange: Exchange, event: Event, is_work: bool) -> Exchange:
    changes: dict[str, object] = {}
    if event.is_refusal:
        call = event.command if event.tool == "shell" else " ".join([event.tool, *event.files])
        changes = {"refused": one_line(call or event.tool, 80), "agent": ""}
    elif is_work:  # what the agent said before it is no report of how the work ended
        changes = {"has_work": True, "agent": ""}
    elif event.kind in ("message", "task_done", "task_failed") and not exchange.is_private:  # noqa: SIM102
        if event.text.strip() not in exchange.agent:
            words = event.text if len(event.text) > 120 else f"{exchange.agent}\n{event.text}"
            changes = {"agent": head_and_tail(words.strip(), MAX_WORDS_CHARACTERS)}
    return exchange.model_copy(update=changes) if changes else exchange
