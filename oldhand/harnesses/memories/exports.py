"""Exports of claude-mem, and of mem0 and its OpenMemory."""

import contextlib
import io
import json
import re
import zipfile
from collections.abc import Callable, Collection, Sequence
from datetime import date
from typing import Any

from oldhand.errors import BadMemoryFile
from oldhand.harnesses.memories.original import Original, left_out, note
from oldhand.text.json_fields import Json, mapping, mappings, moment, string, strings

MAX_BYTES = 50_000_000
MAX_NOTES = 2_000
_MAX_BRACKETS = 1_000_000
"""Once read, each `{}` takes far more room than its two bytes."""

CLAUDE_MEM = re.compile(r'"totalObservations"\s*+:|"observations"\s*+:\s*+\[')
MEM0 = re.compile(r'"memory"\s*+:\s*+"|"memories"\s*+:\s*+\[')
"""Each finds the signs of an export in the opening of a file."""

_WORK_DONE = ("feature", "refactor", "change")
_LASTING_CONCEPTS = {"gotcha", "trade-off", "why-it-exists"}
_A_LOG = "a log of work done"


def read(content: bytes, project_names: Collection[str]) -> list[Original]:
    is_archive = content.startswith(b"PK") and len(content) <= MAX_BYTES
    document = _document(_unzipped(content) if is_archive else content)
    fields = mapping(document)
    if isinstance(fields.get("observations"), list):
        return _claude_mem(fields, project_names)
    records = mappings(fields.get("results", fields.get("memories")) if fields else document)
    if not any(map(_is_mem0s, records)):
        raise BadMemoryFile("it holds no memories of claude-mem or mem0")
    if len({string(record, "user_id") for record in records} - {""}) > 1:
        raise BadMemoryFile("it holds the memories of several users; export those of one")
    return _read_each(records, "mem0", _why_not_from_mem0, _from_mem0)


def _claude_mem(export: Json, project_names: Collection[str]) -> list[Original]:
    records = mappings(export["observations"])
    projects = {_project(record) for record in records}
    if len(projects) > 1 and not (projects := projects.intersection(project_names)):
        raise BadMemoryFile("it holds several projects, none named like this one; export one")

    def why_not(record: Json) -> str:
        if _project(record) not in projects:
            return "about another project"
        kind, concepts = string(record, "type"), _listed(record.get("concepts"))
        lasts = kind not in _WORK_DONE and _LASTING_CONCEPTS.intersection(concepts)
        return "" if kind == "decision" or lasts else _A_LOG

    logs = [*mappings(export.get("summaries")), *mappings(export.get("prompts"))]
    kept = _read_each(records, "claude-mem", why_not, _from_claude_mem)
    return kept + [left_out(_A_LOG, "claude-mem")] * len(logs)


def _project(record: Json) -> str:
    """A worktree's is `project/worktree`."""
    return string(record, "project").partition("/")[0]


def _from_claude_mem(record: Json, key: str) -> Original:
    """Its facts stand alone, while its narrative tells of the session."""
    title, facts = string(record, "title"), [f"- {fact}" for fact in _listed(record.get("facts"))]
    details = "\n".join(facts) or string(record, "narrative", "text")
    body = f"{string(record, 'subtitle')}\n\n{details}".strip() or title
    return note("", title, body, key=key, updated=_day(record, "created_at"))


def _is_mem0s(record: Json) -> bool:
    """Chat messages have `content` too, and lists of machines `memory`."""
    text = string(record, "memory") or ("state" in record and string(record, "content"))
    return bool(text and string(record, "id", "user_id"))


def _why_not_from_mem0(record: Json) -> str:
    if string(record, "state") not in ("", "active"):
        return "paused, archived or deleted"
    is_procedural = mapping(record.get("metadata")).get("memory_type") == "procedural_memory"
    return _A_LOG if is_procedural else "kept for one run only" * bool(record.get("run_id"))


def _from_mem0(record: Json, key: str) -> Original:
    updated, until = _day(record, "updated_at", "created_at"), _day(record, "expiration_date")
    if record.get("expiration_date") and not until:
        return left_out("its `expiration_date` is not YYYY-MM-DD", key)
    return note("", "", string(record, "memory", "content"), key=key, updated=updated, until=until)


def _read_each(
    records: Sequence[Json],
    tool: str,
    why_not: Callable[[Json], str],
    convert: Callable[[Json, str], Original],
) -> list[Original]:
    judged = [(record, why_not(record), f"{tool} {_identity(record)}") for record in records]
    if sum(not why for _, why, _ in judged) > MAX_NOTES:
        raise BadMemoryFile(f"it holds more than {MAX_NOTES:,} notes; export fewer at a time")
    found = []
    for record, why, key in judged:
        try:
            found.append(left_out(why, key) if why else convert(record, key))
        except BadMemoryFile as error:
            found.append(left_out(str(error), key))
    return found


def _identity(record: Json) -> str:
    """A number is unique in one database only, so the time goes with it."""
    identity = record.get("id")
    if type(identity) is int:
        return f"{identity} {string(record, 'created_at')}"
    return string(record, "id", "memory", "content", "title", "text")


def _listed(value: object) -> list[str]:
    """claude-mem keeps a list as JSON text."""
    with contextlib.suppress(ValueError, RecursionError):
        value = json.loads(value) if isinstance(value, str) else value
    return strings(value)


def _day(record: Json, *keys: str) -> date | None:
    time = moment(string(record, *keys))
    return time.date() if time else None


def _unzipped(content: bytes) -> bytes:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive, archive.open("memories.json") as file:
            return file.read(MAX_BYTES + 1)
    except Exception:  # for a damaged archive, each decompressor raises its own
        raise BadMemoryFile("it is no archive with a readable `memories.json`") from None


def _document(content: bytes) -> Any:
    if len(content) > MAX_BYTES:
        raise BadMemoryFile(f"it is larger than {MAX_BYTES:,} bytes; export fewer at a time")
    if content.count(b"{") + content.count(b"[") > _MAX_BRACKETS:
        raise BadMemoryFile(f"it has more than {_MAX_BRACKETS:,} parts; export fewer at a time")
    try:
        return json.loads(content)
    except json.JSONDecodeError as error:
        raise BadMemoryFile(f"it is not valid JSON: {error.msg}", error.lineno) from None
    except UnicodeDecodeError:
        raise BadMemoryFile("it is not valid UTF-8; save it as UTF-8") from None
    except (ValueError, RecursionError):
        raise BadMemoryFile("its JSON is nested too deeply, or has too long a number") from None
