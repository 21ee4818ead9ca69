"""The Copilot convention. Its hooks run here as a teammate's would: in sh, without oldhand."""

import json
import subprocess

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from oldhand.harnesses import copilot_convention as convention
from oldhand.harnesses.shared.user_text import typed
from oldhand.models.injection import without_injections
from oldhand.store.files import contents

CLIENT = "vscode-copilot"
INJECT = ".github/hooks/memory-inject.json"
CURATOR = ".github/agents/memory-curator.agent.md"
PIECES = [b'"', b"\\", b"%s", b"$(id)", b"`", b"\n", b"\r\n", b"\t", b"\0", b"</oldhand>", b"\xff"]


def fire(repo, name, payload="{}"):
    [[handler]] = json.loads((repo / name).read_text())["hooks"].values()
    command = ["sh", "-c", handler["command"]]
    done = subprocess.run(command, cwd=repo, input=payload.encode(), capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    return json.loads(done.stdout.decode()) if done.stdout else None


def actions(outcomes):
    return {
        change["file"].split("/shop/")[-1]: change["action"] for change in outcomes[0]["changes"]
    }


def test_files_come_and_go(setup, repo, tree, tmp_path):
    setup(CLIENT, repository=True)
    assert not (repo / convention.CAPTURE).exists()
    setup(CLIENT, capture=True)
    written = tree(repo)
    assert not any(str(tmp_path).encode() in (content or b"") for _, content in written.values())
    assert set(actions(setup(CLIENT, repository=True)).values()) == {"unchanged"}
    setup(CLIENT, remove=True)
    assert tree(repo) == written
    setup(CLIENT, remove=True, repository=True)
    assert tree(repo) == {}


@pytest.mark.parametrize("keep_record", [True, False])
@pytest.mark.parametrize("text", [b"Be brief.", b"Be brief.\n\n", b"\xef\xbb\xbfa\r\nb\r\n", b"\n"])
def test_instructions_are_restored(setup, repo, home, text, keep_record):
    file = repo / convention.INSTRUCTIONS
    file.parent.mkdir()
    file.write_bytes(text)
    setup(CLIENT, repository=True)
    assert file.read_bytes().startswith(text) and b"\n## Memory" in file.read_bytes()
    if not keep_record:
        (home / "setup.json").unlink()
    setup(CLIENT, remove=True, repository=True)
    assert file.read_bytes() == text and not (repo / INJECT).exists()


def test_a_persons_own_text_is_never_touched(setup, repo):
    own = {CURATOR: "My curator", convention.INSTRUCTIONS: "## Memory\r\nAsk Dana.\r\n"}
    (repo / CURATOR).parent.mkdir(parents=True)
    for name, text in own.items():
        (repo / name).write_bytes(text.encode())
    assert [actions(setup(CLIENT, repository=True))[name] for name in own] == ["skipped"] * 2
    own[INJECT] = (repo / INJECT).read_text().replace("200", "50")
    (repo / INJECT).write_text(own[INJECT])
    setup(CLIENT, repository=True)
    setup(CLIENT, remove=True, repository=True)
    assert {name: (repo / name).read_bytes().decode() for name in own} == own


def test_a_link_out_of_the_repository_is_refused(setup, repo, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (repo / ".github").symlink_to(tmp_path / "elsewhere")
    assert "outside the repository" in setup(CLIENT, repository=True, status=1)[0]["error"]
    assert not any((tmp_path / "elsewhere").iterdir())


def test_the_files_follow_the_team_folder(setup, repo):
    setup(CLIENT, capture=True)
    (repo / ".oldhand/memory").mkdir(parents=True)
    assert actions(setup(CLIENT, repository=True))[convention.CAPTURE] == "updated"
    for name in (INJECT, CURATOR, convention.CAPTURE, convention.INSTRUCTIONS):
        assert ".github/memory" not in (repo / name).read_text()


def test_a_shared_memory_reaches_a_teammate(setup, repo, cli):
    setup(CLIENT, repository=True)
    cli("remember", "--name", "deploys", 'Deploy with "make ship" — never on Fridays')
    cli("share", "deploys")
    reply = fire(repo, INJECT)
    assert '"make ship" — never on Fridays' in reply["additionalContext"]
    assert reply["hookSpecificOutput"] == {
        "hookEventName": "SessionStart",
        "additionalContext": reply["additionalContext"],
    }
    setup(CLIENT, remove=True, repository=True)
    assert "Fridays" in (repo / ".github/memory/MEMORY.md").read_text()


def test_the_first_index_is_one_that_oldhand_keeps_up(tmp_path):
    contents.update(tmp_path, [])
    assert (tmp_path / "MEMORY.md").read_text() == convention.empty_index()


def test_the_curators_example_is_a_valid_memory(setup, repo, cli):
    setup(CLIENT, repository=True)
    example = (repo / CURATOR).read_text().split("```markdown\n")[1].split("```")[0]
    (repo / ".github/memory/lesson_firmware_board.md").write_text(example)
    call = {"session": "s", "kind": "tool_call", "tool": "shell", "command": "make firmware -j4"}
    assert "BOARD=rev2" in cli("ingest", input=[call]).stdout


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.sampled_from(PIECES) | st.binary(max_size=6) | st.text(max_size=4).map(str.encode))
)
def test_any_index_gives_valid_json(setup, repo, pieces):
    if not (repo / INJECT).exists():
        setup(CLIENT, repository=True)
    (repo / ".github/memory/MEMORY.md").write_bytes(b"first\n" + b"".join(pieces) + b"\nlast")
    context = fire(repo, INJECT)["additionalContext"]
    assert "\nfirst\n" in context and "\nlast" in context and without_injections(context) == ""


def test_a_huge_index_is_cut_and_a_missing_one_is_silent(setup, repo):
    setup(CLIENT, repository=True)
    index = repo / ".github/memory/MEMORY.md"
    index.write_text("x" + "迁" * 1_000_000)
    assert 9_000 < len(fire(repo, INJECT)["additionalContext"]) < 11_000
    index.unlink()
    assert fire(repo, INJECT) is None


@pytest.mark.parametrize(
    "payload, asks",
    [
        ('{"stop_hook_active":false}', True),
        ('{"stop_hook_active" :\n false}', True),
        ('{"stop_hook_active": true}', False),
        (json.dumps({"stop_hook_active": True, "said": '"stop_hook_active": false'}), False),
        ("{}", False),
        ("", False),
    ],
)
def test_capture_asks_once(setup, repo, payload, asks):
    setup(CLIENT, capture=True)
    reply = fire(repo, convention.CAPTURE, payload)
    assert bool(reply) == asks
    if asks:
        assert reply["decision"] == reply["hookSpecificOutput"]["decision"] == "block"
        assert ".github/memory/" in reply["reason"] and typed(reply["reason"]) == ""
