"""A damaged database is named, and there is a way back."""

import random
import shutil
import sqlite3
from contextlib import closing

import pytest

from evals.faults import work
from oldhand import Oldhand
from oldhand.store.journal import repair, schema
from tests.sessions import note

PAGE = 4_096


def scramble(file, page):
    with file.open("r+b") as opened:
        opened.seek(page * PAGE)
        opened.write(random.Random(page).randbytes(PAGE))


@pytest.mark.parametrize("name", repair.DATABASES)
@pytest.mark.parametrize("pages", [[0], range(1, 25)], ids=["header", "tables"])
def test_the_message_leads_to_a_repair_that_keeps_the_memories(repo, home, command, name, pages):
    first, second = (work.save(repo / s[0]["session"], s) for s in work.sessions(2, traps=1))
    command("ingest", first)
    before, [file] = work.memories(home), home.rglob(name)
    for page in pages:
        scramble(file, page)
    assert "run `oldhand repair`" in command("ingest", second, status=1)
    assert f"Rebuilt {name}" in command("repair")
    assert work.memories(home) == before and "sound" in command("repair")
    command("ingest", second)
    assert command("list", "--type", "task").count("\n") == 2


def test_one_bad_page_of_the_journal_costs_only_the_sessions_on_it(repo, home, command):
    events = [event for session in work.sessions(30, traps=1) for event in session]
    command("ingest", "--no-reflect", work.save(repo / "events", events))
    [file] = home.rglob("journal.sqlite")
    scramble(file, file.read_bytes().index(b'"id":"s15-4"') // PAGE)
    command("repair")
    kept = {event["session"] for event in work.recorded(home)}
    assert {"s0", "s29"} <= kept and 24 <= len(kept) < 30
    assert f"Reflected on {len(kept)} sessions" in command("reflect")


def test_noise_on_any_page_of_the_index_loses_nothing(repo, team, home, tmp_path):
    for n in range(4):
        note(team, f"n{n}", f"Fact about {work.word(n)}", " ".join(map(work.word, range(n * 200))))
    Oldhand(repo).close()
    [file] = home.rglob("text-*.sqlite")
    whole = shutil.copy(file, tmp_path / "whole")
    for page in range(file.stat().st_size // PAGE):
        shutil.copy(whole, file)
        scramble(file, page)
        with Oldhand(repo) as memory:
            assert len(memory.recall("Fact")) == 4, page


def test_an_interrupted_migration_is_taken_up_again(tmp_path):
    file, first = tmp_path / "a.sqlite", "CREATE TABLE a (x); INSERT INTO a VALUES (1)"
    schema.open_database(file, [first]).close()
    with pytest.raises(Exception, match="syntax error"):
        schema.open_database(file, [first, "UPDATE a SET x = x + 1; cut short"])
    with closing(schema.open_database(file, [first, "UPDATE a SET x = x + 1"])) as database:
        assert database.execute("SELECT x FROM a").fetchall() == [(2,)]


@pytest.mark.parametrize("name", repair.DATABASES)
def test_a_store_newer_than_the_program_keeps_every_byte(repo, home, command, name):
    events = work.save(repo / "events", next(iter(work.sessions(1, traps=1))))
    command("ingest", events)
    [file] = home.rglob(name)
    with closing(sqlite3.connect(file)) as database:
        database.execute("PRAGMA user_version = 99")
    before = file.read_bytes(), work.memories(home)
    for words in (["ingest", events], ["reflect"]):
        assert "format 99 and needs a newer oldhand" in command(*words, status=1)
    command("repair")
    assert (file.read_bytes(), work.memories(home)) == before


def test_a_full_disk_is_not_taken_for_damage(tmp_path):
    with closing(sqlite3.connect(tmp_path / "a")) as database:
        database.execute("PRAGMA max_page_count = 1")
        with pytest.raises(sqlite3.Error) as full:
            database.execute("CREATE TABLE a (x)")
    assert schema.explain(full.value).endswith("make room, and run this again")
