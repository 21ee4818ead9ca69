"""Batching makes no correction late, and nothing is started for nothing."""

import asyncio
import os
from contextlib import closing

import pytest

from oldhand.models.event import Event
from oldhand.settings import Settings
from oldhand.sidecar.open_projects import OpenProjects
from oldhand.sidecar.project_thread import ProjectThread
from oldhand.sidecar.scheduler import Scheduler
from oldhand.sidecar.worker import Worker
from tests.model_server import ModelServer, completion, in_turn, text_of
from tests.sessions import fail, run
from tests.sidecar.conftest import wait_for

START, DONE = {"kind": "session_start"}, {"kind": "task_done"}
RULE = "Never edit the generated invoice schema by hand."


def task(text="Fix the rounding of order totals"):
    return {"kind": "task", "text": text}


def of(session, *events):
    return [{"session": session, **event} for event in events]


def wanted(repo, events):
    """The sessions that a worker would be told to read at once; None if none would be started."""
    settings = Settings.from_environment()

    async def follow():
        scheduler, thread = Scheduler(settings), ProjectThread(repo, settings, OpenProjects())
        for event in map(Event.parse, events):
            thread.submit(lambda service, event=event: service.engine.record(event))
            scheduler.on_events(thread, [event])
            await asyncio.gather(*scheduler._tasks)
        thread.close().result()
        return scheduler._at_once.get((repo, settings), set()) if scheduler._wanted else None

    return asyncio.run(follow())


@pytest.mark.parametrize(
    "turn, is_read",
    [
        ([task(), *run("make"), DONE], False),
        ([task(RULE), *run("make")], False),
        ([task(RULE), task("Go on"), DONE], True),
        ([task("Forget the rule about invoices."), DONE], True),
        ([task(), *fail("make", "make: command not found", 127), DONE], True),
    ],
)
def test_a_turn_is_read_at_its_end_only_if_it_may_teach(repo, turn, is_read):
    assert wanted(repo, of("a", START, *turn)) == (set() if is_read else None)


@pytest.mark.parametrize(
    "events, at_once",
    [
        (of("a", task(), DONE) + of("b", START), {"a"}),
        (of("a", task(), DONE) + of("b", task()), {"a"}),
        (of("a", task(), *run("make")) + of("b", START), {"a"}),
        (of("a", START) + of("b", START), None),
        (of("a", task(), DONE, START), None),
        (of("a", task(), DONE) + of("sub", {**START, "parent": "a"}, task()), None),
        (of("sub", {**START, "parent": "a"}, task()) + of("b", START), None),
    ],
)
def test_a_new_session_has_the_earlier_ones_read(repo, events, at_once):
    assert wanted(repo, events) == at_once


def test_the_model_waits_for_a_session_that_may_go_on_until_it_is_told_not_to(memory, repo, home):
    for event in of("a", START, task("Amounts are kept in cents here, by the way"), DONE):
        memory.observe(event)
    with ModelServer(in_turn(completion("{}"))) as server, closing(Worker(home)) as worker:
        variables = {**os.environ, **server.variables}
        assert worker.run(str(repo), variables, []) is not None
        assert server.requests == []
        worker.run(str(repo), variables, ["a"])
        assert "kept in cents" in text_of(server.requests[0])


def test_a_session_that_is_already_open_learns_a_rule_from_the_one_beside_it(client, home):
    client.start()
    client.fire("SessionStart", session="other", source="startup")
    client.prompt(RULE)
    client.fire("Stop")
    wait_for(lambda: list(home.rglob("feedback_*.md")))
    assert "by hand" in client.told("other", text="Edit the generated invoice schema")
