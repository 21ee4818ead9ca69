"""What every schema is made of: lists of words, cues, and the base class."""

import re
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict

from oldhand.rules.files import Joined, Phrase

Words = Annotated[
    frozenset[str],
    BeforeValidator(
        lambda text: frozenset(
            text.split()
            if isinstance(text, str)
            else map(str, text if isinstance(text, list) else [text])
        )
    ),
]
"""Written as one string, separated by white space."""


def _as_pattern(forms: object) -> re.Pattern[str]:
    forms = forms.parts if isinstance(forms, Joined) else forms
    listed = forms if isinstance(forms, list) else [forms]
    if not all(isinstance(form, str | int | float) for form in listed):
        raise ValueError("each cue must be text; quote it")
    patterns = (_literally(f) if isinstance(f, Phrase) else str(f) for f in listed)
    try:
        return re.compile("|".join(f"(?:{p})" for p in patterns) or "(?!)", re.I | re.M)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"not a regular expression: {error}") from None


def _literally(phrase: str) -> str:
    """As whole words, in languages that have spaces."""
    start, end = (r"\b" * (edge.isalnum() and edge.isascii()) for edge in (phrase[:1], phrase[-1:]))
    return f"{start}{re.escape(phrase)}{end}" if phrase else "(?!)"


Cue = Annotated[re.Pattern[str], BeforeValidator(_as_pattern)]
"""Written as a list of regular expressions, any of which may match, in any letter case."""


class Rule(BaseModel):
    """Equal only to itself, so that it can be a cache's key."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def __eq__(self, other: object) -> bool:
        return self is other

    def __hash__(self) -> int:
        return id(self)
