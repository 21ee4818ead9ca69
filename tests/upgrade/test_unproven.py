"""What the release learned by its patterns is held back, starting from what it really wrote."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from oldhand import Oldhand
from oldhand.models.review import merging, revising
from oldhand.service import Service
from oldhand.settings import Settings
from oldhand.sidecar import notices
from oldhand.store.files import memory_file
from oldhand.tools import curate, recall, review
from oldhand.tools.update import editing
from tests.released import server, story
from tests.released.stores import FIXTURES, Machine, unpack
from tests.sessions import git, play, run, session

HELD = {story.ASIDE, story.DECISION, story.SKILL, story.UNPROVEN_LESSON}
ON_EXPORTS = "Use default exports in the header component"


@pytest.fixture
def released(tmp_path):
    return unpack(tmp_path)


def opened(machine, folder=None, **how):
    return Service(folder or machine.repo, Settings.from_environment(machine.home), **how)


def held(service):
    service.store.refresh()
    return {m.name for m in service.store.memories if m.key in service.held_back()}


def asked(service):
    proposals = (p for p, _ in review.pending(service.store) if p.kind == "unproven")
    return {p.summary.split()[1].rstrip(":"): p.id for p in proposals}


def marked(machine):
    return {memory["name"] for memory in machine.json("list") if memory["held_back"]}


def told(folder, request, *steps):
    with Oldhand(folder) as memory:
        return " ".join(text for _, text in play(memory, session(*steps, task=request)))


def file_of(machine, name):
    [file] = machine.state.glob(f"memory/*_{name.replace('-', '_')}.md")
    return file


def alter(machine, query, *values, database="evidence"):
    """Makes it as if the release had done something else."""
    with closing(sqlite3.connect(machine.state / f"{database}.sqlite")) as rows, rows:
        assert rows.execute(query, values).rowcount


def move(machine, name, target, content=None):
    """As if the release had written the file there in the first place."""
    file = file_of(machine, name)
    target.write_bytes(content or file.read_bytes())
    query = "UPDATE changes SET file = ?, after = ? WHERE file = ?"
    alter(machine, query, str(target), target.read_bytes(), f"memory/{file.name}")
    file.unlink()
    return target


def test_the_unproven_are_listed_marked_and_announced_once(released):
    first, second = released.run("list"), released.run("list")
    assert first.stderr.count("4 unproven memories") == 1 and second.stderr == ""
    assert f"{story.ASIDE} (held back)" in first.stdout and marked(released) == HELD
    assert released.json("recall", "default exports")[0]["held_back"]
    with opened(released) as service:
        assert asked(service).keys() == HELD
        assert "Held back" in service.use_tool("direct", story.ASIDE, 1)
        found = service.search("default exports header", 1, "shallow")
        assert [hit.memory.type for hit in found] == ["task"]


def test_a_hook_holds_every_lesson_and_a_command_proves_one_again(released):
    with opened(released, hurried=True) as service:
        assert held(service) == {*HELD, story.PROVEN_LESSON}
        assert "5 unproven memories" in notices.compose(service.store, None)
        assert notices.compose(service.store, None) == ""
    text = told(released.repo, ON_EXPORTS, run("make check"), run("npm run test")[:1])
    assert "npm run spec" in text and "make test" not in text and story.ASIDE not in text
    with opened(released) as service:
        assert held(service) == asked(service).keys() == HELD


def test_without_the_journal_a_quote_will_do_for_a_statement_but_not_for_a_lesson(released):
    query = "UPDATE events SET event = json_remove(event, '$.text', '$.output', '$.command')"
    alter(released, query, database="journal")
    assert marked(released) == {*HELD, story.PROVEN_LESSON}


@pytest.mark.parametrize(
    "turn",
    [
        "Draft a prompt for our support bot. Never edit generated files by hand.",
        "Never edit generated files by hand until Friday.",
    ],
)
def test_a_statement_is_judged_by_its_whole_turn(released, turn):
    query = """UPDATE events SET event = json_set(event, '$.text', ?)
               WHERE session = 'stated' AND event LIKE '%Never edit%'"""
    alter(released, query, turn, database="journal")
    assert story.STATED in marked(released)


def test_a_lesson_against_a_prescribed_command_stays_held(released):
    (released.repo / "CLAUDE.md").write_text("Test with `npm run test`.\n")
    assert story.PROVEN_LESSON in marked(released)


def test_what_was_edited_approved_shared_or_a_models_is_told(released):
    edited = file_of(released, story.DECISION)
    edited.write_text(edited.read_text() + "Ask the gateway's team first.\n")
    alter(released, "UPDATE runs SET cause = 'accepted proposal 9' WHERE cause = 'session steps'")
    alter(released, "UPDATE changes SET action = 'share' WHERE file LIKE '%lesson_make_%'")
    signed = """UPDATE sayings SET saying = json_set(saying, '$.signs', json('["model"]'))"""
    alter(released, f"{signed} WHERE session = 'aside'")
    assert marked(released) == set()


def test_what_oldhand_wrote_into_the_checkout_is_held_and_unchanged(released):
    file = move(released, story.PROVEN_LESSON, released.team / "lesson_missing.md")
    file.write_bytes(content := file.read_bytes().replace(b"\n", b"\r\n"))
    assert story.PROVEN_LESSON in marked(released) and file.read_bytes() == content


def test_rejecting_releases_for_good_and_accepting_can_be_undone(released, tmp_path):
    with opened(released) as service:
        numbers = asked(service)
        review.reject(service.store, numbers[story.ASIDE])
        review.accept(service.store, numbers[story.SKILL])
        assert held(service) == asked(service).keys() == HELD - {story.ASIDE, story.SKILL}
        review.undo(service.store, None)
        assert held(service) == asked(service).keys() == HELD - {story.ASIDE}
    assert story.ASIDE in told(released.repo, ON_EXPORTS)
    released.run("export", tmp_path / "today.json")
    other = Machine.new(tmp_path / "other")
    other.run("import", tmp_path / "today.json")
    assert marked(other) == HELD - {story.ASIDE}


def test_only_a_persons_change_lifts_the_hold(released):
    with opened(released) as service:
        store, numbers = service.store, asked(service)
        old, sound = (recall.named(store, name) for name in (story.ASIDE, story.STATED))
        with editing(store, "reflection") as editor:
            assert not editor.suggest(
                "duplicate", "Merge", [merging(old, sound)], sure=True, most_retired=1
            )
            narrowed = revising(old, old.model_copy(update={"keywords": ("exports",)}))
            assert editor.suggest("misdirected", "Narrow", [narrowed], sure=True, most_retired=1)
        assert held(service) == HELD and asked(service) == numbers
        review.undo(store, None)
        assert held(service) == HELD
        old.file.write_text(old.file.read_text() + "Named ones are easier to find.\n")
        curate.share(store, [story.SKILL])
        assert held(service) == asked(service).keys() == HELD - {story.ASIDE, story.SKILL}


def test_a_held_rule_that_is_stated_outright_is_told(released):
    assert "default exports in this" not in told(released.repo, ON_EXPORTS)
    with released.open() as memory:
        play(memory, story.said("Remember: we don't use default exports in this codebase.", "anew"))
    assert "default exports in this" in told(released.repo, ON_EXPORTS)


@pytest.mark.parametrize("name", [story.ASIDE, story.STATED])
def test_a_user_memory_is_held_and_released_in_every_project(released, tmp_path, name):
    """One was no rule. The other was one, but for its own project."""
    learned = memory_file.read(file_of(released, name)).model_copy(update={"type": "user"})
    move(released, name, released.home / "user/user_wish.md", memory_file.render(learned))
    shutil.rmtree(released.repo)
    for folder in ("new", "newer"):
        git(tmp_path, "init", "-q", folder)
        text = told(tmp_path / folder, "Rename the cart module")
        assert "short replies" in text and name not in text
    with opened(released, tmp_path / "newer") as service:
        review.reject(service.store, asked(service)[name])
    assert name in told(tmp_path / "new", "Rename the cart module")
    with opened(released, tmp_path / "new") as service:
        assert asked(service) == {}


def test_a_damaged_list_of_user_holds_is_named_and_made_anew(released):
    released.run("list")
    (file := released.home / "unproven.json").write_text("{")
    assert str(file) in released.run("list", status=1).stderr
    file.unlink()
    assert marked(released) == HELD and json.loads(file.read_text())["format"] == 1


def test_the_releases_export_meets_the_same_bar(tmp_path):
    machine = Machine.new(tmp_path)
    assert "5 unproven memories" in machine.run("import", FIXTURES / "export.json").stderr
    assert marked(machine) == {*HELD, story.PROVEN_LESSON}


def test_the_releases_server_holds_them_too(databases, tmp_path):
    machine = Machine.new(tmp_path)
    with server.serving(databases, server.restore(databases, "unproven")) as url:
        machine.run("connect", url, OLDHAND_TOKEN=server.TOKEN)
        assert marked(machine) - {story.PROVEN_LESSON} == HELD
        assert story.ASIDE not in machine.told(ON_EXPORTS)
        [proposal] = (p for p in machine.json("review") if story.ASIDE in p["summary"])
        machine.run("review", "--reject", proposal["id"])
        assert story.ASIDE in machine.told(ON_EXPORTS, session="later")
