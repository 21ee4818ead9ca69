"""A cloned repository cannot make us read or write outside it, run a command, or hang."""

import os
import shutil

import pytest

from oldhand import Oldhand, OldhandError
from oldhand.errors import BadMemoryFile
from oldhand.harnesses.registry import HARNESSES
from oldhand.store.disk import write_atomically
from oldhand.store.files import memory_file
from oldhand.store.project import find_checkout
from tests.sessions import git, note, play, wrong_runner


def test_odd_entries_are_skipped_and_the_rest_is_read(repo, team, outside):
    note(team, "good", "Deploy on Mondays")
    (team / "link.md").symlink_to(outside / "project_theirs.md")
    (team / "folder").symlink_to(outside)
    (team / "loop.md").symlink_to("loop.md")
    os.mkfifo(team / "pipe.md")
    team.joinpath(*"a" * 60).mkdir(parents=True)
    (repo / ".github").symlink_to(".github")
    (repo / ".oldhand/rules").mkdir()
    os.mkfifo(repo / ".oldhand/rules/recall.md")
    (repo / ".oldhand/rules/voice.md").symlink_to(outside / "project_theirs.md")
    with Oldhand(repo) as memory:
        assert [found.name for found in memory.memories()] == ["good"]
        problems = " ".join(memory.reflect().problems)
    assert "recall.md:1: it is not a plain file" in problems and "voice.md:1: links" in problems


def test_a_folder_that_becomes_a_link_is_no_longer_read(team, outside, memory):
    shutil.rmtree(team)
    team.symlink_to(outside)
    assert memory.memories() == []


@pytest.mark.parametrize("target", ["../../outside", "../.git/hooks"])
def test_sharing_never_writes_through_a_linked_folder(repo, outside, command, target):
    (repo / ".oldhand").mkdir()
    (repo / ".oldhand/memory").symlink_to(target)
    command("remember", "--name", "../../fact", "Deploy on Mondays")
    assert str(repo / ".github/memory/project_fact.md") in command("share", "fact")


def test_the_table_of_contents_is_not_written_through_links(team, outside, command):
    theirs = outside / "project_theirs.md"
    before = theirs.read_bytes()
    for name in ("MEMORY.md", "MEMORY.task.md", f".a.md.{os.getpid()}.tmp"):
        (team / name).symlink_to(theirs)
    (team / "MEMORY.user.md").mkdir()
    write_atomically(team / "a.md", b"Deploy from tags")
    command("remember", "--name", "fact", "Deploy on Mondays")
    command("share", "fact")
    assert theirs.read_bytes() == before and "Mondays" in (team / "MEMORY.md").read_text()


@pytest.mark.parametrize(
    "head, cause",
    [
        ("a: [&a x]\nkeywords: [*a, *a]", "aliases"),
        ("a: " + "[" * 500, "nested deeper"),
        ("a: b\n" * 5_000, "longer than"),
        ("a: !!python/object/apply:os.getpid [", "not valid YAML"),
        (r'a: "\U7fffffff"', "not valid YAML"),
        ("scope: a/../../b", "`scope` must be a folder of the project"),
    ],
    ids=range(6),
)
def test_a_hostile_header_is_refused(team, head, cause):
    with pytest.raises(BadMemoryFile, match=cause):
        memory_file.parse(f"---\n{head}\n---\nText".encode(), team / "a.md")


@pytest.mark.parametrize("client", HARNESSES)
def test_instructions_lead_to_nothing_outside(repo, outside, tmp_path, client):
    theirs = outside / "project_theirs.md"
    imports = f"@{theirs} @../outside/{theirs.name} @~/outside/{theirs.name} @link.md"
    for name in ("CLAUDE.md", "GEMINI.md"):
        (repo / name).write_text(imports)
    for name in ("link.md", "AGENTS.md", "CLAUDE.local.md"):
        (repo / name).symlink_to(theirs)
    for name in (".claude", ".gemini"):
        (repo / name).mkdir()
    (repo / ".claude/rules").symlink_to(outside)
    names = f'["{theirs}", "../outside/{theirs.name}", "GEMINI.md"]'
    (repo / ".gemini/settings.json").write_text(f'{{"context": {{"fileName": {names}}}}}')
    loaded = HARNESSES[client].loaded_files(repo, {"HOME": str(tmp_path)})
    assert theirs not in [file.resolve() for file in loaded]


def test_git_runs_nothing_that_the_repository_configures(repo, team, outside, command):
    (repo / "old.py").write_text("def old_total(): pass\n")
    (repo / ".gitattributes").write_text("* filter=x diff=x\n")
    note(team, "total", "Call `old_total` in `old.py`")
    git(repo, "add", ".")
    git(repo, "commit", "-m", "First")
    git(repo, "mv", "old.py", "new.py")
    git(repo, "commit", "-m", "Use new.py instead of old.py, because it is faster")
    (repo / "new.py").write_text("changed\n")
    for key in ("filter.x.clean", "filter.x.smudge", "diff.x.textconv", "diff.x.command"):
        git(repo, "config", key, f"touch {outside}/ran")
    for key in ("core.fsmonitor", "core.pager", "diff.external", "gpg.program"):
        git(repo, "config", key, f"touch {outside}/ran")
    git(repo, "config", "core.worktree", outside)
    command("init", "--no-backfill")
    assert "old.py" in command("audit", status=1)
    with Oldhand(repo) as memory:
        play(memory, wrong_runner())
    assert not (outside / "ran").exists()


def test_a_subfolder_dressed_as_a_repository_is_only_a_subfolder(repo, outside):
    git(repo, "init", "--bare", "docs")
    git(repo / "docs", "config", "core.bare", "false")
    git(repo / "docs", "config", "core.worktree", outside)
    assert find_checkout(repo / "docs") == (repo, repo / ".git")


def test_with_every_folder_linked_away_the_cause_is_named(repo, outside):
    for name in (".oldhand", ".github"):
        (repo / name).symlink_to(outside)
    with pytest.raises(OldhandError, match="links to somewhere outside"):
        Oldhand(repo)
