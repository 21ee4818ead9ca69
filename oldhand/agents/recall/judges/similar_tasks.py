"""Whether a request is like a past task."""

import re

from oldhand.agents.recall.judges.questions import Candidate, Situation, Verdict
from oldhand.models.memory import Memory
from oldhand.rules.book import RuleBook
from oldhand.text.stems import stems

_FEWEST_STEMS = 4


def is_same_work(candidate: Candidate, situation: Situation, rules: RuleBook) -> Verdict:
    rule, event = rules.recall, situation.event
    if event.kind != "task" or not candidate.is_best_task:
        return Verdict(applies=False, why="only a request brings a past task, and only one")
    looks_back = bool(rule.looks_back.search(event.text))
    if candidate.similarity is None:
        asked, goal = set(stems(event.text[:300])), set(stems(candidate.memory.description))
        near = looks_back and len(asked & goal) >= 2
        return Verdict(applies=near, why=f"{len(asked & goal)} words in common")
    if not looks_back and _is_a_routine(event.text[:300], candidate.memory):
        return Verdict(applies=False, why="a routine request, with another subject each time")
    needed = rule.similar_task_asked_for if looks_back else rule.similar_task
    why = f"similarity {candidate.similarity:.2f}, where {needed:.2f} is needed"
    return Verdict(applies=candidate.similarity >= needed, why=why)


def _is_a_routine(request: str, past: Memory) -> bool:
    """Too few words to name a subject, or the same words around another ticket's number."""
    numbers = set(re.findall(r"\d+", request)) - set(re.findall(r"\d+", past.body))
    return bool(numbers) or len(set(stems(request))) < _FEWEST_STEMS
