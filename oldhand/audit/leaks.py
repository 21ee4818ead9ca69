"""Secrets in memory files. They are redacted when read, but the file and its history hold them."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from oldhand.errors import BadMemoryFile
from oldhand.models.memory import Memory
from oldhand.store.disk import read_plain
from oldhand.store.files import memory_file
from oldhand.store.store import Store
from oldhand.text import secrets
from oldhand.text.seen_secrets import SeenSecrets
from oldhand.text.trim import clean

ADVICE = "Rotate the key, and take it out of the file."
_MOST_LINES = 10


class Leak(NamedTuple):
    """Neither part holds the value."""

    memory: str
    """Its name; empty for a table of contents, or a file that is skipped."""
    detail: str


def leaks(store: Store) -> Iterator[Leak]:
    files: dict[Path, Memory | None] = {m.file: m for m in store.memories if m.file}
    files |= {problem.file: None for problem in store.index.problems}
    files |= {file: None for folder in store.project.folders for file in folder.glob("MEMORY*.md")}
    for file, memory in files.items():
        try:
            text = clean(memory_file.decode(read_plain(file, memory_file.MAX_FILE_BYTES)))
        except (BadMemoryFile, OSError):
            continue
        # What a person has marked as private is where they want it.
        spans = [(a, b) for a, b in secrets.find(text) if text[a : a + 9].lower() != "<private>"]
        if lines := sorted({text.count("\n", 0, start) + 1 for start, _ in spans[:_MOST_LINES]}):
            copies = SeenSecrets()
            copies.learn(text)
            place = f"{file if store.has_checkout else file.name}:{','.join(map(str, lines))}"
            name, place = map(copies.remove, (memory.name if memory else "", place))
            yield Leak(name, f"{place} seems to hold a secret")
