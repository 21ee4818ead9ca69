import json
import subprocess
import sys
import time

import psutil
import pytest

from oldhand import Oldhand
from oldhand.hook import install
from oldhand.sidecar import control
from oldhand.sidecar.paths import SidecarPaths
from tests.sessions import lessons, play, wrong_runner


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
    return found


class Client:
    """Fires hooks as Claude Code does, through the installed command."""

    def __init__(self, home, repo):
        self.paths, self.repo, self.calls = SidecarPaths(home), repo, 0
        install.install(home)
        self.command = install.command(home, "claude-code")

    def fire(self, name, session="s", **fields):
        payload = {"session_id": session, "cwd": str(self.repo), "hook_event_name": name, **fields}
        done = subprocess.run(
            self.command, shell=True, input=json.dumps(payload).encode(), capture_output=True
        )
        assert (done.returncode, done.stderr) == (0, b"")
        reply = json.loads(done.stdout or "{}")
        self.notice = reply.get("systemMessage", "")
        return reply.get("hookSpecificOutput", {}).get("additionalContext", "")

    def prompt(self, text="Fix the rounding of order totals", **fields):
        return self.fire("UserPromptSubmit", prompt=text, **fields)

    def shell(self, command="ls", output="", status=0, **fields):
        self.calls += 1
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        call |= {"tool_use_id": f"call-{self.calls}", **fields}
        if status:
            return self.fire("PostToolUseFailure", error=f"Exit code {status}\n{output}", **call)
        return self.fire("PostToolUse", tool_response={"stdout": output}, **call)

    def hit_the_trap(self, **fields):
        self.prompt(**fields)
        self.shell("pytest tests/test_cart.py", "bash: pytest: command not found", 127, **fields)
        self.shell("bin/test tests/test_cart.py", "tests finished: 4 passed", **fields)

    def told(self, session="s", **fields):
        """What the prompt brings, even if a busy machine makes it ride on a later hook."""
        first = self.prompt(session=session, **fields)
        self.settle()
        return first + self.shell(session=session, **fields)

    def start(self):
        self.fire("Notification")
        return self.settle()

    def settle(self):
        status = wait_for(lambda: control.ping(self.paths))
        wait_for(lambda: not self.paths.spooled())
        return psutil.Process(status["pid"])

    def lessons(self):
        with Oldhand(self.repo) as memory:
            return lessons(memory)

    def kinds(self, session="s"):
        with Oldhand(self.repo) as memory:
            return [event.kind for event in memory._service.store.journal.events(session)]

    def processes(self):
        """The sidecars and workers of this home."""
        found = []
        for process in psutil.process_iter(["cmdline", "environ", "status"]):
            is_ours = (process.info["environ"] or {}).get("OLDHAND_HOME") == str(self.paths.home)
            if is_ours and (process.info["cmdline"] or [""])[:2] == [sys.executable, "-P"]:
                found.append(process)
        return found


@pytest.fixture
def client(home, repo, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    for name in ("CLAUDE_CONFIG_DIR", "CLAUDE_PROJECT_DIR", "CODEX_HOME", "COPILOT_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.delenv("GEMINI_CLI_HOME", raising=False)
    yield Client(home, repo)
    control.stop(SidecarPaths(home))


@pytest.fixture
def taught(repo):
    with Oldhand(repo) as memory:
        play(memory, wrong_runner())
