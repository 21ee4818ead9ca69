"""Whole projects: the recordings in `evals/stacks`, and real agent runs where they are at hand."""

import json
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
STACKS = ROOT / "evals" / "stacks"
REAL_RUNS = ROOT.parent / "shared" / "data" / "runs"
TRAPS = [json.loads(line) for line in (STACKS / "traps.jsonl").read_text().splitlines()]


def advice(lesson):
    """What to do, without the command that it comes before."""
    return lesson["description"].split(" before ")[0]


@pytest.mark.parametrize("project", sorted({trap["project"] for trap in TRAPS}))
def test_each_labelled_trap_becomes_one_lesson_that_warns_in_time(cli, project):
    report = json.loads(cli("replay", "--json", STACKS / "recorded" / f"{project}.jsonl").stdout)
    for trap in (trap for trap in TRAPS if trap["project"] == project):
        [lesson] = [
            lesson
            for lesson in report["lessons"]
            if all(re.search(fix, advice(lesson), re.I) for fix in trap["fix"])
            and lesson["repeats"]
        ]
        assert lesson["warned_before"] == lesson["repeats"] >= 5
    assert len(report["lessons"]) <= 3


@pytest.mark.skipif(not REAL_RUNS.is_dir(), reason="needs the real runs in ../shared/data")
def test_real_runs_are_warned_from_the_second_hit_on(cli):
    report = json.loads(cli("replay", "--json", REAL_RUNS / "sympy.jsonl.gz").stdout)
    lesson = report["lessons"][0]
    assert "bin/test" in lesson["description"]
    assert lesson["warned_before"] == lesson["repeats"] == 64
