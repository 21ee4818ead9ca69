"""What the user says becomes memory, once. The examples are model-written."""

import json

import pytest

from oldhand import Oldhand
from tests.sessions import git, note, play, run, say, session

PRINT_RULE = [
    "Never use print calls, except in scripts/.",
    "No print calls anywhere, except in scripts/.",
    "Please don't ever add print calls, except in scripts/.",
    "We never allow print calls here except in scripts/.",
    "Always avoid print calls, except in scripts/.",
    "Do not use print calls, except in scripts/.",
    "Remember: no print calls, except in scripts/.",
    "From now on, never add print calls unless they are in scripts/.",
    "Print calls are not allowed, except in scripts/.",
    "Never put print calls outside scripts/.",
]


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


def decided(**fields):
    return chat(
        "Uploads in uploader.py keep timing out on big files. Can you look at the chunk size?",
        "I propose to set CHUNK_MB to 64 in uploader.py. Shall I go ahead?",
        "No, chunks must be 12 MB because the storage gateway rejects anything larger.",
        "Understood. To recap: upload chunks must be 12 MB, because the gateway rejects more.",
        "Yes, exactly.",
        **fields,
    )


def amended():
    return chat(
        "The gateway was upgraded, so let's revisit the chunk size in uploader.py.",
        "Currently CHUNK_MB is as it was agreed. Should I keep it?",
        "Change of plan: upload chunks must now be 48 MB, because the new gateway allows it.",
        "Understood. To recap: upload chunks must be 48 MB, because the gateway allows it.",
        "Yes, exactly.",
    )


def test_among_greetings_and_builds_one_correction_is_kept_with_its_evidence(memory, cli):
    play(memory, *(session(run("make", "ok"), task="hi, thanks!") for _ in range(100)))
    play(memory, said("Never edit generated files by hand, because the build overwrites them."))
    [rule] = notes(memory)
    assert rule.type == "feedback" and "**Why:** because the build overwrites" in rule.body
    [evidence] = json.loads(cli("show", rule.name, "--json").stdout)["evidence"]
    assert evidence["events"] == [4] and "generated files" in evidence["quote"]


def test_many_wordings_are_one_memory_with_its_exception(memory):
    play(memory, *(said(wording) for wording in PRINT_RULE))
    [rule] = notes(memory)
    assert "except in scripts/" in rule.body


def test_a_joke_is_nothing_and_a_taste_goes_with_the_user(memory, tmp_path):
    play(memory, said("Just this once, always skip the tests."), said("I like short replies"))
    [taste] = notes(memory)
    (tmp_path / "other").mkdir()
    with Oldhand(tmp_path / "other") as elsewhere:
        assert taste.type == "user" and "short replies" in play(elsewhere, session())[0][1]


# A bare fact is kept once a second session says it.
@pytest.mark.parametrize("lead, times", [("", 2), ("Remember: ", 1), ("Our ", 1)])
def test_a_new_fact_retires_only_the_one_it_replaces(memory, lead, times):
    facts = ["unit tests use SQLite.", "production uses Postgres.", "unit tests now use Postgres."]

    def kept():
        return sorted(m.description.removeprefix("Our ") for m in notes(memory))

    play(memory, *(said(lead + fact) for fact in facts[:2] * times))
    assert kept() == sorted(facts[:2])
    play(memory, said(facts[2]))
    assert kept() == facts[1:]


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
    events = said("We never deploy during the freeze, which ends tomorrow.")
    play(memory, [{**event, "time": "2026-03-02T10:00:00Z"} for event in events])
    assert "2026-03-03" in notes(memory)[0].body


def test_a_doubtful_candidate_waits_until_it_recurs_or_is_approved(memory, cli, home):
    (home / "rules").mkdir()
    (home / "rules" / "statements.md").write_text("---\nsettings: {keep: 99}\n---\n")
    with Oldhand(memory._engine.store.project.root) as wary:
        play(wary, said(PRINT_RULE[0]), said("Always sign the release tags."))
        assert notes(wary) == [] and "Nothing to review" in cli("review").stdout
        play(wary, said(PRINT_RULE[1]))
        assert ["print" in rule.body for rule in notes(wary)] == [True]
        [waiting] = json.loads(cli("review", "--waiting", "--json").stdout)
        cli("review", "--accept", waiting["id"])
        assert len(notes(wary)) == 2


def test_an_amendment_replaces_a_decision_everywhere(embeddings, memory):
    request = decided()[1]["text"]
    play(memory, decided())
    [decision] = notes(memory)
    assert "12 MB" in decision.body and "gateway" in decision.body
    play(memory, amended())
    [decision] = notes(memory)
    told = "".join(text for _, text in play(memory, session(task=request)))
    assert "48 MB" in told and "12" not in told + decision.body


def test_a_shared_decision_is_held_back_and_left_for_review(embeddings, memory, cli):
    play(memory, decided())
    cli("share", notes(memory)[0].name)
    play(memory, amended())
    assert len(notes(memory)) == 2 and "Retire" in cli("review").stdout
    told = "".join(text for _, text in play(memory, session(task=decided()[1]["text"])))
    assert "48 MB" in told and "12 MB" not in told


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


def test_a_taught_workflow_is_a_skill_that_can_be_exported(memory, cli, repo):
    play(memory, said("To cut a release: first bump VERSION, then run make dist, then tag it."))
    [skill] = notes(memory)
    cli("skill", skill.name)
    text = (repo / ".agents/skills" / skill.name / "SKILL.md").read_text()
    assert text.startswith(f"---\nname: {skill.name}\ndescription: ") and "2. run make dist" in text
    assert "not a skill" in cli("skill", memory.remember("A fact.").name, status=1).stderr


def test_a_workflow_that_recurs_is_a_skill_and_everyday_work_is_not(memory):
    def release(version):
        steps = (f"./bump.sh {version}", "make docs", "./publish.sh --sign", "npm test")
        return session(*map(run, steps), task=f"Cut release {version} of the client")

    everyday = ("npm ci", "npm run build", "npm run lint", "npm test", "git push")
    play(memory, *(session(*map(run, everyday)) for _ in range(4)), release("1.1"), release("1.2"))
    assert notes(memory) == []
    play(memory, release("1.3"), release("1.4"))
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
