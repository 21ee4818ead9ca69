"""Files are the truth; the journal survives crashes; the index can always be rebuilt."""

import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oldhand import Oldhand, OldhandError
from oldhand.store.journal.changelog import Change
from tests.sessions import git, lessons, note, play, wrong_runner


def found(memory, query):
    return [hit.name for hit in memory.recall(query)]


def state(home):
    [folder] = home.glob("projects/*/")
    return folder


@pytest.mark.parametrize(
    "query, name",
    [
        ("迁移", "zh"),
        ("pytest", "zh"),
        ("库", "zh"),
        ("order total", "code"),
        ("computeOrderTotal", "code"),
        ("compute_order_total", "code"),
        ("billing/ledger.py", "path"),
        ("src\\billing", "path"),
        ('"ledgers" AND (NEAR*', "path"),
    ],
)
def test_full_text_knows_identifiers_paths_and_cjk(memory, team, query, name):
    note(team, "zh", "提交前先运行pytest检查数据库迁移")
    note(team, "code", "computeOrderTotal rounds twice")
    note(team, "path", "Never edit src/billing/ledger.py by hand")
    assert found(memory, query) == [name]


def test_hand_edits_are_picked_up_while_running(memory, team):
    path = note(team, "deploy", "Deploy on Mondays")
    assert found(memory, "Mondays") == ["deploy"]
    path.write_text(path.read_text().replace("Mondays", "Fridays"))
    assert (found(memory, "Mondays"), found(memory, "Fridays")) == ([], ["deploy"])
    path.unlink()
    assert found(memory, "Fridays") == []


def test_a_teammates_lesson_arrives_with_git_pull(memory, repo, cli, tmp_path):
    git(repo, "commit", "--allow-empty", "-m", "First")
    git(tmp_path, "clone", repo, "clone")
    play(memory, wrong_runner())
    cli("share", lessons(memory)[0].name)
    git(repo, "add", ".")
    git(repo, "commit", "-m", "Share")
    with Oldhand(tmp_path / "clone", home=tmp_path / "their-home") as theirs:
        assert theirs.memories() == []
        git(tmp_path / "clone", "pull")
        [(moment, text)] = play(theirs, wrong_runner())
        assert moment == "task" and "bin/test" in text
        assert len(lessons(theirs)) == 1
    assert git(tmp_path / "clone", "status", "--porcelain") == ""


@pytest.mark.parametrize("harm", ["delete", "scramble"])
def test_a_lost_or_damaged_index_is_rebuilt(repo, home, harm):
    with Oldhand(repo) as memory:
        memory.remember("Deploy on Mondays")
    if harm == "delete":
        shutil.rmtree(state(home) / "index")
    else:
        [file] = state(home).glob("index/text-*.sqlite")
        file.write_bytes(file.read_bytes()[:4096] + b"noise" * 9000)
    with Oldhand(repo) as memory:
        assert found(memory, "Mondays") == ["deploy-mondays"]


def test_a_newer_journal_is_left_alone(repo, home):
    Oldhand(repo).close()
    with closing(sqlite3.connect(state(home) / "journal.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(OldhandError, match="format 99 and needs a newer oldhand"):
        Oldhand(repo)


def test_a_run_killed_between_its_writes_is_finished_at_the_next_start(repo, cli, home):
    cli("ingest", "--no-reflect", input=wrong_runner())
    die_at_second_write = """
import os, sys
from oldhand import Oldhand
writes = []
def watch(event, arguments):
    if event == "os.rename" and str(arguments[1]).endswith(".md"):
        writes.append(1)
        if len(writes) == 2:
            os._exit(9)
sys.addaudithook(watch)
Oldhand().reflect()
"""
    assert subprocess.run([sys.executable, "-c", die_at_second_write], cwd=repo).returncode == 9
    assert len(list(state(home).glob("memory/*.md"))) == 1
    with Oldhand(repo) as memory:
        assert sorted(m.type for m in memory.memories()) == ["lesson", "task"]
        again = memory.reflect()
        assert not (again.created or again.revised) and memory.reflect().sessions == ()


def test_a_logged_write_spares_a_file_that_was_edited_since(memory, repo, caplog):
    file = memory.remember("Deploy on Mondays").file
    before = file.read_bytes()
    cut_short = Change("revise", None, file, before, before.replace(b"Mondays", b"Tuesdays"))
    memory._service.store.changes.record("a run that was killed", [cut_short])
    file.write_bytes(before.replace(b"Mondays", b"Fridays"))
    with Oldhand(repo) as restarted:
        assert [m.body for m in restarted.memories()] == ["Deploy on Fridays"]
    assert "was changed meanwhile" in caplog.text


def test_forgetting_empties_the_earlier_versions_in_the_log(memory):
    kept = memory.remember("Deploy on Mondays")
    assert any(memory._service.store.changes.versions(kept.key))
    memory.forget(kept.name)
    assert not any(memory._service.store.changes.versions(kept.key))


WORDS = st.sampled_from(["apple", "birch", "cedar", "迁移"])
ACTIONS = st.sampled_from(["remember", "forget", "delete by hand", "reopen", "lose the index"])


@settings(max_examples=settings().max_examples // 4)
@given(st.lists(st.tuples(ACTIONS, WORDS), max_size=12))
def test_after_any_history_search_agrees_with_the_files(history):
    with tempfile.TemporaryDirectory() as scratch:
        home, expected = Path(scratch, "home"), {}
        memory = Oldhand(scratch, home=home)
        for action, word in history:
            if action == "remember":
                expected[word] = memory.remember(word)
            elif action == "forget" and word in expected:
                memory.forget(expected.pop(word).name)
            elif action == "delete by hand" and word in expected:
                expected.pop(word).file.unlink()
            elif action in ("reopen", "lose the index"):
                memory.close()
                if action == "lose the index":
                    shutil.rmtree(state(home) / "index")
                memory = Oldhand(scratch, home=home)
            assert {m.body for m in memory.memories()} == set(expected)
            assert memory.recall(word) == ([expected[word]] if word in expected else [])
        memory.close()


def test_a_too_old_sqlite_is_named(repo, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.31.1")
    with pytest.raises(OldhandError, match=r"SQLite 3\.31\.1, and oldhand needs 3\.35"):
        Oldhand(repo)
