"""`setup` as a new user meets it, on a real terminal. The transcripts are model-written."""

import json
import os
import re
import select
import shlex
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from oldhand.errors import OldhandError
from oldhand.settings import Settings
from oldhand.sidecar import control
from oldhand.sidecar.paths import SidecarPaths
from tests.model_server import ModelServer, call
from tests.sidecar.conftest import wait_for
from tests.surfaces.test_backfill import TRAP, tool

RULES = [
    "Never edit the generated protobuf files.",
    "Always write commit subjects in the imperative.",
    "Never log a customer's address.",
    "Always run the database migrations through alembic.",
    "Never add a dependency without asking.",
]
OTHER_TRAP = [
    ("user", "Check the style of the basket page"),
    *tool(1, "npm run lint", 'Exit code 1\nnpm error Missing script: "lint"', True),
    *tool(2, "npm run lint:js", "0 problems"),
]


@pytest.fixture
def past(user, repo):
    """Claude Code is installed, and keeps these sessions of the project."""
    folder = user / ".claude/projects/shop"
    folder.mkdir(parents=True)

    def write(name, turns):
        records = (
            {
                "type": role,
                "message": {"role": role, "content": content},
                "cwd": str(repo),
                "uuid": f"{name}-{number}",
                "parentUuid": None,
                "sessionId": name,
                "timestamp": f"2026-03-01T00:{number:02}:00Z",
            }
            for number, (role, content) in enumerate(turns)
        )
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(r) + "\n" for r in records))

    return write


