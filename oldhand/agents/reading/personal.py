"""What users say about themselves, which is not for their teammates' contexts."""

from oldhand.rules.loader import load
from oldhand.rules.reflection_schema import SummaryRule
from oldhand.rules.talk_schema import StatementRule
from oldhand.text.trim import sentences


def without_personal(text: str) -> str:
    """It errs towards leaving a sentence out."""
    signs = load(StatementRule).signs.values()
    cues = [load(SummaryRule).personal, *(sign.forms for sign in signs if sign.type == "user")]
    for sentence in sentences(text):
        if any(cue.search(sentence.replace("’", "'")) for cue in cues):
            text = text.replace(sentence, "")
    return text.strip()


def is_personal(text: str) -> bool:
    return without_personal(text) != text.strip()
