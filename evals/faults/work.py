"""Made-up sessions, and what a store holds after them, read without oldhand's help."""

import json
import os
import random
import sqlite3
import subprocess
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

Json = dict[str, Any]

_SYLLABLES = [c + v for c in "bdfgklmnprtvz" for v in "aeiou"]


def repository(folder: Path) -> Path:
    subprocess.run(["git", "init", "-q", folder], check=True)
    return folder


def use_home(folder: Path) -> Path:
    os.environ["OLDHAND_HOME"] = str(folder)
    return folder


def word(seed: object) -> str:
    return "".join(random.Random(str(seed)).choices(_SYLLABLES, k=4))


def shell(command: str, output: str, status: int = 0) -> list[Json]:
    call, kind = {"tool": "shell", "command": command}, "tool_failure" if status else "tool_result"
    return [
        {"kind": "tool_call", **call},
        {"kind": kind, **call, "output": output, "exit_code": status},
    ]


def turn(subject: str, trap: str) -> list[Json]:
    """It teaches one lesson, about the program `trap`."""
    return [
        {"kind": "task", "text": f"Fix the rounding of {subject} totals in {word(subject)}"},
        *shell(f"{trap} tests/test_{subject}.py", f"bash: {trap}: command not found", 127),
        *shell(f"bin/{trap} tests/test_{subject}.py", "tests finished: 4 passed"),
        {"kind": "task_done", "text": f"The {subject} totals are right now."},
    ]


def session(name: str, events: Iterable[Json]) -> list[Json]:
    whole = [{"kind": "session_start"}, *events, {"kind": "session_end"}]
    return [{"session": name, "id": f"{name}-{n}", **event} for n, event in enumerate(whole)]


def sessions(count: int, traps: int) -> list[list[Json]]:
    return [session(f"s{n}", turn(word(n), word(f"trap{n % traps}"))) for n in range(count)]


def transcript(events: list[Json]) -> list[Json]:
    """As Claude Code records them."""
    records: list[Json] = []
    for n, event in enumerate(events):
        if event["kind"] == "tool_call":
            use = {"type": "tool_use", "id": event["id"], "name": "Bash"}
            role, part = "assistant", {**use, "input": {"command": event["command"]}}
        elif event["kind"].startswith("tool_"):
            text = f"Exit code {event['exit_code']}\n" * bool(event["exit_code"]) + event["output"]
            role, part = "user", {"type": "tool_result", "tool_use_id": events[n - 1]["id"]}
            part |= {"content": text, "is_error": bool(event["exit_code"])}
        elif "text" in event:
            role = "user" if event["kind"] == "task" else "assistant"
            part = {"type": "text", "text": event["text"]}
        else:
            continue
        where = {"sessionId": event["session"], "uuid": event["id"], "cwd": "/home/dev/shop"}
        message = {"role": role, "content": [part]}
        records.append({"parentUuid": None, "type": role, "message": message, **where})
    return records


def save(file: Path, records: Iterable[Json]) -> Path:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(json.dumps(record) + "\n" for record in records))
    return file


def recorded(state: Path) -> list[Json]:
    """The events in the journals below this folder."""
    events: list[Json] = []
    for file in state.rglob("journal.sqlite"):
        with closing(sqlite3.connect(file, timeout=60)) as journal:
            if journal.execute("PRAGMA user_version").fetchone()[0]:
                rows = journal.execute("SELECT event FROM events ORDER BY session, number")
                events += [json.loads(event) for (event,) in rows]
    return events


def memories(state: Path) -> dict[str, bytes]:
    return {file.name: file.read_bytes() for file in sorted(state.rglob("*.md"))}
