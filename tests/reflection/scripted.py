"""A scripted model for reflection. Tests with it show the plumbing, and nothing of the prompts."""

import pytest

from tests.model_server import ModelServer, call, offered, results, text_of

ASIDE = "fine. the blue cluster is Mara's, leave it be"
FINISH = call("finish")


def create(**fields):
    """By default it cites the second turn of `said(...)`."""
    usual = {
        "type": "project",
        "name": "blue-cluster",
        "description": "Leave the blue cluster alone",
        "body": "Leave the blue cluster alone. It is Mara's.",
        "use_case": "",
        "evidence": ["1.4"],
    }
    return call("create", **usual | fields)


def cue(name="blue-cluster", **fields):
    return call("cue", **{"name": name, "brief": "", "moments": []} | fields)


def last_results(model, tool="create"):
    """What the tools answered in the latest conversation that offered this one."""
    return results([request for request in model.requests if tool in offered(request)][-1])


@pytest.fixture
def model(monkeypatch):
    """`reading` answers about sessions, `relating` about pairs and `cueing` about cues. Each may
    be a script."""

    def script(request):
        if "cue" in offered(request):
            server.cueings.append(text_of(request))
            return server.cueing(request) if callable(server.cueing) else server.cueing
        if "retire" not in offered(request):
            return "Recall is not scripted."
        is_reading = "create" in offered(request)
        (server.readings if is_reading else server.comparisons).append(text_of(request))
        reply = server.reading if is_reading else server.relating
        return reply(request) if callable(reply) else reply

    with ModelServer(script) as server:
        server.readings, server.comparisons, server.cueings = [], [], []
        server.reading = server.relating = server.cueing = [FINISH]
        for name, value in server.variables.items():
            monkeypatch.setenv(name, value)
        yield server
