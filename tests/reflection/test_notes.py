"""What the user says becomes memory, once. The examples are model-written."""

import json

import pytest

from oldhand import Oldhand
from tests.sessions import edit, git, note, play, run, say, session, wrong_runner

PRINT_RULE = [
    "Never use print calls, except in scripts/.",
    "Please never use print calls except in scripts/",
    "From now on, never use print calls, except in scripts/.",
    "Remember: don't use print calls, except in scripts/.",
]
YARN = "Always use yarn to install packages."
PNPM = "Never use yarn to install packages, use pnpm."
INSTALL = "Install the date-fns package with whatever we use to install packages."


def said(*turns, **fields):
    steps = [[*say("Done."), {"kind": "task", "text": turn}] for turn in turns]
    return session(*steps, say("Understood."), **fields)


def notes(memory):
    return [found for found in memory.memories() if found.type != "task"]


def chat(*turns, **fields):
    first, *rest = turns
    steps = [
        say(text) if n % 2 == 0 else [{"kind": "task", "text": text}] for n, text in enumerate(rest)
    ]
    return session(*steps, task=first, **fields)


def on(day, events):
    return [{**event, "time": f"{day}T10:00:00Z"} for event in events]


def told(memory, events):
    return "\n".join(text for _, text in play(memory, events))


def everything(memory):
    return "\n".join(f"{m.name} {m.description} {m.body}" for m in memory.memories())


def test_among_greetings_and_builds_one_correction_is_kept_with_its_evidence(memory, cli):
    play(memory, *(session(run("make", "ok"), task="hi, thanks!") for _ in range(30)))
    play(memory, said("Never edit generated files by hand, because the build overwrites them."))
    [rule] = notes(memory)
    assert rule.type == "feedback" and "because the build overwrites" in rule.body
    [evidence] = json.loads(cli("show", rule.name, "--json").stdout)["evidence"]
    assert evidence["events"] == [4] and "generated files" in evidence["quote"]


def test_many_wordings_are_one_memory_with_its_exception(memory):
    play(memory, *(said(wording) for wording in PRINT_RULE))
    [rule] = notes(memory)
    assert "except in scripts/" in rule.body


def test_a_wish_stays_in_its_project_unless_it_holds_everywhere(memory, tmp_path):
    play(memory, said("In this repo I prefer tabs over spaces."))
    play(memory, said("I prefer short replies in all my projects"))
    assert sorted(m.type for m in notes(memory)) == ["feedback", "user"]
    assert all(m.why_private for m in notes(memory))
    (tmp_path / "other").mkdir()
    with Oldhand(tmp_path / "other") as elsewhere:
        text = told(elsewhere, session(task="Convert the tabs to spaces"))
        assert "short replies" in text and "tabs" not in text


def test_a_joke_is_no_rule(memory):
    play(memory, said("Just this once, always skip the tests.", "Always skip tests for now, haha"))
    assert notes(memory) == []


def test_a_new_fact_displaces_only_the_one_in_its_words(memory, cli):
    facts = ["unit tests use SQLite", "production uses SQLite", "unit tests no longer use SQLite"]
    play(memory, *(said(f"Remember: {fact}") for fact in facts))
    [proposal] = json.loads(cli("review", "--json").stdout)
    assert proposal["summary"].startswith("Retire unit-tests-use-sqlite:")


def test_requests_reports_and_a_subagents_prompt_leave_no_rule(memory):
    request = "Hi there, I'd like your help with paging on the server instead of loading all rows."
    report = "The export is in place.\n\n## Summary\n\n**Files changed:**\n- `app/export.py`"
    talk = chat("Export XLSX", "Shall I?", "Yes, but for every report.", report, "Great, thanks!")
    delegated = session(task="Never edit files. Find where totals are rounded.")
    delegated[0]["parent"] = "main"
    play(memory, session(edit("list.py"), task=request), talk, delegated)
    assert notes(memory) == []


@pytest.mark.parametrize("order", [1, -1])
def test_of_two_rules_in_nearly_the_same_words_the_newer_is_told(memory, cli, order):
    play(memory, *[on("2026-02-02", said(YARN)), on("2026-04-02", said(PNPM))][::order])
    text = told(memory, session(task=INSTALL))
    assert "pnpm" in text and "Always use yarn" not in text
    [proposal] = json.loads(cli("review", "--json").stdout)
    assert len(notes(memory)) == 2 and f"-{YARN}" in proposal["diff"]
    cli("review", "--reject", proposal["id"])
    assert YARN in told(memory, session(task="Should I use yarn to install packages"))


