"""OpenCode: what our plugin sent from the real client, and the rows that the client stored."""

import json
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oldhand.errors import OldhandError
from oldhand.harnesses.registry import HARNESSES, for_transcript
from oldhand.harnesses.transcripts.opencode import outcome, prompt_of
from oldhand.harnesses.transcripts.opencode_database import find
from tests.harnesses.samples import (
    CAPTURES,
    PROMPTS,
    calls,
    gist,
    hook,
    kinds,
    read,
    results,
    said,
)
from tests.harnesses.test_properties import damaged, texts

OPENCODE = HARNESSES["opencode"]
EXPORT = CAPTURES / "opencode" / "session.export.json"


@pytest.fixture
def database(tmp_path, monkeypatch):
    """Kept open, as by a running client, so that new rows stay in the write-ahead log."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data?#"))
    (folder := tmp_path / "data?#" / "opencode").mkdir(parents=True)
    with closing(sqlite3.connect(folder / "opencode.db", isolation_level=None)) as connection:
        connection.execute("PRAGMA journal_mode = wal")
        connection.executescript((CAPTURES / "opencode" / "failures.sql").read_text())
        yield connection


@pytest.fixture
def file(database, tmp_path):
    return tmp_path / "data?#" / "opencode" / "opencode.db"


def recorded(scenario):
    """The hooks before and after a tool both tell of its call, which counts once."""
    after = (call for call in calls("opencode", scenario) if call.name != "PreToolUse")
    return [event for call in after for event in call.events]


def test_an_export_reads_as_the_session_did_live():
    [transcript] = read(EXPORT)
    assert gist(transcript.events) == gist(recorded("session"))
    assert said(transcript.events, "task") == PROMPTS and transcript.directory == "/home/dev/shop"


def test_the_database_reads_as_the_session_did_live(file):
    parent, subagent = read(file)
    live = recorded("failures")
    assert gist(subagent.events) == gist(e for e in live if e.session == subagent.session)
    assert kinds(subagent.events)[:2] == ["session_start", "plan"]
    assert subagent.events[0].parent == parent.session
    for events in (parent.events, [event for event in live if event.session == parent.session]):
        runs = results(events)
        assert [run.exit_code for run in runs] == [3, 1, 0, 2]  # the held one has no result
        assert [run.output for run in runs[:3]] == ["Exit Code: 9", "", ""]
        assert runs[3].output == "boom"  # all that the client kept, without its remarks
        assert kinds(results(events, "edit")) == ["tool_failure"]
        assert [event.tool for event in events if event.is_refusal] == ["read"]
        assert not any("MARK-" in event.model_dump_json() for event in events)


def test_backfill_takes_only_this_projects_sessions_and_then_only_what_is_new(cli, repo, database):
    def backfill():
        report = json.loads(cli("backfill", "--json").stdout)
        return report["transcripts"], report["sessions"], report["problems"]

    database.execute("UPDATE session SET directory = ? WHERE parent_id IS NULL", [str(repo)])
    assert backfill() == (1, 1, [])
    assert backfill() == (1, 0, [])
    [(session,)] = database.execute("SELECT id FROM session WHERE parent_id IS NULL")
    later = 1_900_000_000_000
    message = json.dumps({"role": "user", "time": {"created": later}})
    database.execute(
        "INSERT INTO message VALUES ('m', ?, ?, ?, ?)", [session, later, later, message]
    )
    part = json.dumps({"type": "text", "text": "Go on."})
    database.execute(
        "INSERT INTO part VALUES ('p', 'm', ?, ?, ?, ?)", [session, later, later, part]
    )
    assert backfill() == (1, 1, [])
    assert json.loads(cli("replay", "--json").stdout)["sessions"] == 1


def test_a_database_that_cannot_be_read_is_named(file, database, caplog):
    [(session, _), _] = find(file.parent)
    database.execute("DROP TABLE session")
    with pytest.raises(OldhandError, match=r"opencode\.db: no such table"):
        OPENCODE.read_transcript(session)
    assert not list(find(file.parent))
    assert str(file) in caplog.text
    database.execute("DROP TABLE part")
    assert for_transcript(file) is None


def test_an_undone_turn_is_dropped(tmp_path):
    session = json.loads(EXPORT.read_text())
    session["info"]["revert"] = {"messageID": session["messages"][-2]["info"]["id"]}
    (tmp_path / "s.json").write_text(json.dumps(session))
    assert said(read(tmp_path / "s.json")[0].events, "task") == PROMPTS[:1]


def test_a_cut_export_is_named(tmp_path):
    (tmp_path / "s.json").write_text(EXPORT.read_text()[:500])
    assert "not a whole JSON document" in read(tmp_path / "s.json")[0].problems[0]


def test_an_answer_is_the_users_and_a_skipped_question_has_none():
    questions = {"questions": [{"question": "Which?"}, {"question": "Why?"}]}
    state = {"status": "completed", "output": '"Why?"="Unanswered"'}
    state["metadata"] = {"answers": [["Always tox."], []]}
    sent = {"session_id": "s", "tool_name": "question", "tool_input": questions, "state": state}
    assert said(hook("opencode", sent, "PostToolUse").events, "task") == ["Always tox."]


def test_an_aborted_command_has_no_outcome_and_one_that_timed_out_failed():
    def ended(cause):
        output = f"1\n\n<shell_metadata>\n{cause}\n</shell_metadata>"
        return outcome("bash", {"status": "completed", "output": output})

    assert ended("User aborted the command") is None
    assert ended("shell tool terminated command after exceeding timeout 5 ms.").failed


@given(texts | st.text('"\\ a', max_size=8))
def test_the_quotes_of_opencode_run_are_undone(text):
    quoted = '"' + f"Say {text}".replace('"', '\\"') + '"'
    assert prompt_of([{"type": "text", "text": quoted}]) == f"Say {text}"


@settings(max_examples=60)
@given(data=st.data())
def test_any_export(tmp_path_factory, data):
    session = json.loads(EXPORT.read_text())
    for _ in range(4):
        session = damaged(session, data)
    path = tmp_path_factory.getbasetemp() / "export.json"
    path.write_text(json.dumps(session))
    for transcript in OPENCODE.read_transcript(path):
        assert all(e.id and e.time and e.session == transcript.session for e in transcript.events)


@settings(max_examples=40)
@given(data=st.data())
def test_any_rows(tmp_path_factory, data):
    """SQLite keeps a value of any type in any column."""
    file = tmp_path_factory.mktemp("rows") / "opencode.db"
    cells = st.sampled_from(
        [("session", name) for name in ("parent_id", "directory", "revert", "time_created")]
        + [(table, name) for table in ("message", "part") for name in ("data", "time_updated")]
    )
    values = st.text(max_size=5) | st.binary(max_size=5) | st.integers(-9, 2**62)
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as database:
        database.executescript((CAPTURES / "opencode" / "failures.sql").read_text())
        for table, column in data.draw(st.lists(cells, min_size=1, max_size=4)):
            row = data.draw(st.integers(1, 2 if table == "session" else 12))
            update = f"UPDATE {table} SET {column} = ? WHERE rowid = ?"
            database.execute(update, [data.draw(values), row])
        database.execute("VACUUM INTO ?", [str(file)])
    found = [path for path, _ in find(file.parent)]
    assert len(found) == 2 and all(map(OPENCODE.stamp, found))
    for transcript in (each for path in found for each in read(path)):
        assert all(e.id and e.time and e.session == transcript.session for e in transcript.events)
