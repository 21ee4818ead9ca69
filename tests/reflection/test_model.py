"""Reflection with a model: what it is given, what a run costs, and what becomes of a failure."""

import json
import re

import pytest

from oldhand import Oldhand
from oldhand.engine.core import Engine
from oldhand.models.event import Event
from oldhand.settings import Settings
from tests.model_server import call, calling, completion, failure, in_rounds
from tests.reflection.scripted import ASIDE, FINISH, create, last_results, model  # noqa: F401
from tests.reflection.test_notes import notes, said
from tests.reflection.test_rules import write_rule
from tests.sessions import fail, git, note, refuse, run, say, session, wrong_runner

# ruff: noqa: F811


@pytest.fixture
def reflect(model, repo):
    """Records the sessions, reflects once, and returns the report."""
    with Oldhand(repo) as memory:

        def after(*sessions):
            for event in (event for events in sessions for event in events):
                memory._service.engine.record(Event.parse(event))
            return memory.reflect()

        after.memory = memory
        yield after


def test_several_sessions_take_one_request_and_an_empty_one_none(model, reflect):
    assert (
        reflect(session(task="hi"), session(run("ls"), task="ok")).sessions and not model.requests
    )
    model.reading = [create(evidence=["3.4"]), FINISH]
    report = reflect(said("Use tabs here"), wrong_runner(), said(ASIDE, name="third"))
    assert len(model.readings) == len(model.cueings) == 1 and "## Session 3" in model.readings[0]
    [kept] = [memory for memory in report.created if memory.type == "project"]
    assert kept.source.startswith("session third, event 4")
    assert not reflect().sessions and len(model.requests) == 2


def test_a_digest_has_the_options_behind_an_answer_and_what_followed_a_failure(model, reflect):
    steps = [
        run("cat big.txt", "filler " * 5_000),
        say("A: keep the queue. B: poll the table. Which?"),
        [{"kind": "task", "text": "do B"}],
        fail("make test", "noise\n" * 200 + "Error: DATABASE_URL is not set"),
        say("It needs a database."),
        run("make db"),
        refuse("git push"),
        [{"kind": "task", "text": "Don't save this, but I am ill"}],
    ]
    reflect(session(*steps))
    [text] = model.readings
    for part in ("B: poll the table", "USER: do B", "=> Error: DATABASE_URL is not set"):
        assert part in text
    assert "AGENT: It needs a database. THEN ran `make db`" in text and "REFUSED" in text
    assert "filler" not in text and "noise\n" not in text and "I am ill" not in text


def test_the_report_lists_exactly_the_rules_that_the_model_was_given(model, reflect, home):
    write_rule(home / "rules", "statements", "Remarks about lunch are never worth keeping.")
    write_rule(home / "rules", "later", "---\nwhen: failure\n---\nMind the flaky runner.")
    reflect.memory._service.engine._rules = None
    model.reading = in_rounds([call("load_rule", name="skills")], [FINISH])
    assert reflect(said(ASIDE)).rules == ("extracting", "reflecting", "skills", "statements")
    first, second = model.readings
    assert "lunch" in first and "flaky runner" not in second
    assert "# Writing a skill" not in first and "# Writing a skill" in second


def test_requests_open_alike_so_that_a_cache_holds(model, reflect):
    reflect(said(ASIDE))
    reflect(said("Use tabs here"))
    one, other = model.requests
    assert (one["tools"], one["messages"][0]) == (other["tools"], other["messages"][0])


def test_it_can_look_beyond_the_digests(model, reflect, repo, team):
    (repo / "CLAUDE.md").write_text("Deploy on Tuesdays.")
    note(team, "owner", "Mara runs the clusters")
    looks = [
        call("read_events", session=1, first=3, last=4),
        call("read_instructions", file="CLAUDE.md"),
        call("exists", names=["CLAUDE.md", "Tuesdays", "gone.py"]),
        call("recall_direct", query="owner"),
    ]
    model.reading = in_rounds(looks, [FINISH])
    reflect(session(run("cat a.txt", "the first line")))
    events, instructions, found, memory = last_results(model)
    assert "1.4 RAN shell cat a.txt => the first line" in events and "Tuesdays" in instructions
    assert found.count("unknown") == 3 and "Mara runs" in memory
    git(repo, "add", "CLAUDE.md")
    git(repo, "commit", "-m", "Start")
    reflect(session(run("ls")))
    assert last_results(model)[2] == "CLAUDE.md: yes\nTuesdays: yes\ngone.py: no"


