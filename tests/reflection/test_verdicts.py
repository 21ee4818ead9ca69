"""Injected memories are judged by what happened next. The examples are model-written."""

import json

from tests.sessions import edit, fail, lessons, note, play, run, say, session, wrong_runner

REQUEST = "Run the integration suite against the staging database and fix what fails"


def shown(cli, name):
    return json.loads(cli("show", name, "--json").stdout)


def misled():
    return session(
        fail("make itest", "make: *** No rule to make target 'itest'.  Stop.", 2),
        run("make integration", "14 passed"),
        task=REQUEST,
    )


def plant(team):
    text = "Run the integration suite against the staging database with `make itest`"
    return note(team, "integration-suite", text)


def is_told(memory, events, words):
    return any(words in text for _, text in play(memory, events))


def test_a_persons_wrong_memory_is_held_back_after_two_verdicts(memory, team, cli):
    file = plant(team)
    before, claim = file.read_bytes(), "staging database with"
    assert [is_told(memory, misled(), claim) for _ in range(3)] == [True, True, False]
    assert file.read_bytes() == before
    assert "`make itest` is not there" in shown(cli, "integration-suite")["held_back"]
    assert "harmful" in cli("audit", status=1).stdout and "Retire" in cli("review").stdout
    file.write_bytes(before.replace(b"itest", b"integration"))
    assert is_told(memory, session(task=REQUEST), claim)
    assert "Nothing to review" in cli("review").stdout


def test_advice_hurt_if_the_agent_took_another_way_and_mended_nothing(memory, team, cli):
    plant(team)
    blocked = fail("make itest", "make: docker: No such file or directory", 2)
    play(memory, session(blocked, run("./ci/suite"), task=REQUEST))
    own_fault = fail("make itest", "cart.c:3: error: expected ';'", 2)
    play(memory, session(own_fault, edit("cart.c"), run("./ci/suite"), task=REQUEST))
    assert [v["effect"] for v in shown(cli, "integration-suite")["verdicts"]] == ["hurt"]


def test_one_bad_session_between_good_ones_changes_nothing(memory, team, cli):
    plant(team)
    good = [session(run("make itest", "3 passed"), task=REQUEST) for _ in range(2)]
    play(memory, misled(), good[0], misled(), good[1])
    assert shown(cli, "integration-suite")["held_back"] is None


def test_a_test_that_fails_after_following_the_advice_is_not_its_fault(memory, team, cli):
    plant(team)
    failing = fail("make itest", "AssertionError: 3 != 4\n1 failed, 5 passed")
    play(memory, session(failing, task=REQUEST))
    assert [v["effect"] for v in shown(cli, "integration-suite")["verdicts"]] == ["helped"]


def test_a_learned_lesson_whose_fix_stopped_working_gives_way(memory):
    play(memory, wrong_runner())
    for _ in range(2):
        gone = fail("bin/test tests/test_a.py", "bash: bin/test: No such file or directory", 127)
        play(memory, session(gone, run("tox tests/test_a.py", "4 passed")))
    assert [lesson.description for lesson in lessons(memory)] == [
        "Run `tox <file>`, not `bin/test <file>`"
    ]


def test_a_lesson_that_works_does_not_fade(memory):
    play(memory, wrong_runner())
    for _ in range(45):
        assert is_told(memory, session(run("bin/test tests/test_a.py", "2 passed")), "bin/test")


def test_a_misdirected_memory_stops_coming_there_and_still_comes_where_it_belongs(memory, team):
    text = "Regenerate the invoice export schema with `make avro` after editing billing.avsc"
    note(team, "invoice-export", text, extra="keywords: [invoice, export, button]\n")

    def front_end():
        task = "Restyle the invoice export button"
        return session(edit("web/Button.tsx"), run("npm test", "9 passed"), task=task)

    assert [is_told(memory, front_end(), "avro") for _ in range(4)] == [True, True, True, False]
    assert is_told(memory, session(task="Add a field to the invoice export schema"), "avro")


def test_a_prohibition_that_is_kept_is_never_counted_unused(memory, team, cli):
    note(team, "no-force", "Never rewrite pushed history with `git push --force`", kind="feedback")
    for _ in range(5):
        events = session(run("make", "ok"), task="Tidy the pushed history, rewrite and push")
        assert is_told(memory, events, "--force")
    assert shown(cli, "no-force")["verdicts"] == []


def test_naming_what_a_note_names_or_redoing_a_past_task_earns_no_credit(memory, team, cli):
    plant(team)
    for _ in range(2):
        talk = say("There is `make itest`, but the unit tests will do.")
        play(memory, session(talk, edit("cart.py"), run("npm test", "9 passed"), task=REQUEST))
    assert [v for m in memory.memories() for v in shown(cli, m.name)["verdicts"]] == []


def test_what_the_agent_was_doing_already_earns_no_credit(memory, team, cli):
    plant(team)
    itest, request = run("make itest", "3 passed"), [{"kind": "task", "text": REQUEST}]
    assert is_told(memory, session(itest, request, itest), "make itest")
    assert shown(cli, "integration-suite")["verdicts"] == []


def test_a_flag_earns_credit_only_on_the_command_that_it_is_for(memory, team, cli):
    cues = "always: true\ntriggers: {commands: [make sync], unless: [--offline]}\n"
    note(team, "offline", "Syncing hangs without its flag", kind="lesson", extra=cues)
    play(memory, session(run("cargo build --offline")), session(run("make sync --offline")))
    verdicts = shown(cli, "offline")["verdicts"]
    assert [v["why"] for v in verdicts if v["effect"] == "helped"] == [
        "the agent ran `make sync --offline`"
    ]
