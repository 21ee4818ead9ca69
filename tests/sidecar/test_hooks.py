"""Hooks, through the real forwarder and a real sidecar."""

import json
import subprocess

from hypothesis import given
from hypothesis import strategies as st

from oldhand.errors import OldhandError
from oldhand.sidecar.calls import NewerFormat, unpack
from tests.sessions import note
from tests.sidecar.conftest import Client, wait_for


def test_a_cold_session_teaches_the_next_and_the_user_is_told(client):
    client.hit_the_trap(session="first")
    client.fire("SessionEnd", "first")
    [lesson] = wait_for(client.lessons)
    assert "Run `bin/test <file>`" in client.prompt(session="second")
    assert client.notice.startswith(f"oldhand recalled {lesson.name}: “Run `bin/test <file>`")
    assert client.notice.endswith(f"”; learned {lesson.name}")
    assert not client.prompt("And the taxes too", session="second") and not client.notice


def test_the_prompt_that_starts_the_sidecar_is_answered_at_the_next_chance(client, taught):
    assert client.prompt() == ""
    client.settle()
    assert client.fire("Stop") == ""
    assert "bin/test" in client.shell()
    assert client.shell() == ""


def test_one_sidecar_serves_contexts_and_projects_apart(client, taught, team, tmp_path, home):
    client.start()
    assert "bin/test" in client.told()
    helper = {"agent_id": "a1", "agent_type": "general-purpose"}
    assert "bin/test" in client.fire("SubagentStart", **helper) + client.shell(**helper)
    client.fire("SessionStart", source="resume")
    assert not client.told()
    client.fire("SessionStart", source="compact")
    assert "bin/test" in client.told()

    subprocess.run(["git", "init", "-q", tmp_path / "b" / "shop"], check=True)
    assert not Client(home, tmp_path / "b" / "shop").told("namesake")

    note(team, "board", "Needs BOARD=rev2", extra="triggers: {errors: [no pin map for board]}\n")
    client.prompt("Build it")
    assert "BOARD=rev2" in client.shell("make", "error: no pin map for board rev1", 2)


def test_a_hook_that_fires_twice_counts_once(client):
    client.start()
    for _ in range(2):
        client.prompt(prompt_id="p1")
    for _ in range(2):
        client.shell(tool_use_id="same")
    for _ in range(2):
        client.fire("Stop", last_assistant_message="Done.")
    client.settle()
    assert client.kinds() == ["task", "tool_call", "tool_result", "task_done"]


def test_what_the_instructions_file_says_is_not_injected(client, taught, repo):
    client.start()
    (repo / "CLAUDE.md").write_text("# Shop\n\n- Test with `./bin/test`.\n")
    assert not client.told("one")
    assert "bin/test" in client.shell("pytest", "pytest: command not found", 127, session="one")
    (repo / "CLAUDE.md").write_text("# Shop\n\n- Lint with `bin/test-style`.\n")
    assert "bin/test" in client.told("two")


def test_bad_calls_exit_0_and_say_why(client, cli):
    client.start()
    assert "not JSON" in cli("hook", "codex", input=b"{oops").stderr
    assert "unknown client 'emacs'" in cli("hook", "emacs", input=b"{}").stderr
    assert "usage" in cli("hook").stderr
    assert cli("hook", "codex", input=b'{"hook_event_name": 7}').stdout == ""


def test_dash_c_outranks_the_payloads_folder(client, cli, taught, repo, tmp_path):
    client.start()
    client.told("opens-the-project")
    payload = {"session_id": "c", "cwd": str(tmp_path), "hook_event_name": "UserPromptSubmit"}
    sent = json.dumps({**payload, "prompt": "Fix the cart"}).encode()
    assert "bin/test" in cli("-C", repo, "hook", "codex", input=sent, cwd=tmp_path).stdout


@given(st.binary(max_size=60), st.sampled_from([b"", b"format=1\0id=1-2\0client=codex\0\0"]))
def test_any_bytes_are_unpacked_or_refused(tmp_path_factory, payload, envelope):
    try:
        assert unpack(envelope + payload, tmp_path_factory.getbasetemp()) is None
    except (OldhandError, NewerFormat) as error:
        assert str(error) or isinstance(error, NewerFormat)
