"""A small shop's memories, and a scripted model judge. All of it is model-written."""

import threading

import pytest

from tests.model_server import ModelServer, call, in_turn
from tests.sessions import note

INVOICES = "Why are invoice totals rounded oddly?"
VAGUE = "Get the deploy out the door"
"""A near miss for `deploy-from-tags`."""
BARELY = "Show invoice totals"
"""Only just over the bar for `invoices`."""
MANUAL = "\n\n".join(
    [
        *(f"Step {n}: tidy shelf {n} of the warehouse and count its boxes. " * 6 for n in range(9)),
        "Rotate the signing certificate with `vault renew` before it expires in March.",
        *(f"Step {n}: sweep aisle {n} of the warehouse and oil its cart. " * 6 for n in range(9)),
    ]
)


@pytest.fixture
def shop(team):
    linked = "Round half to even. See [[ledger-export]]."
    note(team, "invoices", "Invoice totals are rounded half to even", linked, extra=topic("money"))
    note(team, "ledger-export", "The accountant wants semicolons", extra=topic("money/exports"))
    note(team, "deploy-from-tags", "Deploy only from signed tags", extra=topic("deploy"))
    note(team, "handbook", "Operations handbook", MANUAL, kind="reference")
    return team


def topic(name):
    return f"topic: {name}\n"


def task(text, session="s"):
    return {"session": session, "kind": "task", "text": text}


def look(session="s"):
    return {"session": session, "kind": "tool_call", "tool": "shell", "command": "ls"}


def names(injection):
    return [memory.name for memory in injection.memories]


def hand_in(*wanted):
    return [call("hand_in", names=list(wanted), why="I say so")]


def held_back(reply):
    """A script that waits until it is let go."""
    asked, go = threading.Event(), threading.Event()

    def waiting(request):
        asked.set()
        go.wait(60)
        return reply

    return waiting, asked, go


@pytest.fixture
def model(home, monkeypatch):
    """Ask for it before `memory`, which reads the settings."""
    with ModelServer(in_turn(hand_in("deploy-from-tags"))) as server:
        for name, value in server.variables.items():
            monkeypatch.setenv(name, value)
        yield server
