"""Unfinished work reaches the session that resumes it, and a past task a request like it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oldhand.signals.unfinished import tickets_in
from oldhand.text.trim import count_tokens
from tests.rules import RULES
from tests.sessions import edit, fail, play, run, session

GOAL = "Add paging to the orders list, SHOP-41"
LEFT = "The query pages. Still to do: the next-page link."
ASKED = "where did I leave off?"


def on(branch, events):
    return [{**event, "branch": branch} for event in events]


def work(*steps, ending=LEFT, branch="paging", task=GOAL):
    *events, done, end = session(edit("shop/orders.py"), *steps, task=task)
    return on(branch, [*events, *[{**done, "text": ending}] * (ending is not None), end])


def told(memory, request, branch="main"):
    return "".join(memory.observe(e).context for e in on(branch, session(task=request)))


@pytest.mark.parametrize(
    "request_, branch",
    [("Finish this", "paging"), ("Pick up SHOP-41", "main"), (ASKED, "main"), ("continue", "x")],
)
def test_the_goal_what_was_done_and_what_was_left(memory, request_, branch):
    play(memory, work())
    text = told(memory, request_, branch)
    assert f"Goal: {GOAL}" in text and "`shop/orders.py`" in text and "next-page link" in text


@pytest.mark.parametrize(
    "request_, branch",
    [("Fix the login form", "login"), ("Pick up SHOP-42", "main"), ("Continue to lint", "main")],
)
def test_other_work_gets_none(memory, request_, branch):
    play(memory, work())
    assert not told(memory, request_, branch)


def test_a_branch_that_everyone_shares_is_no_sign(memory):
    play(memory, work(branch="main"))
    assert not told(memory, "Fix the login form")


@pytest.mark.parametrize("request_", ["Finish this", "Pick up SHOP-41", ASKED])
def test_finished_work_is_not_brought_up(memory, request_):
    play(memory, work(), work(run("git commit -am Paging"), ending="Paging is in.", task="Go on"))
    assert "Unfinished" not in told(memory, request_, "paging")


def test_a_session_that_broke_off_is_handed_over_before_any_reflection(memory):
    for event in work(fail("pytest", "FAILED test_orders.py::test_last_page"), ending=None)[:-1]:
        memory.observe(event)
    text = told(memory, "Finish this", "paging")
    assert "Unfinished work" in text and "the last test run failed" in text


def test_it_stays_under_200_tokens(memory):
    steps = [edit(f"shop/{'very_long_name_' * 6}{number}.py") for number in range(30)]
    play(memory, work(*steps, task=GOAL * 40, ending=LEFT * 80, branch="b" * 200))
    assert 100 < count_tokens(told(memory, ASKED)) < 200


def test_a_task_that_the_user_had_forgotten_is_not_handed_over(memory):
    play(memory, work())
    [summary] = memory.memories()
    memory.forget(summary.name)
    assert not told(memory, "Finish this", "paging")


def test_a_request_like_a_past_one_gets_its_files_and_outcome(memory, embeddings):
    task = "Add a currency column to the CSV export of invoices"
    ending = "The export has the column, in ISO codes."
    play(memory, work(run("git commit -am Currency"), task=task, ending=ending, branch="main"))
    text = told(memory, "Add a tax column to the CSV export of invoices, like we did last time")
    assert "Earlier work" in text and "`shop/orders.py`" in text and "ISO codes" in text
    assert count_tokens(text) < 120


@given(st.integers(10, 99_999), st.sampled_from(["#{}", "issue {}", "Issue #{}", "fix/issue-{}"]))
def test_a_ticket_is_the_same_however_it_is_written(number, form):
    assert tickets_in([f"see {form.format(number)}."], RULES) == {str(number)}