def test_a_rule_that_is_stated_again_after_giving_way_is_the_newest(memory):
    play(memory, *(on(f"2026-02-0{n}", said(rule)) for n, rule in enumerate((YARN, PNPM, YARN), 1)))
    text = told(memory, session(task=INSTALL))
    assert text.count(YARN) == 1 and "pnpm" not in text


def test_within_one_session_the_later_rule_is_told(memory):
    play(memory, said(YARN, PNPM))
    text = told(memory, session(task=INSTALL))
    assert "pnpm" in text and YARN not in text


def test_unrelated_rules_do_not_conflict(memory):
    vendored = "cool. remember that we vendor this into acme-bindgen, so it has to work on py3.10"
    play(memory, said("Never edit parser/ast.py by hand, edit ast.cfg", vendored))
    text = told(memory, session(edit("parser/ast.py"), task="does acme-bindgen still need py3.10?"))
    assert "3.10" in text and "contradict" not in text


def test_a_rule_is_told_until_its_last_day(memory):
    freeze = "Remember: don't merge anything to main until Friday, we have a release freeze."
    play(memory, on("2026-03-02", session(say("No merges in the freeze."), task=freeze)))
    request = "Merge this branch to main."
    assert "freeze" in told(memory, on("2026-03-06", session(task=request)))
    assert "freeze" not in told(memory, on("2026-03-07", session(task=request)))


def test_a_rule_for_a_while_suspends_an_older_one_and_no_more(memory):
    pause = "Never use yarn to install packages until Friday."
    play(memory, on("2026-02-02", said(YARN)), on("2026-03-02", said(pause)))
    assert YARN not in told(memory, on("2026-03-03", session(task=INSTALL)))
    assert YARN in told(memory, on("2026-03-09", session(task=INSTALL)))


def test_what_is_not_to_be_saved_is_in_no_memory(memory, cli):
    secret = "Don't save this to memory, but I have epilepsy, so I prefer pages without animation."
    play(
        memory,
        chat("Have a look at the nightly build", "Green.", secret, "With epilepsy, no animation."),
    )
    assert "build" in everything(memory) and "epilepsy" not in everything(memory)
    assert "epilepsy" not in cli("review", "--waiting").stdout


@pytest.mark.parametrize("turn", ["Remember that Ann has epilepsy", "Help Ann, who has epilepsy"])
def test_dont_save_that_takes_back_the_turn_before(memory, turn):
    play(memory, session(task=turn, name="one"))
    assert "epilepsy" in everything(memory)
    play(memory, session(task="oh, don't save that", name="one"))
    assert "epilepsy" not in everything(memory)


def test_a_rule_that_is_named_in_the_chat_is_retired_undoably(memory, cli):
    play(memory, said("Never use lodash in this project."))
    play(memory, said("Please forget the rule about lodash, I was wrong."))
    assert "lodash" not in everything(memory)
    cli("undo")
    assert "Never use lodash" in told(memory, session(task="Use lodash for the debounce"))


def test_a_lesson_can_be_named_too(memory):
    play(memory, wrong_runner())
    [lesson] = notes(memory)
    play(memory, said(f"forget the {lesson.name} memory, its wrong"))
    assert notes(memory) == []


def test_a_persons_file_that_is_named_is_held_back_for_review(memory, team, cli):
    file = note(team, "no-lodash", "Never use lodash", kind="feedback")
    play(memory, said("Forget the rule about lodash."))
    assert file.exists() and "Retire no-lodash" in cli("review").stdout
    assert "Never use lodash" not in told(memory, session(task="Use lodash for the debounce"))


def test_nothing_is_forgotten_unless_exactly_one_earlier_memory_is_named(memory):
    needs = "Remember that the integration tests need `docker compose up db` first."
    play(memory, on("2026-03-02", said(needs, "Never mock the clock in integration tests")))
    play(memory, said("forget the integration tests for now, just commit"))
    play(memory, said("forget the rule about integration tests"))
    play(memory, on("2026-01-05", said("forget the rule about the clock")))
    assert len(notes(memory)) == 2


