"""Whether a memory applies now: by its cue, its scope, its record and what the agent is doing."""

from collections.abc import Sequence
from datetime import UTC, datetime

from oldhand.agents.recall.judges.likely_area import AreaGuesser
from oldhand.agents.recall.judges.questions import Candidate, Situation, Verdict
from oldhand.agents.recall.judges.similar_tasks import is_same_work
from oldhand.models.evidence import Record
from oldhand.models.footprint import RECURRING
from oldhand.models.injection import BROKEN
from oldhand.models.memory import Memory
from oldhand.rules.book import RuleBook
from oldhand.rules.schemas.recall import RecallRule
from oldhand.signals import areas, citations
from oldhand.store.store import Store
from oldhand.text.stems import stems

_ELSEWHERE = "the work is in another part of the project"


class Applicability:
    def __init__(self, store: Store, rules: RuleBook) -> None:
        self._store, self._rules = store, rules
        self._area_guesser = AreaGuesser(store, rules)

    def weigh(self, candidates: Sequence[Candidate], situation: Situation) -> list[Verdict]:
        margins = [self.margin(c, situation) if c.cue == "search" else None for c in candidates]
        # One that cannot be told must not silence the runner-up.
        passing = ((m, c.memory) for m, c in zip(margins, candidates, strict=True) if m and m > 0)
        best = max((m for m, memory in passing if self._may_be_told(memory, situation)), default=0)
        return [
            self._by_cue(candidate, situation)
            if candidate.cue != "search"
            else self._by_search(candidate, situation, margin, best)
            for candidate, margin in zip(candidates, margins, strict=True)
        ]

    def _may_be_told(self, memory: Memory, situation: Situation) -> bool:
        event = situation.event
        is_held = self._store.ledger.why_held(memory, event.text or event.command)
        return not (is_held or memory.has_ended(event.time))

    def _by_cue(self, candidate: Candidate, situation: Situation) -> Verdict:
        memory, cue = candidate.memory, candidate.cue
        if cue == "common":
            return self._is_due(memory, situation)
        if cue == "always":
            return Verdict(applies=True, why="it always applies")
        if cue == "standing":
            return Verdict(applies=True, why="it is a standing rule")
        if cue == "check":
            return Verdict(applies=True, why=BROKEN)
        if cue == "handover":
            return Verdict(applies=True, why="this session resumes its unfinished work")
        if memory.scope and areas.covers(memory, situation.area) is False:
            return Verdict(applies=False, why=_ELSEWHERE)
        if cue == "act":
            return Verdict(applies=True, why="the act that it is about is near")
        if memory.guard:
            return Verdict(applies=True, why="it guards this command")
        if memory.id.startswith(RECURRING) and cue in ("command", "plan"):
            return Verdict(applies=False, why="it has no fix, and is told only while it is common")
        record = self._record(memory)
        if cue in ("command", "plan") and record.harmless > record.hit + record.heeded:
            return Verdict(applies=False, why="the command usually does no harm")
        if cue == "cited":
            is_wanted = self._store.evidence.effect(memory.key).lean > -0.5
            why = "it cites this command or file" + ", but has seldom helped" * (not is_wanted)
            return Verdict(applies=is_wanted, why=why)
        return Verdict(applies=True, why=f"its {cue} trigger matched")

    def _by_search(
        self, candidate: Candidate, situation: Situation, margin: float | None, best: float
    ) -> Verdict:
        memory, event, rule = candidate.memory, situation.event, self._rules.recall
        if candidate.search and candidate.search.tool == "direct":
            is_named = candidate.search.query.casefold() in memory.handles
            return Verdict(applies=is_named, why="named" if is_named else "only a namesake")
        if memory.type == "task":
            return is_same_work(candidate, situation, self._rules)
        if margin is None:
            return Verdict(
                applies=False,
                why="a lesson is told by its triggers, not by likeness"
                if memory.is_triggered
                else _ELSEWHERE,
            )
        why = f"fit {candidate.fit:.2f}, where {candidate.fit - margin:.2f} is needed"
        if _is_the_topic_asked_for(candidate):
            return Verdict(applies=True, why="it is on the topic that was asked about")
        if margin < 0:
            return Verdict(applies=False, why=why)
        if margin < best and margin < max(rule.runner_up, best - rule.runner_up):
            return Verdict(applies=False, why=f"{why}, but another fits better")
        if event.kind in ("plan", "todo") and citations.heeds(event.text, memory, self._rules):
            return Verdict(applies=False, why="the plan already follows it")
        return Verdict(applies=True, why=why)

    def margin(self, candidate: Candidate, situation: Situation) -> float | None:
        """How far its fit is over the bar; None if no fit would do."""
        memory, event, rule = candidate.memory, situation.event, self._rules.recall
        if memory.type == "task" or memory.is_triggered:
            return None
        if areas.covers(memory, situation.area) is False:
            return None
        bar = bar_for(candidate, rule)
        bar += rule.question * (event.kind == "task" and any(q in event.text[:600] for q in "?？"))
        if memory.is_foreseen and candidate.similarity is not None:
            bar += rule.cued + rule.cued_step * (event.kind not in ("task", "plan"))
        bar -= rule.effect * self._store.evidence.effect(memory.key).lean
        if memory.updated and memory.type == "project":
            years = ((event.time or datetime.now(UTC)).date() - memory.updated).days / 365
            bar += rule.age * min(max(years, 0), 2)
        return candidate.fit - bar

    def _record(self, memory: Memory) -> Record:
        return self._store.evidence.record(memory.key, last=self._rules.recall.window)

    def _is_due(self, lesson: Memory, situation: Situation) -> Verdict:
        record = self._record(lesson)
        met = record.hit + record.heeded
        if situation.event.kind == "task":
            concerned = self._area_guesser.concerns(lesson, situation.event.text)
        else:
            concerned = bool(areas.covers(lesson, situation.area))
        if not concerned:
            why = "the work is not known to be in its part of the project"
            return Verdict(applies=False, why=why)
        return Verdict(applies=True, why=f"{met} of the last {record.sessions} sessions met it")


def bar_for(candidate: Candidate, rule: RecallRule) -> float:
    return rule.bar_without_embeddings if candidate.similarity is None else rule.bar


def _is_the_topic_asked_for(candidate: Candidate) -> bool:
    if not candidate.search or candidate.search.tool != "topics":
        return False
    memory, asked = candidate.memory, set(stems(candidate.search.query))
    about = set(stems(f"{memory.name} {memory.description} {memory.topic}"))
    return bool(asked) and 2 * len(asked & about) >= len(asked)
