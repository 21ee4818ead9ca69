"""Word a memory for the coding agent's context."""

from oldhand.agents.judges.questions import Candidate
from oldhand.rules.loader import load
from oldhand.rules.schema import RecallRule
from oldhand.text.trim import shorten, without_emphasis

_FOR_THE_READER = ("**How to apply:** Before running", "**How to apply:** When you write and run")
_FOR_THE_FAILURE = ("**Why:**", "**Also worked:**")
_GLOSS = ("**Why", "**How to apply", "Why:", "How to apply:")


def note_for(candidate: Candidate, whereabouts: str) -> str:
    """Always from the file's own text, so that a hand edit changes what is said."""
    memory, rule = candidate.memory, load(RecallRule)
    if candidate.note:
        return f"{candidate.note} [{memory.type} {memory.name}]"
    # What oldhand wrote down of a decision is already as short as it can be with all its facts.
    is_whole = memory.is_learned and memory.type not in ("lesson", "task")
    limit = rule.learned_characters if is_whole else rule.note_characters
    paragraphs = [paragraph.strip() for paragraph in memory.body.split("\n\n") if paragraph.strip()]
    origin = f"{memory.type} {memory.name}"
    if memory.is_triggered and paragraphs:
        left_out = _FOR_THE_READER + (() if candidate.cue == "error" else _FOR_THE_FAILURE)
        text = " ".join(without_emphasis(p) for p in paragraphs if not p.startswith(left_out))
    else:
        said_twice = memory.description.rstrip("…") in " ".join(memory.body.split())
        text = "\n".join(paragraphs if said_twice else [memory.description, *paragraphs])
    if len(text) > limit:
        origin = whereabouts
        passage = candidate.passage.strip()
        if passage and not memory.is_triggered and not _is_in_opening(passage, text, limit):
            # A reason is no use without the rule, which a memory states first.
            lead = [shorten(paragraphs[0], limit // 3)] if passage.startswith(_GLOSS) else []
            text = "\n".join([shorten(memory.description, limit // 3), *lead, f"… {passage}"])
    return f"{shorten(without_emphasis(text), limit)} [{origin}]"


def _is_in_opening(passage: str, text: str, limit: int) -> bool:
    return " ".join(passage.split()) in " ".join(text[:limit].split())
