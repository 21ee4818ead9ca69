"""Which stack and folder of a project some work is in."""

import functools
import posixpath
import re
from collections.abc import Iterable

from oldhand.models.evidence import Area
from oldhand.models.memory import Memory
from oldhand.rules.loader import load
from oldhand.rules.schemas.base import StackRule
from oldhand.signals.commands import Command, join, program_name

_DEPTH = 6
_MAX_TEXT = 4_000
_SCRATCH = re.compile(
    r"(?:(?:/private)?/(?:tmp|var/tmp|var/folders)|/dev/shm|\$\{?TMPDIR\}?|.*/AppData/Local/Temp)(?:/|$)"
)
_PATH = re.compile(r"(?<![\w./\\:-])[\w.@/\\-]*\w(?:\.\w+|/)?")


def _stack_by(field: str) -> dict[str, str]:
    return _stack_table(load(StackRule), field)


@functools.lru_cache(maxsize=64)
def _stack_table(rule: StackRule, field: str) -> dict[str, str]:
    stacks = rule.stacks
    return {word: name for name, stack in stacks.items() for word in getattr(stack, field)}


def stack_of_file(path: str) -> str | None:
    name = posixpath.basename(path).lower()
    return _stack_by("files").get(name) or _stack_by("files").get(posixpath.splitext(name)[1])


def is_source(path: str) -> bool:
    return posixpath.splitext(path)[1].lower() in _stack_by("files")


def known_programs() -> set[str]:
    return set(_stack_by("programs"))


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


def of_files(paths: Iterable[str]) -> Area:
    paths = [path.replace("\\", "/") for path in paths]
    folders = (posixpath.dirname(p) if "." in posixpath.basename(p) else p for p in paths)
    return Area(
        stacks=frozenset(filter(None, map(stack_of_file, paths))),
        folders=frozenset("/".join(f.strip("/").split("/")[:_DEPTH]) for f in folders) - {""},
    )


def stacks_run_by(command: Command) -> frozenset[str]:
    programs = _stack_by("programs")
    found = (programs.get(program_name(word)) or stack_of_file(word) for word in command.head)
    return frozenset([stack for stack in found if stack][:1])


def of_command(command: Command, directory: str) -> Area:
    words = (*command.writes, *command.words[1:])
    paths = [w for w in words if len(w) < 300 and _is_path(w) and _PATH.fullmatch(w)]
    area = of_files(join(directory, path) for path in paths) | of_files([f"{directory}/"])
    return area | Area(stacks=stacks_run_by(command)) if command.role == "run" else area


def of_text(text: str) -> Area:
    text = text[:_MAX_TEXT]
    named = {name for name, stack in load(StackRule).stacks.items() if stack.names.search(text)}
    return of_files(paths_in(text)) | Area(stacks=frozenset(named))


def hinted_stacks(text: str) -> frozenset[str]:
    stacks = load(StackRule).stacks.items()
    return frozenset(n for n, s in stacks if s.hints and s.hints.search(text[:_MAX_TEXT]))


def paths_in(text: str) -> list[str]:
    return [word for word in _PATH.findall(text[:_MAX_TEXT]) if _is_path(word)]


def _is_path(word: str) -> bool:
    return "/" in word or ("." in word and stack_of_file(word) is not None)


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
