"""`stats`, on played sessions and on planted ones whose effect is known."""

import json
import random
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import date, datetime, time, timedelta

import pytest

from oldhand import Oldhand
from oldhand.engine.core import Engine
from oldhand.engine.stats.holdout import compare
from oldhand.engine.stats.report import report
from oldhand.llm.spend import Spend
from oldhand.models.event import Event
from oldhand.models.evidence import Finding, Fix, Recap
from oldhand.settings import Settings
from tests.sessions import play, run, session, wrong_runner


@pytest.fixture
def engine(repo):
    with closing(Engine(repo, Settings.from_environment())) as opened:
        yield opened


@pytest.fixture
def journal(engine):
    file = engine.store.project.state / "journal.sqlite"
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        yield database


@pytest.fixture
def plant(engine, journal):
    """Adds a session that was reflected on. The first one has taught the lesson `trap`."""
    store = engine.store

    def add(name, arm=None, *, hits=False, steps=0, reflected=True):
        store.journal.append(Event(session=name, kind="session_end"))
        journal.execute("UPDATE sessions SET arm = ? WHERE name = ?", (arm, name))
        if reflected:
            store.journal.mark_reflected(name, Recap(events=1, steps=steps), None)
        store.evidence.set_outcome("trap", name, "hit" if hits else "untouched", 20)

    add("teacher", hits=True)
    fix = Fix(kind="program", signature="s", command="bin/test")
    taught = {"events": (1, 1), "day": date.today(), "symptom": "", "failed": "", "fix": fix}
    store.evidence.add(Finding(session="teacher", **taught), "trap")
    return add


def ago(days):
    return date.today() - timedelta(days)


def dated(events, days):
    noon = datetime.combine(ago(days), time(12)).astimezone()
    return [{**event, "time": noon.isoformat()} for event in events]


def test_figures_fall_on_the_days_of_the_events(memory, engine, home):
    play(memory, dated(wrong_runner(), 9), dated(wrong_runner(), 5))
    told = play(memory, dated(session(run("bin/test tests/test_tax.py", "4 passed")), 2))
    with Spend(home).reserved("recall", 1_000, 700):
        pass
    found = report(engine)
    by_day = {period.start: period for period in found.periods}
    assert list(by_day) == [str(ago(days)) for days in range(9, -1, -1)]
    assert [by_day[str(ago(days))].repeated_failures for days in (9, 5, 2)] == [0, 1, 0]
    assert by_day[str(ago(2))].helped == 1
    assert by_day[str(ago(2))].tokens_injected == round(sum(len(text) for _, text in told) / 4) > 0
    assert by_day[str(ago(0))].tokens_spent == 700
    assert [report(engine, days).totals.sessions for days in (2, 3, 6)] == [0, 1, 2]
    assert found.holdout is None


def test_both_arms_count_alike_and_outlive_the_events(repo, engine, journal, monkeypatch):
    monkeypatch.setattr(random, "random", lambda: 0.5)
    for share, is_told in (("0", False), ("0.9", False), ("0.1", True)):
        monkeypatch.setenv("OLDHAND_HOLDOUT", share)
        with Oldhand(repo) as memory:
            assert bool(play(memory, dated(wrong_runner(), 3))) == is_told
    before = report(engine)
    repeats, steps = before.holdout.repeated_failures, before.holdout.steps
    assert before.holdout.sessions == {"memory": 1, "withheld": 1}
    assert (repeats.memory, repeats.withheld, steps.memory, steps.withheld) == (1, 1, 3, 3)
    engine.store.eraser.expire(days=0)
    assert replace(report(engine), waiting=before.waiting) == before
    journal.executescript("DELETE FROM events; DELETE FROM traces")
    assert replace(report(engine), waiting=before.waiting) == before


def test_steps_are_counted_once_over_several_reflections(memory, engine):
    events = session(run("ls"), run("pwd"), run("date"), name="long")
    play(memory, [*events[:4], events[-2]], events[4:])
    assert engine.store.figures.session("long").steps == 3


def test_an_older_session_that_arrives_late_repeats_nothing(memory, engine):
    play(memory, dated(wrong_runner(), 1), dated(wrong_runner(), 20))
    assert report(engine).totals.repeated_failures == 0


def test_subagents_count_toward_their_parent(engine, plant):
    plant("teacher/helper", hits=True)
    for name in ("a", "a/explore", "a/explore/deeper"):
        plant(name, "memory", hits=True, steps=4)
    plant("team/b", "withheld", steps=5)
    plant("c", "withheld", reflected=False)
    found = report(engine)
    assert (found.totals.sessions, found.totals.repeated_failures) == (4, 1)
    assert found.holdout.sessions == {"memory": 1, "withheld": 1}
    assert (found.holdout.steps.difference, found.holdout.awaiting_reflection) == (7, 1)


def test_a_planted_effect_is_found(cli, plant):
    draw = random.Random(1)
    for arm, rate, steps in (("memory", 0.1, 24), ("withheld", 0.6, 30)):
        for number in range(80):
            taken = round(draw.gauss(steps, 6))
            plant(f"{arm}{number}", arm, hits=draw.random() < rate, steps=taken)
    found = json.loads(cli("stats", "--json").stdout)["holdout"]
    for measure, truth in (("repeated_failures", -0.5), ("steps", -6)):
        low, high = found[measure]["interval"]
        assert low < truth < high < 0 and found[measure]["verdict"] == "fewer"
    printed = cli("stats", "--days", 7).stdout
    assert "80 sessions with memory, 80 with it withheld" in printed
    assert "Sessions with memory had fewer steps." in printed


def test_too_few_sessions_are_said_to_be(cli, plant):
    for number in range(5):
        plant(f"m{number}", "memory", steps=1)
        plant(f"w{number}", "withheld", hits=True, steps=50)
    assert "Too few sessions to tell" in cli("stats").stdout
    assert compare([0] * 50, [0] * 49 + [1], "failures").verdict == "too few"
    assert compare([], [3], "steps").difference is None


@pytest.mark.parametrize("sizes", [(20, 20), (200, 20), (100, 100)])
@pytest.mark.parametrize(
    "sample", [lambda d: int(d.random() < 0.1), lambda d: round(d.lognormvariate(3, 1))]
)
def test_no_effect_is_seldom_taken_for_one(sizes, sample):
    draw = random.Random(2)
    trials = ([[sample(draw) for _ in range(size)] for size in sizes] for _ in range(500))
    assert sum(compare(*arms, "").verdict in ("fewer", "more") for arms in trials) <= 500 * 0.06


def test_the_interval_is_the_textbook_one():
    """Each arm's variance is 20/19, and t is 2.0244 at 38 degrees of freedom."""
    margin = 2.0244 * (2 / 19) ** 0.5
    found = compare([4, 6] * 10, [1, 3] * 10, "steps")
    assert found.interval == pytest.approx((3 - margin, 3 + margin), abs=1e-3)
    assert found.verdict == "more"


@pytest.mark.parametrize("when", ["0001-01-01T00:00Z", "1971-01-01T00:00Z", "9999-12-31T23:59Z"])
def test_a_wrong_clock_gives_a_short_report(engine, when):
    engine.store.journal.append(Event.parse({"session": "s", "kind": "task", "time": when}))
    found = report(engine)
    assert sum(period.sessions for period in found.periods) == 1 and len(found.periods) < 200


def test_an_empty_project(cli):
    assert cli("stats").stdout == "No sessions yet.\n"