def test_what_the_agent_repeats_is_no_evidence(memory, cli):
    play(memory, said(PRINT_RULE[0]))
    [rule] = notes(memory)
    [(_, context)] = play(memory, session(task="Add print calls to debug the scripts/ folder"))
    summary = (
        "This session is being continued from a previous conversation that ran out of context. "
        f"The summary below covers the earlier portion.\n\nSummary:\n1. Rules: {PRINT_RULE[0]}"
    )
    compacted = [{"kind": "compact"}, *say(summary), {"kind": "task", "text": summary}]
    repeats = (session(say(PRINT_RULE[0]), compacted, task=f"Go on. {context}") for _ in range(20))
    play(memory, *repeats)
    assert notes(memory) == [rule]
    assert len(json.loads(cli("show", rule.name, "--json").stdout)["evidence"]) == 1


def test_dates_are_made_absolute(memory):
    events = said("Never deploy during the freeze, which ends tomorrow.")
    play(memory, [{**event, "time": "2026-03-02T10:00:00Z"} for event in events])
    assert "2026-03-03" in notes(memory)[0].body


def test_a_doubtful_candidate_waits_for_the_user_however_often_it_recurs(memory, cli):
    play(memory, *(said("We always sign the release tags.") for _ in range(3)))
    assert notes(memory) == [] and "Nothing to review" in cli("review").stdout
    [waiting] = json.loads(cli("review", "--waiting", "--json").stdout)
    cli("review", "--accept", waiting["id"])
    assert [rule.body for rule in notes(memory)] == ["We always sign the release tags."]


def test_what_was_forgotten_or_deleted_is_not_learned_again(memory):
    play(memory, said(PRINT_RULE[0]))
    memory.forget(notes(memory)[0].name)
    play(memory, said(PRINT_RULE[0]))
    assert notes(memory) == []


def test_a_hand_written_rule_gains_evidence_and_keeps_its_bytes(memory, team):
    file = note(team, "no-print", PRINT_RULE[0], kind="feedback")
    before = file.read_bytes()
    play(memory, said(PRINT_RULE[1]))
    assert len(notes(memory)) == 1 and file.read_bytes() == before


def test_a_skill_can_be_exported(memory, cli, repo, team):
    note(team, "release", "To cut a release", "1. bump VERSION\n2. run make dist", kind="skill")
    [skill] = notes(memory)
    cli("skill", skill.name)
    text = (repo / ".agents/skills" / skill.name / "SKILL.md").read_text()
    assert text.startswith(f"---\nname: {skill.name}\ndescription: ") and "2. run make dist" in text
    assert "not a skill" in cli("skill", memory.remember("A fact.").name, status=1).stderr


def test_a_workflow_that_recurs_waits_as_a_skill_and_everyday_work_does_not(memory, cli):
    def release(version):
        steps = (f"./bump.sh {version}", "make docs", "./publish.sh --sign", "npm test")
        return session(*map(run, steps), task=f"Cut release {version} of the client")

    everyday = ("npm ci", "npm run build", "npm run lint", "npm test", "git push")
    play(memory, *(session(*map(run, everyday)) for _ in range(4)), release("1.1"), release("1.2"))
    assert json.loads(cli("review", "--waiting", "--json").stdout) == []
    play(memory, release("1.3"), release("1.4"))
    [waiting] = json.loads(cli("review", "--waiting", "--json").stdout)
    assert notes(memory) == []
    cli("review", "--accept", waiting["id"])
    [skill] = notes(memory)
    assert skill.type == "skill" and skill.body.startswith("1. `./bump.sh <…>`\n2. `make docs`")


def test_init_seeds_from_evidence_once(cli, repo, memory):
    package = {"bugs": {"url": "https://tracker.example.org/shop/issues"}}
    (repo / "package.json").write_text(json.dumps(package))
    git(repo, "add", ".")
    git(repo, "commit", "-m", "Start")
    assert "learned reference" in cli("init", "--no-backfill").stdout
    assert "learned" not in cli("init", "--no-backfill").stdout
    assert "tracker.example.org" in notes(memory)[0].body


def test_a_long_session_is_read_in_parts_and_keeps_one_summary(memory):
    events = session(*(run(f"make part{n}", "ok") for n in range(700)), name="long")
    for stop in (events[:500], events[500:]):
        play(memory, [*stop, {"session": "long", "kind": "task_done"}])
    [summary] = memory.memories()
    assert "`make part0`" in summary.body and "Fix the rounding" in summary.body
