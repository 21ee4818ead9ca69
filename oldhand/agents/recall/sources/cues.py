"""Check an event against exact triggers and citations, and see where its work is."""

import functools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from cachetools import LRUCache

from oldhand.agents.recall.judges.questions import Candidate, Cue
from oldhand.agents.recall.notes.wording import note_for
from oldhand.agents.recall.sources import handover, standing
from oldhand.agents.recall.sources.breaches import BreachFinder
from oldhand.agents.recall.state import Cues, Focus
from oldhand.models.event import Event
from oldhand.models.evidence import Area
from oldhand.models.footprint import RECURRING, words_in
from oldhand.models.memory import Memory
from oldhand.rules.book import RuleBook
from oldhand.signals import acts, areas, citations, timing, triggers
from oldhand.signals.commands import Command, join
from oldhand.signals.session import commands_of, directory_of, has_failed
from oldhand.store.store import Store
from oldhand.text.stems import stems
from oldhand.text.trim import count_tokens

_MAX_COMMON = 24
_MAX_TIMED = 200
_MAX_PER_ACT = 12
_MAX_TEAM_HOLDS = 5
"""In one session. A guard keeps to no budget, and a repository may bring any number."""
_MAX_COMMANDS_LOOKED_UP = 8

_Placed = list[tuple[Command, str]]
_Answers = tuple[bool | None, ...]


class CueFinder:
    def __init__(self, store: Store, rules: RuleBook) -> None:
        self._store, self._rules = store, rules
        self._table = triggers.TriggerTable([])
        self._breach_finder = BreachFinder([], rules)
        self._marked: list[Memory] = []
        self._standing: list[Candidate] | None = None
        self._by_act: dict[str, list[Memory]] = defaultdict(list)
        self._shares: dict[str, float] | None = None
        self._common: list[Memory] = []
        self._due: dict[str, timing.Due] = {}
        self._covered: LRUCache[tuple[Area, _Answers], list[Memory]] = LRUCache(200)

    def find(self, event: Event, focus: Focus, *, priming: bool, can_hold: bool) -> Cues:
        """Brings `focus.due` and `focus.has_edited` up to date."""
        self._follow_store()
        roots = (self._store.root_of(event.session), focus.root)
        failed = event.kind in ("tool_result", "tool_failure") and has_failed(event, self._rules)
        if event.kind.startswith("tool_"):
            start = areas.relative(event.cwd, roots)
            commands = [(c, directory_of(c, start, roots)) for c in commands_of(event, self._rules)]
            area = _area_of(commands, roots)
            found = list(self._on_output(event, commands, failed))
            if not failed:
                found += self._on_call(event, commands, roots)
                near = self._covering(area, (True,))
                reached = _moments_of(commands, roots, self._rules)
                focus.has_edited |= "edit" in reached
                if any(self._by_act.values()):
                    run = [command for command, _ in commands]
                    coming = acts.heralded_by(
                        run, focus.request, self._rules, has_edited=focus.has_edited
                    )
                    found += self._on_acts(coming)
                fresh = [m for m in near if _is_news("common", m.key, focus)]
                fresh = [m for m in fresh if self._due[m.key].moment in reached]
                added = words_in(event.added) if fresh else set()
                fresh = [m for m in fresh if self._due[m.key].words <= added]
                found += _as("common", _unheeded(fresh, commands))
        else:
            is_about_work = event.kind in ("task", "plan", "todo")
            area = areas.of_text(event.text, self._rules) if is_about_work else Area()
            found = list(self._on_words(event, area))
        if event.kind == "task" and not focus.parent:
            is_first = len(stems(focus.request)) < 2 and not focus.has_edited  # or after a greeting
            found += handover.resumed_by(event, self._store, self._rules, is_first=is_first)
        found += self._breach_finder.breaches(event, focus, roots)
        if priming:
            found += _as("always", self._marked)
            # A subagent has one errand, and the user is not talking to it.
            found += () if focus.parent else self._standing_rules()

        candidates: dict[str, Candidate] = {}
        holding = set(focus.held)
        for candidate in found:
            key, cue = candidate.memory.key, candidate.cue
            candidate.can_hold &= can_hold
            if candidate.can_hold and key not in holding:
                is_others = standing.is_others(candidate.memory, self._store)
                candidate.can_hold = not is_others or len(holding) < _MAX_TEAM_HOLDS
                holding.update([key] * candidate.can_hold)
            if _is_news(cue, key, focus) or (candidate.can_hold and key not in focus.held):
                candidates.setdefault(f"{cue} {key}", candidate)
        known = [c.memory.key for c in found if c.cue == "error" and c.memory.key in focus.known]
        reserved = self._reserved() if priming else 0
        return Cues(area, failed, list(candidates.values()), reserved, known)

    def _on_words(self, event: Event, area: Area) -> Iterator[Candidate]:
        if event.kind == "task":
            yield from _as("error", self._table.by_output(event.text))
            # What a request says of its area is only a hint, which the judge weighs.
            yield from _as("common", self._due_with_words(area, (True, None, False)))
        elif event.kind in ("plan", "todo"):
            yield from _as("common", self._due_with_words(area, (True,)))
        if event.kind in ("task", "plan", "todo", "message"):
            yield from _as("plan", self._table.by_plan(event.text, self._rules))
            yield from _as("path", self._table.by_paths(areas.paths_in(event.text, self._rules)))

    def _on_output(self, event: Event, commands: _Placed, failed: bool) -> list[Candidate]:
        # An error's words in a file that the agent is reading are not the error.
        if event.output and (failed or any(command.role == "run" for command, _ in commands)):
            # If the command follows the advice and still fails, the advice is no help.
            return _as("error", _unheeded(self._table.by_output(event.output), commands))
        return []

    def _on_call(
        self, event: Event, commands: _Placed, roots: Sequence[str]
    ) -> Iterator[Candidate]:
        for place, (command, directory) in enumerate(commands):
            paths = (join(directory, word) for word in (*command.writes, *command.words[1:]))
            shown = citations.files_shown(command)
            is_at_work = bool(shown) or command.role != "look"
            near = [m for m in self._table.by_paths(paths) if is_at_work or m.triggers.paths]
            yield from _as("path", near)
            if event.kind != "tool_call":
                continue
            for memory in _unheeded(self._table.by_command(command), commands):
                # What a model foresaw is no part of a guard.
                holds = memory.guard and triggers.risks(memory, command)
                yield Candidate(memory=memory, cue="command", can_hold=holds)
            if place < _MAX_COMMANDS_LOOKED_UP and self._store.index.catalog.searchable_notes:
                writes = tuple(areas.relative(join(directory, p), roots) for p in command.writes)
                placed = replace(command, writes=writes)
                if cited := citations.called_for(placed, self._store.index):
                    memory, citation = cited
                    holds = memory.guard and not writes
                    yield Candidate(
                        memory=memory, cue="cited", passage=citation.line, can_hold=holds
                    )
                for path in shown:
                    read = areas.relative(join(directory, path), roots)
                    about = citations.rules_about(read, self._store.index, self._rules)
                    yield from _as("cited", about)

    def _on_acts(self, near: Sequence[str]) -> list[Candidate]:
        return _as("act", [memory for act in near for memory in self._by_act[act][:_MAX_PER_ACT]])

    def _standing_rules(self) -> list[Candidate]:
        if self._standing is None:
            self._standing = standing.standing(self._table.memories, self._store, self._rules)
        return [candidate.model_copy() for candidate in self._standing]

    def _reserved(self) -> float:
        rule = self._rules.recall
        notes = (note_for(each, "", rule) for each in _as("common", self._common[:_MAX_COMMON]))
        return min(sum(map(count_tokens, notes)), rule.tokens_priming / 2)

    def _due_with_words(self, area: Area, wanted: _Answers) -> list[Memory]:
        """Naming a lesson's language is as good a sign as reading a file in it."""
        return [
            lesson
            for lesson in self._covering(area, wanted)
            if self._due[lesson.key].moment == "task"
            or (self._due[lesson.key].moment == "read" and area.stacks.intersection(lesson.stacks))
        ]

    def _covering(self, area: Area, wanted: _Answers) -> list[Memory]:
        if (area, wanted) not in self._covered:
            covered = [(areas.covers(lesson, area), lesson) for lesson in self._common]
            found = [m for answer in wanted for covers, m in covered if covers is answer]
            self._covered[area, wanted] = found[:_MAX_COMMON]
        return self._covered[area, wanted]

    def _met(self, lesson: Memory) -> set[str]:
        outcomes = self._store.evidence.outcomes(lesson.key, self._rules.recall.window)
        return {session for session, outcome in outcomes.items() if outcome in ("hit", "heeded")}

    def _follow_store(self) -> None:
        cued, shares = self._store.index.catalog.cued, self._store.evidence.shares()
        if self._table.memories is not cued:
            self._table, self._shares = triggers.TriggerTable(cued), None
            self._breach_finder = BreachFinder(cued, self._rules)
            self._marked = standing.marked(cued, self._store)
            self._by_act.clear()
            for memory in cued:
                for act in acts.governed_by(memory, self._rules):
                    self._by_act[act].append(memory)
        if self._shares is not shares:
            # A learned lesson that no session here has met yet starts out common.
            met = [(shares.get(m.key, m.is_learned), m) for m in self._table.lessons]
            least = self._rules.recall.common_share
            ranked = sorted(met, key=lambda pair: -pair[0])
            common = [m for share, m in ranked if share >= least or m.id.startswith(RECURRING)]
            recent = self._store.footprints.recent() if common else []
            self._due = timing.schedule(common[:_MAX_TIMED], recent, self._met, self._rules)
            self._common = [lesson for lesson in common if lesson.key in self._due]
            self._shares, self._standing = shares, None
            self._covered.clear()


