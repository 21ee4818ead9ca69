"""A worker's duties, called in this process against the real databases."""

import threading
from contextlib import closing
from types import SimpleNamespace

import pytest

from evals.fleet import books
from evals.fleet.rig import numbered
from oldhand import Event
from oldhand.settings import Settings
from oldhand.team.server import intake, schema
from oldhand.team.server.addresses import Addresses
from oldhand.team.server.postgres import Postgres
from oldhand.team.server.projects import Projects
from oldhand.team.server.queue import Queue, lane_of
from oldhand.team.server.worker import Worker
from oldhand.team.wire import Batch
from tests.model_server import call
from tests.reflection.scripted import FINISH, create, cue
from tests.reflection.scripted import model as model
from tests.reflection.test_notes import said
from tests.sessions import run, session, wrong_runner


@pytest.fixture
def own(databases, postgres, project_name):
    """A database that no running worker looks at."""
    postgres.shared.execute(f'CREATE DATABASE "{project_name}"')
    url = databases.database_url.removesuffix("postgres") + project_name
    with closing(Postgres(url)) as connected:
        schema.prepare(connected)
        schema.create_project(connected, "shop")
        books.open_in(database := schema.of_project(connected, "shop"))
        yield SimpleNamespace(url=url, postgres=connected, database=database)


@pytest.fixture
def node(own):
    made = []

    def make(queue=None):
        settings = Settings.from_environment()
        made.append(Projects(own.postgres, Addresses(own.url), settings))
        return SimpleNamespace(
            settings=settings, postgres=own.postgres, projects=made[-1], queue=queue
        )

    yield make
    for projects in made:
        projects.close()


def send(node, events):
    batch = Batch(events=list(map(Event.parse, numbered(events))), manner="late")
    with node.projects.turn("shop", "events") as (engine, store):
        intake.take(batch, engine, store, teaches=True)
    return events[0]["session"]


def held(node, kind):
    with node.projects.turn("shop", "events") as (_, store):
        store.glance()
        return sorted(memory.description for memory in store.memories if memory.type == kind)


def test_the_model_is_never_asked_under_the_projects_lock(model, node, own):
    locks, script = [], model.script
    query = """SELECT count(*) FROM pg_locks JOIN pg_database ON database = oid
               WHERE locktype = 'advisory' AND datname = current_database()"""
    model.script = lambda r: locks.extend(own.database.execute(query).fetchone()) or script(r)
    for rule in ("restart the blue cluster weekly", "drain the blue cluster before a restart"):
        made = create(name=rule, description=rule, body=rule)
        model.reading = [made, FINISH]
        Worker(here := node()).reflect("shop", send(here, said(rule)))
    assert len(locks) >= len(model.readings) == 2
    assert set(locks) == {0} and len(held(here, "project")) == 2


def test_cues_and_checks_that_a_worker_wrote_reach_another_node(model, node):
    name, brief = "blue-cluster", "Do not touch the blue cluster."
    model.reading = [create(name=name), FINISH]
    check = call("check", name=name, command="kubectl drain")
    model.cueing = [cue(name, brief=brief, commands=["helm upgrade"]), check, FINISH]
    Worker(here := node()).reflect("shop", send(here, said("the blue cluster is Mara's")))

    def notes(command):
        events = numbered(session(run(command)))[:-2]
        batch = Batch(events=list(map(Event.parse, events)), manner="live")
        with node().projects.turn("shop", "events") as (engine, store):
            return intake.take(batch, engine, store, teaches=True).notes

    assert [brief in note.text for note in notes("helm upgrade shop")] == [True]
    assert any("breaks a rule" in note.text for note in notes("kubectl drain node-1"))


def test_a_note_that_workers_find_at_once_is_one_memory(model, node, own):
    nodes, together = [node() for _ in range(4)], threading.Barrier(4, timeout=100)
    model.reading = lambda _: (together.wait(), [create(), FINISH])[1]
    sessions = [said("the blue cluster is Mara's, leave it be") for _ in nodes]
    jobs = [
        threading.Thread(target=Worker(here).reflect, args=("shop", send(here, events)))
        for here, events in zip(nodes, sessions, strict=True)
    ]
    for job in jobs:
        job.start()
    for job in jobs:
        job.join()
    assert held(nodes[0], "project") == ["Leave the blue cluster alone"]
    assert books.faults(own.database, sessions, ("local", "model")) == []


def test_the_sweep_queues_what_has_ended_or_fallen_silent(node, own, monkeypatch):
    monkeypatch.setattr(Worker, "_resume_orphans", lambda _: None)  # that needs a launched DBOS
    here = node(Queue(own.postgres, own.url))
    for name, seconds_ago in {"ended": 60, "just-ended": -60, "silent": 7_200, "busy": 60}.items():
        send(here, wrong_runner(name=name)[: None if "ended" in name else 3])
        query = "UPDATE sessions SET last_seen = last_seen - ? WHERE name = ?"
        own.database.execute(query, (seconds_ago, name))
    Worker(here).sweep()
    assert here.queue.busy_lanes() == {lane_of("shop", "ended"), lane_of("shop", "silent")}


def test_the_daily_round_expires_events_and_retires_the_oldest_tasks(node, own, monkeypatch):
    monkeypatch.setenv("OLDHAND_MAX_TASKS", "2")
    worker, tasks = Worker(here := node()), ["Rename the cart", "Add a footer", "Bump the fonts"]
    for task in tasks:
        worker.reflect("shop", send(here, session(task=f"{task} module today", name=task)))
    own.database.execute("UPDATE sessions SET last_seen = 0 WHERE name = 'Add a footer'")
    worker.look_after()
    assert held(here, "task") == [f"{task} module today" for task in tasks[1:]]
    query = "SELECT DISTINCT session FROM events WHERE instr(event, 'module today') > 0 ORDER BY 1"
    assert list(own.database.execute(query)) == [("Bump the fonts",), ("Rename the cart",)]


@pytest.mark.parametrize(
    "damage, complaint",
    [
        ("DELETE FROM events WHERE number = 2", "others held"),
        ("INSERT INTO readings SELECT * FROM readings", "the local judge read"),
        ("DELETE FROM readings", "the local judge read"),
        ("DELETE FROM files WHERE path LIKE '%lesson%'", "differ from the change log"),
    ],
)
def test_the_benchmarks_books_notice(damage, complaint, node, own):
    Worker(here := node()).reflect("shop", send(here, events := wrong_runner()))
    assert books.faults(own.database, [events], ("local",)) == []
    own.database.execute(damage)
    [fault] = books.faults(own.database, [events], ("local",))
    assert complaint in fault
