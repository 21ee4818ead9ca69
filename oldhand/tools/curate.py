"""What a person does to the store by hand: remember, import, share."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from oldhand.errors import BadMemoryFile, OldhandError
from oldhand.models.memory import IMPORTED, MEMORY_TYPES, Memory
from oldhand.store.files import memory_file
from oldhand.store.files.memory_file import MAX_FILE_BYTES
from oldhand.store.store import Store
from oldhand.text.secrets import redact
from oldhand.text.terms import slug
from oldhand.text.trim import clean, one_line, sentences
from oldhand.tools.recall import named
from oldhand.tools.update import editing, stable_id

_MAX_DESCRIPTION = 150


class Wishes(NamedTuple):
    name: str = ""
    description: str = ""
    always: bool = False
    guarded_commands: tuple[str, ...] = ()


def remember(store: Store, text: str, kind: str, wishes: Wishes | None = None) -> Memory:
    """Saying the same thing twice returns the first memory."""
    if kind not in MEMORY_TYPES:
        raise OldhandError(f"unknown type {kind!r}; the types are {', '.join(MEMORY_TYPES)}")
    wishes = wishes or Wishes()
    body, name, description = (redact(clean(part)).strip() for part in (text, *wishes[:2]))
    if not body:
        raise OldhandError("there is nothing to remember: the text is empty")
    if len(body.encode()) > MAX_FILE_BYTES // 2:
        raise OldhandError(f"the text is larger than {MAX_FILE_BYTES // 2:,} bytes")
    description = one_line(description or [*sentences(body), body][0], _MAX_DESCRIPTION)
    memory = Memory.model_validate(
        {
            "name": _as_name(name) or slug(description),
            "type": kind,
            "description": description,
            "body": body,
            "always": wishes.always or None,
            "guard": bool(wishes.guarded_commands),
            "triggers": {"commands": wishes.guarded_commands},
            "source": f"remembered on {datetime.now(UTC).date()}",
        }
    )
    with editing(store, "remember") as editor:
        for other in editor.memories:
            if (other.type, other.body, other.triggers) == (kind, body, memory.triggers):
                store.ledger.release(other.key, "unproven")
                return other
            if name and other.name == memory.name:
                raise OldhandError(
                    f"{other.name!r} is taken: edit {other.file}, or forget it first"
                )
        return editor.create(memory)


def import_files(store: Store, files: Sequence[Path]) -> tuple[list[Memory], list[str]]:
    """Copy another tool's memory files in. Returns what was new or changed, and the problems.

    A copy follows its original until the user edits or forgets it.
    """
    imported, problems = [], []
    with editing(store, "import") as editor:
        copies = {memory.id: memory for memory in editor.memories}
        texts = {(memory.description, memory.body) for memory in editor.memories}
        for file in files:
            try:
                memory = memory_file.read(file)
            except (BadMemoryFile, OSError) as error:
                problems.append(f"{file}:{getattr(error, 'line', 1)}: {error}")
                continue
            identity = IMPORTED + stable_id("import", str(file.resolve()))
            if (memory.description, memory.body) in texts or store.evidence.was_forgotten(identity):
                continue
            texts.add((memory.description, memory.body))
            fields = {"id": identity, "name": _as_name(memory.name) or slug(memory.description)}
            memory = memory.model_copy(update={**fields, "source": f"imported from {file.name}"})
            if identity not in copies:
                imported.append(editor.create(memory))
            elif (revised := editor.revise(copies[identity], memory)) is not copies[identity]:
                imported.append(revised)
    return imported, problems


def share(store: Store, names: Sequence[str], *, force: bool = False) -> list[Memory]:
    """Move memories into the checkout: all of them, or none."""
    with editing(store, "share") as editor:
        memories = dict.fromkeys(named(store, name) for name in names)
        shared = []
        for memory in memories:
            if memory.file and store.project.folder_of(memory.file) in store.project.team_folders:
                shared.append(memory)
                continue
            can_force = memory.type not in ("user", "task")
            if memory.why_private and not (force and can_force):
                hint = "; use --force to share it anyway" if can_force else ""
                raise OldhandError(f"{memory.name} {memory.why_private}{hint}")
            shared.append(editor.share(memory))
        return shared


def _as_name(words: str) -> str:
    return re.sub(r"\W+", "-", words.lower()).strip("-")[:56]
