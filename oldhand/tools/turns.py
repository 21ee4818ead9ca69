"""Find the user's recent words in the journal, and check that they stand behind a tool call."""

import time
from collections.abc import Sequence

from oldhand.models.chat import Turn, turns_in
from oldhand.models.event import Event
from oldhand.models.memory import Memory
from oldhand.rules.book import RuleBook
from oldhand.signals.digest import own_words
from oldhand.signals.withholding import is_unsaved
from oldhand.store.store import Store
from oldhand.text.stems import stems
from oldhand.text.trim import sentences
from oldhand.tools.quoting import is_borrowed, letters

_SESSIONS, _TURNS_OF_EACH, _SECONDS = 8, 3, 3_600
_EVENTS = 1_000
_EVENTS_BEFORE_A_TURN = 10
_QUOTE_LETTERS = 12
"""A shorter quote is found anywhere, so it must be a whole sentence."""


def of_event(store: Store, event: Event) -> Turn | None:
    """As it was recorded. None if it was not."""
    if not (number := store.journal.number_of(event)):
        return None
    turns = _up_to(store, event.session, number, _EVENTS_BEFORE_A_TURN)
    return next((turn for turn in turns if turn.number == number), None)


def quoted(turns: Sequence[Turn], quote: str, rules: RuleBook) -> Turn | None:
    """The first of them in which the user typed these words, and did not paste them."""
    wanted = letters(quote)
    for turn in turns if wanted else ():
        own = own_words(turn.event.text, rules)
        is_long = len(wanted) >= _QUOTE_LETTERS
        if wanted in letters(own) if is_long else wanted in map(letters, sentences(own)):
            return turn
    return None


def may_be_about(turn: Turn, memory: Memory, store: Store, rules: RuleBook) -> bool:
    """The session was told it or taught it, or the turn has one of its words."""
    session = turn.event.session
    if memory.key in store.injections.told(session) or f"session {session}," in memory.source:
        return True
    return shares_a_word(f"{own_words(turn.event.text, rules)} {turn.asked}", memory)


def shares_a_word(said: str, memory: Memory) -> bool:
    words = stems(f"{memory.name} {memory.description} {memory.body[:500]}")
    return not set(stems(said)).isdisjoint(words)


def causes_before(turn: Turn, store: Store) -> list[str]:
    """Of its session's earlier turns."""
    return [earlier.cause for earlier in _up_to(store, turn.event.session, turn.number, _EVENTS)]


def gives_wording(turn: Turn, text: str, old: str, store: Store, rules: RuleBook) -> bool:
    """Whether a memory's new text follows from the turn, and from no output or pasted text."""
    own = own_words(turn.event.text, rules)
    said = f"{own} {turn.asked}"
    follows = not set(stems(text)).isdisjoint(stems(said)) or _is_another_script(own)
    around = store.journal.events(turn.event.session, max(turn.number - _EVENTS, 1), 2 * _EVENTS)
    is_foreign = is_borrowed(text, f"{said} {old}", around, rules)
    return follows and not is_foreign and not is_unsaved(turn.event.text)


def _is_another_script(text: str) -> bool:
    """A note in English then shares no word with it."""
    typed = letters(text)
    return 2 * sum(letter.isascii() for letter in typed) < len(typed)


def recent(store: Store) -> list[Turn]:
    """The last few of each live session, latest first. A subagent's task is not the user's."""
    journal, found = store.journal, list[Turn]()
    for session, length in journal.last_active(_SESSIONS):
        is_live = (
            journal.live_since(session) and journal.last_seen(session) > time.time() - _SECONDS
        )
        if is_live and not any(event.parent for event in journal.events(session, limit=1)):
            found += _up_to(store, session, length, _EVENTS)[::-1][:_TURNS_OF_EACH]
    return found


def _up_to(store: Store, session: str, last: int, events_before: int) -> list[Turn]:
    first = max(last - events_before, 1)
    return list(turns_in(store.journal.events(session, first, last + 1 - first), first))
