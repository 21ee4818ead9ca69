"""First memories for a project, from its own files and commits. See `thresholds/seeding.yaml`."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

from oldhand.agents.checks.choices import decisions
from oldhand.agents.checks.systems import references
from oldhand.agents.checks.tree import Tree
from oldhand.models.memory import Memory


def seeds(root: Path, instructions: Sequence[Path], today: date) -> list[Memory]:
    tree = Tree(root)
    return [*references(tree, instructions, today), *decisions(tree, instructions, today)]
