"""The model judge's answers to the recall agent. One is made for each pass."""

import logging
import time
from collections.abc import Sequence
from typing import TypeVar

from pydantic import BaseModel, Field

from oldhand.agents.judges.model.asking import Asker, narrate
from oldhand.agents.judges.questions import (
    Attention,
    Candidate,
    Progress,
    RecallJudge,
    Search,
    Situation,
    Verdict,
)
from oldhand.llm.errors import ModelError
from oldhand.rules.loader import load
from oldhand.rules.schema import RecallRule
from oldhand.store.ranking import Hit
from oldhand.store.store import Store
from oldhand.text.trim import count_tokens, one_line
from oldhand.tools import toolbox
from oldhand.tools.recall import Depth, overview

T = TypeVar("T", bound=BaseModel)

_RECENT_EVENTS = 8
_MAX_ITEMS = 3

_log = logging.getLogger(__name__)


class _Item(BaseModel):
    background: str = Field(description="What the agent is doing, in one sentence")
    use_case: str = Field(description="The decision or step that a memory could help with")
    recall: str = Field(description="What to look for, in the words such a memory would use")
    tool: Depth
    score: float = Field(description="From 0 to 1: how much a memory could change the outcome")


class AttentionList(BaseModel):
    items: list[_Item]


class NextSearch(BaseModel):
    enough: bool
    tool: Depth
    query: str


class _Judgement(BaseModel):
    number: int
    why: str
    applies: bool


class Judgements(BaseModel):
    memories: list[_Judgement]


class ModelRecallJudge:
    """Once the model fails, or the pass has used its time or tokens, `fallback` answers."""

    def __init__(self, store: Store, asker: Asker, fallback: RecallJudge) -> None:
        self._store, self._asker, self._fallback = store, asker, fallback
        self._deadline = time.monotonic() + load(RecallRule).model_seconds
        self._tokens = float(load(RecallRule).model_tokens)
        self._planned: list[Search] = []
        self.problem = ""

    @property
    def name(self) -> str:
        model = self._asker.model.name
        return f"local judge, since {self.problem}" if self.problem else f"model {model}"

    def attend(self, situation: Situation) -> list[Attention]:
        material = {"store": overview(self._store), **self._scene(situation)}
        answer = self._ask(["attending", "choosing"], material, AttentionList)
        if answer is None:
            return self._fallback.attend(situation)
        items = sorted(answer.items, key=lambda item: -item.score)[:_MAX_ITEMS]
        self._planned = [Search(tool=item.tool, query=item.recall) for item in items]
        return [
            Attention(**item.model_dump(exclude={"tool", "score"}), score=min(item.score, 1))
            for item in items
        ]

    def choose(self, situation: Situation, progress: Progress) -> Search | None:
        wanted = {item.recall for item in progress.attention}
        planned = (s for s in self._planned if s.query in wanted and s not in progress.tried)
        if not self.problem and (search := next(planned, None)):
            return search
        material = {
            "store": overview(self._store),
            "focus": "\n".join(f"{i.use_case}: {i.recall}" for i in progress.attention),
            "searches": "\n".join(progress.account),
            **self._scene(situation),
        }
        answer = self._ask(["choosing"], material, NextSearch)
        if answer is None:
            return self._fallback.choose(situation, progress)
        return None if answer.enough else Search(tool=answer.tool, query=answer.query)

    def applies(self, candidates: Sequence[Candidate], situation: Situation) -> list[Verdict]:
        if all(candidate.is_known for candidate in candidates):
            return [Verdict(applies=False, why="already known") for _ in candidates]
        # Small numbers, which a model copies more surely than names.
        listed = (
            f"{number}. {toolbox.describe(Hit(c.memory, 0, passage=c.passage), 900)}"
            for number, c in enumerate(candidates, 1)
            if not c.is_known
        )
        material = {**self._scene(situation), "memories": "\n\n".join(listed)}
        answer = self._ask(["applying"], material, Judgements)
        if answer is None:
            return self._fallback.applies(candidates, situation)
        said = {
            j.number: Verdict(applies=j.applies, why=one_line(j.why, 200)) for j in answer.memories
        }
        passed_over = Verdict(applies=False, why="the model passed over it")
        return [said.get(number, passed_over) for number in range(1, len(candidates) + 1)]

    def _scene(self, situation: Situation) -> dict[str, str]:
        first = max(situation.number - _RECENT_EVENTS, 1)
        before = self._store.journal.events(
            situation.event.session, first, situation.number - first
        )
        return {
            "request": "" if situation.event.kind == "task" else situation.request,
            "before": "\n".join(narrate(e, 300) for e in before if e.kind != "tool_call"),
            "now": narrate(situation.event, 2_500),
            "already_told": "\n".join(situation.known),
        }

    def _ask(self, rules: list[str], material: dict[str, str], answer: type[T]) -> T | None:
        seconds = self._deadline - time.monotonic()
        self._tokens -= sum(map(count_tokens, material.values()))
        if not self.problem and (seconds <= 0 or self._tokens < 0):
            self.problem = "the pass has used its time or tokens"
            _log.warning("recalling without the model: %s", self.problem)
        if not self.problem:
            try:
                return self._asker.ask(rules, material, answer, seconds)
            except ModelError as error:
                self.problem = str(error)
                _log.warning("recalling without the model: %s", error)
        return None
