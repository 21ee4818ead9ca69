"""The local judge's answers to the recall agent."""

import re

from oldhand.agents.recall.judges.applicability import Applicability
from oldhand.agents.recall.judges.questions import (
    Attention,
    Progress,
    Search,
    Situation,
)
from oldhand.models.event import Event
from oldhand.rules.book import RuleBook
from oldhand.signals import symptoms
from oldhand.store.index.memory_text import EMBEDDED_CHARACTERS
from oldhand.store.store import Store
from oldhand.text.stems import stems
from oldhand.text.trim import head_and_tail, one_line

_READ_CHARACTERS = 6_000
_SYMPTOMS = 3
_COMMAND_CHARACTERS = 50
_NAME = re.compile(r"\[\[([^\]\n]{1,100})\]\]|(?<![\w/.-])((?:\w++[-_]){2,}\w++)(?![/(-])")


class LocalRecallJudge:
    name = "local judge"

    def __init__(self, store: Store, rules: RuleBook) -> None:
        self._store, self._rules = store, rules
        self.applicability = Applicability(store, rules)

    def attend(self, situation: Situation) -> list[Attention]:
        """What is in focus: the words of the event, or the failure that it reports."""
        event, scores = situation.event, self._rules.recall.attention
        if event.kind.startswith("tool_"):
            recall = _failure(event, self._rules)
            use_case, score = "a command failed", scores["tool_failure"]
        else:
            text = event.text or (situation.request if event.kind == "task_failed" else "")
            recall = head_and_tail(text.strip(), _READ_CHARACTERS)
            use_case, score = event.kind, scores.get(event.kind, 0)
        if not score or not stems(recall):
            return []
        return [
            Attention(background=situation.request, use_case=use_case, recall=recall, score=score)
        ]

    def choose(self, situation: Situation, progress: Progress) -> Search | None:
        """A named memory, then one search; the slow tools only where the event calls for them."""
        rule, is_request = self._rules.recall, situation.event.kind == "task"
        has_notes = bool(self._store.index.catalog.searchable_notes)
        plans: list[Search] = []
        for item in progress.attention:
            text = item.recall
            if is_request:
                plans += [Search(tool="direct", query=name) for name in self._named(text)]
            notes_only = Search(tool="shallow", query=text, past_tasks=False)
            if has_notes and notes_only not in progress.tried:
                return next((plan for plan in plans if plan not in progress.tried), notes_only)
            # Only a request that is all but repeated brings a past task unasked.
            if is_request and self._store.index.likest_task(text) >= rule.similar_task:
                plans.append(Search(tool="shallow", query=text))
            if is_request and has_notes and (asked := rule.asks_for_topic.search(text[:300])):
                plans.append(Search(tool="topics", query=text[:300].replace(asked[0], " ")))
            is_unread = len(text) > EMBEDDED_CHARACTERS or situation.event.kind == "task_failed"
            looks_back = is_request and rule.looks_back.search(text)
            if looks_back or (has_notes and is_unread and not progress.found):
                plans.append(Search(tool="deep", query=text))
        return next((plan for plan in plans if plan not in progress.tried), None)

    def _named(self, text: str) -> list[str]:
        names = dict.fromkeys("".join(found) for found in _NAME.findall(text[:1_000]))
        return [name for name in list(names)[:5] if self._store.index.called(name)][:1]


def _failure(event: Event, rules: RuleBook) -> str:
    """The command and what it said: all of that if it is short, or else its worst lines."""
    lines = symptoms.candidates(event.output, rules)
    if not lines:
        return ""
    said = event.output
    if len(said) > EMBEDDED_CHARACTERS:
        worst = [line.text for line in lines[:_SYMPTOMS] if line.weight >= 0] or [lines[0].text]
        said = " ".join(worst)
    return one_line(f"{one_line(event.command, _COMMAND_CHARACTERS)} {said}", EMBEDDED_CHARACTERS)