def _is_news(cue: Cue, key: str, focus: Focus) -> bool:
    if cue == "check":
        return key not in focus.broken
    return key not in focus.known and f"{cue} {key}" not in focus.weighed


def _as(cue: Cue, memories: Sequence[Memory]) -> list[Candidate]:
    return [Candidate(memory=memory, cue=cue) for memory in memories]


def _moments_of(commands: _Placed, roots: Sequence[str], rules: RuleBook) -> list[timing.Moment]:
    """A lesson whose moment was missed comes at a later one."""
    written = (join(folder, path) for command, folder in commands for path in command.writes)
    if not all(areas.is_scratch(areas.relative(path, roots)) for path in written):
        return ["task", "read", "edit"]
    looked_at = (word for c, _ in commands if c.role == "look" for word in c.words[1:])
    reads_code = any(areas.is_source(word, rules) for word in looked_at)
    return ["task", "read"] if reads_code else ["task"]


def _unheeded(memories: Sequence[Memory], commands: _Placed) -> list[Memory]:
    return [m for m in memories if not any(triggers.follows(m, *placed) for placed in commands)]


def _area_of(commands: _Placed, roots: Sequence[str]) -> Area:
    touched = (areas.of_command(command, directory) for command, directory in commands)
    area = functools.reduce(Area.__or__, touched, Area())
    folders = (areas.relative(f"/{folder}", roots).strip("/") for folder in area.folders)
    return Area(stacks=area.stacks, folders=frozenset(folders) - {""})
