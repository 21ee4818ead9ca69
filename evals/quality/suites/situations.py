"""Recall: what is injected from a folder of memories, when one applies and when none does."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from evals.quality.data import Record, records
from evals.quality.events import injected, tokens, whole_session
from evals.quality.figures import Figures, average, grouped_share, share
from evals.quality.systems import System


@dataclass(frozen=True)
class Outcome:
    wanted: set[str]
    shown: set[str]
    judged: set[str]
    """What was shown, less what the labels call harmless."""
    tokens: float


def score(system: System, data: Path) -> Figures:
    by_folder: dict[str, list[Record]] = {}
    for case in records(data / "situations.jsonl"):
        by_folder.setdefault(case["folder"], []).append(case)
    outcomes = [
        outcome
        for name, cases in by_folder.items()
        for outcome in _try(system, data / "folders" / name, cases)
    ]
    return {
        "recalled": share([not o.shown.isdisjoint(o.wanted) for o in outcomes if o.wanted]),
        "silent_when_none": share([not o.judged for o in outcomes if not o.wanted]),
        "precision": grouped_share([(len(o.judged & o.wanted), len(o.judged)) for o in outcomes]),
        "tokens_per_case": average([o.tokens for o in outcomes]),
    }


def _try(system: System, folder: Path, cases: list[Record]) -> Iterator[Outcome]:
    folder = folder.resolve(strict=True)
    sessions = [whole_session(f"s{n}", *case["events"]) for n, case in enumerate(cases)]
    with system.project() as project:
        for file in filter(Path.is_file, folder.rglob("*")):
            project.plant(file.relative_to(folder), file.read_bytes())
        replayed = project.replay(sessions, learn=False)
    for case, replies in zip(cases, replayed, strict=True):
        shown = _names([m["file"] or m["name"] for reply in replies for m in reply["memories"]])
        judged = shown - _names(case["harmless"])
        yield Outcome(_names(case["applies"]), shown, judged, tokens(injected(replies)))


def _names(files: list[str]) -> set[str]:
    return {Path(file).name for file in files}
