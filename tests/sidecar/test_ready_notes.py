"""A first prompt that finds no sidecar is answered from a ready-made file."""

import json
import subprocess

import pytest

from oldhand import Oldhand
from oldhand.harnesses.registry import HARNESSES
from oldhand.hook import install, ready
from oldhand.service import Service
from oldhand.settings import Settings
from oldhand.sidecar import control
from oldhand.tools.update import editing
from tests.sessions import note
from tests.sidecar.conftest import wait_for

RULE = "Never push to the zanzibar branch"


@pytest.fixture
def rule(home, repo, team):
    """A standing rule, and a command that has run since the hooks were installed."""
    install.install(home)
    file = note(team, "pushing", RULE, kind="feedback")
    Oldhand(repo).close()
    return file


@pytest.fixture
def ask(home, repo):
    """What the forwarder would print, without the sidecar that it would start."""

    def answer(client="claude-code", hook="UserPromptSubmit", **fields):
        payload = json.dumps({"session_id": "new", "cwd": str(repo), "prompt": "Hi", **fields})
        found = ready.answer(str(home), client, hook, ("", str(repo)), payload.encode())
        return found[0] if found else ""

    return answer


def test_the_first_prompt_gets_the_standing_notes_and_they_count_as_told(client, rule, repo):
    assert RULE in client.prompt()
    wait_for(lambda: client.paths.spooled() or control.ping(client.paths))
    client.settle()
    assert client.kinds() == ["task"] and client.shell() == ""
    with Service(repo, Settings.from_environment()) as service:
        assert service.store.injections.told("s") == {"feedback:pushing": 1}


def test_a_sidecar_that_leaves_gets_ready_for_new_sessions_only(client, team):
    note(team, "pushing", RULE, kind="feedback")
    assert RULE in client.told("earlier")
    control.stop(client.paths)
    assert RULE in client.prompt(session="new")
    assert client.prompt(session="earlier") == ""
    client.settle()


def test_setup_in_a_fresh_checkout_is_enough(client, team, cli, ask):
    note(team, "pushing", RULE, kind="feedback")
    cli("setup", "claude-code")
    assert RULE in ask()


def test_the_forwarder_imports_nothing_slow_to_answer(client, rule, repo):
    command = client.command.replace(" -I ", " -X importtime -I ").split(" 2>")[0]
    payload = {"session_id": "s", "cwd": str(repo), "hook_event_name": "UserPromptSubmit"}
    done = subprocess.run(
        command, shell=True, input=json.dumps(payload), capture_output=True, text=True
    )
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert RULE in done.stdout and "ready" in imported
    assert not imported & {"oldhand", "json", "re", "pathlib"}
    client.settle()


@pytest.mark.parametrize(
    "client, hook, holder",
    [
        ("codex", "UserPromptSubmit", "hookSpecificOutput"),
        ("gemini-cli", "BeforeAgent", "hookSpecificOutput"),
        ("copilot-cli", "userPromptSubmitted", "additionalContext"),
    ],
)
def test_each_client_is_answered_in_its_own_form(rule, ask, client, hook, holder):
    assert RULE in str(json.loads(ask(client, hook))[holder])


def test_every_client_whose_prompt_can_carry_notes_has_a_reply(rule, home):
    [file] = home.glob(f"projects/*/{ready.PREFIX}*")
    assert ready.read(str(file))[0]["replies"].keys() == HARNESSES.keys() - {"cursor"}


def test_only_a_sessions_own_first_prompt_is_answered(rule, ask, repo):
    (inner := repo / "src").mkdir()
    assert ask(hook="PostToolUse") == ask(agent_id="helper") == ask(cwd=str(repo.parent)) == ""
    assert RULE in ask(cwd=str(inner))
    assert ask() == ""


def test_what_the_client_loads_by_itself_is_left_out(home, repo, team, ask):
    install.install(home)
    note(team, "pushing", RULE, kind="feedback")
    (repo / "CLAUDE.md").write_text(RULE)
    Oldhand(repo).close()
    assert ask() == "" and RULE in ask("gemini-cli", "BeforeAgent")


def test_an_edited_memory_is_not_told_until_the_file_is_renewed(rule, ask, repo):
    rule.write_text(rule.read_text().replace("zanzibar", "timbuktu"))
    assert ask() == ""
    Oldhand(repo).close()
    assert "timbuktu" in ask()


def test_a_removed_memory_or_a_new_one_beside_it_silences_the_file(rule, ask, team, repo):
    note(team, "other", "Push to zanzibar on Fridays", kind="feedback")
    assert ask() == ""
    Oldhand(repo).close()
    rule.unlink()
    assert ask() == ""


def test_a_held_memory_is_not_told(rule, ask, repo):
    with Service(repo, Settings.from_environment()) as service:
        with editing(service.store, "test"):
            service.store.ledger.hold(service.memories()[0], "wrong", "it is wrong")
        assert ask() == ""
    assert ask() == ""


def test_forgetting_leaves_no_word_of_it(rule, home, memory):
    def quoting():
        return [f for f in home.rglob("*") if f.is_file() and b"zanzibar" in f.read_bytes()]

    assert any(ready.PREFIX in file.name for file in quoting())
    memory.forget("pushing")
    assert quoting() == []


def test_a_memory_that_ends_some_day_is_left_to_the_sidecar(rule, ask, team, repo):
    note(team, "freeze", "Merge nothing for now", kind="feedback", extra="until: 2099-01-01\n")
    Oldhand(repo).close()
    assert RULE in (printed := ask()) and "Merge nothing" not in printed


@pytest.mark.parametrize("choice", ["pause", "ignore", "holdout"])
def test_the_users_choices_hold_before_and_after_renewal(rule, ask, repo, home, cli, choice):
    if choice == "holdout":
        (home / "settings.toml").write_text("holdout = 0.5\n")
    else:
        cli(choice, *[repo] * (choice == "ignore"))
    assert ask() == ""
    Oldhand(repo).close()
    assert ask() == ""


def test_a_holdout_in_the_hooks_environment_holds(rule, ask, monkeypatch):
    monkeypatch.setenv("OLDHAND_HOLDOUT", "1")
    assert ask() == ""


def test_an_ignored_folder_in_the_project_gets_nothing(rule, ask, repo, cli):
    (private := repo / "private").mkdir()
    cli("ignore", private)
    Oldhand(repo).close()
    assert ask(cwd=str(private)) == "" and RULE in ask()


@pytest.mark.parametrize("damage", [b"", b"{", b"[1]", b'{"format": 2}', b"\xff", b'{"format": 1}'])
def test_a_damaged_file_is_passed_over_and_written_anew(rule, ask, home, repo, damage):
    [file] = home.glob(f"projects/*/{ready.PREFIX}*")
    file.write_bytes(damage)
    assert ask() == ""
    Oldhand(repo).close()
    assert RULE in ask()
