"""Tell the user's words from those of a tool's output or a paste."""

import re
from collections.abc import Iterable

from oldhand.models.event import Event
from oldhand.rules.book import RuleBook
from oldhand.signals.digest import own_words
from oldhand.text.stems import stems

_BORROWED_WORDS, _BORROWED_SHARE = 3, 0.5


def is_borrowed(text: str, said: str, events: Iterable[Event], rules: RuleBook) -> bool:
    """Whether much of it was not `said`, and stands in one line of output or of pasted text."""
    words = set(stems(text))
    unsaid, enough = words - set(stems(said)), max(_BORROWED_WORDS, _BORROWED_SHARE * len(words))
    if len(unsaid) < enough:
        return False
    return any(len(unsaid & set(stems(line))) >= enough for line in _foreign_lines(events, rules))


def letters(text: str) -> str:
    return "".join(re.findall(r"\w", text.casefold()))


def _foreign_lines(events: Iterable[Event], rules: RuleBook) -> set[str]:
    lines: set[str] = set()
    for event in events:
        own = letters(own_words(event.text, rules)) if event.kind == "task" else ""
        text = event.text if event.kind == "task" else event.output
        lines.update(
            line[:600]
            for line in text.split("\n")
            if len(line) > 15 and not (own and letters(line) in own)
        )
    return lines
