import base64
import json
from contextlib import closing, contextmanager

import pytest

from oldhand.engine.core import Engine
from oldhand.engine.upgrade import steps, sweep
from oldhand.engine.upgrade.runner import is_behind
from oldhand.hook.fallback import spool
from oldhand.models.event import Event
from oldhand.models.evidence import Assessment, Finding, Fix, Saying
from oldhand.models.memory import Memory
from oldhand.models.review import Proposal, Step, retiring
from oldhand.settings import Settings
from oldhand.team.client.outbox import Outbox
from oldhand.team.server.store import FleetStore
from oldhand.text import secrets
from oldhand.text.terms import slug
from oldhand.tools import curate, review
from oldhand.tools.update import editing
from tests.sessions import edit, note, run, session

KEY = "Zq8vLw3RtYp6Nc47xK"  # made up
SETTING = f"AZURE_KEY={KEY}"
LEARNED = Memory(
    name=slug(f"Deploy {SETTING}"),
    type="project",
    description=f"Staging: deploy with password := '{KEY[::-1]}'",
    body=f"Run `{SETTING} make deploy`.",
    id="0123456789ab",
)


@contextmanager
def as_released():
    """It let these forms through, and had no sweep."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(secrets, "find", lambda _: [])
        patch.setattr("oldhand.store.index.search._FORMAT", 2)
        patch.delitem(steps.SLOW, "secrets")
        yield


def fill(engine):
    store = engine.store
    work = [run(f"{SETTING} make deploy", f"signed in as {KEY}"), edit("deploy.py")]
    for event in session(*work, task=f"Deploy {SETTING}", name="s"):
        engine.observe(Event.parse(event))
    assert not engine.reflect(["s"]).problems
    fix = Fix(kind="variable", signature="variable", command=f"{SETTING} make")
    whole = base64.b64encode(f"Use {SETTING}".encode()).decode()
    with editing(store, "learned") as editor:
        learned = editor.create(LEARNED)
        found = {"day": "2026-03-01", "symptom": "unset", "failed": "make", "fix": fix}
        store.evidence.add(Finding(session="s", events=(9, 10), **found), learned.key)
        store.evidence.add_saying(learned.key, Saying(session="s", events=(2,), quote=SETTING))
        store.evidence.add_assessment(learned.key, Assessment(effect="hurt", why=SETTING))
        store.proposals.react(learned.key, [], False, SETTING)
        editor.hold(learned, "wrong", f"{SETTING} failed", [KEY.lower()])
        store.proposals.add(Proposal(kind="wrong", summary=SETTING, steps=[retiring(learned)]))
        written = Step(action="write", target="gone", digest="0", text=whole)
        store.proposals.add(Proposal(kind="push", summary="An edit", steps=[written]))
    curate.remember(store, f"Reports need {SETTING}", "project")
    assert KEY in engine.observe(Event(session="t", kind="task", text=f"Reports {KEY}")).context


def holds_key(content):
    forms = (KEY[:10].lower().encode(), KEY[::-1][:10].lower().encode())
    encoded = base64.b64encode(f"Use {SETTING}".encode())
    return any(form in content.lower() for form in forms) or encoded in content


def holding(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return [file for file in files if holds_key(bytes(file.name, "utf-8") + file.read_bytes())]


def assert_works_as_before(store):
    with editing(store, "look", dry=True) as editor:
        learned = editor.find(LEARNED.key)
        assert editor.is_ours(learned) and "AZURE_KEY=[redacted] make deploy" in learned.body
        assert "password := '[redacted]'" in learned.description
    assert store.ledger.why_held(learned) == "AZURE_KEY=[redacted] failed"
    assert [proposal.kind for proposal, _ in review.pending(store)] == ["wrong"]
    assert store.journal.events("s")[3].output == "signed in as [redacted]"
    assert len(store.memories) == 3
    assert [review.undo(store, None).cause for _ in range(2)] == ["remember", "learned"]
    assert [memory.type for memory in store.memories] == ["task"]


@pytest.fixture
def opened(repo):
    return lambda **how: closing(Engine(repo, Settings.from_environment(), **how))


@pytest.fixture
def old(opened, home, repo):
    with as_released(), opened() as engine:
        fill(engine)
        with closing(Outbox(engine.store.project.state)) as outbox:
            outbox.keep(LEARNED)
        payload = json.dumps({"cwd": str(repo), "prompt": SETTING}).encode()
        spool(str(home), b"format=1\0id=1-1\0directory=/\0\0", payload)
    assert len(holding(home)) >= 9


def test_nothing_is_left_on_disk_and_all_works_as_before(old, opened, home, caplog):
    with opened() as engine:
        assert holding(home) == []
        assert_works_as_before(engine.store)
    assert "rotate" in caplog.text and not holds_key(caplog.text.encode())


def test_a_hook_waits_for_no_sweep_and_tells_no_secret(old, opened, home):
    with opened(hurried=True) as engine:
        told = engine.observe(Event(session="u", kind="task", text="Reports need an azure key"))
        assert "AZURE_KEY=[redacted]" in told.context and holding(home)
        with opened():
            engine.store.glance()
            assert_works_as_before(engine.store)


@pytest.mark.parametrize("table", ["findings", "changes", "events"])
def test_an_interrupted_sweep_is_finished_later(old, opened, home, table, monkeypatch):
    def failing(database, which, scrubber):
        if which.name == table and scrubber.text(SETTING) != SETTING:
            raise OSError("No space left on device")
        rewrite(database, which, scrubber)

    rewrite = sweep._rewrite_table
    with monkeypatch.context() as patch:
        patch.setattr(sweep, "_rewrite_table", failing)
        with opened():
            assert holding(home)
    with opened() as engine:
        assert holding(home) == []
        assert_works_as_before(engine.store)


def test_a_person_s_files_and_the_checkout_s_are_only_reported(opened, team, cli):
    with as_released(), opened() as engine:
        store = engine.store
        edited = curate.remember(store, f"Reports need {SETTING}", "project").file
        edited.write_text(f"{edited.read_text()}Ask the platform team first.\n")
        store.project.set_shares_by_default(True)
        with editing(store, "learned") as editor:
            shared = editor.create(
                LEARNED.model_copy(update={"name": "staging", "description": "x"})
            )
    by_hand = note(team, "login", "How to sign in to staging", f"First:\nENV DB_PASSWORD {KEY}")
    note(team, "aside", "Who looks after the billing export", "<private>Ann</private>")
    before = {file: file.read_bytes() for file in (edited, shared.file, by_hand)}
    audit = cli("audit", "--json", status=1)
    problems = [p["detail"] for p in json.loads(audit.stdout) if p["problem"] == "secret"]
    for said in (audit.stderr, "\n".join(problems), cli("doctor", status=1).stdout):
        assert f"{by_hand}:7 " in said and "Rotate" in said and "aside" not in said
        assert all(f"{file}:" in said for file in before) and not holds_key(said.encode())
    assert {file: file.read_bytes() for file in before} == before
    assert not cli("undo").stderr and not shared.file.exists()


def test_the_server_s_database_is_swept_and_replicas_follow(postgres, project_name, tmp_path):
    def opened():
        store = FleetStore(postgres, project_name, "off", "", tmp_path)
        return closing(Engine(store.project.root, Settings.from_environment(), store=store))

    with as_released(), opened() as engine:
        fill(engine)
    with opened() as replica, opened() as worker:
        database = worker.store.database
        assert is_behind(database)
        worker.upgrade(slowly=True)
        assert not is_behind(database)
        query = "SELECT tablename FROM pg_tables WHERE schemaname = ?"
        for (name,) in database.execute(query, (database.name,)):
            rows = database.execute(f"SELECT * FROM {name}").fetchall()
            assert not holds_key(repr(rows).encode()), name
        replica.store.glance()
        assert holding(replica.store.project.state) == holding(worker.store.project.state) == []
        assert_works_as_before(replica.store)
