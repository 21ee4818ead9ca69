"""Rules are files: loaded on a condition, overridden without code, and changed by proposal."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oldhand import Oldhand
from oldhand.engine import core
from oldhand.errors import OldhandError
from oldhand.rules import files, loader, moves
from oldhand.rules.book import RuleBook
from oldhand.signals.commands import parse
from tests.reflection.test_notes import notes, said
from tests.sessions import note, play, run, session, wrong_runner


def write_rule(folder, name, text):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.md").write_text(text)


def loaded(memory, events):
    for event in events:
        memory.observe(event)
    return set(memory.reflect().rules)


def test_without_a_model_no_rule_is_reported_as_loaded(memory):
    assert loaded(memory, wrong_runner()) == set()


OURS = RuleBook()
MET = {"always", "recall", "task", "failure", "injection", "anomaly", "seeding", "cueing", "asked"}


@pytest.mark.parametrize("head", ["", "---\nprose: replace\n---\n"])
@pytest.mark.parametrize("origin", ["user", "repository", "project"])
def test_prose_added_under_any_of_our_names_is_for_a_model(tmp_path, origin, head):
    for name in OURS.layers:
        write_rule(tmp_path, name, f"{head}Our words on {name}.")
    book = loader.from_folders({origin: tmp_path})
    assert book.for_model(MET) == list(book.on_request()) == list(OURS.layers)
    assert "statements" in book.for_model(["task"])
    assert all(f"Our words on {name}." in book.prose(name) for name in OURS.layers)


def test_our_rules_hold_only_prose_and_every_name_has_a_condition():
    for name, layers in OURS.layers.items():
        assert layers[-1].when in MET, name
        for file in (file for file in layers if file.path.suffix == ".md"):
            assert files.read(file.path, "built in") == file
    assert "statements" not in OURS.for_model(MET)


def test_a_model_gets_our_rules_first_and_can_ask_for_the_rest(tmp_path):
    mine, theirs = tmp_path / "mine", tmp_path / "theirs"
    write_rule(mine, "a-tickets", "---\nwhen: feedback\n---\nKeep ticket numbers.")
    write_rule(mine, "billing", "---\nwhen: asked\n---\n# Notes on billing\nSums are in cents.")
    write_rule(mine, "applying", "---\nprose: replace\n---\n")
    write_rule(theirs, "releases", "# Keep everything")
    book = loader.from_folders({"user": mine, "repository": theirs})
    assert book.for_model(["task"])[-1] == "a-tickets"
    assert "billing" not in book.for_model(MET - {"asked"})
    titles = book.on_request()
    assert (titles["billing"], titles["releases"]) == ("Notes on billing", "releases")
    assert "applying" not in titles


def test_a_repositorys_cues_are_phrases_and_hold_only_there(repo, tmp_path, cli):
    added = "---\nadd:\n  machine_line: [huisregel, '(a+)+$']\n---\n"
    write_rule(repo / ".oldhand/rules", "voice", added)  # where the key was when it was released
    assert "built in + repository" in cli("rules").stdout
    (tmp_path / "other").mkdir()
    for folder, expected in ((repo, 0), (tmp_path / "other", 1)):
        with Oldhand(folder) as memory:
            play(memory, said("Always follow the huisregel.", f"Always {'a' * 60} b?"))
            assert len(notes(memory)) == expected


@pytest.mark.parametrize(
    "text, cause",
    [
        ("---\nsettings: {bar: high}\n---\n", "`bar`: input should be a valid number"),
        ("---\nsettings: {gone: 1, bar: high}\n---\n", "`bar`: input should be a valid number"),
        ("---\nsettings: [\n---\n", "recall.md:3: the frontmatter is not valid YAML"),
        ("---\nadd: {looks_back: ['(']}\n---\n", "not a regular expression"),
        ("---\nbar: 1\n---\n", "values go under `settings`"),
    ],
)
def test_a_broken_rule_is_named_and_ignored(home, cli, text, cause):
    write_rule(home / "rules", "recall", text)
    assert cause in cli("rules", status=1).stderr


@pytest.mark.parametrize("origin", ["user", "repository"])
def test_a_key_or_rule_that_is_gone_gives_one_warning_and_the_rest_loads(home, repo, cli, origin):
    folder = home / "rules" if origin == "user" else repo / ".oldhand/rules"
    write_rule(folder, "summaries", "---\nsettings: {items: 5, old: 1}\nadd: {older: [x]}\n---\n")
    write_rule(folder, "relating", "---\nsettings: {old: 1}\n---\nQueues differ.")
    write_rule(folder, "bygone", "---\nsettings: {old: 1}\n---\nAbout the old settings.")
    write_rule(folder, "ours", "---\nwhen: task\n---\nKeep ticket numbers.")
    warnings = cli("reflect", fresh=True).stderr
    assert warnings.count("summaries.md: the rule `summaries` has no setting `old`, `older`") == 1
    assert warnings.count("bygone.md: there is no rule `bygone`: `old`") == 1
    cli("rules")
    book = loader.from_folders({origin: folder})
    assert book.summaries.items == 5
    assert "Queues differ." in book.prose("relating")
    assert book.for_model(["always", "task"]) == ["reflecting", "extracting", "ours"]


def test_what_one_projects_rules_made_of_a_command_is_not_reused_for_another(tmp_path):
    write_rule(tmp_path / "rules", "commands", "---\nadd: {look: peek}\n---\n")
    theirs = loader.from_folders({"user": tmp_path / "rules"})
    assert [parse("peek a.py", book)[0].role for book in (OURS, theirs, OURS)] == [
        "run",
        "look",
        "run",
    ]


def test_a_rule_that_is_changed_reaches_a_project_that_is_open(home, memory, monkeypatch):
    monkeypatch.setattr(core, "_RESCAN_SECONDS", -1)
    memory.remember("Always write dates as ISO 8601.", type="feedback")

    def told(session):
        return memory.observe({"session": session, "kind": "session_start"}).context

    assert "ISO 8601" in told("before")
    write_rule(home / "rules", "recall", "---\nsettings: {standing_rules: 0}\n---\n")
    assert told("after") == ""


def test_a_key_that_moved_still_works_unless_its_new_place_is_set(tmp_path, monkeypatch):
    monkeypatch.setitem(moves.MOVES, ("tasks", "listed"), ("summaries", "items"))
    write_rule(tmp_path / "rules", "tasks", "---\nsettings: {listed: 5}\n---\n")
    book = loader.from_folders({"user": tmp_path / "rules"})
    assert (book.summaries.items, book.warnings, book.problems) == (5, [], [])
    write_rule(tmp_path / "rules", "summaries", "---\nsettings: {items: 6}\n---\n")
    assert loader.from_folders({"user": tmp_path / "rules"}).summaries.items == 6
    write_rule(tmp_path / "rules", "tasks", "---\nsettings: {listed: several}\n---\n")
    [problem] = loader.from_folders({"user": tmp_path / "rules"}).problems
    assert "tasks.md: `items`: input should be a valid integer" in problem


def test_what_the_user_turns_down_is_proposed_as_examples_for_a_model(memory, cli):
    rules = ["We never rename queues.", "We never bump the lockfile.", "We never touch vendor."]
    play(memory, *map(said, rules))
    for waiting in json.loads(cli("review", "--waiting", "--json").stdout):
        cli("review", "--reject", waiting["id"])
    [summary] = json.loads(cli("reflect", "--json").stdout)["proposed"]
    [proposal] = json.loads(cli("review", "--json").stdout)
    assert "`extracting`" in summary and f"The user rejected this: {rules[0]}" in proposal["diff"]
    cli("review", "--accept", proposal["id"])
    assert json.loads(cli("reflect", "--json").stdout)["proposed"] == []
    assert "+ project" in cli("rules").stdout
    cli("undo")
    assert "+ project" not in cli("rules").stdout


def test_notes_that_go_unused_become_a_proposal_with_a_replay(home, memory, team, cli):
    write_rule(home / "rules", "evolution", "---\nsettings: {fewest_verdicts: 2}\n---\n")
    note(team, "export", "Regenerate the invoice export schema with `make avro`")
    play(
        memory, *(session(run("npm test"), task="Restyle the invoice export schema") for _ in "ab")
    )
    [summary] = json.loads(cli("reflect", "--json").stdout)["proposed"]
    assert "2 of the last 2 injected notes" in summary and "memories injected" in summary


@given(st.text(alphabet="-\n :[]{}&*!addsetingwh'\"", max_size=60))
def test_any_text_is_a_rule_file_or_a_clear_error(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "x.md"
    try:
        assert files.parse(f"---\n{text}\n---\nProse.", path, "repository").prose.endswith("Prose.")
    except OldhandError as error:
        assert str(error).startswith(str(path))
