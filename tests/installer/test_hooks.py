"""The settings files are model-written."""

import json
import os
import subprocess
import sys

import pytest

from oldhand.errors import OldhandError
from oldhand.harnesses.installer import hooks
from oldhand.harnesses.installer.jsonc import Document
from oldhand.harnesses.registry import HARNESSES
from oldhand.hook.install import is_ours

THEIRS = {"matcher": "Bash", "hooks": [{"type": "command", "command": "notify-send done"}]}
HOLDABLE = "Bash|Edit|Write|MultiEdit|NotebookEdit"
USUAL = {"model": "é", "env": {"API_KEY": "hunter2"}, "hooks": {"Stop": [THEIRS]}, "a": 1.50}
LAYOUTS = {
    "two spaces": json.dumps(USUAL, indent=2).encode() + b"\n",
    "tabs": json.dumps(USUAL, indent="\t", ensure_ascii=False).encode(),
    "one line": json.dumps(USUAL, separators=(",", ":")).encode(),
    "windows": json.dumps(USUAL, indent=4).replace("\n", "\r\n").encode("utf-8-sig"),
    "comments": b'// mine\n{\n  "url": "http://x", /* why */\n  "n": 1.0e0 // last\n}\n',
    "latin-1": b'{\n  "name": "Zo\xeb"\n}\n',
}
BARE = {
    "empty": b"",
    "blank": b"\xef\xbb\xbf\n",
    "braces": b"{ }",
    "no hooks": b'{\n  "hooks": {\n  }\n}\n',
    "empty list": b'{"hooks": {"Stop": [ ]}}',
}


@pytest.fixture
def file(user):
    (user / ".claude").mkdir()
    return user / ".claude" / "settings.json"


@pytest.fixture
def state(home):
    return lambda client="claude-code": hooks.state(HARNESSES[client], home, os.environ)


def value(file):
    return Document(file.read_bytes().decode(errors="replace")).value


@pytest.mark.parametrize("client", HARNESSES)
def test_nothing_is_left_in_a_new_home(setup, state, user, tree, client):
    assert state(client) == "absent"
    assert setup(client)[0]["changes"][0]["action"] == "created"
    assert state(client) == "installed"
    installed = tree(user)
    assert setup(client)[0]["changes"][0]["action"] == "unchanged"
    assert tree(user) == installed
    setup(client, remove=True)
    assert tree(user) == {}
    assert setup(client, remove=True)[0]["changes"][0]["action"] == "unchanged"


def test_all_clients_live_together(setup, state, user, tree):
    for client in HARNESSES:
        setup(client)
    assert {state(client) for client in HARNESSES} == {"installed"}
    setup(remove=True)
    assert tree(user) == {}


@pytest.mark.parametrize("layout", LAYOUTS | BARE)
def test_remove_restores_every_byte(setup, state, file, user, tree, layout):
    file.write_bytes((LAYOUTS | BARE)[layout])
    file.chmod(0o640)
    before = tree(user)
    setup("claude-code")
    setup("claude-code")
    assert state() == "installed" and file.stat().st_mode == before[file][0]
    setup("claude-code", remove=True)
    assert tree(user) == before


