"""Only what is said outright is kept. The examples are model-written."""

from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oldhand.models.memory import Memory
from oldhand.signals.dating import absolute_dates
from oldhand.signals.likeness import compare
from oldhand.signals.statements import statements, states_outright
from oldhand.signals.withholding import takes_back, to_forget
from tests.rules import RULES

MONDAY = date(2026, 3, 2)


def kept(turn, asked=""):
    return [found for found in statements(turn, MONDAY, RULES, asked) if not found.doubt]


@pytest.mark.parametrize(
    "turn",
    [
        "Never edit generated files by hand",
        "Please always run `make fmt` before a commit.",
        "no, never mock the database",
        "In tests, never mock the database.",
        "In this repo always use tabs",
        "In this repo I prefer tabs over spaces.",
        "I prefer pnpm.",
        "From now on, answer in German.",
        "ok from now on we squash every branch",
        "Remember: staging is reset each night.",
        "remember that we vendor this into acme, so it has to work on py3.10",
        "Remember to always sign the tags.",
        "Never ever manually apply a migration.",
        "Always embed the fonts.",
        "Always ping the owner first.",
        "Never use npm. Use pnpm.",
        "Never log tokens. The only exception is the test token.",
        "Never commit until the tests pass.",
        "Always keep logs for 7 days.",
        "Never use X11 forwarding, because it is slow.",
    ],
)
def test_an_outright_statement_is_kept_whole(turn):
    assert [(found.text, found.until) for found in kept(turn)] == [(turn, None)]


@pytest.mark.parametrize(
    "turn, rules",
    [
        ("cool. remember that we ship on Mondays", ["remember that we ship on Mondays"]),
        ("Always use tabs. Now fix the login page.", ["Always use tabs."]),
        ("Always use uv. Can you fix the build?", ["Always use uv."]),
        ("Always use uv.\nNever call pip.", ["Always use uv.", "Never call pip."]),
    ],
)
def test_the_rest_of_the_turn_is_left_out(turn, rules):
    assert [found.text for found in kept(turn)] == rules


@pytest.mark.parametrize(
    "turn",
    [
        "never mind, commit and push",
        "Never seen that error before",
        "never heard of the flag",
        "Always the same error",
        "always fails on CI",
        "always getting a timeout",
        "it always fails on CI",
        "the tests never finish on CI",
        "The hooks (start, stop) never fire on CI",
        "never actually worked on CI",
        "you always forget the changelog",
        "I never said to delete the table",
        "and I guess we don't always have a session",
        "Always-on display is broken",
        "`always` is not a valid option",
        "do you remember the cache bug",
        "Ah I remember now, the files were uncommitted",
        "Remember when we moved the queue?",
        "Remember the cache bug. It is back.",
        "remember me checkbox does nothing",
        "remember to push the branch",
        "Remember this.",
        "Always run the linter?",
        "Never merge on Fridays. Is that too strict?",
        "Never do that again",
        "Always use it for dates",
        "never push to this branch",
        "Always deploy the shop with\nthe blue key",
        "From now on do it like this:",
        "Just this once, always skip the tests.",
        "For now, never run the slow suite.",
        "I prefer option B",
        "I prefer the second approach",
        "I prefer 2",
        "I prefer B, go ahead",
        "I prefer to keep it simple",
        "I think I prefer tabs",
        "1. Always retry twice\n2. yes",
        "Translate: Never give up hope",
        "Bob said: always rebase first",
        'Add the banner "Never share your password"',
        "> Always rebase first\nwhy?",
        "```\nAlways rebase first\n```",
        "Write a prompt. Always answer in French.",
        "Draft a prompt for our bot. You are polite. Always answer in French. Never name rivals.",
        "Imagine a team with this rule. Never merge on Fridays. Would that slow them down?",
        "Never deploy from Friday until Monday.",
        "Never deploy until next week.",
        "Never use eval. Fix the cart. Except in the REPL.",
        "Never use eval. Don't save this.",
        "We use pnpm here, not npm.",
        "Always " + "check every field and " * 30,
    ],
)
def test_what_may_mean_something_else_is_not_kept(turn):
    assert kept(turn) == []


def test_a_choice_among_the_agents_offers_is_no_preference():
    assert kept("I prefer Postgres", asked="Should the cache use Redis or Postgres?") == []
    assert kept("I prefer short replies", asked="Shall I commit?")


@pytest.mark.parametrize(
    "turn, kind",
    [
        ("I prefer short replies", "feedback"),
        ("I prefer short replies in all my projects", "user"),
        ("I prefer short replies, everywhere.", "user"),
        ("In every repo, always sign commits", "user"),
        ("Always use tabs everywhere", "feedback"),
        ("Always enable nullable in all projects of the solution", "feedback"),
        ("Remember that staging is shared", "project"),
    ],
)
def test_a_wish_stays_in_its_project_unless_it_says_otherwise(turn, kind):
    assert [found.type for found in kept(turn)] == [kind]


