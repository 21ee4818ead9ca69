"""Fire hooks as Claude Code does, at a real sidecar."""

import json
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Self

from evals.faults.work import Json
from oldhand.hook import install
from oldhand.sidecar import control
from oldhand.sidecar.paths import SidecarPaths


def wait_for(condition: Callable[[], object], seconds: float = 180) -> bool:
    deadline = time.monotonic() + seconds
    while not (holds := condition()) and time.monotonic() < deadline:
        time.sleep(0.2)
    return bool(holds)


def payload_of(event: Json, project: Path) -> Json:
    sent = {"session_id": event["session"], "cwd": str(project)}
    if event["kind"].startswith("tool_"):
        sent |= {"tool_name": "Bash", "tool_input": {"command": event["command"]}}
        sent["tool_use_id"] = event["id"]
    output, text = event.get("output", ""), event.get("text", "")
    name, fields = {
        "session_start": ("SessionStart", {"prompt_id": event["id"]}),
        "task": ("UserPromptSubmit", {"prompt": text, "prompt_id": event["id"]}),
        "tool_result": ("PostToolUse", {"tool_response": {"stdout": output}}),
        "tool_failure": ("PostToolUseFailure", {"error": f"Exit code 127\n{output}"}),
        "task_done": ("Stop", {"last_assistant_message": text, "prompt_id": event["id"]}),
        "session_end": ("SessionEnd", {"prompt_id": event["id"]}),
    }[event["kind"]]
    return {**sent, "hook_event_name": name, **fields}


class Hooks:
    """In a `with`, so that the sidecar ends."""

    def __init__(self, home: Path) -> None:
        install.install(home)
        self.paths, self.slowest, self.failures = SidecarPaths(home), 0.0, 0
        self.complaints: set[str] = set()
        # Without the `|| true` and the silencing, which would hide a failure.
        self.command = install.command(home, "claude-code").partition(" 2>")[0]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        control.stop(self.paths)

    def fire(self, payload: Json) -> str:
        began, sent = time.monotonic(), json.dumps(payload).encode()
        done = subprocess.run(self.command, shell=True, input=sent, capture_output=True, timeout=60)
        self.slowest = max(self.slowest, time.monotonic() - began)
        self.failures += bool(done.returncode)
        self.complaints.update(done.stderr.decode().splitlines())
        return done.stdout.decode()

    def play(self, events: list[Json], project: Path) -> str:
        """A tool's call is recorded with its result."""
        return "".join(
            self.fire(payload_of(event, project))
            for event in events
            if event["kind"] != "tool_call"
        )

    def settle(self) -> bool:
        """Have a sidecar running, with nothing in its spool."""
        self.fire({})
        return wait_for(lambda: control.ping(self.paths) and not self.paths.spooled())
