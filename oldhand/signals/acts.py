"""The acts that rules are often about, and the signs that one is near. See `acts.yaml`."""

import re
from collections.abc import Sequence

from oldhand.models.memory import Memory
from oldhand.rules.loader import load
from oldhand.rules.schemas.base import ActRule
from oldhand.signals.commands import Command
from oldhand.signals.triggers import opens_with

_READ_CHARACTERS = 2_000
_ASIDE = re.compile(r"\([^()]*\)")


def governed_by(memory: Memory) -> list[str]:
    """As the model said; or else those that a rule names in its first line."""
    if memory.cues:
        return [memory.cues.when] * (memory.cues.when in load(ActRule).acts)
    subject = _ASIDE.sub("", memory.description)
    return _named_in(subject) if memory.is_rule and not memory.triggers else []


def _named_in(text: str) -> list[str]:
    acts = load(ActRule).acts
    return [name for name, act in acts.items() if act.words.search(text[:_READ_CHARACTERS])]


def heralded_by(commands: Sequence[Command], request: str, *, has_edited: bool) -> list[str]:
    """The act itself is the last occasion: its note is still in time for the next try."""
    return [
        name
        for name, act in load(ActRule).acts.items()
        for openings in [(*act.commands, *act.after * (has_edited or name in _named_in(request)))]
        if any(
            (command.role == "run" and act.verbs & command.verbs)
            or any(opens_with(command, opening) for opening in openings)
            for command in commands
        )
    ]
