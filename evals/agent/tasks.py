"""Tasks with SWE-bench's fields, as sequences."""

import json
from pathlib import Path

from evals.quality.data import Record, records

_REQUIRED = ("instance_id", "repo", "base_commit", "created_at", "problem_statement")


def sequences(file: Path) -> dict[str, list[Record]]:
    """Each repository's tasks, oldest first."""
    tasks = records(file)
    for number, task in enumerate(tasks, 1):
        if missing := [field for field in _REQUIRED if field not in task]:
            raise ValueError(f"task {number} has no {missing[0]}")
    if len({task["instance_id"] for task in tasks}) < len(tasks):
        raise ValueError("an instance_id occurs twice")
    by_repository: dict[str, list[Record]] = {}
    for task in sorted(tasks, key=lambda task: task["created_at"]):
        by_repository.setdefault(task["repo"], []).append(task)
    return by_repository


def tests_of(task: Record) -> list[str]:
    # The published data sets hold these lists as JSON text.
    lists = (task.get(field, []) for field in ("FAIL_TO_PASS", "PASS_TO_PASS"))
    return [test for x in lists for test in (json.loads(x) if isinstance(x, str) else x)]
