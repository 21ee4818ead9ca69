"""`backfill`, `init`, and `replay` on a client's history. The transcripts are model-written."""

import json
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tests.model_server import ModelServer, call
from tests.sessions import git, lessons, play, wrong_runner

REAL = Path(__file__).parents[3] / "shared" / "data" / "transcripts"
START = datetime(2026, 3, 1, tzinfo=UTC)


def tool(number, command, output, is_error=False):
    use = {"type": "tool_use", "id": f"t{number}", "name": "Bash", "input": {"command": command}}
    result = {"type": "tool_result", "tool_use_id": f"t{number}", "content": output}
    return [("assistant", [use]), ("user", [{**result, "is_error": is_error}])]


TRAP = [
    ("user", "Fix the rounding of order totals"),
    *tool(1, "npm test", 'Exit code 1\nnpm error Missing script: "test"', True),
    *tool(2, "npm run spec", "12 passing"),
]


@pytest.fixture
def record(tmp_path, monkeypatch, repo):
    """Writes a transcript where Claude Code would."""
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(name, raising=False)

    def write(session, turns, cwd=repo, origin=None):
        folder = tmp_path / "user/.claude/projects" / re.sub(r"[^a-zA-Z0-9]", "-", str(cwd))
        folder.mkdir(parents=True, exist_ok=True)
        records = (
            {
                "type": role,
                "message": {"role": role, "content": content},
                "cwd": str(cwd),
                "uuid": f"{origin or session}-{n}",
                "parentUuid": None,
                "sessionId": session,
                "timestamp": (START + timedelta(minutes=n)).isoformat(),
            }
            for n, (role, content) in enumerate(turns)
        )
        (folder / f"{session}.jsonl").write_text("".join(json.dumps(r) + "\n" for r in records))
        return folder / f"{session}.jsonl"

    return write


def backfill(cli, *paths, status=0):
    return json.loads(cli("backfill", "--json", *paths, status=status).stdout)


def test_it_finds_the_projects_own_and_reads_each_event_once(record, cli, repo, tmp_path):
    (repo / "web").mkdir()
    (tmp_path / "shop-two").mkdir()
    record("a", TRAP[:3], repo / "web")
    other = record("b", TRAP, tmp_path / "shop-two")
    first = backfill(cli)
    assert (first["transcripts"], [m["type"] for m in first["learned"]]) == (1, ["task"])
    record("a", TRAP, repo / "web")
    assert [m["type"] for m in backfill(cli)["learned"]] == ["lesson"]
    record("resumed", TRAP, repo / "web", origin="a")
    assert (backfill(cli)["events"], backfill(cli)["already_read"]) == (0, 2)
    assert backfill(cli, other)["sessions"] == 1


def test_of_a_session_that_hooks_saw_only_the_earlier_part_is_read(record, cli):
    record("seen", TRAP)
    cli("ingest", input=[{"session": "seen", "kind": "session_start", "time": START.isoformat()}])
    assert backfill(cli)["events"] == 0
    record("older", TRAP)
    cli("ingest", input=[{"session": "older", "kind": "session_start", "time": "2026-04-01"}])
    assert "lesson" in [m["type"] for m in backfill(cli)["learned"]]


def test_bad_input_is_named_and_the_rest_is_read(record, cli, tmp_path):
    path = record("a", TRAP)
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join([lines[0], "{oops\n", *lines[1:]]))
    (tmp_path / "other.jsonl").write_text("[1]\n")
    result = backfill(cli, path, tmp_path / "other.jsonl", status=1)
    assert len(result["learned"]) == 2
    assert "other.jsonl: no transcript" in result["problems"][0]
    assert "a.jsonl:2: " in result["problems"][1]
    assert "no such file" in cli("backfill", "absent", status=1).stderr


def test_the_clients_memory_is_imported_and_followed_until_forgotten(record, cli, memory):
    folder = record("a", TRAP[:1]).parent / "memory"
    folder.mkdir()
    (folder / "MEMORY.md").write_text("- [Tags](tags.md)\n")
    text = "---\nname: Deploy from tags\ndescription: How we deploy\ntype: feedback\n---\n"
    (folder / "tags.md").write_text(text + "Only from tags.")
    assert [m["name"] for m in backfill(cli)["imported"]] == ["deploy-from-tags"]
    assert backfill(cli)["imported"] == []
    (folder / "tags.md").write_text(text + "Only from signed tags.")
    backfill(cli, folder)
    assert [m.body for m in memory.memories() if m.type != "task"] == ["Only from signed tags."]
    memory.forget("deploy-from-tags")
    assert backfill(cli)["imported"] == []


def test_replay_runs_on_the_same_history(record, cli, memory):
    assert "found no transcripts" in cli("replay").stderr
    assert json.loads(cli("replay", "--json").stdout)["sessions"] == 0
    record("a", TRAP)
    record("b", TRAP)
    record("b-resumed", TRAP, origin="b")
    result = json.loads(cli("replay", "--json").stdout)
    assert (result["sessions"], result["warned_before"]) == (2, 1)
    assert memory.memories() == []


def test_init_creates_the_folder_and_offers_backfill(record, cli, repo, memory):
    record("a", TRAP)
    assert "To learn from them: oldhand backfill" in cli("init").stdout
    assert (repo / ".oldhand/memory/MEMORY.md").is_file() and not memory.memories()
    assert "learned lesson" in cli("init", "--backfill").stdout
    assert git(repo, "ls-files", "--others").split() == [".oldhand/memory/MEMORY.md"]


def test_init_adopts_githubs_folder_and_can_share_by_default(record, cli, repo, memory):
    (repo / ".github/memory").mkdir(parents=True)
    assert "Using" in cli("init", "--share").stdout
    play(memory, wrong_runner())
    assert not (repo / ".oldhand").exists()
    assert [m for m in memory.memories() if repo in m.file.parents] == lessons(memory) != []


@pytest.mark.skipif(not REAL.is_dir(), reason="the real transcripts in ../shared are not here")
def test_real_transcripts_of_older_clients(cli):
    result = backfill(cli, REAL)
    assert result["transcripts"] == 11 and result["sessions"] >= 11
    goals = [m["description"] for m in result["learned"] if m["type"] == "task"]
    assert len(goals) >= 9 and not any(goal.startswith(("<", "# AGENTS")) for goal in goals)


def test_a_model_is_used_only_after_an_estimate_and_a_yes(record, cli, monkeypatch):
    with ModelServer(lambda _: [call("finish")]) as model:
        for name, value in model.variables.items():
            monkeypatch.setenv(name, value)
        record("a", TRAP)
        done = cli("backfill")
        assert "Pass --yes" in done.stderr and "learned lesson" in done.stdout
        assert model.requests == []
        record("b", TRAP)
        cli("backfill", "--yes")
        assert len(model.requests) == 1
