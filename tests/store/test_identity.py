"""Which checkouts share a project's memory, and which never do."""

import json
import os
import shutil
import tarfile
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oldhand.settings import Settings
from oldhand.store.cards import plain_address
from oldhand.store.project import locate
from tests.sessions import git, lessons, wrong_runner
from tests.store.test_projects import known_in, teach

RULE = "Use pnpm"


def commit(folder, text):
    (folder / "README").write_text(text)
    git(folder, "add", "README")
    git(folder, "commit", "-qm", text)


@pytest.fixture
def clone(repo, tmp_path):
    """Clones the remote of `repo`, which has been taught the rule."""
    commit(repo, "First")
    commit(repo, "Second")
    git(tmp_path, "clone", "--bare", repo, "remote.git")
    git(repo, "remote", "add", "origin", tmp_path / "remote.git")
    teach(repo, RULE)

    def make(name, *options, remote="remote.git"):
        git(tmp_path, "clone", *options, f"file://{tmp_path}/{remote}", name)
        return tmp_path / name

    return make


def project_of(folder):
    return locate(folder, Settings.from_environment())


def test_a_checkout_keeps_its_memory_through_a_commit_a_remote_and_an_archive(repo, tmp_path):
    teach(repo, RULE)
    commit(repo, "First")
    assert known_in(repo) == [RULE]
    for change in ("add", "set-url"):
        git(repo, "remote", change, "origin", f"git@example.com:{change}/shop.git")
        assert known_in(repo) == [RULE]
    with tarfile.open(tmp_path / "shop.tar", "w", format=tarfile.GNU_FORMAT) as archive:
        archive.add(repo, "shop")
    shutil.rmtree(repo)
    shutil.unpack_archive(tmp_path / "shop.tar", tmp_path / "elsewhere")
    assert known_in(tmp_path / "elsewhere/shop") == [RULE]


@pytest.mark.parametrize("options", [[], ["--depth", "1"]], ids=["whole", "shallow"])
def test_a_second_clone_shares_the_memory_and_not_the_connection(clone, repo, options):
    second = clone("second", *options)
    teach(second, "Sign tags")
    assert sorted(known_in(repo)) == sorted(known_in(second)) == ["Sign tags", RULE]
    project_of(repo).connection_file.write_text("{}")
    assert not project_of(second).is_connected
    shutil.rmtree(repo)
    again = clone(repo.name, *options)
    assert RULE in known_in(again) and not project_of(again).is_connected


def test_a_fork_shares_nothing(clone, tmp_path):
    git(tmp_path, "clone", "--bare", "remote.git", "fork.git")
    assert known_in(clone("fork", remote="fork.git")) == []


@pytest.mark.parametrize("is_opened_first", [False, True])
def test_a_project_begun_from_a_starter_shares_nothing(clone, repo, is_opened_first):
    begun = clone("begun")
    if is_opened_first:
        assert known_in(begun) == [RULE]
    git(begun, "remote", "remove", "origin")
    assert known_in(begun) == [] and known_in(repo) == [RULE]


def test_a_starters_next_clone_is_not_taken_for_the_last(clone, repo):
    git(repo, "remote", "set-url", "origin", "git@example.com:me/app.git")
    assert known_in(clone("next")) == [] and known_in(repo) == [RULE]


@pytest.mark.parametrize("opened_first", [0, 1])
def test_both_clones_keep_the_memory_if_the_first_gets_another_remote(clone, repo, opened_first):
    both = [repo, clone("second")]
    assert known_in(both[1]) == [RULE]
    git(repo, "remote", "set-url", "origin", "git@example.com:me/fork.git")
    teach(both[opened_first], "Sign tags")
    assert sorted(known_in(both[opened_first])) == ["Sign tags", RULE]
    assert known_in(both[1 - opened_first]) == [RULE]


