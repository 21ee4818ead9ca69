"""Whether a command, some output or a plan meets a memory's exact triggers."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from oldhand.models.memory import Memory
from oldhand.rules.book import RuleBook
from oldhand.signals import symptoms
from oldhand.signals.commands import Command
from oldhand.text.patterns import Globs

_SHORTEST_LINE = 10
_PART = re.compile(r"(?!port:)\b\w+")
_PROGRAM = re.compile(r"[\w./@+~$:-]*[\w+]")
_pattern = functools.lru_cache(maxsize=50_000)(symptoms.pattern)


def opens_with(command: Command, opening: str) -> bool:
    wanted = tuple(opening.removeprefix("./").split())
    if wanted[-1:] == ("<file>",):
        return command.head == wanted[:-1] and command.script in command.operands
    words = tuple(word.removeprefix("./") for word in command.words)
    if wanted in (command.head[: len(wanted)], words[: len(wanted)]):
        return bool(wanted)
    # Flags may stand anywhere: `git push --force` is also `git push origin main --force`.
    flags = {word for word in wanted[1:] if word.startswith("-")}
    rest = tuple(word for word in wanted if word not in flags)
    given = {word.split("=")[0] for word in words} | set(words)
    plain = tuple(word for word in words if not word.startswith("-"))
    return (
        bool(flags) and flags <= given and rest in (command.head[: len(rest)], plain[: len(rest)])
    )


def follows(memory: Memory, command: Command, directory: str) -> bool:
    """Whether the command shows one of the signs in `unless`."""
    for sign in memory.triggers.unless:
        if command.role == "edit":
            found = len(sign) >= _SHORTEST_LINE and sign in command.content
        elif sign.startswith("cd "):
            found = f"/{directory or '.'}".endswith(f"/{sign[3:].removeprefix('/')}")
        elif re.match(r"\w+=", sign):
            found = any(variable.startswith(sign) for variable in command.variables)
        elif sign.startswith(("-", "./.")):
            found = sign.replace("=", " ") in command.text.replace("=", " ")
        else:
            found = opens_with(command, sign) or command.script == sign
        if found:
            return True
    return False


def risks(memory: Memory, command: Command) -> bool:
    return any(opens_with(command, opening) for opening in memory.triggers.commands)


class TriggerTable:
    """Triggers filed under one of their words, so that checking every event stays cheap."""

    def __init__(self, memories: Sequence[Memory]) -> None:
        self.memories = memories
        self.lessons = [m for m in memories if m.type == "lesson" and (m.is_learned or m.triggers)]
        self._errors: dict[str, list[tuple[str, Memory]]] = defaultdict(list)
        self._commands: dict[str, list[tuple[str, Memory]]] = defaultdict(list)
        called = [(memory, memory.called_by) for memory in memories]
        self._paths = Globs((glob, memory) for memory, own in called for glob in own.paths)
        for memory, own in called:
            for pattern in filter(None, map(_pattern, own.errors)):
                self._errors[max(_PART.findall(pattern), key=len, default="")].append(
                    (pattern, memory)
                )
            for opening in own.commands:
                self._commands[opening.split()[0].removeprefix("./")].append((opening, memory))

    def by_output(self, output: str) -> list[Memory]:
        if not self._errors:
            return []
        lowered = output.lower()
        # Fingerprints are costly, so first look for each trigger's longest word in the raw text.
        parts = set(re.findall(r"\w+", lowered))
        found, fingerprint = [], functools.cache(symptoms.fingerprint)
        for word in sorted(self._errors.keys() & {*parts, *(p.removesuffix("s") for p in parts)}):
            near = (line for line in lowered.split("\n") if word in line)
            lines = [fingerprint(line) for line in set(near)]
            found += [m for pattern, m in self._errors[word] if symptoms.shows(pattern, lines)]
        return found

    def by_command(self, command: Command) -> list[Memory]:
        filed = self._commands.get(command.head[0], []) if command.head else []
        return [memory for opening, memory in filed if opens_with(command, opening)]

    def by_paths(self, paths: Iterable[str]) -> list[Memory]:
        return [memory for path in paths for memory in self._paths.matching(path)]

    def by_plan(self, text: str, rules: RuleBook) -> list[Memory]:
        return [
            memory
            for program in dict.fromkeys(_PROGRAM.findall(text))
            for opening, memory in self._commands.get(program.removeprefix("./"), ())
            if opening in text
            and _mentions(text, opening, rules)
            and not any(sign in text for sign in memory.triggers.unless if sign not in opening)
        ]


def _mentions(text: str, opening: str, rules: RuleBook) -> bool:
    """A command that is also a plain word, such as `make`, counts only in backticks."""
    plain_word = opening in rules.commands.with_subcommands
    before = "`" if plain_word else r"(?<![\w-])"
    return bool(re.search(before + re.escape(opening) + r"(?![\w-])", text))
