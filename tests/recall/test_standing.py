"""With no model: the rules that open a session, and those that wait for their act or file."""

import pytest

from oldhand.text.trim import count_tokens
from tests.reflection.test_notes import said
from tests.sessions import edit, note, play, read, run, session

SUBJECTS = ["herons", "kettles", "ladders", "violins", "glaciers", "pretzels", "anchors", "tulips"]


def rule(team, name, text, body="", **more):
    note(team, name, text, body, kind="feedback", **more)


def crowd(team):
    """More rules than can stand."""
    for subject in [*SUBJECTS, "comets"]:
        rule(team, subject, f"Never mention {subject}")


def opening(memory):
    return memory.observe(session()[0])


def first_told(memory, words, *steps, **fields):
    """The command, file or text of the event that brought the note."""
    events = session(*steps, **fields)
    told = [event for event in events if words in memory.observe(event).context]
    return [event.get("command") or event.get("files") or event.get("text") for event in told]


def test_a_handful_of_rules_all_stand_and_facts_do_not(memory, team):
    for subject in SUBJECTS[:3]:
        rule(team, subject, f"Never mention {subject}")
    note(team, "owner", "Mara runs the clusters")
    assert sorted(found.name for found in opening(memory).memories) == SUBJECTS[:3]


def test_a_title_never_stands_for_its_rule(memory, team):
    rule(team, "short", "Naming of fixtures", "Name a fixture for what it gives.")
    rule(team, "lead", "Commit style", "Write subjects as orders.\n\n**Why:** " + "History. " * 60)
    rule(team, "long", "Review process", "First of all, read. " * 40)
    told = opening(memory).context
    assert "for what it gives" in told and "subjects as orders" in told
    assert "Review process" not in told and "History" not in told


def test_they_keep_to_their_room(memory, team):
    for subject in SUBJECTS:
        rule(team, subject, f"Never mention {subject}", f"Never mention {subject}. " * 12)
    told = opening(memory)
    assert 0 < len(told.memories) < 8 and count_tokens(told.context) <= 275


def test_among_many_only_what_keeps_coming_up_stands(memory, team):
    crowd(team)
    play(memory, said("Never use default exports in this project."))
    assert not opening(memory)
    play(memory, said("Never use default exports in this project."))
    [stands] = opening(memory).memories
    assert "default exports" in stands.body


def test_the_user_can_keep_a_rule_from_standing(memory, team):
    rule(team, "herons", "Never mention herons", extra="always: false\n")
    assert not opening(memory)


@pytest.mark.parametrize(
    "text, before",
    [
        ("Never add a trailer to commits", "git diff"),
        ("Run `cargo fmt` before you push", "git commit -m Tidy"),
    ],
)
def test_a_rule_about_an_act_comes_one_step_before_it(memory, team, text, before):
    crowd(team)
    rule(team, "act", text)
    steps = [edit("src/a.rs"), run("git diff"), run("git commit -m Tidy"), run("git push")]
    assert first_told(memory, text, run("git status"), *steps) == [before]
    assert first_told(memory, text, run("git status"), run("git log"), edit("src/a.rs")) == []


def test_an_acts_name_in_a_request_is_not_yet_the_act(memory, team):
    crowd(team)
    rule(team, "act", "Never add a trailer to commits")
    assert not first_told(memory, "trailer", run("git log"), task="How many commits are there?")
    assert first_told(memory, "trailer", run("git status"), task="commit it") == ["git status"]


def test_a_rule_about_a_file_comes_when_that_is_first_read(memory, team):
    crowd(team)
    rule(team, "ast", "Never edit parser/c_ast.py by hand")
    steps = run("grep Node parser/c_ast.py"), read("parser/lexer.py"), edit("parser/c_ast.py")[:2]
    assert first_told(memory, "by hand", *steps) == [["parser/c_ast.py"]]


def test_however_short_they_are_only_eight_open_a_session(memory, team):
    for subject in SUBJECTS:
        rule(team, subject, f"No {subject}")
    rule(team, "comets", "No comets", extra="always: true\n")
    assert len(opening(memory).memories) == 8


def test_a_rule_for_one_folder_does_not_stand(memory, team):
    rule(team, "herons", "Never mention herons", extra="scope: web\n")
    rule(team, "kettles", "Never mention kettles")
    assert [found.name for found in opening(memory).memories] == ["kettles"]


def test_the_rule_that_was_needed_most_comes_first(memory, team):
    for subject in SUBJECTS[:3]:
        rule(team, subject, f"Never mention {subject}")
    play(memory, *(said("Never use default exports in this project.") for _ in range(2)))
    first, *others = opening(memory).memories
    assert "default exports" in first.body and len(others) == 3
