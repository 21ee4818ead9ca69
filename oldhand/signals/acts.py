"""The acts that rules are often about, and the signs that one is near. See `acts.yaml`."""

import re
from collections.abc import Sequence

from oldhand.models.memory import Memory
from oldhand.rules.book import RuleBook
from oldhand.signals.commands import Command
from oldhand.signals.triggers import opens_with

_READ_CHARACTERS = 2_000
_ASIDE = re.compile(r"\([^()]*\)")


def governed_by(memory: Memory, rules: RuleBook) -> list[str]:
    """As the model said; or else those that a rule names in its first line."""
    if memory.cues:
        return [memory.cues.when] * (memory.cues.when in rules.acts.acts)
    subject = _ASIDE.sub("", memory.description)
    return _named_in(subject, rules) if memory.is_rule and not memory.triggers else []


def _named_in(text: str, rules: RuleBook) -> list[str]:
    acts = rules.acts.acts
    return [name for name, act in acts.items() if act.words.search(text[:_READ_CHARACTERS])]


def heralded_by(
    commands: Sequence[Command], request: str, rules: RuleBook, *, has_edited: bool
) -> list[str]:
    """The act itself is the last occasion: its note is still in time for the next try."""
    named = [] if has_edited else _named_in(request, rules)
    return [
        name
        for name, act in rules.acts.acts.items()
        for openings in [(*act.commands, *act.after * (has_edited or name in named))]
        if any(
            (command.role == "run" and act.verbs & command.verbs)
            or any(opens_with(command, opening) for opening in openings)
            for command in commands
        )
    ]
