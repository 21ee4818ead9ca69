"""What a person does to the store by hand: remember, share."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime

from oldhand.errors import OldhandError
from oldhand.models.memory import MEMORY_TYPES, Memory
from oldhand.store.memory_file import MAX_FILE_BYTES
from oldhand.store.store import Store
from oldhand.text.secrets import redact
from oldhand.text.terms import slug
from oldhand.text.trim import clean, one_line, sentences
from oldhand.tools.recall import named
from oldhand.tools.update import editing

_MAX_DESCRIPTION = 150
_MACHINE_PATH = re.compile(r"(?<![\w.:/>-])(?:~|/(?:home|Users|root|opt|usr|nix|mnt|var))/[\w./-]+")


def remember(store: Store, text: str, kind: str, name: str = "", description: str = "") -> Memory:
    """Saying the same thing twice returns the first memory."""
    if kind not in MEMORY_TYPES:
        raise OldhandError(f"unknown type {kind!r}; the types are {', '.join(MEMORY_TYPES)}")
    body, name, description = (redact(clean(part)).strip() for part in (text, name, description))
    if not body:
        raise OldhandError("there is nothing to remember: the text is empty")
    if len(body.encode()) > MAX_FILE_BYTES // 2:
        raise OldhandError(f"the text is larger than {MAX_FILE_BYTES // 2:,} bytes")
    description = one_line(description or [*sentences(body), body][0], _MAX_DESCRIPTION)
    memory = Memory.model_validate(
        {
            "name": re.sub(r"\W+", "-", name.lower()).strip("-")[:56] or slug(description),
            "type": kind,
            "description": description,
            "body": body,
            "source": f"remembered on {datetime.now(UTC).date()}",
        }
    )
    with editing(store, "remember") as editor:
        for other in editor.memories:
            if (other.type, other.body) == (kind, body):
                return other
            if name and other.name == memory.name:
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
            if memory.type in ("user", "task"):
                raise OldhandError(
                    f"{memory.name} is a {memory.type} memory, and those stay private"
                )
            path = _MACHINE_PATH.search(memory.body) if memory.type == "lesson" else None
            if path and not force:
                raise OldhandError(
                    f"{memory.name} seems to be about this machine ({path[0]}); "
                    "use --force to share it anyway"
                )
            shared.append(editor.share(memory))
        return shared
