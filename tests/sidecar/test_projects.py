"""One sidecar and all of a user's projects: those that come, go and lie idle."""

import json
import resource
import shutil
import sqlite3
from contextlib import closing

import pytest
from huggingface_hub.constants import HF_HUB_CACHE

from oldhand import Oldhand
from oldhand.sidecar import control
from oldhand.sidecar.open_projects import MOST_OPEN
from tests.sessions import git, note, play, run, session
from tests.sidecar.conftest import wait_for
from tests.surfaces.test_privacy import holding


@pytest.mark.parametrize("is_running", [True, False], ids=["answered", "spooled"])
def test_a_session_whose_worktree_is_removed_as_it_ends_teaches(client, repo, tmp_path, is_running):
    git(repo, "commit", "--allow-empty", "-m", "First")
    git(repo, "worktree", "add", tree := tmp_path / "tree")
    if is_running:
        client.start()
    client.hit_the_trap(cwd=str(tree))
    git(repo, "worktree", "remove", "--force", tree)
    client.fire("SessionEnd", cwd=str(tree))
    assert "bin/test" in wait_for(client.lessons)[0].body


def test_an_open_project_is_not_lent_to_the_next_repository_at_its_path(client, taught, repo):
    client.start()
    assert "bin/test" in client.told()
    repo.rename(repo.with_name("old"))
    git(repo.parent, "init", repo)
    assert client.told("next") == ""


def test_many_projects_fit_in_few_open_files(client, tmp_path):
    sidecar = client.start()
    sidecar.rlimit(resource.RLIMIT_NOFILE, (160, 160))
    folders = [tmp_path / f"p{number}" for number in range(3 * MOST_OPEN)]
    for folder in folders:
        (team := folder / ".oldhand/memory").mkdir(parents=True)
        note(team, "own", f"This is {folder.name}.", extra="always: true\n")
        assert f"This is {folder.name}." in client.told(folder.name, cwd=str(folder))
    assert "This is p0." in client.told("again", cwd=str(folders[0]))
    assert client.settle().pid == sidecar.pid
    assert "open files" not in client.paths.log.read_text()


def test_old_events_go_in_a_project_that_no_hook_speaks_of(client, home, tmp_path):
    (idle := tmp_path / "idle").mkdir()
    with Oldhand(idle) as memory:
        play(memory, session(run("ls", "kingfisher")))
    [journal] = home.glob("projects/*/journal.sqlite")
    with closing(sqlite3.connect(journal, isolation_level=None)) as database:
        database.execute("UPDATE sessions SET last_seen = last_seen - 91 * 86400")
    client.start()
    wait_for(lambda: not holding("kingfisher", home))


def test_the_spool_has_no_line_of_an_ignored_file(cli, client, repo, home, monkeypatch):
    (repo / ".env").write_text("HOST=kingfisher.example\n")
    cli("ignore", ".env")
    (home / "run").mkdir()
    with client.paths.starting_lock.open("w") as starting:
        assert control._try_lock(starting.fileno())  # so the call stays in the spool
        client.shell("./show", "heron\n1: HOST=kingfisher.example")
        wait_for(client.paths.spooled)
    assert holding("heron", home) and holding("kingfisher", home) == []


def test_a_sidecar_that_started_offline_takes_up_the_model(
    embeddings, cli, client, tmp_path, monkeypatch
):
    def search():
        findings = json.loads(cli("doctor", "--json", status=1, fresh=True).stdout)
        return next(finding["detail"] for finding in findings if finding["part"] == "search")

    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    sidecar = client.start()
    wait_for(lambda: "full text only" in client.paths.log.read_text())
    monkeypatch.setenv("HF_HUB_CACHE", HF_HUB_CACHE)
    assert "the running sidecar has no embedding model" in search()
    model = "models--Xenova--all-MiniLM-L6-v2"
    shutil.copytree(f"{HF_HUB_CACHE}/{model}", tmp_path / "hub" / model, symlinks=True)
    wait_for(lambda: control.ping(client.paths, timeout=30)["has_embeddings"])
    assert search() == "by words and meaning" and client.settle().pid == sidecar.pid
