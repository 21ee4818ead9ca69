"""Whole projects: the recordings in `evals/stacks`, and real agent runs where they are at hand."""

import json
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
STACKS = ROOT / "evals" / "stacks"
REAL_RUNS = ROOT.parent / "shared" / "data" / "runs"
TRAPS = [json.loads(line) for line in (STACKS / "traps.jsonl").read_text().splitlines()]
WARNED = {
    "npm": (4, 5),
    "go": (3, 4),
    "gradle": (None, 3),
    "cargo": (1, 4),
    "ruby": (4, 6),
    "monorepo": (1, 5),
}
"""For each project's two traps, the fewest repeats that are warned of in time. A flag takes two
sessions to learn. `gradle` exists, so running its wrapper instead is no fix."""


def advice(lesson):
    """What to do, without the command that it comes before."""
    return lesson["description"].split(" before ")[0]


@pytest.mark.parametrize("project", sorted({trap["project"] for trap in TRAPS}))
def test_each_proven_trap_becomes_a_lesson_that_warns(cli, project):
    report = json.loads(cli("replay", "--json", STACKS / "recorded" / f"{project}.jsonl").stdout)
    traps = (trap for trap in TRAPS if trap["project"] == project)
    for trap, fewest in zip(traps, WARNED[project], strict=True):
        warned = [
            lesson["warned_before"]
            for lesson in report["lessons"]
            if all(re.search(fix, advice(lesson), re.I) for fix in trap["fix"])
        ]
        assert not warned if fewest is None else sum(warned) >= fewest, trap["teaches"]
    assert len(report["lessons"]) <= 3


@pytest.mark.skipif(not REAL_RUNS.is_dir(), reason="needs the real runs in ../shared/data")
@pytest.mark.only_with_all
def test_real_runs_are_warned_from_the_second_hit_on(cli):
    report = json.loads(cli("replay", "--json", REAL_RUNS / "sympy.jsonl.gz").stdout)
    lesson = report["lessons"][0]
    assert "bin/test" in lesson["description"]
    assert lesson["warned_before"] == lesson["repeats"] == 64