def heed_ctrl_c():
    """A child inherits an ignored or blocked signal, as in a test run in the background."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])


@pytest.fixture
def on_terminal(repo, monkeypatch):
    """Types each answer once its question is on the screen. Returns all that was shown."""
    monkeypatch.setenv("TERM", "xterm")

    def run(*arguments, answers=(), cwd=repo, status=0):
        keyboard, terminal = os.openpty()
        command = [sys.executable, "-m", "oldhand", "setup", *arguments]
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
        process = subprocess.Popen(command, cwd=cwd, preexec_fn=heed_ctrl_c, **streams)
        os.close(terminal)
        screen, waiting = b"", list(answers)
        try:
            with suppress(OSError):  # how Linux says that the other end has closed
                while select.select([keyboard], [], [], 120)[0] and (
                    new := os.read(keyboard, 4096)
                ):
                    screen += new
                    if screen.lower().endswith(b"[y/n] "):
                        assert waiting and waiting[0][0].encode() in screen.splitlines()[-1], screen
                        if (keys := waiting.pop(0)[1]) is signal.SIGINT:
                            # Python misses a signal that comes just as it begins to read.
                            wait_for(lambda: psutil.Process(process.pid).status() == "sleeping")
                            process.send_signal(keys)
                        else:
                            os.write(keyboard, f"{keys}\n".encode())
            assert (process.wait(30), waiting) == (status, []), screen
        finally:
            process.kill()
            os.close(keyboard)
        assert b"Traceback" not in screen
        return screen.decode().replace("\r\n", "\n")

    return run


def test_one_command_sets_up_learns_and_shows_the_best(on_terminal, past, user, tmp_path, memory):
    (tmp_path / "bin/claude").write_text("#!/bin/sh\n")  # logged in
    (tmp_path / "bin/claude").chmod(0o755)
    for name in "abc":
        past(name, TRAP)
    for name in "de":
        past(name, OTHER_TRAP)
    for number, rule in enumerate(RULES):
        past(f"rule-{number}", [("user", rule), ("assistant", "Understood.")])
    screen = on_terminal(answers=[("Use Claude Code as the model?", "n"), ("Learn from", "")])
    assert "forward.py" in (user / ".claude/settings.json").read_text()
    assert "Found 10 transcripts of shop" in screen and "━" in screen
    best, next_steps = screen.split("with the most evidence:\n")[1].split("Next:")
    assert re.findall(r"\[(\w+) \S+, (\d) session", best) == [
        ("lesson", "3"),
        ("lesson", "2"),
        *[("feedback", "1")] * 3,
    ]
    assert best.startswith("  - Run `npm run spec`, not `npm test`.")
    assert any(m.type == "task" for m in memory.memories())
    assert "new Claude Code session" in next_steps and "backfill" not in next_steps
    assert "have all been read" in on_terminal()


def test_the_model_reads_only_after_a_yes_to_its_cost(on_terminal, past, monkeypatch):
    with ModelServer(lambda _: [call("finish")]) as model:
        for name, value in model.variables.items():
            monkeypatch.setenv(name, value)
        past("a", TRAP)
        assert "npm run spec" in on_terminal(answers=[("Learn from", "y"), ("Spend them?", "")])
        assert model.requests == []
        past("b", TRAP)
        on_terminal(answers=[("Learn from", "y"), ("Spend them?", "y")])
        assert model.requests


@pytest.mark.parametrize("answer, status", [("n", 0), (signal.SIGINT, 130)])
def test_without_a_yes_nothing_is_read(on_terminal, past, user, memory, answer, status):
    past("a", TRAP)
    screen = on_terminal(answers=[("Learn from", answer)], status=status)
    assert "oldhand backfill" in screen
    assert memory.memories() == [] and (user / ".claude/settings.json").is_file()


def test_no_history_is_no_error(on_terminal, past):
    screen = on_terminal()
    assert "shop has no earlier sessions" in screen and "Next:" in screen


def test_the_home_folder_is_not_taken_for_a_project(on_terminal, past, user, home):
    past("a", TRAP)
    assert "run there: oldhand backfill" in on_terminal(cwd=user)
    assert not (home / "projects").exists()


def test_with_no_terminal_nothing_is_asked_read_or_spent(cli, past, memory, monkeypatch):
    past("a", TRAP)
    with ModelServer(lambda _: [call("finish")]) as model:
        for name, value in model.variables.items():
            monkeypatch.setenv(name, value)
        done = cli("setup", input=b"y\ny\ny\n")
        assert "?" not in done.stdout + done.stderr and "oldhand backfill" in done.stdout
        assert model.requests == [] == memory.memories()


def test_removal_restores_every_client_and_keeps_the_memories(cli, user, home, tree, repo, memory):
    for folder in (".claude", ".codex", ".gemini", ".copilot"):
        (user / folder).mkdir()
    (user / ".claude/settings.json").write_text('{\n\t"theme": "dark"\n}')
    before = tree(user), tree(repo)
    cli("setup")
    cli("setup", "copilot-cli", "--repository")
    memory.remember("Deploy only from tags")
    paths = SidecarPaths(Settings.from_environment().home)
    start = {"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(repo)}
    try:
        cli("hook", "claude-code", input=[start])
        control.wait_for_start(paths)
        assert "memories" not in cli("setup", "codex", "--remove").stdout and control.ping(paths)
        said = cli("setup", "--remove").stdout
        assert not control.ping(paths)
    finally:
        control.stop(paths)
    assert f"stay in {home}\n" in said and len(memory.memories()) == 1
    cli(*shlex.split(re.search("To delete them: oldhand (.*)", said)[1]))
    assert (tree(user), tree(repo)) == before


@pytest.mark.parametrize(
    "prefix, tagged, lasts",
    [
        ("uv/archive-v0/iKfxS5Cv", "uv", False),
        ("uv/builds-v0/.tmp7BTqJq", "uv", False),
        ("pipx/f8e3335639", "pipx", False),
        ("uv/tools/oldhand", "uv/tools/oldhand", True),
        ("data/uv/tools/oldhand", "data", True),
    ],
)
def test_hooks_never_point_into_a_cache(setup, user, tmp_path, monkeypatch, prefix, tagged, lasts):
    """The layouts are those of uvx, `uv run --with`, `pipx run` and `uv tool install`."""
    (tmp_path / prefix).mkdir(parents=True)
    (tmp_path / tagged / "CACHEDIR.TAG").touch()
    monkeypatch.setattr(sys, "prefix", str(tmp_path / prefix))
    if lasts:
        assert setup("codex")[0]["changes"]
        return
    with pytest.raises(OldhandError, match=r"uv tool install --python 3\.\d+ \S+\n"):
        setup("codex")
    assert not any(user.iterdir()) and setup("codex", remove=True)
