"""`replay`."""

import logging
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from oldhand.cli.output import fields, print_json, with_progress
from oldhand.cli.projects import client_environment
from oldhand.engine import backfill
from oldhand.engine.replay import LessonScore, Replay, replay
from oldhand.harnesses import registry, stream
from oldhand.models.event import Event
from oldhand.settings import Settings
from oldhand.text.counting import count
from oldhand.text.trim import without_emphasis

_OUTCOMES = ("repeats", "warned_before", "told_at_failure", "missed")

_log = logging.getLogger(__name__)


def run(directory: Path | None, paths: list[Path], each: bool, as_json: bool) -> int:
    files = stream.event_files(paths) if paths else _own_transcripts(directory or Path())
    if not (files or paths):
        _log.info("found no transcripts of this project; to name some: oldhand replay FILE")
        if not as_json:
            return 0
    projects = [[file] for file in files] if each and paths else [files]
    each = each and bool(paths)
    results, problems = [], list[str]()
    for number, project in enumerate(projects):
        events = with_progress(_events(project, problems), "events")
        result = replay(events, Settings.from_environment())
        problems += result.problems
        results.append({"files": list(map(str, project)), **_as_json(result)})
        if not as_json:
            heading = ("\n" if number else "") + f"== {project[0]}\n" if each else ""
            print(heading + "\n".join(_as_text(result)), flush=True)
    if as_json:
        print_json(results if each else results[0])
    return 1 if problems else 0


def _own_transcripts(directory: Path) -> list[Path]:
    return backfill.find_history(directory, client_environment()).oldest_first()


def _events(files: Sequence[Path], problems: list[str]) -> Iterator[Event]:
    seen: set[tuple[str, str]] = set()
    for file in files:
        if file != stream.STANDARD_INPUT and (harness := registry.for_transcript(file)):
            yield from backfill.unseen_events(file, harness, seen, problems)
            continue
        for item in stream.read_file(file):
            if isinstance(item, Event):
                yield item
            else:
                problems.append(str(item))
                _log.warning("%s", item)


def _totals(scores: Sequence[LessonScore]) -> dict[str, int]:
    return {name: sum(getattr(score, name) for score in scores) for name in _OUTCOMES}


def _as_json(result: Replay) -> dict[str, object]:
    return {
        "sessions": result.sessions,
        "events": result.events,
        "task_summaries": result.task_summaries,
        **_totals(result.lessons),
        "tokens_per_session": round(result.tokens / max(result.sessions, 1), 1),
        "notes": [{**fields(note), "file": None} for note in result.notes],
        "lessons": [
            {**fields(s.lesson), "file": None, **_totals([s]), "sessions_told": s.sessions_told}
            for s in result.lessons
        ],
    }


def _as_text(result: Replay) -> Iterator[str]:
    yield f"Replayed {count(result.sessions, 'session')} ({count(result.events, 'event')})."
    summaries = count(result.task_summaries, "task summary", "task summaries")
    notes = f", {count(len(result.notes), 'other note')}" if result.notes else ""
    yield f"Learned {count(len(result.lessons), 'lesson')}{notes} and {summaries}."
    yield from (f"  {note.type}: {note.description}" for note in result.notes)
    for score in result.lessons:
        yield f"\n{score.lesson.name}"
        yield textwrap.indent(without_emphasis(score.lesson.body).replace("\n\n", "\n"), "  ")
        yield f"  → {_outcome([score])}"
    if result.first_injection:
        yield "\nThe first text injected:"
        yield textwrap.indent(result.first_injection, "  ")
    yield f"\nRepeated failures: {_outcome(result.lessons)}"
    yield f"Cost: {result.tokens / max(result.sessions, 1):.0f} injected tokens a session."


def _outcome(scores: Sequence[LessonScore]) -> str:
    totals = _totals(scores)
    if not totals["repeats"]:
        return "not hit again in these sessions."
    return (
        "{warned_before} of {repeats} warned before the failing call, "
        "{told_at_failure} told as it failed, {missed} missed."
    ).format(**totals)