@pytest.mark.parametrize(
    "wrong, hint",
    [
        (create(evidence=["9.1"]), "There is no session 9"),
        (create(evidence=["the second turn"]), 'such as "1.14"'),
        (create(type="wisdom"), "`type`: Input should be"),
        (call("retire", name="nothing", why="x"), "Copy the name as listed"),
        (call("verdict", name="x", session=1, effect="helped", why="x"), "see its TOLD lines"),
        (call("erase_all"), "The tools are: create"),
        ({"name": "create", "arguments": "{oops"}, "not valid JSON"),
    ],
)
def test_an_error_says_how_to_correct_the_call(model, reflect, wrong, hint):
    model.reading = in_rounds([wrong, FINISH], [create(), FINISH])
    assert not reflect(said(ASIDE)).problems and len(notes(reflect.memory)) == 1
    assert hint in "".join(last_results(model))


def test_a_call_that_it_never_gets_right_does_not_cost_the_sound_ones(model, reflect):
    model.reading = in_rounds([create(), call("erase_all"), FINISH], [call("erase_all"), FINISH])
    assert not reflect(said(ASIDE)).problems and len(notes(reflect.memory)) == 1


BROKEN = {
    "down": failure(401, "no such key"),
    "cut off": calling([create()], finish="length"),
    "endless": [create(), call("recall_shallow", query="cluster")],
    "nonsense": completion("Purple monkey dishwasher."),
}


@pytest.mark.parametrize("reply", BROKEN.values(), ids=BROKEN)
def test_a_broken_model_loses_no_session_and_changes_nothing(model, reflect, reply):
    model.reading = reply
    report = reflect(said(ASIDE, "Never edit generated files by hand."))
    assert "stays due for the model" in report.problems[0] and len(model.readings) <= 6
    assert [memory.body for memory in notes(reflect.memory)] == [
        "Never edit generated files by hand."
    ]
    model.reading = [create(), FINISH]
    assert not reflect().problems and len(notes(reflect.memory)) == 2


def test_a_session_that_makes_a_run_fail_goes_alone_and_its_tries_are_counted(model, reflect):
    def reading(request):
        return completion("?") if "poison" in json.dumps(request) else [FINISH]

    model.reading = reading
    reflect(said("the poison pill is here", name="bad"), said(ASIDE, name="good"))
    reflect()
    [left] = reflect.memory._service.store.journal.unread(by_model=True)
    assert (left.name, left.attempts) == ("bad", 2) and "had not finished" in left.problem


def test_a_long_session_with_many_stops_is_sent_once_in_parts(model, repo):
    turn = "Please adjust the widget number {} so that it lines up with the others. " * 3
    engine = Engine(repo, Settings.from_environment(), waits=True)
    for number in range(200):
        for fields in ({"kind": "task", "text": turn.format(*[number] * 3)}, *say(turn)):
            engine.store.journal.append(Event(session="long", **fields))
        if number % 5 == 4:
            engine.reflect(["long"], may_go_on=True)
    engine.reflect(["long"])
    engine.close()
    turns = [int(n) for text in model.readings for n in re.findall(r"\n1\.(\d+) USER", text)]
    assert set(turns) == set(range(1, 400, 2)) and len(turns) < 200 + len(model.readings) < 220


def test_again_lets_a_new_model_reread(model, cli, monkeypatch):
    monkeypatch.setenv("OLDHAND_MODEL", "off")
    cli("ingest", input=said(ASIDE))
    assert "no model is set" in cli("reflect", "--again", status=1).stderr
    monkeypatch.setenv("OLDHAND_MODEL", model.variables["OLDHAND_MODEL"])
    model.reading = [create(), FINISH]
    cli("reflect")
    assert model.readings == []
    assert "+Leave the blue" in cli("reflect", "--again", "--dry-run").stdout
    done = cli("reflect", "--again")
    assert "new project" in done.stdout and "This would use about" in done.stderr
    assert "0 new" in cli("reflect", "--again").stdout


def test_seeding_gives_it_the_files_and_commits_in_which_no_user_speaks(model, repo, cli):
    (repo / "README.md").write_text("A shop.")
    git(repo, "add", ".")
    git(repo, "commit", "-m", "Store money as cents\n\nFloats round.")
    choice = {"description": "Money is in cents", "body": "Floats round.", "evidence": ["1.2"]}
    wish = create(type="feedback", name="wish", quote="Store money as cents", **choice)
    model.reading = in_rounds([wish, create(name="cents", **choice)], [FINISH])
    assert "learned project cents" in (said := cli("init", "--no-backfill").stdout)
    assert "wish" not in said and "FILE README.md: A shop." in model.readings[0]
    assert "# Starting from a repository" in model.readings[0]
