"""A search in the background lets events go first."""

import threading

from oldhand.engine.core import Engine
from oldhand.settings import Settings
from oldhand.tools.deep import deep
from tests.sessions import note
from tests.sidecar.conftest import wait_for


def test_an_event_does_not_wait_for_the_end_of_a_deep_search(repo, team):
    note(team, "deploys", "Deploy only from tags")
    engine, order, begun = Engine(repo, Settings.from_environment()), [], threading.Event()

    def search():
        begun.set()
        wait_for(lambda: engine.turn.is_wanted)
        order.append([hit.memory.name for hit in deep(engine.store, "deploy from a tag", 1)])

    with engine.turn:
        engine.go_on("s", search, waits=False)
    begun.wait()
    with engine.turn:
        order.append("event")
        deep(engine.store, "an event's own search gives way to nobody", 1)
    wait_for(lambda: len(order) == 2)
    with engine.turn:
        engine.close()
    assert order == ["event", ["deploys"]]
