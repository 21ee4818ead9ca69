"""Keep from the team's server the words that taught something about the user."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date

from oldhand.models.event import Event
from oldhand.models.memory import Memory
from oldhand.rules.book import RuleBook
from oldhand.signals.statements import statements
from oldhand.store.store import Store
from oldhand.text.secrets import REDACTED
from oldhand.text.trim import sentences
from oldhand.tools.quoting import letters

_OVERLAP = 20
"""So many letters in a row are no coincidence. A model may quote across two sentences."""


def cited_turns(store: Store) -> dict[tuple[str, int], list[str]]:
    """What the personal memories quote, by session and event."""
    quotes = defaultdict(list)
    for memory in (memory for memory in store.memories if memory.is_personal):
        for saying in store.evidence.sayings(memory.key):
            for number in saying.events:
                quotes[saying.session, number].append(saying.quote)
    return dict(quotes)


def for_the_team(event: Event, rules: RuleBook, quotes: Iterable[str] = ()) -> Event:
    """Without what plain code would learn of the user from it, and without these `quotes`."""
    if event.kind != "task":
        return event
    text = event.text
    for found in statements(text, date.today(), rules, ""):
        memory = Memory(id="-", name="", type=found.type, description=found.text, body="")
        if memory.is_personal and not found.doubt:
            text = _without(text, " ".join(found.sentences))
    for quote in quotes:
        text = _without(text, quote) if _parts_with(event.text, quote) else REDACTED
    return event if text == event.text else event.model_copy(update={"text": text})


def _without(text: str, quote: str) -> str:
    for part in _parts_with(text, quote):
        text = text.replace(part, REDACTED) if part in text else REDACTED
    return text


def _parts_with(text: str, quote: str) -> list[str]:
    wanted = letters(quote)
    runs = {wanted[at : at + _OVERLAP] for at in range(max(len(wanted) - _OVERLAP, 0) + 1)}
    parts = ((part, letters(part)) for part in sentences(text) if wanted)
    return [part for part, own in parts if own and (own in wanted or any(r in own for r in runs))]
