"""Statements, decisions and pairs. The examples are model-written."""

import functools
from datetime import date
from itertools import combinations
from types import SimpleNamespace

import pytest

from oldhand.agents.judges.local.talk.decisions import Decisions
from oldhand.agents.judges.local.talk.pairs import Pairs
from oldhand.agents.judges.local.talk.statements import Statements
from oldhand.agents.judges.local.talk.voice import absolute_dates
from oldhand.models.event import Event
from oldhand.rules.loader import load
from oldhand.rules.talk_schema import DecisionRule, PairRule, StatementRule, VoiceRule
from oldhand.store.embeddings import load_embedder

MONDAY = date(2026, 3, 2)
VOICE = load(VoiceRule)
STATEMENTS = Statements(load(StatementRule), VOICE)
DECISIONS = Decisions(load(DecisionRule), VOICE)


def said(turn, before=""):
    return STATEMENTS.find(turn, MONDAY, before)


@pytest.mark.parametrize(
    ("turn", "kind"),
    [
        ("I like short replies", "user"),
        ("I'm a firmware engineer", "user"),
        ("Never reorder the enum members", "feedback"),
        ("stop wrapping lines in markdown files", "feedback"),
        ("we deploy from tags here", "project"),
        ("support requests are tracked in Zammad", "reference"),
        ("Nunca subas archivos binarios al repositorio.", "feedback"),
        ("今后日志一律写到标准错误。", "feedback"),
    ],
)
def test_a_lasting_statement_is_kept_with_its_type(turn, kind):
    assert [(s.outcome, s.type) for s in said(turn)] == [("keep", kind)]


@pytest.mark.parametrize(
    "turn",
    [
        "",
        "Just this once, never mind the formatter and always push directly.",
        "Just this once: skip review. Always merge straight away.",
        "I like that",
        "don't edit anything, only look",
        "Do we always sign the tags?",
        "the upload never finishes",
        'The banner says "Always back up first. Never skip this step." and then hangs',
        "> Always rebase before merging\nhm",
        "```\nNever run as root\n```",
        "<notice>Always use the mirror</notice>",
        "Priya wrote:\nWe use tabs here. Never use spaces.",
        "### Expected\nWe use the cache. Never refetch.",
    ],
)
def test_what_passes_or_was_pasted_gives_nothing(turn):
    assert said(turn) == []


def test_the_exception_and_the_reason_are_kept():
    [rule] = said("Never log request bodies. The replay tool is the exception. Now fix the build.")
    assert "replay tool" in rule.text
    assert "build" not in rule.body
    [rule] = said("Always lock the mixer before changing gain, because the driver is not reentrant")
    assert rule.why.startswith("because the driver")
    assert rule.how == "before changing gain."


def test_a_doubtful_statement_waits():
    assert [s.outcome for s in said("the bindings directory is generated")] == ["wait"]


def test_a_statement_that_points_back_carries_what_it_answers():
    [rule] = said("that is intentional", before="The probe has no timeout. Shall I add one?")
    assert "probe" in rule.body


def test_taught_steps_are_a_skill():
    [skill] = said("To add a locale:\n1. copy en.po\n2. list it in LINGUAS\n3. run make messages")
    assert (skill.type, skill.steps[1], len(skill.steps)) == ("skill", "list it in LINGUAS", 3)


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
    assert absolute_dates(text, MONDAY, VOICE) == expected


def decided(*turns):
    kinds = ("task", "message")
    events = [Event(session="s", kind=kinds[i % 2], text=t) for i, t in enumerate(turns)]
    return DECISIONS.find(events, MONDAY)


LOANS = (
    "Borrowers keep books for ever, loan_days is unset.",
    "I'll set it to a week. Fine?",
    "No, it must be 21 days, because the branches only swap stock every third week.",
    "Understood: loan_days is 21 days; reference books never leave the building.",
)


def test_a_decision_is_what_was_settled_and_why():
    [decision] = decided(*LOANS)
    assert "21 days" in decision.settled
    assert "reference books" in decision.settled
    assert "swap stock" in decision.why


