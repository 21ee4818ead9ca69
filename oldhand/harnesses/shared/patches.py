"""Every client's edit as one small patch: a header for each file, then the lines added."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from oldhand.models.event import MAX_TEXT_CHARACTERS
from oldhand.text.json_fields import Json, mappings, string

PATH_KEYS = ("file_path", "filePath", "path", "absolute_path", "notebook_path")
_WHOLE = ("content", "file_text")
_OLD = ("old_string", "old_str", "oldString")
_NEW = ("new_string", "new_str", "newString", "new_source", "insert_text", "newCode", "code")
_HEADER = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)$", re.M)
_MAX_LINES = 200
_MAX_LINE_LENGTH = 300


@dataclass(frozen=True)
class Change:
    path: str
    added: Sequence[str] = ()
    verb: str = "Update"


def changes_in(arguments: Json) -> list[Change]:
    patch = string(arguments, "patch", "patchText", "input", "command")
    if _HEADER.search(patch):
        parts = _HEADER.split(patch)[1:]
        sections = zip(parts[::3], parts[1::3], parts[2::3], strict=True)
        return [Change(path.strip(), added_in(body), verb) for verb, path, body in sections]
    edits = mappings(arguments.get("edits") or arguments.get("replacements")) or [arguments]
    changes = (_change(edit, string(arguments, *PATH_KEYS)) for edit in edits)
    return [change for change in changes if change.path]


def added_in(diff: str) -> list[str]:
    lines = diff.split("\n")
    return [line[1:] for line in lines if line.startswith("+") and not line.startswith("+++ ")]


def as_patch(changes: Iterable[Change]) -> str:
    return "\n".join(line for change in changes for line in _lines(change))


def added_text(changes: Iterable[Change]) -> str:
    """Whole lines only, as many as an event holds."""
    lines, room = [], MAX_TEXT_CHARACTERS
    for line in (line for change in changes for line in change.added):
        if (room := room - len(line) - 1) < 0:
            break
        lines.append(line)
    return "\n".join(lines)


def _change(edit: Json, default_path: str) -> Change:
    path = string(edit, *PATH_KEYS) or default_path
    if any(key in edit for key in _WHOLE):
        return Change(path, string(edit, *_WHOLE).splitlines(), "Add")
    old = set(string(edit, *_OLD).splitlines())
    return Change(path, [line for line in string(edit, *_NEW).splitlines() if line not in old])


def _lines(change: Change) -> Iterator[str]:
    yield f"*** {change.verb} File: {change.path}"
    # A long line is left out, not cut: half of a secret would escape redaction.
    short = [line for line in change.added if len(line) <= _MAX_LINE_LENGTH]
    yield from (f"+{line}" for line in short[:_MAX_LINES])
