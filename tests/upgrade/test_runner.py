import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from oldhand.engine.core import Engine
from oldhand.engine.upgrade import steps
from oldhand.errors import OldhandError
from oldhand.models.event import Event
from oldhand.models.memory import Memory
from oldhand.rules.book import RuleBook
from oldhand.settings import Settings

TASK = Event(session="s", kind="task", text="Deploy the shop")
NOTE = Memory(name="moved", type="project", description="The shop has moved", body="To Oslo.")


@pytest.fixture
def opened(repo):
    return lambda **how: closing(Engine(repo, Settings.from_environment(), **how))


@pytest.fixture
def used(opened):
    with opened() as engine:
        engine.record(TASK)


def test_a_new_store_takes_no_step(opened, monkeypatch):
    taken = []
    monkeypatch.setitem(steps.URGENT, "first", lambda *_: taken.append("first"))
    monkeypatch.setitem(steps.SLOW, "long", lambda *_: taken.append("long"))
    for _ in range(2):
        with opened() as engine:
            engine.record(TASK)
    assert taken == []


def test_steps_are_taken_once_in_order_and_slow_ones_never_in_a_hurry(used, opened, monkeypatch):
    taken = []
    monkeypatch.setitem(steps.SLOW, "long", lambda *_: taken.append("long"))
    monkeypatch.setitem(steps.URGENT, "one", lambda store, editor, rules: taken.append(rules))
    monkeypatch.setitem(steps.URGENT, "two", lambda *_: taken.append("two"))
    rules = RuleBook()
    with opened(hurried=True, rules=rules):
        assert taken[0] is rules and taken[1:] == ["two"]
    for _ in range(2):
        with opened():
            assert taken[1:] == ["two", "long"]


def test_a_step_that_fails_leaves_nothing_and_nothing_is_told(used, opened, monkeypatch, caplog):
    def step(store, editor, rules):
        editor.create(NOTE)
        if is_full:
            raise sqlite3.OperationalError("database or disk is full")

    is_full = True
    monkeypatch.setitem(steps.URGENT, "move", step)
    with opened() as engine:
        assert "cannot finish upgrading" in caplog.text and not engine.store.memories
        with pytest.raises(sqlite3.OperationalError):
            engine.observe(TASK)
        is_full = False
        engine.observe(TASK)
        assert [memory.name for memory in engine.store.memories] == ["moved"]


def test_two_at_once_take_each_step_once(used, opened, monkeypatch):
    taken, together = [], threading.Barrier(2)
    monkeypatch.setitem(steps.URGENT, "move", lambda store, editor, rules: editor.create(NOTE))
    monkeypatch.setitem(steps.SLOW, "long", lambda store, rules: taken.append(store))

    def names(_):
        together.wait()
        with opened() as engine:
            return [memory.name for memory in engine.store.memories]

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(names, range(2))) == [["moved"], ["moved"]]
    assert len(taken) == 1


def test_a_later_release_s_step_is_noticed(used, opened, monkeypatch):
    with monkeypatch.context() as later:
        later.setitem(steps.SLOW, "to come", lambda *_: None)
        with opened():
            pass
    with opened() as engine, pytest.raises(OldhandError, match="needs a newer oldhand"):
        engine.observe(TASK)
