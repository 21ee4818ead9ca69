"""Write a command for the next task: this task's operands become placeholders."""

import re
from collections.abc import Collection

from oldhand.agents.reading import areas, shell
from oldhand.agents.reading.session import Act
from oldhand.rules.loader import load
from oldhand.rules.schema import CommandRule
from oldhand.text.trim import one_line

_MAX_LENGTH = 200


def own_words(act: Act) -> set[str]:
    """The words of a command that belong to the task."""
    command, selecting = act.command, load(CommandRule).selecting_flags
    if command.role == "look":
        return {word for word in command.words[1:] if not word.startswith("-")}
    everything = act.scratch or "test" in command.purposes
    own = {
        operand
        for operand in command.operands
        if operand not in (".", "./", "./...", "//...")
        and (everything or re.search(r"[./ ]", operand))
    }
    for flag, value in command.flags:
        name, _, attached = flag.partition("=")
        if name in selecting or " " in value:
            own.add(value or attached)
    return (own | ({command.script} if act.scratch else set())) - {"", "-"}


def for_any_task(act: Act, also_own: Collection[str] = ()) -> str:
    rule, command = load(CommandRule), act.command
    own = {*own_words(act), *also_own} - (set() if act.scratch else set(command.head))
    values = {flag: value for flag, value in command.flags}
    words: list[str] = [shell.quote(variable) for variable in command.variables_in_front]
    skip = False
    for word in command.words:
        name, equals, value = word.partition("=")
        if skip or (name in rule.cosmetic_flags and name != "--" and command.role == "run"):
            skip = not skip and bool(values.get(word))
            continue
        if word.removeprefix("./") in own or word in own:
            is_script = act.scratch and word.removeprefix("./") == command.script
            word = "<script>" if is_script else _placeholder(word)
        elif equals and word.startswith("-") and value in own:
            word = f"{name}=<name>"
        else:
            word = shell.quote(word)
        if not (word.startswith("<") and words[-1:] == [word]):
            words.append(word)
    return one_line(" ".join(words).removesuffix(" --"), _MAX_LENGTH)


def _placeholder(word: str) -> str:
    if re.search(r"\s", word):
        return "<text>"
    if areas.is_source(word.split(":")[0]):
        return "<file>"
    if "/" in word:
        return "<path>"
    return "<dotted.name>" if "." in word else "<name>"
