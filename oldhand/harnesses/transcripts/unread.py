"""Tell a transcript that no reader understands from the other files that clients keep."""

import re
from pathlib import Path

from oldhand.harnesses.shared.records import first_text, opening
from oldhand.text.json_fields import mapping

_SIDE_FILES = (
    *("history.jsonl", "session_index.jsonl", "journal.jsonl", "logs.json", "checkpoint-*.json"),
    *("sessions-index.json", "*.meta.json", "tool-results/*", "checkpoints/*"),
)
_SNIFFED = 256_000
_SPEAKER = r'"(?:role|type|speaker|author|sender|from)"\s*+:\s*+"(?:%s)"'
_MODEL = r"assistant(?:\.message)?|model|gemini|agent_message"
_REPLY = re.compile(_SPEAKER % _MODEL, re.I)
_TALK = re.compile(
    _SPEAKER % f"user|human|{_MODEL}" + r'|"(?:messages|turns|requests|conversation)"\s*+:\s*+\[',
    re.I,
)


def may_be_a_transcript(path: Path) -> bool:
    """Of a file that no client recognises."""
    if any(path.match(pattern) for pattern in _SIDE_FILES):
        return False
    suffixes = [suffix.lower() for suffix in path.suffixes]
    if {".jsonl", ".ndjson"}.isdisjoint(suffixes) or suffixes[-1] == ".lock":
        return suffixes[-1:] == [".json"] and bool(_TALK.search(first_text(path, _SNIFFED)))
    text = first_text(path, _SNIFFED)
    return bool(_TALK.search(text) or (text.strip() and not _is_bookkeeping(path)))


def holds_talk(path: Path) -> bool:
    """Of a transcript that gave no events. One that was only opened and closed holds none."""
    lines = first_text(path, _SNIFFED).split("\n")
    if any(_REPLY.search(line) and "<synthetic>" not in line for line in lines):
        return True
    prompts = (record for record in opening(path) if record.get("type") == "user")
    return any("content" not in (mapping(record.get("message")) or record) for record in prompts)


def _is_bookkeeping(path: Path) -> bool:
    """Claude Code leaves files with only titles, snapshots or modes."""
    marks = {"leafUuid", "snapshot", "sessionId"}
    found = ["type" in record and not marks.isdisjoint(record) for record in opening(path)]
    return bool(found) and all(found)
