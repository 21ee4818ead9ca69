"""What users say about themselves, which is not for their teammates' contexts."""

import re

from oldhand.rules.book import RuleBook
from oldhand.text.trim import sentences

AGENTS_WORDS = "In the agent's words:"
_AGENTS_PART = re.compile(rf"{AGENTS_WORDS}.*")


def without_personal(text: str, rules: RuleBook) -> str:
    """It errs towards leaving a sentence out."""
    for sentence in _personal_sentences(text, rules):
        text = text.replace(sentence, "")
    return text.strip()


def is_personal(summary: str, rules: RuleBook) -> bool:
    """The agent's "I" is not the user's."""
    return bool(_personal_sentences(_AGENTS_PART.sub("", summary), rules))


def _personal_sentences(text: str, rules: RuleBook) -> list[str]:
    return [sentence for sentence in sentences(text) if rules.summaries.personal.search(sentence)]
