"""Write a command for the next task: this task's operands become placeholders."""

import posixpath
import re
from collections.abc import Collection

from oldhand.rules.book import RuleBook
from oldhand.signals import areas, shell
from oldhand.signals.commands import Command
from oldhand.signals.session import Act, Session
from oldhand.text.trim import one_line

EVERYTHING = (".", "./", "./...", "//...", "run")
"""Operands that are the same in every task."""

_MAX_LENGTH = 200


def own_words(act: Act) -> set[str]:
    """The words of a command that belong to the task."""
    command, rule = act.command, act.rules.commands
    if command.role == "look":
        return {word for word in command.words[1:] if not word.startswith("-")}
    own = set(command.operands)
    for flag, value in command.flags:
        name, _, attached = flag.partition("=")
        if is_selecting(name, value or attached, act.rules) or " " in value:
            own.add(value or attached)
    values = (variable.partition("=")[2] for variable in command.variables)
    own.update(value for value in values if rule.test_file.search(value))
    return (own | ({command.script} if act.scratch else set())) - {"", "-", *EVERYTHING}


def edited_names(session: Session) -> set[str]:
    """A value named after a file that the task changed, as in `SUITE=cart`, is the task's too."""
    return {posixpath.basename(path).split(".")[0] for path in session.edited} - {""}


def is_selecting(flag: str, value: str, rules: RuleBook) -> bool:
    """Whether a flag picks out tests, by its own name or by the look of its value."""
    return flag in rules.commands.selecting_flags or bool(re.match(r"/?(test_|Test[A-Z])", value))


def is_cosmetic(flag: str, command: Command) -> bool:
    rule = command.rules.commands
    in_tests = "test" in command.purposes and flag in rule.cosmetic_in_tests
    return command.role == "run" and (in_tests or flag in rule.cosmetic_flags)


def for_any_task(act: Act, also_own: Collection[str] = (), keep: Collection[str] = ()) -> str:
    """`keep` is the fix itself, which must be shown as it was."""
    command = act.command
    kept = {word for argument in keep for word in re.split("[ =]", argument)}
    own = {*own_words(act), *also_own} - {*kept, *(() if act.scratch else command.head)}
    values = dict(command.flags)
    words: list[str] = []
    skip = False
    for word in (*command.variables_in_front, *command.words):
        name, equals, value = word.partition("=")
        if skip or (name != "--" and is_cosmetic(name, command)):
            skip = not skip and bool(values.get(word))
            continue
        if act.scratch and word.removeprefix("./") == command.script:
            word = "<script>"
        elif word in own or word.removeprefix("./") in own:
            word = _placeholder(word, act.rules)
        elif equals and value in own:
            word = f"{name}={_placeholder(value, act.rules)}"
        else:
            word = shell.quote(word)
        if not (word.startswith("<") and words[-1:] == [word]):
            words.append(word)
    return one_line(" ".join(words).removesuffix(" --"), _MAX_LENGTH)


def trigger_for(act: Act) -> str:
    """The opening words to watch for. An interpreter alone would match all that it runs."""
    if act.scratch:
        return ""
    runs_operand = act.command.script and act.command.script in act.command.operands
    return " ".join([*act.command.head, *(["<file>"] if runs_operand else [])])


def _placeholder(word: str, rules: RuleBook) -> str:
    if re.search(r"\s", word):
        return "<text>"
    if areas.is_source(word.split(":")[0], rules):
        return "<file>"
    if "/" in word:
        return "<path>"
    return "<dotted.name>" if "." in word else "<name>"
