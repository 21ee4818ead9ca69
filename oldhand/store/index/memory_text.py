"""A memory as the index sees it: a title, passages, and the commands and paths that it cites."""

import functools
import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from oldhand.models.memory import Memory
from oldhand.text.passages import pack, passages
from oldhand.text.stems import SLIGHT, stems, weighed

QUERY_CHARACTERS = 600
EMBEDDED_CHARACTERS = 300
"""Of a query. Twice as much takes twice as long, and finds no more."""
SPAN = re.compile(r"`([^`\n]{1,200})`")

_PASSAGE_BYTES, _SECTION_BYTES = 400, 1_600
_MAX_EMBEDDED_PASSAGES = 100
_TITLE_WEIGHT = 3
_PATH = re.compile(r"(?<![\w.*@-])(?:[\w.*@-]++(?:/[\w.*@-]*+)++|[\w.*-]*\w\.[a-z]{2,5}\b)", re.A)
_PLAIN_WORD = re.compile(r"[\w-]+(?::\w+)*", re.A)
_FILES = re.compile(r"^\*\*Files:\*\* (.*)", re.M)


@dataclass(frozen=True)
class Section:
    """A page or less, under the memory's title. A long memory competes as several short ones."""

    passages: list[str]
    first_row: int
    """Of its passages' vectors. Those of `headings_of` come before all passages."""
    counts: Counter[str]
    length: int


def title_of(memory: Memory) -> str:
    name = re.sub(r"[_-]", " ", memory.name).removeprefix(f"{memory.type} ")
    return " ".join([f"{name}.", memory.description, *memory.keywords]).strip()


def headings_of(memory: Memory) -> list[str]:
    """What stands for the whole memory. A request often resembles a moment and not the rule,
    so each is embedded by itself."""
    return [title_of(memory), *moments_of(memory)]


def moments_of(memory: Memory) -> tuple[str, ...]:
    foreseen = memory.cues.moments if memory.cues else ()
    return (memory.use_case, *foreseen) if memory.use_case else foreseen


def lookalikes_of(memory: Memory) -> tuple[str, ...]:
    return memory.cues.lookalikes if memory.cues else ()


def sections_of(memory: Memory) -> list[Section]:
    return _sections(title_of(memory), moments_of(memory), memory.body)


def to_embed(memory: Memory) -> list[str]:
    """For a task, its goal and then what it touched: the steps of all tasks sound the same."""
    if memory.type == "task":
        goal = memory.body.split("\n")[0].removeprefix("**Goal:** ") or memory.description
        gist = " ".join([memory.description, *sorted(files_of(memory))])
        return [goal[:EMBEDDED_CHARACTERS], gist]
    found = [passage for section in sections_of(memory) for passage in section.passages]
    return [*headings_of(memory), *found[:_MAX_EMBEDDED_PASSAGES], *lookalikes_of(memory)]


def files_of(task: Memory) -> list[str]:
    return SPAN.findall("".join(_FILES.findall(task.body)))


def lines_of(memory: Memory) -> list[str]:
    return [memory.description, *memory.body.splitlines()]


def paths_in(line: str) -> list[str]:
    return [found.removeprefix("./").rstrip(".") for found in _PATH.findall(line[:2_000])]


def literal_words(span: str) -> list[str]:
    """A cited command's words, up to its first placeholder or example argument."""
    words = span.removeprefix("./").split()
    varying = (at for at, word in enumerate(words) if at and not _PLAIN_WORD.fullmatch(word))
    return words[: next(varying, None)]


def fixed_part(path: str) -> str:
    """Of a glob, the folder before its first `*`."""
    folder = posixpath.dirname(path.split("*")[0]) if "*" in path else ""
    return (folder or path).rstrip("/")


def path_parts(path: str) -> set[str]:
    """Folder and file names, without extensions, each as one term."""
    return {found[0] for part in path.split("/") if (found := stems(part.split(".")[0]))}


def subjects_of(memory: Memory, path: str) -> set[str]:
    """The parts of a cited path that the memory is named after."""
    return path_parts(path) & set(stems(memory.name.replace("_", " ")))


def handles_of(memory: Memory) -> Iterator[str]:
    """The exact keys under which a tool call can find the memory without a search."""
    yield from (f"title {term}" for term in stems(title_of(memory)))
    for line in lines_of(memory):
        for span in SPAN.findall(line):
            yield " ".join(["command", *literal_words(span)[:2]])
        for path in paths_in(line):
            yield f"path {fixed_part(path)}"
            yield from (f"subject {part}" for part in subjects_of(memory, path))


@functools.lru_cache(maxsize=2_000)
def _sections(title: str, moments: tuple[str, ...], body: str) -> list[Section]:
    heading = weighed(title, query=False) * _TITLE_WEIGHT + weighed("\n".join(moments), query=False)
    sections, row = [], 1 + len(moments)
    for group in pack(passages(body, _PASSAGE_BYTES), _SECTION_BYTES) or [[]]:
        found = [*weighed("\n".join(group), query=False), *heading]
        length = len([share for _, share in found if share > SLIGHT])
        sections.append(Section(group, row, Counter([term for term, _ in found]), length))
        row += len(group)
    return sections
