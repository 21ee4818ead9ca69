"""Which stack and folder of a project some work is in."""

import functools
import posixpath
import re
from collections.abc import Iterable

from oldhand.models.evidence import Area
from oldhand.models.memory import Memory
from oldhand.rules.book import RuleBook
from oldhand.signals.commands import Command, join, program_name

_DEPTH = 6
_MAX_TEXT = 4_000
_SCRATCH = re.compile(
    r"(?:(?:/private)?/(?:tmp|var/tmp|var/folders)|/dev/shm|\$\{?TMPDIR\}?|.*/AppData/Local/Temp)(?:/|$)"
)
_PATH = re.compile(r"(?<![\w./\\:-])[\w.@/\\-]*\w(?:\.\w+|/)?")


@functools.lru_cache(maxsize=64)
def _stack_by(field: str, rules: RuleBook) -> dict[str, str]:
    stacks = rules.stacks.stacks
    return {word: name for name, stack in stacks.items() for word in getattr(stack, field)}


def stack_of_file(path: str, rules: RuleBook) -> str | None:
    name = posixpath.basename(path).lower()
    by_file = _stack_by("files", rules)
    return by_file.get(name) or by_file.get(posixpath.splitext(name)[1])


def is_source(path: str, rules: RuleBook) -> bool:
    return posixpath.splitext(path)[1].lower() in _stack_by("files", rules)


def known_programs(rules: RuleBook) -> set[str]:
    return set(_stack_by("programs", rules))


def is_scratch(path: str) -> bool:
    """In a folder for temporary files, on Linux, macOS or Windows."""
    return bool(_SCRATCH.match(path.replace("\\", "/")))


def relative(path: str, roots: Iterable[str]) -> str:
    """A path from the project's top, if it lies under one of the places where that may be."""
    path = join("", path)
    for root in roots:
        if root and f"{path}/".startswith(f"{join('', root)}/"):
            return path[len(join("", root)) + 1 :]
    return path


def of_files(paths: Iterable[str], rules: RuleBook) -> Area:
    paths = [path.replace("\\", "/") for path in paths]
    folders = (posixpath.dirname(p) if "." in posixpath.basename(p) else p for p in paths)
    return Area(
        stacks=frozenset(filter(None, (stack_of_file(path, rules) for path in paths))),
        folders=frozenset("/".join(f.strip("/").split("/")[:_DEPTH]) for f in folders) - {""},
    )


def stacks_run_by(command: Command) -> frozenset[str]:
    rules = command.rules
    programs = _stack_by("programs", rules)
    found = (programs.get(program_name(w)) or stack_of_file(w, rules) for w in command.head)
    return frozenset([stack for stack in found if stack][:1])


def of_command(command: Command, directory: str) -> Area:
    words, rules = (*command.writes, *command.words[1:]), command.rules
    paths = [w for w in words if len(w) < 300 and _is_path(w, rules) and _PATH.fullmatch(w)]
    area = of_files((join(directory, p) for p in paths), rules) | of_files([f"{directory}/"], rules)
    return area | Area(stacks=stacks_run_by(command)) if command.role == "run" else area


def of_text(text: str, rules: RuleBook) -> Area:
    text = text[:_MAX_TEXT]
    named = {name for name, stack in rules.stacks.stacks.items() if stack.names.search(text)}
    return of_files(paths_in(text, rules), rules) | Area(stacks=frozenset(named))


def hinted_stacks(text: str, rules: RuleBook) -> frozenset[str]:
    stacks = rules.stacks.stacks.items()
    return frozenset(n for n, s in stacks if s.hints and s.hints.search(text[:_MAX_TEXT]))


def paths_in(text: str, rules: RuleBook) -> list[str]:
    return [word for word in _PATH.findall(text[:_MAX_TEXT]) if _is_path(word, rules)]


def _is_path(word: str, rules: RuleBook) -> bool:
    return "/" in word or ("." in word and stack_of_file(word, rules) is not None)


def common_folder(folders: Iterable[str]) -> str:
    return "/".join(posixpath.commonprefix([folder.split("/") for folder in folders]))


def within(folder: str, scope: str) -> bool:
    # Not only as a prefix: where the project's top is unknown, paths stay absolute.
    return f"/{scope}/" in f"/{folder}/"


def covers(memory: Memory, area: Area) -> bool | None:
    """Whether work in this area concerns the memory; None if the area does not show."""
    if not memory.stacks and not memory.scope:
        return True
    in_stack = bool(area.stacks & set(memory.stacks)) if memory.stacks and area.stacks else None
    if not memory.scope or in_stack is False:
        return in_stack
    if any(within(folder, memory.scope) for folder in area.folders):
        return True
    return False if area.folders else None
