import stat

import pytest

from oldhand import Oldhand
from tests.sessions import git, note


def known_in(folder):
    with Oldhand(folder) as memory:
        return [found.body for found in memory.memories()]


def teach(folder, text, **options):
    with Oldhand(folder) as memory:
        memory.remember(text, **options)


def test_subfolders_and_worktrees_are_one_project(repo, tmp_path):
    (repo / "apps/web").mkdir(parents=True)
    teach(repo / "apps/web", "Use pnpm")
    git(repo, "commit", "--allow-empty", "-m", "First")
    git(repo, "worktree", "add", tmp_path / "tree")
    assert known_in(repo) == known_in(tmp_path / "tree") == ["Use pnpm"]
    renamed = repo.rename(tmp_path / "store")
    git(renamed, "worktree", "repair")
    assert known_in(tmp_path / "tree") == known_in(renamed / "apps/web") == ["Use pnpm"]


@pytest.mark.parametrize("committed", [False, True])
def test_a_renamed_repository_keeps_its_memory(repo, committed):
    if committed:
        git(repo, "commit", "--allow-empty", "-m", "First")
    teach(repo, "Use pnpm")
    assert known_in(repo.rename(repo.with_name("l'atelier é"))) == ["Use pnpm"]


def test_a_folder_keeps_its_memory_through_git_init(tmp_path):
    (folder := tmp_path / "plain").mkdir()
    teach(folder, "Use pnpm")
    git(folder, "init")
    assert known_in(folder) == ["Use pnpm"]


def test_namesakes_share_only_what_is_about_the_user(tmp_path):
    for owner in "ab":
        git(tmp_path, "init", f"{owner}/api")
    teach(tmp_path / "a/api", "Use pnpm")
    teach(tmp_path / "a/api", "I like short replies", type="user")
    assert known_in(tmp_path / "b/api") == ["I like short replies"]


def test_state_is_private_and_the_repository_is_untouched(repo, home):
    teach(repo, "Use pnpm")
    assert stat.S_IMODE(home.stat().st_mode) == 0o700
    assert [path.name for path in repo.iterdir()] == [".git"]


def test_all_the_teams_folders_are_read(repo, team, monkeypatch):
    for folder in (repo / ".github/memory", repo / "docs/notes"):
        folder.mkdir(parents=True)
        note(folder, folder.name, folder.parent.name)
    note(team, "usual", "usual")
    monkeypatch.setenv("OLDHAND_MEMORY_DIR", "docs/notes")
    assert sorted(known_in(repo)) == [".github", "docs", "usual"]


def test_links_out_of_the_repository_are_not_followed(repo, team, tmp_path):
    (outside := tmp_path / "outside/memory").mkdir(parents=True)
    (team / "link.md").symlink_to(note(outside, "private", "Private"))
    (repo / ".github").symlink_to(outside.parent)
    assert known_in(repo) == []
