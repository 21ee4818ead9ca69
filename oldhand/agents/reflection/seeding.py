"""Start a store with what the repository's own files and history show."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

from oldhand.agents.checks.seeds import seeds
from oldhand.agents.judges.local.relations import relate
from oldhand.agents.reflection.marks import marks_of
from oldhand.models.memory import Memory
from oldhand.store.store import Store
from oldhand.tools.update import Editor, stable_id


def seed(store: Store, editor: Editor, instructions: Sequence[Path]) -> list[Memory]:
    """What is known already, or was once seeded and then removed, is left out."""
    created = []
    for found in seeds(store.project.root, instructions, date.today()):
        memory = found.model_copy(update={"id": stable_id("seed", found.description)})
        is_unwanted = any(map(store.evidence.was_forgotten, marks_of(memory)))
        if is_unwanted or store.changes.was_written(memory.key):
            continue
        near = editor.near(memory.description, 3)
        if all(relate(other, memory).kind == "distinct" for other in near):
            created.append(editor.create(memory))
    return created
