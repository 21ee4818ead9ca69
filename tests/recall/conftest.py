"""A small shop's memories, and a scripted model judge. All of it is model-written."""

import re
import threading

import pytest

from tests.model_server import ModelServer, text_of
from tests.sessions import note

INVOICES = "Why are invoice totals rounded oddly?"
VAGUE = "Get it out the door"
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


def question(request):
    text = text_of(request)
    if "# What is in focus?" in text:
        return "attend"
    return "apply" if "# Does this memory apply?" in text else "choose"


def judging(tool="direct", query="deploy-from-tags", wanted="deploy-from-tags"):
    """A model that makes one search, and passes the one memory."""

    def script(request):
        if question(request) == "attend":
            item = {"background": "b", "use_case": "u", "recall": query, "tool": tool, "score": 0.9}
            return {"items": [item]}
        if question(request) == "choose":
            return {"enough": True, "tool": "shallow", "query": ""}
        listed = re.findall(r"^(\d+)\. ## (\S+)", text_of(request), re.M)
        verdicts = [
            {"number": int(n), "why": "I say so", "applies": m == wanted} for n, m in listed
        ]
        return {"memories": verdicts}

    return script


def held_back(script, at="apply"):
    """The script, waiting at one question until it is let go."""
    asked, go = threading.Event(), threading.Event()

    def waiting(request):
        if question(request) == at:
            asked.set()
            go.wait(60)
        return script(request)

    return waiting, asked, go


@pytest.fixture
def model(home, monkeypatch):
    """Ask for it before `memory`, which reads the settings."""
    with ModelServer(judging()) as server:
        for name, value in server.variables.items():
            monkeypatch.setenv(name, value)
        yield server
