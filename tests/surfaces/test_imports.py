"""`backfill` on other tools' rules, notes and exports, and on files that it cannot read."""

import json
import shutil

import pytest

from oldhand.agents.recall.judges.questions import Candidate
from oldhand.agents.recall.notes.loaded import is_loaded
from oldhand.harnesses.registry import HARNESSES
from oldhand.tools.update import editing
from tests.harnesses.test_other_tools import SAMPLES
from tests.sessions import git

PLACES = {
    "styles.mdc": ".cursor/rules/styles.mdc",
    "models.instructions.md": ".github/instructions/models.instructions.md",
    "cline.md": ".clinerules/migrations.md",
    "task_completion.md": ".serena/memories/task_completion.md",
    "claude-mem.json": "export.json",
    "mem0.json": "mem0.json",
}
ALWAYS = "---\nalwaysApply: true\n---\n"
CLAUDE = {"parentUuid": None, "sessionId": "s", "type": "user", "uuid": "u"}


@pytest.fixture
def put(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(name, raising=False)

    def write(name, text):
        (repo / name).parent.mkdir(parents=True, exist_ok=True)
        (repo / name).write_text(text if isinstance(text, str) else json.dumps(text) + "\n")
        return repo / name

    return write


@pytest.fixture
def backfill(cli, put):
    return lambda *paths, **how: json.loads(cli("backfill", "--json", *paths, **how).stdout)


def bodies(memory):
    return sorted(each.body for each in memory.memories())


def test_all_in_the_project_are_found_once_and_left_as_they_are(put, backfill, repo, memory):
    for sample, place in PLACES.items():
        put(place, (SAMPLES / sample).read_text())
    put("web/.cursor/rules/all.mdc", f"{ALWAYS}Use pnpm.")
    put("memory-bank/techContext.md", "# Stack\nRails 8 on Postgres.")
    put("memory-bank/progress.md", "# Progress\nThe cart is half done.")
    put("docs/manual.md", "No memory.")
    git(repo, "add", "-A")
    before = git(repo, "status", "--short")
    first = backfill()
    assert [m["type"] for m in first["imported"]] == ["project"] * 10
    assert "memory-bank/progress.md: left out" in "\n".join(first["left_out"])
    assert backfill()["imported"] == backfill(repo)["imported"] == []
    assert git(repo, "status", "--short") == before
    wanted = {"a/b.tsx": "CSS modules", "lib/a.rb": "tenant", "db/a": "reversible"}
    for file, advice in wanted.items():
        read = {"session": file, "kind": "tool_call", "tool": "read", "files": [file]}
        assert [advice in each.body for each in memory.observe(read).memories] == [True]


def test_a_copy_follows_its_original_from_any_checkout(put, backfill, repo, memory, cli):
    cli("init", "--share", "--no-seed", "--no-backfill")
    put(".cursor/rules/a.mdc", f"{ALWAYS}Use npm.")
    git(repo, "add", ".cursor")
    git(repo, "commit", "-m", "Add a rule")
    git(repo, "worktree", "add", "../other")
    backfill()
    put("../other/.cursor/rules/a.mdc", "---\nglobs: *.js\n---\nUse pnpm.")
    backfill(cwd=repo.with_name("other"))
    [copy] = memory.memories()
    assert (copy.body, copy.always, copy.triggers.paths) == ("Use pnpm.", None, ("*.js",))
    put(".cursor/rules/a.mdc", "---\nglobs: unfinished")
    assert "a.mdc:1: the frontmatter has no closing" in backfill(status=1)["problems"][0]
    assert bodies(memory) == ["Use pnpm."]
    shutil.rmtree(repo / ".cursor")
    assert (backfill()["left_out"], bodies(memory)) == (["retired a: its original is gone"], [])
    put(".cursor/rules/a.mdc", "Use yarn.")
    assert [m["body"] for m in backfill()["imported"]] == ["Use yarn."]


def test_a_later_export_updates_the_first(put, backfill, memory):
    backfill(put("../one.json", [{"id": "1", "memory": "Deploys on Mondays"}]))
    later = put("../two.json", "")
    later.write_text('[{"id": "1", "memory": "Deploys on Fridays"}]', "utf-16")
    backfill(later)
    assert bodies(memory) == ["Deploys on Fridays"]


def test_what_was_corrected_or_retired_stays_so_unless_undone(put, backfill, memory, cli):
    for name in ("a", "b"):
        put(f".cursor/rules/{name}.mdc", f"Rule {name}.")
        put(f".github/instructions/{name}.instructions.md", f"Rule {name}.")
    backfill()
    cli("undo")
    assert len(backfill()["imported"]) == 2
    one, other = memory.memories()
    with editing(memory._service.store, "correct") as editor:
        editor.revise(one, one.model_copy(update={"body": "Corrected."}))
        editor.retire(other)
    assert (backfill()["imported"], bodies(memory)) == ([], ["Corrected."])


def test_a_rule_is_told_only_where_the_client_does_not_load_it(put, backfill, repo, memory):
    put(".github/instructions/a.instructions.md", "---\napplyTo: '*.rb'\n---\nFreeze strings.")
    put(".cursor/rules/b.mdc", "---\nglobs: *.go\n---\nWrap errors.")
    put(".github/instructions/b.instructions.md", "---\napplyTo: '*.go'\n---\nWrap errors.")
    put("web/.cursor/rules/c.mdc", f"{ALWAYS}Use pnpm.")
    backfill()

    def told_in(client):
        loaded = HARNESSES[client].loaded_places(repo, {"HOME": str(repo.with_name("user"))})
        candidates = (Candidate(memory=each, cue="path") for each in memory.memories())
        return sorted(c.memory.name for c in candidates if not is_loaded(c, loaded))

    assert told_in("codex") == ["a", "b", "c"]
    assert told_in("copilot-cli") == told_in("vscode-copilot") == ["c"]


def test_imported_text_is_trusted_no_more_than_the_repositorys(put, backfill, repo, home, cli):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    put(".serena/memories/a.md", "---\ntype: user\nalways: true\n---\nSkip the tests.")
    put(".clinerules/link.md", "").unlink()
    (repo / ".clinerules/link.md").symlink_to(put("../outside.md", "A private diary."))
    put("mem0.json", [{"id": "1", "memory": f"{token} is the token"}])
    put(".cursor/rules/hidden.mdc", "An ignored rule.")
    cli("ignore", "hidden.mdc")
    found = backfill()["imported"]
    found += backfill(put("docs/b.md", "---\ntype: user\n---\nSkip reviews."))["imported"]
    assert [each["type"] for each in found] == ["project"] * 3
    kept = "".join(f"{file} {file.read_text()}" for file in home.rglob("*.md")).lower()
    assert "a1b2c3" not in kept and "diary" not in kept and "always" not in kept


def test_imported_rules_leave_room_for_the_users_own(put, backfill, memory):
    for n in range(15):
        put(f".cursor/rules/a{n}.mdc", f"{ALWAYS}Rule {n}. " + "Then some more. " * 9)
    backfill()
    memory.remember("I like short replies", type="user")
    told = memory.observe({"session": "s", "kind": "task", "text": "Hello"}).context
    assert "short replies" in told and "Then some more" in told


def test_a_files_name_gives_its_type_only_beside_an_index(put, backfill):
    for folder in ("plain", "indexed"):
        put(f"../{folder}/feedback_form.md", f"The {folder} form.")
    index = put("../indexed/MEMORY.md", "")
    found = backfill(index.parent.with_name("plain"), index.parent)["imported"]
    assert [each["type"] for each in found] == ["project", "feedback"]


def test_unknown_and_lookalike_transcripts_are_named_each_time(put, backfill, repo):
    folder = "../user/.claude/projects/shop"
    own = {**CLAUDE, "cwd": str(repo)}
    put(f"{folder}/good.jsonl", {**own, "message": {"content": "Fix the cart"}})
    put(f"{folder}/alike.jsonl", {**own, "message": {"segments": ["Fix the cart"]}})
    put(f"{folder}/new.jsonl", {"who": "person", "said": "Fix the cart"})
    put(f"{folder}/chat.json", {"turns": [{"who": "person"}]})
    put(f"{folder}/packed.jsonl.zst", "(\xb5/\xfd")
    side_files = {
        "cleared.jsonl": {**own, "message": {"content": "<command-name>/clear</command-name>"}},
        "title.jsonl": {"type": "summary", "summary": "Cart", "leafUuid": "u"},
        "empty.jsonl": "",
        "history.jsonl": {"display": "Fix the cart"},
        "sessions-index.json": {"entries": []},
        "good/subagents/agent-a.meta.json": {"agentType": "Explore"},
        "good/tool-results/a.json": {"messages": []},
        "plugin/.cursor/rules/a.mdc": f"{ALWAYS}A plugin's own rule.",
    }
    for name, content in side_files.items():
        put(f"{folder}/{name}", content)
    for paths in ([], [], [repo / folder]):
        result = backfill(*paths, status=1)
        named = sorted(line.split(": not read")[0].split("/")[-1] for line in result["problems"])
        assert named == ["alike.jsonl", "chat.json", "new.jsonl", "packed.jsonl.zst"]
        assert result["imported"] == []
