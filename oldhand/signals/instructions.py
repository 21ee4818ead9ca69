"""What the project's instructions files already say."""

import functools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from oldhand.errors import BadMemoryFile
from oldhand.models.footprint import RECURRING
from oldhand.models.memory import Memory
from oldhand.store.files import memory_file
from oldhand.store.files.folders import stamp_of
from oldhand.text.terms import terms
from oldhand.text.trim import sentences

SAME_SHARE = 0.8
_MAX_LINE = 320
_BLOCK_START = re.compile(r"\n\s*\n|\n(?=\s*(?:[-*#]|\d+\.) )")
_NEGATION = re.compile(r"\b(?:not|never|no|avoid)\b|n['’]t\b", re.I)
_REASONS = re.compile(r"^[^\w\n]*+(?:why|how to apply)[^\w\n]*:", re.I | re.M)


def blocks(files: Sequence[Path]) -> Iterator[tuple[Path, str, frozenset[str]]]:
    """Paragraphs and list items, each with its file and its words."""
    for file in files:
        if file.is_file():
            yield from ((file, *block) for block in blocks_of(file, stamp_of(str(file.resolve()))))


def says_all(files: Sequence[Path], text: str) -> Path | None:
    """The file that states everything which the text does before it gives its reasons."""
    found = None
    for statement in sentences(_REASONS.split(text)[0]):
        words = set(terms(statement))
        if not words or statement.startswith("#"):
            continue
        saying = (
            file
            for file, block, said in blocks(files)
            if len(words & said) >= SAME_SHARE * len(words) and _agrees(statement, words, block)
        )
        if not (found := next(saying, None)):
            return None
    return found


def file_for_lines(root: Path) -> Path | None:
    """AGENTS.md, unless only CLAUDE.md is there. None if a link leads out of the repository."""
    present = [file for name in ("AGENTS.md", "CLAUDE.md") if (file := root / name).is_file()]
    file = (present[0] if present else root / "AGENTS.md").resolve()
    return file if file.is_relative_to(root.resolve()) else None


def line_for(memory: Memory) -> str:
    """Empty if it has no brief, and is too long for a line."""
    if memory.cues and memory.cues.brief:
        return memory.cues.brief
    rule = " ".join((_REASONS.split(memory.body)[0].strip() or memory.description).split())
    return rule if len(rule) <= _MAX_LINE and not memory.id.startswith(RECURRING) else ""


def with_line(content: bytes, line: str) -> bytes:
    """In the file's own encoding and line endings."""
    text = memory_file.decode(content)
    end = "\r\n" if "\r\n" in text else "\n"
    is_in_a_list = not text or text.rstrip().rpartition("\n")[2].startswith("- ")
    gap = end * (bool(text) and not text.endswith("\n")) + end * (not is_in_a_list)
    return memory_file.encode_like(content, f"{text}{gap}- {line}{end}")


def _agrees(statement: str, words: set[str], block: str) -> bool:
    nearest = max(sentences(block) or [block], key=lambda s: len(words.intersection(terms(s))))
    return bool(_NEGATION.search(statement)) == bool(_NEGATION.search(nearest))


@functools.lru_cache(maxsize=64)
def blocks_of(file: Path, _stamp: str) -> list[tuple[str, frozenset[str]]]:
    """Paragraphs and list items, each with its words."""
    return [(block, frozenset(terms(block))) for block in passages(text_of(file))]


def passages(text: str) -> list[str]:
    return _BLOCK_START.split(text) if text else []


def text_of(file: Path) -> str:
    """Empty if it cannot be read."""
    try:
        with file.open("rb") as opened:
            return memory_file.decode(opened.read(memory_file.MAX_FILE_BYTES + 1))
    except (OSError, BadMemoryFile):
        return ""
