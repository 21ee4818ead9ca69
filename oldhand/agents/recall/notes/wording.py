"""Word a memory for the coding agent's context."""

from oldhand.agents.recall.judges.questions import Candidate
from oldhand.models.memory import Memory
from oldhand.rules.schemas.recall import RecallRule
from oldhand.store.files import memory_file
from oldhand.store.store import Store
from oldhand.text.trim import shorten, without_emphasis

_FOR_THE_READER = ("**How to apply:** Before running", "**How to apply:** When you write and run")
_FOR_THE_FAILURE = ("**Why:**", "**Also worked:**")
_GLOSS = ("**Why", "**How to apply", "Why:", "How to apply:")
_AHEAD = ("always", "standing", "common")


def note_for(candidate: Candidate, whereabouts: str, rule: RecallRule) -> str:
    """From the file's own text, or a brief of just that text: a hand edit changes what is said."""
    memory = candidate.memory
    origin = f"{memory.type} {memory.name}"
    if candidate.note:
        return f"{candidate.note} [{origin}]"
    text, is_cut = _brief(candidate, rule) or _own_words(candidate, rule)
    lead = f"{candidate.passage} breaks a rule: " * (candidate.cue == "check")
    return f"{lead}{text} [{whereabouts if is_cut else origin}]"


def as_edited(memory: Memory, store: Store) -> Memory:
    """A lesson is told by its body, so a description that a person changed must get into that."""
    if not memory.is_triggered or memory.description.rstrip("…") in " ".join(memory.body.split()):
        return memory
    content = store.changes.last_of_ours(memory.key)
    ours = memory_file.parse(content, memory.file) if content and memory.file else None
    if ours and ours.description == memory.description:
        return memory
    body = ours and memory.body_with(ours.description)
    return memory.model_copy(update={"body": body or f"{memory.description}\n\n{memory.body}"})


def _brief(candidate: Candidate, rule: RecallRule) -> tuple[str, bool] | None:
    """None for a short fact that a request is about: any detail of it may be the one needed."""
    memory = candidate.memory
    if not (memory.cues and memory.cues.brief):
        return None
    is_sought = candidate.cue == "search" and memory.type != "lesson" and not memory.is_rule
    if is_sought and len(memory.body) <= rule.whole_characters:
        return None
    is_long = len(memory.body) > (rule.whole_characters if is_sought else rule.note_characters)
    return memory.cues.brief, is_long and candidate.cue not in _AHEAD


def _own_words(candidate: Candidate, rule: RecallRule) -> tuple[str, bool]:
    memory = candidate.memory
    # What oldhand wrote down of a decision is already as short as it can be with all its facts.
    is_whole = memory.is_learned and memory.type not in ("lesson", "task")
    limit = rule.learned_characters if is_whole else rule.note_characters
    paragraphs = [paragraph.strip() for paragraph in memory.body.split("\n\n") if paragraph.strip()]
    if memory.is_triggered and paragraphs:
        left_out = _FOR_THE_READER + (() if candidate.cue == "error" else _FOR_THE_FAILURE)
        text = " ".join(without_emphasis(p) for p in paragraphs if not p.startswith(left_out))
    else:
        said_twice = memory.description.rstrip("…") in " ".join(memory.body.split())
        text = "\n".join(paragraphs if said_twice else [memory.description, *paragraphs])
    is_cut = len(text) > limit
    passage = "" if candidate.cue == "check" else candidate.passage.strip()
    if is_cut and passage and not memory.is_triggered and not _is_in_opening(passage, text, limit):
        # A reason is no use without the rule, which a memory states first.
        lead = [shorten(paragraphs[0], limit // 3)] if passage.startswith(_GLOSS) else []
        text = "\n".join([shorten(memory.description, limit // 3), *lead, f"… {passage}"])
    return shorten(without_emphasis(text), limit), is_cut


def _is_in_opening(passage: str, text: str, limit: int) -> bool:
    return " ".join(passage.split()) in " ".join(text[:limit].split())
