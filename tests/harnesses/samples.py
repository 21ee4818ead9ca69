"""The captures, and short ways to look at events."""

import json
from pathlib import Path

from oldhand.harnesses.registry import for_payload, for_transcript

CAPTURES = Path(__file__).parent / "captures"
CLIENTS = ["claude-code", "codex", "gemini-cli", "copilot-cli"]
PROMPTS = [
    "python3 app.py crashes. Find out why and fix it.",
    "Thanks. Always run the script before you say it is fixed.",
]
ANSWER = "The import was misspelled. I fixed it and the script runs."
ERROR = "ModuleNotFoundError: No module named 'jsonn'"
TIME = "2026-03-01T09:30:00Z"


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def captured(client, scenario, kind="transcript"):
    return CAPTURES / client / f"{scenario}.{kind}.jsonl"


def hook(client, payload, name=""):
    return for_payload(client, payload).read_hook(payload, name, {})


def calls(client, scenario):
    found = lines(captured(client, scenario, "hooks"))
    return list(filter(None, (hook(client, line["payload"], line["event"]) for line in found)))


def hook_events(client, scenario):
    return [event for call in calls(client, scenario) for event in call.events]


def write(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def read(path):
    return for_transcript(path).read_transcript(path)


class Chat:
    """Writes Claude Code's records, each the child of the one before."""

    def __init__(self, session="s", **common):
        self.records = []
        self.common = {"sessionId": session, "cwd": "/shop", "timestamp": TIME, **common}

    def add(self, kind, content, **fields):
        parent = self.records[-1]["uuid"] if self.records else None
        uuid = f"{self.common['sessionId']}-{len(self.records)}"
        record = {"uuid": uuid, "parentUuid": parent, "type": kind, "message": {"content": content}}
        self.records.append({**self.common, **record, **fields})
        return uuid

    def call(self, tool, arguments, name=None):
        name = name or f"t{len(self.records)}"
        self.add("assistant", [{"type": "tool_use", "id": name, "name": tool, "input": arguments}])
        return name

    def tool(self, tool, arguments, output="", error=False, beside=(), **fields):
        name = self.call(tool, arguments)
        result = {"type": "tool_result", "tool_use_id": name, "content": output, "is_error": error}
        return self.add("user", [result, *beside], **fields)


def kinds(events):
    return [event.kind for event in events]


def gist(events):
    """What must be the same live and backfilled. Only hooks know when a client starts and ends."""
    return [
        (e.kind, e.tool, e.text, e.command if e.tool != "edit" else "")
        for e in events
        if not (e.kind.startswith("session_") or e.rewound)
    ]


def said(events, *wanted):
    return [event.text for event in events if event.kind in wanted]


def results(events, tool="shell"):
    return [e for e in events if e.kind in ("tool_result", "tool_failure") and e.tool == tool]
