"""What users say about themselves, which is not for their teammates' contexts."""

import re

from oldhand.rules.loader import load
from oldhand.rules.schemas.reflection import SummaryRule
from oldhand.text.trim import sentences

AGENTS_WORDS = "In the agent's words:"
_AGENTS_PART = re.compile(rf"{AGENTS_WORDS}.*")


def without_personal(text: str) -> str:
    """It errs towards leaving a sentence out."""
    for sentence in filter(load(SummaryRule).personal.search, sentences(text)):
        text = text.replace(sentence, "")
    return text.strip()


def is_personal(summary: str) -> bool:
    """The agent's "I" is not the user's."""
    text = _AGENTS_PART.sub("", summary)
    return without_personal(text) != text.strip()
