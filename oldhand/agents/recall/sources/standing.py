"""Choose the few rules with which every context opens."""

import re
from collections import defaultdict
from collections.abc import Sequence

from oldhand.agents.recall.judges.questions import Candidate
from oldhand.models.memory import Memory
from oldhand.rules.book import RuleBook
from oldhand.rules.schemas.recall import RecallRule
from oldhand.store.store import Store
from oldhand.text.trim import without_emphasis

_MAX_MARKED = 12
_MAX_WEIGHED = 24
_OF_OLD = 0.1
"""What a session counts for once it is no longer among the recent ones."""
_GLOSS = re.compile(r"^(?:\*\*)?(?:Why|How to apply)\b", re.M)


def marked(memories: Sequence[Memory], store: Store) -> list[Memory]:
    """The user's own before a repository's, and of each, those with `always` first."""
    always = [memory for memory in memories if memory.always_applies]
    return sorted(always, key=lambda m: (is_others(m, store), not m.always))[:_MAX_MARKED]


def is_others(memory: Memory, store: Store) -> bool:
    """It came with the repository, or was imported and is not about the user."""
    return store.project.is_teams(memory.file) or (memory.is_imported and memory.type != "user")


def standing(memories: Sequence[Memory], store: Store, rules: RuleBook) -> list[Candidate]:
    """Those that recent sessions needed most often come first."""
    free = [m for m in memories if m.always is None and not m.always_applies and m.type != "task"]
    rule, keys = rules.recall, [memory.key for memory in free if memory.is_rule or memory.cues]
    need = _weighed(store.evidence.needs("memory", keys), store, rules)
    missed = _weighed(store.evidence.misses("memory", keys), store, rules)
    is_a_handful = sum(memory.is_rule for memory in free) <= rule.standing_rules

    def weight(memory: Memory) -> float:
        if memory.scope or memory.guard:
            return 0
        if memory.cues and memory.cues.when == "start":
            return need[memory.key] + rule.recurring_weight
        if memory.is_triggered or not (memory.is_rule or memory.cues):
            return 0
        # One with a model's exact cues is sure to come when it is needed.
        is_sure = memory.cues and (memory.cues.triggers or memory.cues.when != "cued")
        if memory.is_rule and not is_sure:
            stands = is_a_handful or need[memory.key] > rule.recurring_weight
        else:
            stands = missed[memory.key] > rule.recurring_weight
        return stands * (need[memory.key] + _OF_OLD)

    ranked = sorted((m for m in free if weight(m)), key=lambda m: -weight(m))[:_MAX_WEIGHED]
    return [found for memory in ranked if (found := _as_instruction(memory, rule))]


def _weighed(pairs: set[tuple[str, str]], store: Store, rules: RuleBook) -> dict[str, float]:
    """Each memory's sessions, of which the latest count most."""
    recent = [each.session for each in store.footprints.recent() if not each.parent]
    ages = {session: age for age, session in enumerate(reversed(recent))}
    half_life, need = rules.recall.standing_half_life, defaultdict[str, float](float)
    for memory, session in sorted(pairs):
        weight = 0.5 ** (ages[session] / half_life) if session in ages else 0
        need[memory] += max(weight, _OF_OLD)
    return need


def _as_instruction(memory: Memory, rule: RecallRule) -> Candidate | None:
    """None if it cannot be said in a few lines. A description may be a mere title."""
    if memory.cues and memory.cues.brief:
        return Candidate(memory=memory, cue="standing")
    lead, *gloss = _GLOSS.split(memory.body, maxsplit=1)
    if len(memory.body) <= rule.standing_characters:
        return Candidate(memory=memory, cue="standing")
    if gloss and 0 < len(lead.strip()) <= rule.standing_characters:
        text = without_emphasis(" ".join(lead.split()))
        return Candidate(memory=memory, cue="standing", note=text, is_partial=True)
    return None
