import pytest

from oldhand.signals.personal import without_personal
from tests.rules import RULES
from tests.sessions import edit, fail, play, read, run, say, session, write


def summaries(memory):
    return [found for found in memory.memories() if found.type == "task"]


def test_a_summary_holds_goal_outcome_process_and_files(memory):
    steps = [
        read("shop/tax.py"),
        write("try.py", "print(1)"),
        run("python try.py", "1"),
        edit("shop/cart.py"),
        run("pytest tests", "3 passed"),
        say("Totals now round half to even."),
    ]
    events = session(*steps, task="Totals are a cent off\n\nSeen on order 1042.")
    play(memory, [{**event, "time": "2026-03-01T09:30:00Z"} for event in events])
    [summary] = summaries(memory)
    assert summary.description == "Totals are a cent off"
    assert summary.body.split("\n\n") == [
        "**Goal:** Totals are a cent off Seen on order 1042.",
        "**Outcome:** Ended on 2026-03-01; the last test run passed.\n"
        "In the agent's words: Totals now round half to even.",
        "**Process:** Read `shop/tax.py`, `shop/cart.py`. "
        "Tried things out with scripts of its own. Ran `pytest tests`.",
        "**Files:** `shop/cart.py`",
    ]


def test_a_summary_claims_no_success_that_did_not_happen(memory):
    events = session(fail("pytest", "1 failed"))
    events[-2]["kind"] = "task_failed"
    play(memory, events)
    assert "Given up or stopped" in summaries(memory)[0].body
    assert "the last test run failed" in summaries(memory)[0].body


def user(text):
    return [{"kind": "task", "text": text}]


DONE = [*edit("src/Renderer.ts"), *say("Added the class, and all is well. " * 6)]
REFUSED = [{"kind": "task_failed", "tool": "shell", "command": "git push --force"}]


@pytest.mark.parametrize(
    "steps, ending",
    [
        (
            [
                user("scrap it"),
                run("git checkout src"),
                say("Reverted."),
                user("thx"),
                say("Sure."),
            ],
            "The user: scrap it\nIn the agent's words: Reverted.\nThe user: thx",
        ),
        ([REFUSED], "The user refused `git push --force`."),
        ([REFUSED, user("the branch is shared")], "--force`.\nThe user: the branch is shared"),
        ([user("It still breaks in Safari")], "The user: It still breaks in Safari"),
        ([run("npm test", "9 passed"), edit("src/Parser.ts")], "Ended on 2026-03-01.\n\n"),
    ],
)
def test_a_summary_quotes_how_the_work_ended_and_no_earlier_success(memory, steps, ending):
    events = session(DONE, *steps, task="Task list checkboxes need a CSS class")
    for part in (events[: len(DONE) + 2], events[len(DONE) + 2 :]):
        play(memory, [{**event, "time": "2026-03-01T09:30:00Z"} for event in part])
    [summary] = summaries(memory)
    assert ending in summary.body and "Added the class" not in summary.body


def test_a_long_report_keeps_its_last_sentence(memory):
    play(memory, session(say("The parser handles it. " * 40 + "The generator is still to do.")))
    assert "The generator is still to do." in summaries(memory)[0].body


def test_a_greeting_leaves_nothing(memory):
    play(memory, session(say("Hello!"), task="hi there"))
    assert memory.memories() == []


def test_a_resumed_session_keeps_one_summary(memory):
    play(memory, session(name="long"), session(name="long", task="Also export them as CSV"))
    [summary] = summaries(memory)
    assert "The user: Also export them as CSV" in summary.body


def test_two_sessions_with_one_request_get_a_file_each(memory):
    play(memory, session(), session())
    assert len({summary.file for summary in summaries(memory)}) == 2


@pytest.mark.parametrize(
    "sentence, stays",
    [
        ("I’m on leave from Monday.", False),
        ("My partner is ill, so be quick.", False),
        ("Ich bevorzuge kurze Antworten.", False),
        ("I'm still getting a KeyError.", False),
        ("The loop over `i` in my_list stops early, i.e. at 3.", True),
    ],
)
def test_a_teams_summary_leaves_out_what_is_personal(sentence, stays):
    text = f"{sentence} Fix the cart.\n```\nI am code\n```"
    assert without_personal(text, RULES) == (text if stays else text.removeprefix(f"{sentence} "))
