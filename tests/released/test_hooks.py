"""The lines that the release put in each client's settings, with its copy of the forwarder."""

import json
import subprocess

import pytest

from tests.released import story
from tests.released.stores import FIXTURES, unpack
from tests.sidecar.conftest import wait_for

FILES = json.loads((FIXTURES / "hooks/clients.json").read_text())
REQUEST, WORDS = story.TOLD[story.HAND_WRITTEN]

_BASH = {"tool_name": "Bash", "tool_input": {"command": "ls"}, "tool_response": "README.md"}
_STAMP = {"timestamp": "2026-03-01T09:30:00Z"}
# The hook for a prompt, the hook after a tool, and the rest of their payloads.
HOOKS = {
    "claude-code": ("UserPromptSubmit", "PostToolUse", _BASH),
    "codex": ("UserPromptSubmit", "PostToolUse", _BASH),
    "gemini-cli": ("BeforeAgent", "AfterTool", _BASH | _STAMP | {"tool_name": "run_shell_command"}),
    "copilot-cli": (
        "userPromptSubmitted",
        "postToolUse",
        {"toolName": "bash", "toolArgs": {"command": "ls"}, "toolResult": {"resultType": "success"}}
        | _STAMP,
    ),
    "vscode-copilot": (
        "UserPromptSubmit",
        "PostToolUse",
        _BASH | _STAMP | {"tool_name": "run_in_terminal"},
    ),
}


def installed(root):
    machine = unpack(root)
    machine.lay_out("hooks/user", machine.user)
    machine.lay_out("hooks/home", machine.home)
    return machine


@pytest.fixture
def machine(tmp_path):
    made = installed(tmp_path)
    yield made
    made.run("stop")


def lines_of(machine, client):
    hooks = json.loads((machine.user / FILES[client]).read_text())["hooks"]
    return {
        hook: inner["command"]
        for hook, entries in hooks.items()
        for entry in entries
        for inner in entry.get("hooks", [entry])
    }


def fire(machine, client, hook, session, **variables):
    """Returns the text to inject, from where the client reads it."""
    payload = {"session_id": session, "cwd": str(machine.repo), "hook_event_name": hook}
    done = subprocess.run(
        lines_of(machine, client)[hook],
        shell=True,
        input=json.dumps(payload | {"prompt": REQUEST} | HOOKS[client][2]).encode(),
        cwd=machine.repo,
        env=machine.environment(**variables),
        capture_output=True,
    )
    assert (done.returncode, done.stderr) == (0, b"")
    reply = json.loads(done.stdout or "{}")
    holder = reply if client == "copilot-cli" else reply.get("hookSpecificOutput", {})
    return holder.get("additionalContext", "")


def told(machine, client):
    """A call that starts the sidecar, or finds it busy, is answered on a later hook."""
    prompt, after_tool, _ = HOOKS[client]
    heard = [fire(machine, client, prompt, client)]

    def has_come():
        heard.append(fire(machine, client, after_tool, client))
        return "/oldhand" in "".join(heard)

    wait_for(has_come)
    return "".join(heard)


def test_each_clients_line_starts_todays_sidecar_and_is_answered(machine):
    for client in FILES:
        machine.lay_out("hooks/home", machine.home)  # in case the sidecar renews the forwarder
        assert WORDS in told(machine, client), client
        assert fire(machine, client, HOOKS[client][0], "ours", OLDHAND_ASKING=1) == ""
    recorded = {
        json.loads(line)["session"]
        for line in machine.run("export", "--events").stdout.splitlines()
    }
    assert set(FILES) <= recorded and "ours" not in recorded


def test_setting_up_again_keeps_each_line_and_removal_finds_them(machine):
    """A client may ask the user to approve a line that has changed."""
    for client in FILES:
        released = lines_of(machine, client)
        machine.run("setup", client)
        assert released.items() <= lines_of(machine, client).items()
    machine.lay_out("hooks/user", machine.user)
    for client in FILES:
        machine.run("setup", client, "--remove")
    assert [file for file in machine.user.rglob("*") if file.is_file()] == []
