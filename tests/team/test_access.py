"""Tokens, limits, health and metrics."""

import json

import httpx
import pytest

from evals.fleet import access
from oldhand import OldhandError
from oldhand.team.server import schema
from oldhand.team.wire import MAX_REQUEST_BYTES, PREFIX
from tests.sessions import fail, run, session, wrong_runner
from tests.team.test_connected import contexts


@pytest.fixture
def http(stack):
    with httpx.Client(base_url=stack.url, trust_env=False, timeout=60) as client:
        yield client


def bearing(token):
    return {"Authorization": f"Bearer {token}"}


def test_every_route_refuses_all_but_its_own_tokens(stack, postgres):
    result = access.probe(stack.url, postgres)
    assert result["let_in"] == [] and result["routes"] > 30 and result["own_token_refused"] == []


def test_tokens_are_made_listed_and_revoked(cli, stack, http, postgres, project_name, monkeypatch):
    assert "set OLDHAND_DATABASE_URL" in cli("token", "list", status=1).stderr
    monkeypatch.setenv("OLDHAND_DATABASE_URL", stack.database_url)
    made = json.loads(cli("token", "create", project_name, "--label", "CI", "--json").stdout)
    route = f"{PREFIX}/{project_name}/reflection"
    assert http.post(route, json={}, headers=bearing(made["token"])).status_code == 200
    stored = repr(postgres.shared.execute("SELECT * FROM tokens").fetchall())
    assert made["id"] in stored and made["token"][-48:] not in stored
    cli("token", "revoke", made["id"])
    assert http.post(route, json={}, headers=bearing(made["token"])).status_code == 401
    [listed] = [
        t for t in json.loads(cli("token", "list", "--json").stdout) if t["id"] == made["id"]
    ]
    assert listed["label"] == "CI" and listed["revoked"]
    assert "small letters" in cli("token", "create", 'a"; DROP', status=1).stderr
    assert "no token has" in cli("token", "revoke", "nothing", status=1).stderr
    monkeypatch.setenv("OLDHAND_DATABASE_URL", stack.database_url.replace("oldhand:", "oldhand:x"))
    assert "password authentication failed" in cli("token", "list", status=1).stderr


def test_a_reader_is_told_and_teaches_nothing(laptop, tokens, project_name, database, everything):
    ann, fork = laptop(), laptop("fork", token=tokens.create(project_name, "read")[1])
    ann("ingest", input=wrong_runner(name="same"))
    steps = (fail("npm test", 'Missing script: "test"'), run("npm run spec", "3 passing"))
    theirs = session(*steps, task="Fix the zebra's totals", name="same")
    assert "bin/test" in contexts(fork("ingest", input=theirs))[0]["context"]
    assert "npm" not in everything() and "zebra" not in everything()
    assert list(database.execute("SELECT events FROM sessions WHERE name = 'same'")) == [(11,)]
    assert list(database.execute("SELECT name FROM sessions WHERE reflected < events")) == []
    for command in (("remember", "Use npm"), ("undo",), ("why", "same")):
        assert "may only read" in fork(*command, status=1).stderr
    assert "Wrote 1 file" in fork("pull").stdout


def test_the_rate_is_counted_over_all_replicas(stack, http, tokens, project_name):
    headers = bearing(tokens.create(project_name, "write", rate=3)[1])
    urls = [f"{url}{PREFIX}/{project_name}/reflection" for url in (stack.url, stack.other_url)]
    answers = [http.post(url, json={}, headers=headers) for url in urls * 4]
    refused = [answer for answer in answers if answer.status_code == 429]
    # Five, unless a new minute began meanwhile.
    assert 2 <= len(refused) <= 5 and 0 < int(refused[0].headers["retry-after"]) <= 60


@pytest.mark.parametrize(
    "route, body, status, cause",
    [
        ("events", b" " * (MAX_REQUEST_BYTES + 1), 413, "limited to"),
        ("events", iter([b" " * 2**20] * 9), 413, "limited to"),
        ("events", b"[" * 100_000, 422, "Invalid JSON"),
        ("events", b'{"events": [{"session": "s", "kind": "task"}]}', 422, "needs an id"),
        ("events", b'{"events": [{"session": "s", "kind": "nap", "id": "1"}]}', 422, "kind"),
        ("operations/reasons", b'{"subject": "a\\u0000", "session": null}', 409, "cannot hold"),
        ("operations/undo", b'{"number": 99999999999999999999}', 422, "number"),
        ("operations/remember", b'{"text": "Me", "kind": "user", "wishes": []}', 409, "stays on"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_is_refused_with_its_cause(
    http, token, project_name, route, body, status, cause
):
    answer = http.post(f"{PREFIX}/{project_name}/{route}", content=body, headers=bearing(token))
    assert answer.status_code == status and cause in answer.json()["detail"]


def test_health_and_metrics(http, tokens, laptop, project_name):
    laptop()("ingest", input=session())
    headers = bearing(tokens.create(None, "monitor")[1])
    health = http.get("/health", headers=headers).json()
    assert (health["status"], health["workers"]) == ("ok", 2)
    metrics = http.get("/metrics", headers=headers).text
    assert f'oldhand_events_total{{project="{project_name}"}} 4.0' in metrics
    assert "oldhand_workers 2.0" in metrics and "oldhand_request_seconds_bucket" in metrics


def test_a_newer_database_is_left_alone(postgres, database, project_name):
    newer = len(schema.PROJECTS) + 1
    database.execute("INSERT INTO format VALUES (?)", (newer,))
    with pytest.raises(OldhandError, match=f"format {newer} and needs a newer oldhand"):
        schema.open_project(postgres, project_name)
    database.execute("DELETE FROM format WHERE step = ?", (newer,))