def test_a_starters_clone_does_not_take_over_from_one_that_is_gone(clone, tmp_path):
    for name, place in (("first", "app"), ("second", "app"), ("third", "other")):
        git(begun := clone(place), "remote", "remove", "origin")
        assert known_in(begun) == []
        teach(begun, f"The {name} one's")
        shutil.rmtree(begun)


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_new_repository_at_an_old_path_gets_nothing(repo, tmp_path, is_committed):
    def start(text):
        git(tmp_path, "init", repo)
        if is_committed:
            commit(repo, text)

    start("Old")
    teach(repo, RULE)
    project_of(repo).connection_file.write_text("{}")
    old = repo.rename(tmp_path / "old")
    start("New")
    assert known_in(repo) == [] and not project_of(repo).is_connected
    project_of(old).connection_file.unlink()
    assert known_in(old) == [RULE]


def test_a_clone_in_the_place_of_a_plain_folder_is_not_that_folder(clone, tmp_path):
    (tmp_path / "plain").mkdir()
    teach(tmp_path / "plain", "Sign tags")
    assert known_in(clone("plain")) == [RULE]


def test_cards_of_the_first_release_migrate(clone, repo, home):
    def as_released(folder):
        file = project_of(folder).state / "project.json"
        card = json.loads(file.read_text())
        kept = {name: card[name] for name in ("anchor", "first_commit", "birth", "root")}
        return file, json.dumps({"format": 1, **kept})

    taught, unused = clone("taught"), clone("unused")
    for folder in (taught, unused):  # that release gave each clone a folder of its own
        git(folder, "remote", "rename", "origin", "kept")
        git(folder, "remote", "add", "origin", folder)
    teach(taught, "Sign tags")
    for file, text in list(map(as_released, (repo, taught, unused))):
        file.write_text(text)
    for folder in (taught, unused):
        git(folder, "remote", "remove", "origin")
    assert known_in(clone("new")) in ([RULE], ["Sign tags"]) and known_in(unused) != []
    assert known_in(repo) == [RULE] and known_in(taught) == ["Sign tags"]


@pytest.mark.parametrize("was_used_since", [False, True])
def test_an_old_card_goes_to_a_newer_repository_only_if_that_has_used_it(repo, was_used_since):
    commit(repo, "Old")
    teach(repo, RULE)
    file = project_of(repo).state / "project.json"
    card = {"anchor": f"{repo}/.git", "birth": "1:1", "root": str(repo), "first_commit": "f" * 40}
    file.write_text(json.dumps({"format": 1, **card}))
    if not was_used_since:
        os.utime(repo / ".git/description", (time.time() + 1,) * 2)
    assert known_in(repo) == [RULE] * was_used_since


def test_a_session_whose_worktree_is_gone_teaches_its_project(cli, memory, repo, tmp_path):
    commit(repo, "First")
    git(repo, "worktree", "add", tree := tmp_path / "tree")
    assert known_in(tree) == []
    git(repo, "worktree", "remove", tree)
    cli("ingest", input=[{**event, "cwd": str(tree)} for event in wrong_runner()], cwd=tmp_path)
    assert len(lessons(memory)) == 1


def test_projects_are_listed_taken_over_and_removed(cli, repo, home, tmp_path):
    (old := tmp_path / "old").mkdir()
    teach(old, "Deploy to kingfisher")
    old.rmdir()
    [listed] = json.loads(cli("projects", "--json").stdout)
    assert (listed["memories"], listed["checkouts"]) == (1, [{"path": str(old), "gone": True}])
    assert f"{old} (gone): 1 memory" in cli("projects").stdout
    cli("projects", "--use", listed["name"])
    assert known_in(repo) == ["Deploy to kingfisher"]
    assert "--yes" in cli("projects", "--remove", old, status=1).stderr
    assert "no project" in cli("projects", "--remove", "..", "--yes", status=1).stderr
    cli("projects", "--remove", old, "--yes")
    assert known_in(repo) == [] and not list(home.glob("projects/old-*"))


@given(st.from_regex(r"[a-z]{1,8}(/[a-z][a-z.-]{0,5}[a-z]){1,3}", fullmatch=True))
def test_a_remote_is_the_same_however_it_is_reached(path):
    forms = ["git@host.dev:{}.git", "https://me:pw@Host.dev/{}/", "ssh://git@host.dev:22/{}.git"]
    found = {plain_address(form.format(f"{path}x"), None) for form in forms}
    assert found == {f"host.dev/{path}x"}
