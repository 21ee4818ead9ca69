"""A dead, mute, outdated or missing sidecar costs the agent nothing, and loses nothing."""

import os
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

import oldhand
from oldhand.sidecar import control
from tests.sidecar.conftest import Client, wait_for

SECRET = "ghp_" + "a1B2" * 9


def is_gone(process):
    return not process.is_running() or process.status() == "zombie"


def test_a_mute_sidecar_is_replaced_and_nothing_is_lost(client, taught):
    frozen = client.start()
    frozen.suspend()
    assert client.prompt() == ""
    wait_for(lambda: is_gone(frozen))
    assert client.settle().pid != frozen.pid
    assert "bin/test" in client.shell()
    assert client.kinds() == ["task", "tool_call", "tool_result"]


def test_an_answer_that_came_too_late_is_given_again(client, taught, home):
    sidecar = client.start()
    [journal] = home.glob("projects/*/journal.sqlite")
    with closing(sqlite3.connect(journal, isolation_level=None)) as blocker:
        blocker.execute("BEGIN IMMEDIATE")
        assert client.prompt() == ""
    assert client.settle().pid == sidecar.pid
    assert "bin/test" in client.shell()
    assert client.kinds().count("task") == 1


def test_many_cold_hooks_start_one_sidecar_without_the_clients_key(client, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: client.prompt(session=f"s{n}"), range(8)))
    sidecar = client.settle()
    wait_for(lambda: all(client.kinds(f"s{n}") == ["task"] for n in range(8)))
    wait_for(lambda: [p for p in client.processes() if "serve" in p.info["cmdline"]] == [sidecar])
    assert "ANTHROPIC_API_KEY" not in sidecar.environ()
    assert client.paths.run.stat().st_mode & 0o077 == 0


def test_a_killed_sidecar_leaves_no_child_and_the_next_catches_up(client, tmp_path, monkeypatch):
    endless, asked = tmp_path / "bin" / "claude", tmp_path / "asked"
    endless.parent.mkdir()
    endless.write_text(f"#!/bin/sh\nsleep 600 &\ntouch '{asked}'\nwait\n")
    endless.chmod(0o755)
    with monkeypatch.context() as patch:
        patch.setenv("PATH", f"{endless.parent}:{os.environ['PATH']}")
        patch.setenv("OLDHAND_MODEL", "claude-code")
        sidecar = client.start()
        client.hit_the_trap()
        client.fire("SessionEnd")
    wait_for(lambda: asked.exists() and sidecar.children())
    family = sidecar.children(recursive=True)
    assert "sleep" in [process.name() for process in family]
    sidecar.kill()
    wait_for(lambda: all(map(is_gone, family)))
    second = client.start()
    assert len(wait_for(client.lessons)) == 1
    assert [p for p in client.processes() if "serve" in p.info["cmdline"]] == [second]


def test_after_an_uninstall_hooks_pass_and_spool_without_secrets(client, cli, tmp_path, home):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    client.command = client.command.replace(sys.executable, str(tmp_path / "bare/bin/python"))
    client.hit_the_trap()
    client.shell("env", f"TOKEN={SECRET}", extra={"password": "hunter-two"})
    client.fire("SessionEnd")
    wait_for(lambda: len(client.paths.spooled()) == 5)
    spooled = b"".join(file.read_bytes() for file in client.paths.spooled())
    assert SECRET.encode() not in spooled and b"hunter-two" not in spooled
    assert "new lesson" in cli("reflect").stdout
    assert not client.paths.spooled() and not client.processes()
    shutil.rmtree(tmp_path / "bare")
    assert client.prompt() == ""


def test_an_upgrade_retires_the_sidecar(client, tmp_path, home):
    copy = shutil.copytree(Path(oldhand.__file__).parent, tmp_path / "site" / "oldhand")
    with subprocess.Popen([sys.executable, "-m", "oldhand", "serve"], cwd=copy.parent) as old:
        assert wait_for(lambda: control.ping(client.paths))["pid"] == old.pid
        os.utime(copy / "__init__.py")
        client.prompt()
        assert old.wait(60) == 0
    assert client.settle().pid != old.pid
    assert client.kinds() == ["task"]


def test_a_long_home_with_odd_letters(client, repo, taught, tmp_path, home, monkeypatch):
    odd = home.rename(tmp_path / ("Zoë's files " * 12))
    monkeypatch.setenv("OLDHAND_HOME", str(odd))
    far = Client(odd, repo)
    try:
        assert "bin/test" in far.told()
    finally:
        assert control.stop(far.paths)


@pytest.mark.only_with_all
def test_a_session_with_no_end_is_reflected_on_and_then_the_sidecar_leaves(client, monkeypatch):
    monkeypatch.setenv("OLDHAND_IDLE_SECONDS", "2")
    sidecar = client.start()
    (old_queue := client.paths.home / "jobs.sqlite").touch()
    client.hit_the_trap()
    wait_for(client.lessons)
    assert not old_queue.exists()
    wait_for(lambda: is_gone(sidecar))
    assert not client.processes()


@pytest.mark.only_with_all
def test_a_poisoned_session_is_given_up_and_doctor_names_it(client, cli, home, monkeypatch):
    monkeypatch.setenv("OLDHAND_IDLE_SECONDS", "0.5")
    cli("ingest", "--no-reflect", input=[{"session": "bad", "kind": "session_end"}])
    [journal] = home.glob("projects/*/journal.sqlite")
    with closing(sqlite3.connect(journal, isolation_level=None)) as database:
        database.execute("UPDATE events SET event = '{}'")
        client.hit_the_trap()
        wait_for(client.lessons)
        wait_for(lambda: not client.processes())
        assert database.execute("SELECT max(attempts) FROM sessions").fetchone() == (3,)
    assert "session bad failed 3 times: 2 validation errors" in cli("doctor", status=1).stdout


def test_a_pause_or_an_ignored_project_spools_nothing_and_starts_nothing(client, cli, repo):
    cli("pause")
    client.prompt()
    cli("resume")
    cli("ignore", ".")
    client.prompt()
    assert not control.stop(client.paths) and not client.paths.spooled()
    assert not list(client.paths.home.glob("projects/*"))
