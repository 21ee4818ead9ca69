"""`audit`, `review`, `log`, `undo` and `reflect --dry-run`. The examples are model-written."""

import json
import os
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from oldhand.store.files import memory_file
from tests.sessions import git, note, play, session, wrong_runner


def audit(cli, *flags, status=1):
    found = json.loads(cli("audit", "--json", *flags, status=status).stdout)
    return sorted((problem["problem"], sorted(problem["memories"])) for problem in found)


def files_in(*folders):
    return {file: file.read_bytes() for folder in folders for file in folder.rglob("*.md")}


def test_a_persons_duplicates_are_merged_only_on_approval_and_undone_exactly(cli, team):
    note(team, "a", "Never use print calls, except in scripts/", extra="owner: kim  # ask first\n")
    second = "Do not use print calls, except in scripts/ (`ruff`)."
    note(team, "b", "Do not use print calls", second)
    before = files_in(team)
    assert audit(cli) == audit(cli, "--fix") == [("duplicate", ["a", "b"])]
    assert files_in(team) == before
    [proposal] = json.loads(cli("review", "--json").stdout)
    assert "+++ /dev/null" in proposal["diff"]
    cli("review", "--accept", proposal["id"])
    [kept] = json.loads(cli("list", "--json").stdout)
    assert "scripts/" in kept["body"] and "ruff" in kept["body"] and audit(cli, status=0) == []
    assert "accepted proposal" in cli("log").stdout
    assert "already" in cli("review", "--accept", proposal["id"], status=1).stderr
    cli("undo")
    assert {f: c for f, c in files_in(team).items() if f.name != "MEMORY.md"} == before
    assert [each["id"] for each in json.loads(cli("review", "--json").stdout)] == [proposal["id"]]


def test_a_rejected_proposal_is_not_made_again(cli, team):
    note(team, "old", "Unit tests use SQLite", extra="updated: 2026-01-05\n")
    note(team, "new", "Unit tests no longer use SQLite", extra="updated: 5 March 2026\n")
    note(team, "other", "Production uses Postgres")
    assert audit(cli, "--fix") == [("conflict", ["new", "old"])]
    [proposal] = json.loads(cli("review", "--json").stdout)
    assert proposal["summary"].startswith("Retire old: ")
    cli("review", "--reject", proposal["id"])
    cli("reflect")
    assert json.loads(cli("review", "--json").stdout) == []


def test_stale_memories_are_held_back_and_renames_followed(cli, team, repo, memory):
    (repo / "src").mkdir()
    for name in ("pricing", "legacy_tax"):
        (repo / "src" / f"{name}.py").write_text(f"def {name}():\n    return {name!r}\n")
    git(repo, "add", ".")
    git(repo, "commit", "-m", "Start")
    moved = note(team, "rounding", "Rounding of prices lives in `src/pricing.py`", extra="# mine\n")
    note(team, "tax", "Regional tax tables are kept in `src/legacy_tax.py`")
    note(team, "elsewhere", "The vendor's sample is `demo/main.py` in their SDK")
    asking = "Where are the regional tax tables kept, update them"
    assert play(memory, session(task=asking)) and audit(cli, status=0) == []
    git(repo, "mv", "src/pricing.py", "src/money.py")
    git(repo, "rm", "src/legacy_tax.py")
    git(repo, "commit", "-m", "Tidy")
    assert audit(cli) == [("stale", ["rounding"]), ("stale", ["tax"])]
    assert audit(cli, "--fix") == [("stale", ["tax"])]
    assert "`src/money.py`" in moved.read_text() and "# mine\n" in moved.read_text()
    assert not any("legacy_tax" in text for _, text in play(memory, session(task=asking + "!")))
    git(repo, "checkout", "HEAD~1", "--", "src/legacy_tax.py")
    memory.reflect()
    assert any("legacy_tax" in text for _, text in play(memory, session(task=asking)))


def test_fix_adds_frontmatter_once_and_mends_the_index(cli, team):
    (team / "deploys.md").write_bytes(b"\xef\xbb\xbfDeploys go out from signed tags only.\r\n")
    (team / "MEMORY.md").write_text("# Ours\n\n- [Gone](gone.md) — old\n")
    assert [kind for kind, _ in audit(cli)] == ["broken-link", "frontmatter", "orphan"]
    assert audit(cli, "--fix", status=0) == audit(cli, "--fix", status=0) == []
    text = (team / "deploys.md").read_bytes()
    assert text.startswith(b"\xef\xbb\xbf---\r\nname: deploys\r\n") and text.count(b"---") == 2
    assert "# Ours" in (index := (team / "MEMORY.md").read_text()) and "(deploys.md)" in index


def test_a_dry_run_shows_a_diff_and_undo_spares_a_later_edit(cli, home):
    cli("ingest", "--no-reflect", input=wrong_runner())
    assert "+Run `bin/test <file>`" in cli("reflect", "--dry-run").stdout
    assert not files_in(home) and "nothing to undo" in cli("undo", status=1).stderr
    cli("reflect")
    [run] = json.loads(cli("log", "--json").stdout)
    assert "+Run `bin/test <file>`" in cli("log", run["id"]).stdout
    [lesson] = home.rglob("lesson_*.md")
    lesson.write_text(lesson.read_text() + "Mine.\n")
    assert "has changed since" in cli("undo", status=1).stderr
    lesson.write_text(lesson.read_text().removesuffix("Mine.\n"))
    cli("undo", run["id"])
    assert json.loads(cli("list", "--json").stdout) == []
    cli("undo", run["id"] + 1)
    assert len(json.loads(cli("list", "--json").stdout)) == 2


LINE = st.text(st.characters(categories=["L", "N", "P", "Zs"]), min_size=1, max_size=30)


@given(LINE, st.sampled_from(["\n", "\r\n"]), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_amending_a_field_keeps_every_other_line(tmp_path_factory, words, newline, encoding):
    lines = ["---", "name: n  ", "# why", "description: >", "  old", "type: project", "x: 0123"]
    content = newline.join([*lines, "---", "Body.", ""]).encode(encoding)
    path = tmp_path_factory.getbasetemp() / "n.md"
    old = memory_file.parse(content, path)
    wanted = memory_file.parse(
        memory_file.render(old.model_copy(update={"description": f"New {words}"})), path
    )
    amended = memory_file.amend(content, old, wanted)
    assert memory_file.parse(amended, path) == wanted
    kept = amended.decode(encoding).split(newline)
    assert [*kept[:3], *kept[4:]] == [*lines[:3], *lines[5:], "---", "Body.", ""]


def test_max_tasks_retires_the_oldest_summaries_but_no_edited_one(cli, monkeypatch):
    parts = ("cart", "footer", "login", "search")
    cli("ingest", input=[e for part in parts for e in session(task=f"Rewrite the {part} module")])
    files = [Path(memory["file"]) for memory in json.loads(cli("list", "--json").stdout)]
    files[0].write_text(files[0].read_text() + "\nMind the rounding.\n")
    for age, file in enumerate(files):
        os.utime(file, (age, age))
    monkeypatch.setenv("OLDHAND_MAX_TASKS", "2")
    cli("reflect")
    assert [file.exists() for file in files] == [True, False, True, True]
    cli("undo")
    assert files[1].exists()
