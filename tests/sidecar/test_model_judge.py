"""The model judge behind the hooks."""

import pytest

from oldhand.sidecar import control
from tests.model_server import ModelServer
from tests.recall.conftest import INVOICES, VAGUE, hand_in, held_back
from tests.sessions import note
from tests.sidecar.conftest import wait_for


@pytest.fixture
def model(home, monkeypatch):
    with ModelServer() as server:
        for name, value in {**server.variables, "OLDHAND_API_KEY": "dummy-key-0815"}.items():
            monkeypatch.setenv(name, value)
        yield server


def test_no_hook_waits_and_no_file_holds_the_key(model, team, client, home):
    note(team, "invoices", "Invoice totals are rounded half to even")
    note(team, "deploy-from-tags", "Deploy only from signed tags")
    model.script, asked, go = held_back(hand_in("deploy-from-tags"))
    assert client.prompt(VAGUE) == ""  # spooled, since no sidecar runs yet
    assert not any(b"dummy-key" in file.read_bytes() for file in client.paths.spooled())
    client.settle()
    client.prompt(f"{VAGUE} today")
    assert asked.wait(60)
    assert "half to even" in client.told(text=INVOICES, session="other")
    assert client.shell() == ""
    go.set()
    assert "signed tags" in wait_for(client.shell)
    assert model.headers[-1]["authorization"] == "Bearer dummy-key-0815"

    client.fire("SessionEnd")
    wait_for(lambda: list(home.rglob("task_*.md")))
    control.stop(client.paths)  # or files come and go while they are read
    files = [file for file in home.rglob("*") if file.is_file()]
    assert [file for file in files if b"dummy-key" in file.read_bytes()] == []