@pytest.mark.parametrize("record", [None, b"{ damaged"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_remove_needs_no_record(setup, file, home, layout, record):
    file.write_bytes(LAYOUTS[layout])
    setup("claude-code")
    (home / "setup.json").write_bytes(record) if record else (home / "setup.json").unlink()
    setup("claude-code", remove=True)
    assert file.read_bytes() == LAYOUTS[layout]


def test_hooks_go_last_and_in_the_users_layout(setup, file, home):
    file.write_bytes(LAYOUTS["windows"])
    setup("claude-code")
    merged = value(file)
    assert list(merged) == list(USUAL) and merged["hooks"]["Stop"][0] == THEIRS
    assert is_ours(merged["hooks"]["Stop"][1]["hooks"][0]["command"])
    expected = json.dumps(merged, indent=4).replace("\n", "\r\n").encode("utf-8-sig")
    assert file.read_bytes() == expected
    assert b"hunter2" not in (home / "setup.json").read_bytes()


def test_later_edits_survive_remove(setup, file):
    setup("claude-code")
    edited = {**value(file), "theme": "dark"}
    edited["hooks"]["Stop"].append(THEIRS)
    edited["hooks"]["SessionEnd"][0]["hooks"] += THEIRS["hooks"]
    file.write_text(json.dumps(edited, indent=3, sort_keys=True))
    setup("claude-code", remove=True)
    left = {"hooks": {"Stop": [THEIRS], "SessionEnd": [{"hooks": THEIRS["hooks"]}]}}
    assert file.read_text() == json.dumps({**left, "theme": "dark"}, indent=3, sort_keys=True)


def test_an_old_command_is_replaced_where_it_stands(setup, state, file):
    old = {"hooks": [{"type": "command", "command": "oldhand hook claude-code", "timeout": 9}]}
    file.write_text(json.dumps({"hooks": {"Stop": [old, THEIRS, old], "Notification": [old]}}))
    assert state() == "outdated"
    assert "updated Stop" in setup("claude-code")[0]["changes"][0]["detail"]
    ours, theirs = value(file)["hooks"]["Stop"]
    assert "forward.py" in ours["hooks"][0]["command"] and ours["hooks"][0]["timeout"] == 9
    assert theirs == THEIRS and "Notification" not in value(file)["hooks"]
    assert state() == "installed"


@pytest.mark.parametrize(
    ("matcher", "others", "matchers"),
    [
        ("Bash", [], [HOLDABLE]),
        ("Bash|Read", [], [HOLDABLE.replace("Bash", "Bash|Read")]),
        ("Bash", THEIRS["hooks"], ["Bash", HOLDABLE]),
        ("*", [], ["*"]),
    ],
)
def test_an_old_matcher_is_widened_for_our_hook_only(setup, state, file, matcher, others, matchers):
    setup("claude-code")
    old = value(file)
    [group] = old["hooks"]["PreToolUse"]
    group |= {"matcher": matcher, "hooks": group["hooks"] + others}
    file.write_text(json.dumps(old))
    assert state() == ("installed" if matcher == "*" else "outdated")
    setup("claude-code")
    groups = value(file)["hooks"]["PreToolUse"]
    assert [group["matcher"] for group in groups] == matchers and state() == "installed"
    assert [hook for group in groups for hook in group["hooks"]][:-1] == others


def test_a_linked_dotfile_stays_a_link(setup, file, user):
    target = user / "dotfiles.json"
    target.write_bytes(LAYOUTS["tabs"])
    file.symlink_to("../dotfiles.json")
    setup("claude-code")
    assert file.is_symlink() and "forward.py" in target.read_text()
    setup("claude-code", remove=True)
    assert file.is_symlink() and target.read_bytes() == LAYOUTS["tabs"]


@pytest.mark.parametrize(
    "content, cause",
    [
        (b'{\n "a": 1\n "b": 2\n}', "3: not JSON: expecting ',' delimiter"),
        (b'{\n "a": 1,\n}', "2: a comma before the closing }"),
        (b'{\n<<<<<<< HEAD\n "a": 1\n}', "2: a merge conflict"),
        (b"\n[]", "2: the settings must be an object"),
        (b'{\n "hooks": []}', '2: "hooks" must be an object'),
        (b'{"hooks": {\n "Stop": null}}', '2: "Stop" must be a list'),
        (b'{"hooks": {},\n "hooks": {}}', '2: "hooks" appears twice'),
        ("{}".encode("utf-16"), "1: not UTF-8"),
        (b"[" * 100_000, "1: a value is too large or too deeply nested"),
    ],
    ids=range(9),
)
def test_unreadable_settings_are_left_alone(setup, file, user, tree, content, cause):
    file.write_bytes(content)
    before = tree(user)
    assert f"{file}:{cause}" in setup("claude-code", status=1)[0]["error"]
    assert tree(user) == before


def test_one_bad_file_does_not_stop_the_other_clients(setup, state, file, user):
    file.write_text("{")
    (user / ".codex").mkdir()
    setup(status=1)
    assert state("codex") == "installed"
    with pytest.raises(OldhandError, match=r"settings\.json:1"):
        state()


def test_a_newer_record_is_left_alone(setup, home):
    home.mkdir()
    (home / "setup.json").write_text('{"format": 2, "files": []}')
    assert "newer oldhand" in setup("codex", status=1)[0]["error"]
    assert (home / "setup.json").read_text() == '{"format": 2, "files": []}'


def test_clients_are_found_by_program_or_folder(setup, user, tmp_path):
    assert setup(status=1) == []
    (user / ".copilot").mkdir()
    (tmp_path / "bin" / "gemini").touch(0o755)
    assert {outcome["client"] for outcome in setup()} == {"gemini-cli", "copilot-cli"}


def test_the_command_says_what_it_did_and_what_is_left(cli, user, monkeypatch):
    assert "found no coding client" in cli("setup", status=1).stderr
    assert "claude-code" in cli("setup", "claude", status=2).stderr
    assert "vscode-copilot" in cli("setup", "codex", "--capture", status=2).stderr
    monkeypatch.setenv("OLDHAND_EMBEDDINGS", str(user))
    done = cli("setup", "codex")
    assert f"created {user / '.codex/hooks.json'}: added" in done.stdout and "/hooks" in done.stdout
    assert "OLDHAND_EMBEDDINGS" in done.stderr


def test_windows_is_sent_to_wsl(user):
    as_on_windows = (
        "import sys, types, oldhand.settings, oldhand.cli.app;"
        "oldhand.settings.os = types.SimpleNamespace(name='nt'); sys.modules['fcntl'] = None;"
        "oldhand.cli.app.main()"
    )
    command = [sys.executable, "-c", as_on_windows, "setup", "codex"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1 and "WSL" in done.stderr and "Traceback" not in done.stderr
    assert not any(user.iterdir())
