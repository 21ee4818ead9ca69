"""One note of another tool, as a memory."""

from pathlib import Path
from typing import Any, NamedTuple

from oldhand.errors import BadMemoryFile
from oldhand.models.memory import Memory
from oldhand.store.files import memory_file
from oldhand.text.secrets import redact
from oldhand.text.trim import clean, one_line

_MAX_DESCRIPTION = 300


class Original(NamedTuple):
    memory: Memory | None
    why_left_out: str = ""
    key: str = ""
    """Tells it from the others in an export, and is the same in every later export."""


def left_out(why: str, key: str = "") -> Original:
    return Original(None, why, key)


def note(name: str, description: str, body: str, *, key: str = "", **fields: Any) -> Original:
    """A fact about this project. It can set no guard or check, and reaches no other project."""
    if len(body) + len(description) > memory_file.MAX_FILE_BYTES:
        raise BadMemoryFile(f"a note is larger than {memory_file.MAX_FILE_BYTES:,} bytes")
    # Redacted before it is cut, since half a secret is no longer recognised.
    name, description, body = (redact(clean(text)).strip() for text in (name, description, body))
    description = one_line(description, _MAX_DESCRIPTION) or memory_file.first_line(body)
    if not (body and description):
        return left_out("empty", key)
    said = {"name": one_line(name, memory_file.MAX_NAME), "description": description, "body": body}
    memory = Memory.model_validate({"type": "project", **said, **fields})
    stored = memory_file.parse(memory_file.render(memory), Path("note.md"))
    return Original(stored.model_copy(update={"name": memory.name}), key=key)
