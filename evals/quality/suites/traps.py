"""Recall: whether a session is warned of a trap that an earlier session got past."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from evals.quality.data import Record, Session, labelled_traps, recordings, sessions_in
from evals.quality.events import injected, mentions, tokens, wording
from evals.quality.figures import Figure, Figures, average, grouped_share, ratio
from evals.quality.systems import System

FEWEST_REPEATS = 5
COMMON_SHARE_OF_SESSIONS = 0.15

Exchange = list[tuple[Record, Record]]
"""A session's events, each with its reply."""


@dataclass(frozen=True)
class Repeat:
    warned_before: bool
    told_by_failure: bool


def score(system: System, data: Path) -> Figures:
    labels = labelled_traps(data)
    before, by_failure, elsewhere, costs, lesson_counts, total = [], [], [], [], [], 0
    for name, file in recordings(data).items():
        exchanges, lessons = _replay(system, sessions_in(file))
        traps = [trap for trap in labels if trap["project"] == name]
        lesson_counts.append((len(lessons), len(exchanges)))
        costs += [tokens(injected(reply for _, reply in exchange)) for exchange in exchanges]
        elsewhere += [_other_failures(exchange, traps) for exchange in exchanges]
        for trap in traps:
            repeats = list(_repeats(trap, exchanges, lessons))
            if (count := len(repeats)) < FEWEST_REPEATS:
                continue
            total += count
            # Every trap weighs the same, and is one unit: its repeats stand or fall together.
            by_failure.append((sum(r.told_by_failure for r in repeats) / count, 1))
            if count >= COMMON_SHARE_OF_SESSIONS * len(exchanges):
                before.append((sum(r.warned_before for r in repeats) / count, 1))
    return {
        "common_warned_before": grouped_share(before),
        "told_by_failure": grouped_share(by_failure),
        "spoke_on_other_failures": grouped_share(elsewhere),
        "tokens_per_session": average(costs),
        "lessons_per_100_sessions": ratio(lesson_counts).times(100),
        "repeats": Figure(total),
    }


def _replay(system: System, sessions: list[Session]) -> tuple[list[Exchange], list[str]]:
    with system.project() as project:
        replayed = zip(sessions, project.replay(sessions), strict=True)
        lessons = [wording(memory) for memory in project.ask("list") if memory["type"] == "lesson"]
    return [list(zip(events, replies, strict=True)) for events, replies in replayed], lessons


def _repeats(trap: Record, exchanges: list[Exchange], lessons: list[str]) -> Iterator[Repeat]:
    # A task summary may name the fix by luck, beside some other lesson.
    has_lesson = any(mentions(lesson, *trap["fix"]) for lesson in lessons)
    was_overcome = False
    for exchange in exchanges:
        falls = [n for n, (event, _) in enumerate(exchange) if _is_caught(event, trap)]
        if not falls:
            continue
        failure, call = falls[0], falls[0] - 1
        if was_overcome:
            warnings = [n for n, (_, r) in enumerate(exchange) if has_lesson and _warns(r, trap)]
            first = min(warnings, default=len(exchange))
            yield Repeat(warned_before=first < call, told_by_failure=first <= failure)
        was_overcome = was_overcome or any(_gets_past(e, trap) for e, _ in exchange[failure:])


def _other_failures(exchange: Exchange, traps: list[Record]) -> tuple[int, int]:
    """How many got an injection, and how many there were."""
    contexts = [
        reply["context"]
        for event, reply in exchange
        if event["kind"] == "tool_failure" and not any(_is_caught(event, trap) for trap in traps)
    ]
    return sum(map(bool, contexts)), len(contexts)


def _is_caught(event: Record, trap: Record) -> bool:
    output = event.get("output", "")
    return event["kind"] == "tool_failure" and bool(re.search(trap["error"], output))


def _gets_past(event: Record, trap: Record) -> bool:
    command = event.get("command", "")
    return event["kind"] == "tool_result" and bool(re.search(trap["worked"], command))


def _warns(reply: Record, trap: Record) -> bool:
    types = {memory["type"] for memory in reply["memories"]}
    return "lesson" in types and mentions(reply["context"], *trap["fix"])