@pytest.mark.parametrize(
    "end, day",
    [
        ("until Friday, we have a freeze", "2026-03-06"),
        ("until tomorrow", "2026-03-03"),
        ("until 2026-04-01", "2026-04-01"),
        ("till March 20", "2026-03-20"),
        ("until the 5th of January", "2027-01-05"),
        ("until April 3, 2027", "2027-04-03"),
        ("until the end of the month", "2026-03-31"),
        ("for the next two weeks", "2026-03-16"),
        ("today", "2026-03-02"),
        ("through the web page", "None"),
    ],
)
def test_an_end_is_read_as_a_day(end, day):
    assert [str(found.until) for found in kept(f"Never merge to main {end}")] == [day]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("frozen until Thursday", "frozen until Thursday 2026-03-05"),
        ("it ships tomorrow", "it ships 2026-03-03"),
        ("gone next month", "gone 2026-04"),
        ("moved two weeks ago", "moved on 2026-02-16"),
        ("never deploy on Friday", "never deploy on Friday"),
        ("call `today()` for it", "call `today()` for it"),
        ("A loan due tomorrow gets a reminder.", "A loan due tomorrow gets a reminder."),
    ],
)
def test_dates_become_absolute_and_habits_do_not(text, expected):
    assert absolute_dates(text, MONDAY, RULES.dates) == expected


@pytest.mark.parametrize(
    "turn, rule, holds",
    [
        ("Remember: the freeze ends Friday", "the freeze ends Friday 2026-03-06.", True),
        ("ok, never use eval, because it is unsafe", "never use eval.\n\n**Why:** unsafe", True),
        ("Never use eval. We deploy from main.", "We deploy from main.", False),
        ("We never deploy from main.", "We never deploy from main.", False),
    ],
)
def test_whether_a_turn_states_a_given_rule(turn, rule, holds):
    assert states_outright(turn, rule, RULES) == holds


@pytest.mark.parametrize(
    "turn, words",
    [
        ("Please forget the rule about lodash, I was wrong.", "lodash"),
        ("forget the rimraf-not-found memory, its wrong", "rimraf-not-found"),
        ("ok. Forget the note about `make lint`.", "make lint"),
        ("forget the integration tests for now, just commit", ""),
        ("Forget the rule about lodash for now", ""),
        ("Don't forget the rule about lodash", ""),
        ("did you forget the rule about lodash?", ""),
        ("forget the big memory leak, fix the login", ""),
    ],
)
def test_what_a_turn_asks_to_be_forgotten(turn, words):
    assert to_forget(turn, RULES) == words


@pytest.mark.parametrize(
    "one, other, is_learned, kind",
    [
        ("Deploy from main", "deploy from main.", False, "duplicate"),
        ("Use yarn for installs", "Don't use yarn for installs", False, "conflict"),
        ("Tokens last 30 minutes", "Tokens last 15 minutes", False, "conflict"),
        ("Staging keeps logs for a week", "Production keeps logs for a week", False, "distinct"),
        ("Never use eval", "From now on, never use eval in this repo", True, "duplicate"),
        ("Always merge from main to dev", "Always merge to main from dev", True, "conflict"),
        ("Always use yarn", "Never use yarn, use pnpm", True, "conflict"),
        ("I prefer tabs over spaces", "I prefer spaces over tabs", True, "conflict"),
        ("Never use lodash in this project", "Never use moment in this project", True, "distinct"),
        ("Never push to main", "Never push to staging", True, "distinct"),
    ],
)
def test_memories_are_compared_by_their_words(one, other, is_learned, kind):
    a, b = (
        Memory(name="n", type="feedback", description=text, body=text, id="x" * is_learned)
        for text in (one, other)
    )
    assert compare(a, b, RULES).kind == compare(b, a, RULES).kind == kind


@pytest.mark.parametrize(
    "turn, does",
    [
        ("oh, don't save that", True),
        ("Do not remember what I just said, please.", True),
        ("don't store it in a cookie", False),
        ("I don't remember that", False),
        ("Don't save this, but I am ill", False),
    ],
)
def test_only_a_bare_request_takes_back_the_turn_before(turn, does):
    assert takes_back(turn) == does


def test_the_same_body_under_another_description_is_no_duplicate():
    a, b = (
        Memory(name="n", type="project", description=text, body="After that they are purged.")
        for text in ("Access logs are kept for 14 days", "Audit logs are kept for 7 years")
    )
    assert compare(a, b, RULES).kind == "distinct"


PIECES = (
    'always|never|remember|I prefer|until|the|Friday|May 31|99|this|,|.|:|?|`|"|\n|use|in 9 days'
)


@given(st.lists(st.sampled_from(PIECES.split("|")), max_size=12).map(" ".join))
def test_a_statement_is_made_of_the_turns_own_sentences(turn):
    for found in statements(turn, MONDAY, RULES):
        assert all(sentence in turn for sentence in found.sentences)
        assert found.until is None or found.until >= MONDAY
