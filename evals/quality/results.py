"""Run a suite on a system, and show the results."""

import time
from dataclasses import dataclass, field
from pathlib import Path

from evals.quality.conversation import SystemFailed
from evals.quality.figures import Figure, Figures
from evals.quality.suites import SUITES
from evals.quality.systems import System
from evals.quality.table import table
from evals.quality.usage import ModelUsage


@dataclass
class Result:
    suite: str
    system: str
    figures: Figures = field(default_factory=dict)
    model: ModelUsage | None = None
    error: str | None = None

    @property
    def is_sound(self) -> bool:
        """Whether the figures are those of the system that they are listed under."""
        return not self.error and not (self.model and self.model.fallbacks)


def measure(suite: str, system: System, data: Path) -> Result:
    system.usage = ModelUsage()
    result = Result(suite, system.name, model=system.usage if system.name == "model" else None)
    start = time.monotonic()
    try:
        result.figures = SUITES[suite](system, data)
    except (SystemFailed, FileNotFoundError) as error:
        result.error = str(error)
    else:
        result.figures["seconds"] = Figure(time.monotonic() - start)
    return result


def as_text(results: list[Result]) -> str:
    systems = list(dict.fromkeys(result.system for result in results))
    cells: dict[tuple[str, str], dict[str, str]] = {}
    for result in results:
        for name, figure in result.figures.items():
            mark = "" if result.is_sound else " *"
            cells.setdefault((result.suite, name), {})[result.system] = f"{figure}{mark}"
    rows = [[*key, *(row.get(system, "") for system in systems)] for key, row in cells.items()]
    notes = ["Brackets hold 95% confidence intervals.", *filter(None, map(_note, results))]
    return "\n".join([table([["suite", "figure", *systems], *rows]), "", *notes])


def _note(result: Result) -> str:
    if result.error:
        return f"{result.suite}, {result.system}: not scored: {result.error}"
    if not (usage := result.model):
        return ""
    spent = f"{result.suite}, model: {usage.requests:,} requests, {usage.tokens:,} tokens"
    if usage.fallbacks:
        return f"* {spent}; the local judge answered in part or in full: {usage.fallbacks[0]}"
    return spent if usage.requests else f"{spent}; these figures are the local judge's"
