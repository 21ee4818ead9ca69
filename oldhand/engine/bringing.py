"""Bring other tools' rules, notes and exports into the store."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from oldhand.engine.core import Engine
from oldhand.engine.screening import choices
from oldhand.errors import BadMemoryFile
from oldhand.harnesses.memories import sources
from oldhand.models.memory import IMPORTED_FROM, Memory
from oldhand.text.counting import count
from oldhand.tools import importing


class Brought(NamedTuple):
    imported: list[Memory]
    left_out: list[str]
    problems: list[str]


def bring(engine: Engine, files: Sequence[Path]) -> Brought:
    """The copy of a file that cannot be read stays as it is."""
    root, privacy = engine.store.project.root, choices(engine.settings.home)
    originals: dict[str, Memory | None] = {}
    left_out, problems = [], []
    for file in files:
        if privacy.ignores_path(str(file), str(root)):
            left_out.append(f"{file}: left out: you asked to ignore it")
            continue
        try:
            found = sources.read(file, root)
        except (BadMemoryFile, OSError) as error:
            cause = getattr(error, "strerror", None) or error
            problems.append(f"{file}:{getattr(error, 'line', 1)}: {cause}")
            continue
        place = sources.place_in(root, file)
        source, path = {"source": f"{IMPORTED_FROM}{place or file.name}"}, place or file.resolve()
        for memory, _, key in found:
            originals[key or str(path)] = memory and memory.model_copy(update=source)
        for why, number in Counter(one.why_left_out for one in found if not one.memory).items():
            amount = f" {count(number, 'record')}" if len(found) > 1 else ""
            left_out.append(f"{place or file}: left out{amount}: {why}")
    imported, retired = importing.follow(engine.store, originals)
    left_out += [f"retired {memory.name}: its original is gone" for memory in retired]
    return Brought(imported, left_out, problems)
