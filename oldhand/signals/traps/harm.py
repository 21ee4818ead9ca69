"""Steps that are never advised, however well they worked."""

import re
from collections.abc import Iterable

from oldhand.rules.book import RuleBook
from oldhand.signals.commands import Command, parse
from oldhand.signals.session import Session
from oldhand.text.trim import sentences


def is_destructive(command: Command) -> bool:
    """It deletes, overwrites or stops something, or acts with more rights than the agent has."""
    flags = (flag for flag, _ in command.flags if flag != "-f")
    return _destroys(command) or bypasses(flags, command.rules)


def is_advised_in(text: str, rules: RuleBook) -> bool:
    """Whether the text gives a destructive command, in a sentence that does not warn of it."""
    plain = (s for s in sentences(text) if not rules.citations.avoid.search(s))
    spans = (span for sentence in plain for span in re.findall(r"`([^`]+)`", sentence))
    commands = (c for span in spans if re.match(r"[a-z./]\S* ", span) for c in parse(span, rules))
    return any(map(_destroys, commands))


def _destroys(command: Command) -> bool:
    words = {command.program, *command.verbs, *command.operands[:2]}
    return bool(words & command.rules.commands.destructive)


def bypasses(arguments: Iterable[str], rules: RuleBook) -> bool:
    """Whether one of these flags or variables switches a check off."""
    names = (argument.split()[0] for argument in arguments)
    return any(map(rules.commands.bypassing_flags.fullmatch, names))


def refused_in(session: Session) -> set[str]:
    """The opening words of the commands that the user would not let run."""
    lines = (event.command for event in session.events if event.is_refusal)
    commands = (command for line in lines for command in parse(line, session.rules))
    return {command.opening for command in commands if command.role != "look"} - {""}
