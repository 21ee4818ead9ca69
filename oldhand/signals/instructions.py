"""What the project's instructions files already say."""

import functools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from oldhand.errors import BadMemoryFile
from oldhand.store import memory_file
from oldhand.store.folders import stamp_of
from oldhand.text.terms import terms
from oldhand.text.trim import sentences

SAME_SHARE = 0.8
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
