"""Stand-ins for the clients. tests/clients runs the real ones."""

import json
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from oldhand.llm.errors import Unreachable
from oldhand.llm.spend import Spend
from tests.llm.answers import GOOD, WRITTEN, ask

CLAUDE = {
    "result": WRITTEN,
    "usage": {"input_tokens": 5, "cache_read_input_tokens": 100, "output_tokens": 10},
}
CODEX = [
    {"type": "item.completed", "item": {"type": "agent_message", "text": WRITTEN}},
    {"type": "turn.completed", "usage": {"input_tokens": 105, "output_tokens": 10}},
]
RECORD = """
seen = dict(arguments=sys.argv, input=sys.stdin.read(), environment=dict(os.environ),
            folder=os.getcwd(), files=os.listdir(), mode=os.stat("..").st_mode & 0o777)
json.dump(seen, open(os.environ["HOME"] + "/seen", "w"))
"""
WITH_A_CHILD = """
child = subprocess.Popen(["/bin/sleep", "60"])
with open(os.environ["HOME"] + "/draft", "w") as file:
    json.dump([os.getcwd(), os.getpid(), child.pid], file)
os.rename(file.name, os.environ["HOME"] + "/started")
"""


def printing(*records):
    return "".join(f"print({json.dumps(record)!r})\n" for record in records)


def wait_for(look):
    deadline = time.monotonic() + 20
    while not look():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_gone(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


def assert_nothing_is_left(tmp_path):
    folder, *processes = json.loads((tmp_path / "started").read_text())
    wait_for(lambda: all(map(is_gone, processes)))
    assert not Path(folder).parent.exists()


@pytest.fixture(autouse=True)
def chosen(home, monkeypatch):
    monkeypatch.setenv("OLDHAND_MODEL", "claude-code")


@pytest.mark.parametrize(
    "client, program, output", [("claude-code", "claude", [CLAUDE]), ("codex", "codex", CODEX)]
)
def test_it_runs_apart_without_keys(stand_in, monkeypatch, tmp_path, home, client, program, output):
    stand_in(program, RECORD + printing(*output))
    monkeypatch.setenv("OLDHAND_MODEL", f"{client}:small")
    for name in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OLDHAND_API_KEY", "GIT_DIR"):
        monkeypatch.setenv(name, "ambient")
    folders = {"CODEX_HOME": str(tmp_path / "a"), "CLAUDE_CONFIG_DIR": str(tmp_path / "b")}
    for name, folder in folders.items():
        monkeypatch.setenv(name, folder)
    assert ask("DB_PASSWORD=hunter22 é") == GOOD and Spend(home).today() == 115
    seen = json.loads((tmp_path / "seen").read_text())
    assert seen["input"] == "DB_PASSWORD=[redacted] é" and "--model=small" in seen["arguments"]
    assert seen["environment"].items() >= {**folders, "OLDHAND_ASKING": "1"}.items()
    assert "ambient" not in seen["environment"].values()
    assert (seen["files"], seen["mode"]) == ([], 0o700) and not Path(seen["folder"]).exists()


@pytest.mark.parametrize(
    "code, cause",
    [
        (printing({"is_error": True, "result": "Not logged in"}), "Not logged in"),
        ("sys.exit('unknown option --safe-mode')", "status 1.*unknown option"),
    ],
)
def test_a_failing_client_is_quoted_and_costs_nothing(stand_in, home, code, cause):
    stand_in("claude", code)
    with pytest.raises(Unreachable, match=cause):
        ask()
    assert Spend(home).today() == 0


@pytest.mark.parametrize("name, cause", [("codex", "not on the PATH"), ("gemini-cli", "cannot")])
def test_a_client_that_cannot_be_asked(monkeypatch, name, cause):
    monkeypatch.setenv("OLDHAND_MODEL", name)
    with pytest.raises(Unreachable, match=cause):
        ask()


def test_with_an_address_a_clients_name_is_the_servers(server, monkeypatch):
    monkeypatch.setenv("OLDHAND_MODEL", "codex:7b")
    assert ask() == GOOD and server.requests[0]["model"] == "codex:7b"


def test_no_child_survives_an_answer(stand_in, tmp_path):
    stand_in("claude", WITH_A_CHILD + printing(CLAUDE))
    assert ask() == GOOD
    assert_nothing_is_left(tmp_path)


def test_no_child_survives_a_timeout(stand_in, tmp_path):
    stand_in("claude", WITH_A_CHILD + "time.sleep(60)")
    with pytest.raises(Unreachable, match="no answer"):
        ask(seconds=1.5)
    assert_nothing_is_left(tmp_path)


def test_no_child_survives_our_sigkill(stand_in, tmp_path):
    stand_in("claude", WITH_A_CHILD + "time.sleep(60)")
    command = [sys.executable, "-c", "from tests.llm.answers import ask; ask()"]
    with subprocess.Popen(command, cwd=Path(__file__).parents[2]) as asker:
        try:
            wait_for((tmp_path / "started").exists)
        finally:
            asker.kill()
    assert_nothing_is_left(tmp_path)
