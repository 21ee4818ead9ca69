"""Word a past task in a few lines: its goal, files and outcome, and what was decided in it."""

import re

from oldhand.models.memory import Memory
from oldhand.store.index.memory_text import files_of
from oldhand.store.store import Store
from oldhand.text.trim import code, one_line

_GOAL, _OUTCOME, _DECISION = 130, 420, 200
_FILES, _DECISIONS = 6, 2
_SESSION = re.compile(r"session (.+), [\d-]+")
_OUTCOME_PART = re.compile(r"^\*\*Outcome:\*\* (.*?)(?:\n\n|\Z)", re.M | re.S)


def in_a_few_lines(task: Memory, store: Store) -> str:
    """Empty for a summary that a person or a model has put in words of their own."""
    if not (outcome := _OUTCOME_PART.search(task.body)):
        return ""
    files = files_of(task)
    more = f" and {len(files) - _FILES} more" * (len(files) > _FILES)
    lines = [f"Earlier work: {one_line(task.description, _GOAL)}"]
    lines += [f"Files: {', '.join(map(code, files[:_FILES]))}{more}"] * bool(files)
    lines.append(f"Outcome: {one_line(outcome[1], _OUTCOME)}")
    lines += [f"Decided: {one_line(m.description, _DECISION)}" for m in _decided_in(task, store)]
    return "\n".join(lines)


def _decided_in(task: Memory, store: Store) -> list[Memory]:
    """As they stand today: one that was replaced since is left out."""
    session, by_key = _SESSION.fullmatch(task.source), store.index.catalog.by_key
    said = (by_key.get(key) for key in store.evidence.said_in(session[1] if session else ""))
    decided = (m for m in said if m and m.type == "project" and not m.has_ended())
    return [memory for memory in decided if not store.ledger.why_held(memory)][:_DECISIONS]
