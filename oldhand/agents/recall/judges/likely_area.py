"""Guess from a request alone whether its work will be in a lesson's part of the project."""

import functools
from collections import Counter
from pathlib import Path

from oldhand.models.evidence import Area
from oldhand.models.memory import Memory
from oldhand.rules.book import RuleBook
from oldhand.signals import areas
from oldhand.store.project import tracked_files
from oldhand.store.store import Store

_NEIGHBOURS = 3


class AreaGuesser:
    def __init__(self, store: Store, rules: RuleBook) -> None:
        self._store, self._rules = store, rules

    def concerns(self, lesson: Memory, request: str) -> bool:
        if not lesson.stacks and not lesson.scope:
            return True
        said = areas.of_text(request, self._rules)
        if any(areas.within(folder, lesson.scope) for folder in said.folders if lesson.scope):
            return True
        stacks = set(lesson.stacks)
        if said.stacks and stacks and not said.stacks & stacks:
            return False
        history = self._store.journal.recent_areas(self._rules.recall.window)
        elsewhere = [area for area in history if areas.covers(lesson, area) is False]
        if lesson.scope and said.folders & {f for area in elsewhere for f in area.folders}:
            return False
        if said.stacks & stacks and not any(area.stacks & stacks for area in elsewhere):
            return True

        share = 1 - self._rules.recall.usual_share
        mixed = len(elsewhere) > share * len(history) or self._share_of_others(stacks) > 2 * share
        hinted = areas.hinted_stacks(request, self._rules)
        if hinted and stacks and not hinted & stacks and (mixed or lesson.scope or elsewhere):
            return False
        return not mixed or bool(hinted & stacks) or self._like_past_tasks_there(lesson, request)

    def _like_past_tasks_there(self, lesson: Memory, request: str) -> bool:
        votes = 0.0
        for hit in self._store.index.search(request, _NEIGHBOURS, tasks=True):
            if hit.similarity is not None and hit.similarity < self._rules.recall.neighbour:
                continue
            past = Area(
                stacks=frozenset(hit.memory.stacks), folders=frozenset({hit.memory.scope}) - {""}
            )
            if (covered := areas.covers(lesson, past)) is not None:
                votes += hit.score if covered else -2 * hit.score
        return votes > 0

    def _share_of_others(self, stacks: set[str]) -> float:
        census = self._store.reported_stacks() if self._store.is_shared else self._census
        others = sum(count for stack, count in census.items() if stack not in stacks)
        return others / sum(census.values()) if stacks and others else 0.0

    @functools.cached_property
    def _census(self) -> Counter[str]:
        return census_of(self._store.project.root, self._rules)


def census_of(root: Path, rules: RuleBook) -> Counter[str]:
    """How many of the checkout's files each stack has."""
    return Counter(filter(None, (areas.stack_of_file(path, rules) for path in tracked_files(root))))
