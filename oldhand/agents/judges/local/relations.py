"""Whether two memories say the same, disagree, or are about different things."""

import functools
from collections.abc import Callable

from oldhand.agents.judges.local.talk.pairs import Pairs, Verdict
from oldhand.agents.reading import symptoms
from oldhand.errors import EmbeddingFailed
from oldhand.models.memory import Memory
from oldhand.rules.loader import load
from oldhand.rules.talk_schema import PairRule, VoiceRule
from oldhand.store.embeddings import Vector
from oldhand.store.index import Index
from oldhand.text.trim import shorten

_READ_CHARACTERS = 1_200
_NEIGHBOURS = 0.35


def relate(old: Memory, new: Memory, index: Index) -> Verdict:
    if "task" in (old.type, new.type) or _are_far_apart(old, new, index):
        return Verdict("distinct", "unrelated")
    if old.is_triggered and new.is_triggered:
        return _relate_lessons(old, new)
    if old.scope != new.scope and old.scope and new.scope:
        return Verdict("distinct", "different folders")
    openings = _opening(old), _opening(new)
    rules = load(PairRule), load(VoiceRule)
    try:
        return Pairs(*rules, _embedding(index)).compare(*openings)
    except EmbeddingFailed:
        return Pairs(*rules, None).compare(*openings)


def in_conflict(one: Memory, other: Memory, index: Index, near: float | None = None) -> bool:
    """Given how `near` they are, it embeds nothing, and misses a few more."""
    if not (one.is_triggered and other.is_triggered):
        words = Pairs(load(PairRule), load(VoiceRule), None)
        if not words.may_conflict(_opening(one), _opening(other)):
            return False
        if near is not None:
            return words.compare(_opening(one), _opening(other), near).relation == "conflict"
    return relate(one, other, index).relation == "conflict"


def _opening(memory: Memory) -> Memory:
    return memory.model_copy(update={"body": shorten(memory.body, _READ_CHARACTERS)})


def _relate_lessons(old: Memory, new: Memory) -> Verdict:
    """Each was seen to work, so two fixes for one trap disagree only if one names the other."""
    traps = [set(map(symptoms.pattern, lesson.triggers.errors)) for lesson in (old, new)]
    if (old.stacks, old.scope) != (new.stacks, new.scope):
        return Verdict("distinct", "different parts of the project")
    if traps[0] & traps[1] and old.triggers.unless == new.triggers.unless:
        return Verdict("duplicate", "one trap with one fix")
    pairs = ((old.triggers, new.triggers), (new.triggers, old.triggers))
    if all(set(ours.commands) & set(theirs.unless) for ours, theirs in pairs):
        return Verdict("conflict", "each warns of the other's fix")
    return Verdict("distinct", "different traps or fixes")


def _are_far_apart(old: Memory, new: Memory, index: Index) -> bool:
    """By the stored vectors, which spares most pairs a closer reading."""
    ours, theirs = index.vectors_of(old), index.vectors_of(new)
    if ours is None or theirs is None:
        return False
    return float((ours[:3] @ theirs[:3].T).max()) < _NEIGHBOURS


def _embedding(index: Index) -> Callable[[str], Vector]:
    return functools.partial(_embed, index)


@functools.lru_cache(maxsize=5_000)
def _embed(index: Index, text: str) -> Vector:
    if (vector := index.embed(text)) is None:
        raise EmbeddingFailed("there are no embeddings")
    return vector