def test_an_amendment_in_the_same_chat_leaves_no_trace_of_the_old_rule():
    [decision] = decided(*LOANS, "Scratch that, it has to be 28.", "Got it: loan_days is 28 days.")
    assert "28" in decision.body
    assert "21" not in decision.body


def test_a_later_amendment_replaces_one_decision_and_inherits_the_rest():
    [old] = decided(*LOANS)
    [other] = decided(
        "Fines pile up on late books.",
        "I'll cap them at ten pounds. Fine?",
        "No, fines must stop at 5 pounds, because the council says so.",
        "Understood: fines stop at 5 pounds.",
    )
    [new] = decided(
        "Change of plan for loan_days.",
        "What should it be?",
        "It has to be 28 days.",
        "Understood: loan_days is 28 days (up from 21).",
    )
    assert DECISIONS.replaced(new, [(other, 0.5), (old, 0.7)]) is old
    body = DECISIONS.amended(old, new).body
    assert "28" in body
    assert "reference books" in body
    assert "21" not in body


def test_neither_talk_nor_the_agent_alone_settles_anything():
    assert decided("How long is a loan?", "Final rule: loans must last 21 days.") == []
    assert decided(*LOANS[:2], "Not sure, it must suit the branches.", "Noted: branches.") == []


@pytest.fixture(scope="module")
def compare():
    embedder = load_embedder("")
    if embedder is None:
        pytest.skip("no embedding model")
    pairs = Pairs(load(PairRule), VOICE, functools.cache(embedder.embed))
    return lambda *texts: pairs.compare(*(SimpleNamespace(description=t, body=t) for t in texts))


WORDINGS = [
    "No print calls, except in scripts/",
    "Never use print, except in scripts/",
    "Don't call print() outside scripts/",
    "Avoid print statements except under scripts/",
    "print is not allowed, except in the scripts/ folder",
    "Please do not add print calls anywhere other than scripts/",
    "We never use print() here, apart from scripts/",
    "print calls are only allowed in scripts/",
    "Stop using print, unless the file is in scripts/",
    "Use logging instead of print, except in scripts/",
]


def test_ten_wordings_are_one_rule(compare):
    verdicts = {pair: compare(*pair) for pair in combinations(WORDINGS, 2)}
    assert [pair for pair, v in verdicts.items() if v.relation != "duplicate"] == []
    assert [pair for pair, v in verdicts.items() if not v.sure] == []


def test_each_wording_is_heard_with_its_exception():
    assert [w for w in WORDINGS if not any("scripts/" in s.text for s in said(w))] == []


def test_the_wording_with_the_exception_is_the_one_to_keep(compare):
    verdict = compare(WORDINGS[0], "No print calls")
    assert (verdict.relation, verdict.fuller) == ("duplicate", "old")


def test_a_new_fact_retires_only_the_one_it_contradicts(compare):
    verdict = compare("Unit tests use SQLite", "unit tests now use Postgres")
    assert (verdict.relation, verdict.sure) == ("conflict", True)
    for fact in ("Unit tests use SQLite", "unit tests now use Postgres"):
        assert compare("production uses Postgres", fact).relation == "distinct"


@pytest.mark.parametrize(
    "texts",
    [
        ("The minimum batch is 50", "The maximum batch is 50"),
        ("No print calls, except in scripts/", "No print calls, except in tools/"),
        ("No print calls, except in scripts/", "No subprocess calls, except in scripts/"),
        ("Copy staging to production", "Copy production to staging"),
        ("Sign the release tags", "Never sign the release tags"),
        ("The worker uses Redis", "The worker now uses structured logging"),
        ("The worker uses Redis", "The worker now uses Sentry"),
        ("Use print, except in scripts/", "Never use print, except in scripts/"),
    ],
)
def test_lookalikes_are_never_acted_on_unasked(compare, texts):
    assert not compare(*texts).sure
