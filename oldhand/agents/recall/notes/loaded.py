"""Tell whether the client has already put a memory's content in the context by itself."""

import re
from collections.abc import Sequence
from pathlib import Path

from oldhand.agents.recall.judges.questions import Candidate
from oldhand.signals.instructions import SAME_SHARE, blocks_of, line_for
from oldhand.store.files.folders import stamp_of
from oldhand.text.terms import terms
from oldhand.text.trim import sentences


def is_loaded(candidate: Candidate, files: Sequence[Path]) -> bool:
    """A folder among the files holds rules that the client loads when they apply."""
    memory = candidate.memory
    if memory.file in files or any(_lies_in(o, file) for o in memory.origins for file in files):
        return True
    blocks = [block for file in files for block in blocks_of(file, stamp_of(str(file.resolve())))]
    if blocks and (line := line_for(memory)) and any(line in block for block, _ in blocks):
        return candidate.cue != "error"
    text = memory.body or memory.description
    if memory.is_triggered:
        text = text.split("\n\n")[0]
        # The instructions name the fix. If the agent fails all the same, the symptom is news.
        fix = [span.split("<")[0].strip().removeprefix("./") for span in text.split("`")[1:2]]
        if candidate.cue != "error" and fix and _names(fix[0], blocks):
            return True
    statements = [words for words in (set(terms(s)) for s in sentences(text)) if words]
    return bool(statements) and all(
        any(len(words & said) >= SAME_SHARE * len(words) for _, said in blocks)
        for words in statements
    )


def _lies_in(origin: str, place: Path) -> bool:
    """By its last two names, since a subfolder may have rules of its own."""
    return f"/{place.parent.name}/{place.name}/" in f"/{origin}/"


def _names(command: str, blocks: Sequence[tuple[str, frozenset[str]]]) -> bool:
    whole = re.compile(rf"(?<![\w-]){re.escape(command)}(?![\w:-])")
    return not command.isalpha() and bool(command) and any(whole.search(b) for b, _ in blocks)
