"""Today's code opens what the release wrote, and loses none of it."""

import json
import signal
import subprocess
import sys

import psycopg
import pytest

from oldhand.team.server import schema
from tests.released import facts, probes, server, story, whole
from tests.released.stores import FIXTURES, Machine, unpack

MIGRATE = """
import json, os, sys
from oldhand.team.server import postgres, schema
schema.PROJECTS, execute = json.loads(sys.argv[2]), postgres.Schema.execute
def or_die(self, query, *values):
    return os.kill(os.getpid(), 9) if query == "KILL" else execute(self, query, *values)
postgres.Schema.execute = or_die
schema.open_project(postgres.Postgres(sys.argv[1]), "shop")
os._exit(0)
"""


@pytest.fixture
def released(tmp_path):
    return unpack(tmp_path)


def contents_of(machine, name="contents.json"):
    return json.loads(machine.read(name))


def events_in(text):
    return [json.loads(line) for line in text.splitlines()]


def check_journal(machine):
    today = events_in(machine.run("export", "--events").stdout)
    released = events_in(machine.read("events.jsonl"))
    assert len(today) == len(released) and all(map(whole.includes, today, released))


def test_the_memories_are_listed_and_a_persons_are_told_and_untouched(released):
    files = {file: file.read_bytes() for file in released.team.iterdir()}
    whole.check_memories(released, contents_of(released))
    released.run("reflect")
    assert {file: file.read_bytes() for file in released.team.iterdir()} == files


def test_the_proposals_and_the_change_log_still_work(released):
    whole.check_history(released, contents_of(released))


def test_the_journal_is_whole_and_its_unread_session_teaches(released):
    check_journal(released)
    with released.open() as memory:
        assert "unread" in memory.reflect().sessions
        assert any("npm run check:lint" in found.body for found in memory.memories())
    assert whole.missing(released.json("list"), contents_of(released)["memories"], ["name"]) == []


def test_an_export_is_imported(tmp_path):
    machine = Machine.new(tmp_path)
    machine.run("import", FIXTURES / "export.json")
    whole.check_memories(machine, contents_of(machine))


def test_exported_events_are_ingested(tmp_path):
    machine = Machine.new(tmp_path)
    machine.run("ingest", "--no-reflect", events=events_in(machine.read("events.jsonl")))
    check_journal(machine)


def test_the_servers_routes_answer_and_its_database_is_whole(databases, tmp_path):
    visitor, machine = Machine.new(tmp_path / "visitor"), Machine.new(tmp_path / "member")
    database, contents = server.restore(databases, "released"), contents_of(machine, "server.json")
    with server.serving(databases, database) as url:
        for each in (visitor, machine):
            each.run("connect", url, OLDHAND_TOKEN=server.TOKEN)
        today = probes.team_server(visitor, url, server.TOKEN, database)
        assert facts.broken("team_server", today) == []
        assert machine.json("list", OLDHAND_LOCAL=1) == []
        whole.check_memories(machine, contents)
        whole.check_history(machine, contents)
        machine.run("ingest", events=story.unread())
        assert any("npm run check:lint" in memory["body"] for memory in machine.json("list"))


@pytest.mark.parametrize("step", range(1, len(schema.PROJECTS)))
def test_a_server_that_is_killed_in_a_migration_goes_on_with_it(databases, step):
    def migrate(steps):
        return subprocess.run([sys.executable, "-c", MIGRATE, url, json.dumps(steps)]).returncode

    url = server.restore(databases, f"killed{step}")["OLDHAND_DATABASE_URL"]
    assert migrate([*schema.PROJECTS[: step + 1], "KILL"]) == -signal.SIGKILL
    assert migrate(schema.PROJECTS) == 0
    with psycopg.connect(url) as database:
        counts = (
            "SELECT (SELECT count(*) FROM oldhand_shop.format), count(*) FROM oldhand_shop.files"
        )
        version, files = database.execute(counts).fetchone()
    assert version == len(schema.PROJECTS) and files
