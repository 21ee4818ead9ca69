"""What each task came to, kept on disk and summed up."""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from evals.quality.data import records
from evals.quality.figures import Figure, Figures, average, share


@dataclass(frozen=True)
class Outcome:
    """The first three fields are a prediction, as SWE-bench's harness reads it."""

    instance_id: str
    model_name_or_path: str
    model_patch: str
    resolved: bool | None
    exit_status: str
    steps: int
    tokens: int
    injections: int


class Arm:
    """Memory off, or on at one depth."""

    def __init__(self, out: Path, depth: int | None) -> None:
        self.depth = depth
        self.name = "off" if depth is None else f"depth-{depth}"
        self.folder = out / self.name
        self._predictions = self.folder / "predictions.jsonl"

    def record(self, outcome: Outcome) -> None:
        with self._predictions.open("a", encoding="utf-8") as file:
            print(json.dumps(asdict(outcome)), file=file)

    def outcomes(self) -> list[Outcome]:
        if not self._predictions.exists():
            return []
        outcomes = [Outcome(**fields) for fields in records(self._predictions)]
        if not (report := self.folder / "harness.json").exists():
            return outcomes
        grades = json.loads(report.read_bytes())
        verdicts = {name: name in grades["resolved_ids"] for name in grades["submitted_ids"]}
        return [replace(o, resolved=verdicts.get(o.instance_id, o.resolved)) for o in outcomes]


def summary(outcomes: list[Outcome], without_memory: list[Outcome]) -> Figures:
    graded = {o.instance_id: o.resolved for o in outcomes if o.resolved is not None}
    control = [o for o in without_memory if o.resolved is not None and o.instance_id in graded]
    return {
        "tasks": Figure(len(outcomes)),
        "graded": Figure(len(graded)),
        "resolved": share(list(graded.values())),
        # Paired by task, which takes the tasks' difficulty out of the interval.
        "gain_over_off": average([graded[o.instance_id] - o.resolved for o in control]),
        "steps": average([o.steps for o in outcomes]),
        "tokens": average([o.tokens for o in outcomes]),
        "injections": average([o.injections for o in outcomes]),
    }
