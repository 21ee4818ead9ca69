"""When to tell a lesson ahead of its trap: as early as is likely to be of use.

Recent sessions show how often a request, the first reading of code, or the first edit was followed
by the step that the lesson is about.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from itertools import takewhile
from typing import Literal, NamedTuple

from oldhand.models import footprint
from oldhand.models.footprint import Footprint, Sighting
from oldhand.models.memory import Memory
from oldhand.rules.book import RuleBook
from oldhand.signals.commands import Command, parse

Moment = Literal["task", "read", "edit"]

_MOST = 0.75


class Due(NamedTuple):
    moment: Moment
    words: frozenset[str] = frozenset()
    """An edit must add all of these."""


def schedule(
    lessons: Sequence[Memory],
    recent: Sequence[Footprint],
    met: Callable[[Memory], Collection[str]],
    rules: RuleBook,
) -> dict[str, Due]:
    """By key; without those that are not to be told ahead.

    A linter's rule is broken in few sessions and holds all the same, so it goes by the code: it
    comes with an edit that looks like the lines that broke it.
    """
    rule, due = rules.recall, dict[str, Due]()
    broken: dict[str, list[Sighting]] = defaultdict(list)
    for sighting in (s for session in recent for s in session.sightings if s.kind == "rule"):
        broken[footprint.identity_of(sighting.shape)].append(sighting)
    lint_rules = sorted((m for m in lessons if m.id in broken), key=lambda m: -len(broken[m.id]))
    for place, lesson in enumerate(lint_rules):
        sightings = broken[lesson.id]
        words = _shared_words(sightings)
        editing = sum(session.first([sightings[-1].step]) is not None for session in recent)
        is_usual = place < rule.rules_for_any_edit and len(sightings) >= rule.rule_share * editing
        if len(sightings) >= rule.rule_sessions and (words or is_usual):
            due[lesson.key] = Due("edit", words)
    for lesson in (lesson for lesson in lessons if lesson.id not in broken):
        if moment := _moment_for(lesson, recent, met(lesson), rules):
            due[lesson.key] = Due(moment)
    return due


def _shared_words(sightings: Sequence[Sighting]) -> frozenset[str]:
    quoted = [sighting.words for sighting in sightings if sighting.words]
    counts = Counter(word for words in quoted for word in words)
    return frozenset(word for word, n in counts.items() if n > 1 and n >= _MOST * len(quoted))


def _moment_for(
    lesson: Memory, recent: Sequence[Footprint], met: Collection[str], rules: RuleBook
) -> Moment | None:
    """None if few sessions come near it, or those that did have lately had no need of it.

    `met` are the sessions that hit its trap or took its advice.
    """
    rule, steps = rules.recall, steps_of(lesson, recent)
    steps += [job for step in steps for command in parse(step, rules) for job in jobs_of(command)]
    # Work moves on, so a session counts for less with each one that follows it.
    latest = enumerate(reversed(recent[-rule.window :]))
    taken = [(0.5 ** (age / rule.half_life), each, each.first(steps)) for age, each in latest]
    if not steps or not taken:
        return "task"
    since = takewhile(lambda each: each[1].session not in met, taken)
    unneeded = sum(step is not None for _, _, step in since)
    if unneeded >= rule.patience + rule.patience_per_hit * len(met):
        return None
    stacks = lesson.stacks or [footprint.ANY]
    marks: dict[Moment, list[str]] = {
        "task": [],
        "read": [footprint.reading(stack) for stack in stacks],
        "edit": [footprint.editing(stack) for stack in stacks],
    }
    if lesson.scope and lesson.stacks:
        # It is told only to work in its part of the project, so other work says nothing of it.
        there = [*marks["read"], *marks["edit"], *steps]
        taken = [each for each in taken if each[1].first(there) is not None]
    near = sum(weight for weight, _, step in taken if step is not None)
    chances: dict[Moment, float] = {}
    for moment, mark in marks.items():
        reached = in_time = 0.0
        for weight, session, step in taken:
            if (at := session.first(mark) if mark else 0) is not None:
                reached += weight
                in_time += weight * (step is not None and step >= at)
        if in_time and in_time >= rule.in_time_share * near:
            chances[moment] = in_time / reached
    likely = (moment for moment, chance in chances.items() if chance >= rule.likely)
    best = max(chances, key=chances.__getitem__, default=None)
    return next(likely, best if best and chances[best] >= rule.least_likely else None)


def steps_of(lesson: Memory, recent: Sequence[Footprint]) -> list[str]:
    """What a session does when it comes near the trap, whether or not it takes the advice."""
    if lesson.id.startswith(footprint.RECURRING):
        seen = (s for session in recent for s in session.sightings)
        return list({s.step: None for s in seen if footprint.identity_of(s.shape) == lesson.id})
    triggers = lesson.triggers
    if not triggers.commands:
        return [footprint.OWN_SCRIPT] * lesson.is_learned
    return [opening.removesuffix(" <file>") for opening in (*triggers.commands, *triggers.unless)]


def jobs_of(command: Command) -> list[str]:
    """`npm test` and `npm run test:unit` are one job, and tend to fall into the same traps."""
    return [footprint.doing(command.program, purpose) for purpose in sorted(command.purposes)]
