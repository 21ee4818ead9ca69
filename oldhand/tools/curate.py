"""What a person does to the store by hand: remember and share."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from oldhand.errors import OldhandError
from oldhand.models.memory import MEMORY_TYPES, Memory
from oldhand.store.files.memory_file import MAX_FILE_BYTES
from oldhand.store.store import Store
from oldhand.text.secrets import redact
from oldhand.text.terms import slug
from oldhand.text.trim import clean, one_line, sentences
from oldhand.tools.importing import as_name
from oldhand.tools.recall import named
from oldhand.tools.update import editing

REMEMBERED = "remembered on"
"""Begins the source of a memory that was given to oldhand word for word."""

_MAX_DESCRIPTION = 150


class Wishes(NamedTuple):
    name: str = ""
    description: str = ""
    always: bool = False
    guarded_commands: tuple[str, ...] = ()


def drafted(text: str, kind: str, wishes: Wishes | None = None) -> Memory:
    if kind not in MEMORY_TYPES:
        raise OldhandError(f"unknown type {kind!r}; the types are {', '.join(MEMORY_TYPES)}")
    wishes = wishes or Wishes()
    body, name, description = (redact(clean(part)).strip() for part in (text, *wishes[:2]))
    if not body:
        raise OldhandError("there is nothing to remember: the text is empty")
    if len(body.encode()) > MAX_FILE_BYTES // 2:
        raise OldhandError(f"the text is larger than {MAX_FILE_BYTES // 2:,} bytes")
    description = one_line(description or [*sentences(body), body][0], _MAX_DESCRIPTION)
    return Memory.model_validate(
        {
            "name": as_name(name) or slug(description),
            "type": kind,
            "description": description,
            "body": body,
            "always": wishes.always or None,
            "guard": bool(wishes.guarded_commands),
            "triggers": {"commands": wishes.guarded_commands},
            "source": f"{REMEMBERED} {datetime.now(UTC).date()}",
        }
    )


def remember(store: Store, text: str, kind: str, wishes: Wishes | None = None) -> Memory:
    """Saying the same thing twice returns the first memory."""
    memory = drafted(text, kind, wishes)
    with editing(store, "remember") as editor:
        for other in editor.memories:
            if (other.type, other.body, other.triggers) == (kind, memory.body, memory.triggers):
                store.ledger.release(other.key, "unproven")
                return other
            if wishes and wishes.name.strip() and other.name == memory.name:
                raise OldhandError(
                    f"{other.name!r} is taken: edit {other.file}, or forget it first"
                )
        return editor.create(memory)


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
