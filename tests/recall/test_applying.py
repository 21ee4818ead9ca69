"""What the local judge injects of hand-written memories and decisions, and how it words them."""

import json

import pytest

from oldhand import Oldhand
from tests.recall.conftest import INVOICES, look, names, task
from tests.sessions import edit, fail, note, play, read, run, session


def tools_used(memory, text):
    [trace] = memory._service.engine.explain(text)
    return [search.split(":")[0] for search in trace.tools]


@pytest.mark.parametrize(
    "text, tools, name",
    [
        ("Follow [[ledger-export]] here", ["direct", "shallow"], "ledger-export"),
        (INVOICES, ["shallow"], "invoices"),
        (
            "Lorem ipsum dolor sit. " * 40 + "Round invoice totals to even.",
            ["shallow", "deep"],
            "invoices",
        ),
        ("What do we know about deploy?", ["shallow", "topics"], "deploy-from-tags"),
    ],
    ids=["direct", "shallow", "deep", "topics"],
)
def test_the_local_judge_uses_each_tool(shop, memory, cli, text, tools, name):
    assert tools_used(memory, text) == tools
    reply = json.loads(cli("ingest", input=[task(text)]).stdout)
    assert [found["name"] for found in reply["memories"]] == [name]


def test_a_description_is_enough(embeddings, team, memory):
    head = "name: refunds\ndescription: Refunds must go back to the original card\ntype: project"
    (team / "project_refunds.md").write_text(f"---\n{head}\n---\n")
    told = memory.observe(task("Let customers get their refund on another card")).context
    assert told.count("Refunds must go back to the original card") == 1
    assert not memory.observe(task("Make the footer blue", "other"))


def test_a_long_memory_comes_as_the_passage_that_matters(embeddings, shop, memory):
    told = memory.observe(task("The signing certificate expires soon, rotate it")).context
    assert "`vault renew`" in told and str(shop / "reference_handbook.md") in told
    assert len(told) < 900


def test_a_decision_comes_whole_for_a_report_that_resembles_its_problem(embeddings, team, memory):
    problem = "Customers see the same newsletter twice when they are on two mailing lists"
    body = "Key on the lower-cased address. " + "Keep the older row in every case. " * 38 + "FIN"
    extra = f"id: d1\nformat: 1\nuse_case: {problem}\nkeywords: [merge_rows]\n"
    note(team, "key-on-address", "Key on the lower-cased address", body, extra=extra)
    told = memory.observe(task("Bug: a customer on two lists gets the newsletter twice")).context
    assert body in told and "mailing" not in told


def test_a_failure_is_searched_for_once(team, memory):
    note(team, "proxy", "The registry refuses unsigned manifests; push through the mirror")
    push = fail("docker push shop", "denied: the registry refuses unsigned manifests")
    assert [kind for kind, _ in play(memory, session(push, push, name="s"))] == ["tool_failure"]
    assert sum(bool(t.tools) for t in memory._service.store.injections.traces("s")) == 2


@pytest.mark.parametrize(
    "description, body",
    [
        ("make firmware needs BOARD=rev2", ""),
        ("The firmware board", "`make firmware` needs `BOARD=rev2`."),
        ("The firmware board", "Run `make firmware BOARD=rev2`, not plain `make firmware`."),
    ],
)
def test_a_rule_without_triggers_is_raised_at_its_command(team, memory, description, body):
    note(team, "board", description, body)
    assert play(memory, session(run("make docs"), run("make firmware BOARD=rev2"))) == []
    before = [read(f"src/{n}.c") for n in range(100)]
    [(kind, text)] = play(memory, session(*before, run("make firmware -j4")))
    assert kind == "tool_call" and "BOARD=rev2" in text


def test_an_edit_raises_the_memory_that_cites_the_file(team, memory):
    note(team, "generated", "Generated code", "`api/client.ts` is written by the generator.")
    assert play(memory, session(read("api/client.ts"), edit("api/server.ts"))) == []
    assert len(play(memory, session(edit("api/client.ts")))) == 1


def test_priming_opens_each_context_within_its_tokens(team, memory):
    note(team, "house", "Never push to main", extra="always: true\n")
    note(team, "muted", "Likes tea", kind="user", extra="always: false\n")
    for n in range(12):
        note(team, f"trait{n}", f"Trait{n}", f"Habit{n}. " * 30, kind="user")
    opening = memory.observe({"session": "s", "kind": "session_start"})
    assert names(opening)[0] == "house" and "muted" not in names(opening)
    assert 1 < len(names(opening)) < 6 and len(opening.context) / 4 < 280
    assert not memory.observe(look())
    again = [memory.observe({"session": "s", "kind": "compact"}), memory.observe(look())]
    assert [name for told in again for name in names(told)] == names(opening)


@pytest.mark.parametrize(
    "setting, value, counts", [("DEPTH", 2, [2, 2, 1]), ("SESSION_TOKENS", 25, [2, 0, 0])]
)
def test_depth_and_session_tokens(team, repo, monkeypatch, setting, value, counts):
    monkeypatch.setenv(f"OLDHAND_{setting}", str(value))
    for word in ("apples", "bricks", "clouds", "drums", "eagles"):
        note(team, word, f"{word} {word} {word}", extra="triggers:\n  commands: [make]\n")
    with Oldhand(repo) as memory:
        told = [memory.observe({**look(), "command": "make"}) for _ in counts]
    assert [len(injection.memories) for injection in told] == counts


@pytest.mark.parametrize("triggers", ["", "triggers:\n  commands: [git push --force]\n"])
def test_a_guard_holds_once_even_if_the_agent_was_told_before(team, memory, triggers):
    body = "Never run `git push --force`: others build on these branches."
    note(
        team,
        "history",
        "Shared branches keep their history",
        body,
        extra=f"guard: true\n{triggers}",
    )
    assert not memory.observe(task("Squash the history of the shared branches")).hold
    assert not memory.observe({**look(), "command": "git push"})
    push = {**look(), "command": "git push origin main --force"}
    held = memory.observe(push)
    assert held.hold and "has not run" in held.context and "others build" in held.context
    assert not memory.observe(push)
    memory.observe({"session": "s", "kind": "compact"})
    assert not memory.observe(push).hold


class TestConflicts:
    ASKED = "Set up the database that the unit tests use"

    @pytest.fixture(params=["words", "meaning"])
    def write(self, request, team):
        if request.param == "meaning":
            request.getfixturevalue("embeddings")

        def write(name, day, extra=""):
            extra += f"updated: 2026-01-0{day}\n"
            verb = "use" if name == "SQLite" else "no longer use"
            note(team, name.lower(), f"Unit tests {verb} SQLite as their database", extra=extra)

        return write

    def test_the_newer_one_comes_alone(self, write, repo):
        write("SQLite", 1)
        write("Dropped", 2)
        with Oldhand(repo) as memory:
            assert names(memory.observe(task(f"{self.ASKED}, SQLite I think"))) == ["dropped"]
            assert not memory.observe(task("Do the unit tests use SQLite as their database"))

    def test_on_equal_dates_each_note_names_its_rival(self, write, repo):
        write("SQLite", 1)
        write("Dropped", 1)
        with Oldhand(repo) as memory:
            told = memory.observe(task(self.ASKED))
        assert told.context.count("may contradict this") == len(told.memories) > 0

    def test_a_newer_one_says_so_if_the_older_was_told(self, write, repo):
        write("SQLite", 1)
        with Oldhand(repo) as memory:
            assert memory.observe(task(self.ASKED))
            write("Dropped", 2)
            told = memory.observe(task("Do the unit tests no longer use SQLite as their database"))
        assert "Newer than the note sqlite" in told.context

    @pytest.mark.parametrize("day", [1, 2])
    def test_two_lessons(self, team, memory, day):
        for fix, trap, on in (("pnpm", "yarn", 1), ("yarn", "pnpm", day)):
            triggers = f"triggers:\n  commands: [{trap} install]\n  unless: [{fix} install]\n"
            extra = f"id: {fix}\nformat: 1\nupdated: 2026-01-0{on}\n{triggers}"
            note(
                team, fix, f"Run `{fix} install`, not `{trap} install`", kind="lesson", extra=extra
            )
        told = memory.observe(task("Tidy up"))
        if day == 2:
            assert names(told) == ["yarn"]
        else:
            assert told.context.count("may contradict this") == len(told.memories) > 0


def test_why_for_a_session_and_for_a_request(shop, cli):
    cli("ingest", "--no-reflect", input=[task(INVOICES), look(), task(INVOICES)])
    told = cli("why").stdout
    assert "attention  0.5 task" in told and "tool       shallow" in told
    assert "INJECTED   invoices (shallow): fit" in told and "no search" in told
    tried = json.loads(cli("why", "Sign the totals", "--json").stdout)
    assert tried["session"] is None
    weighed = tried["passes"][0]["memories"]
    assert weighed and all("is needed" in m["why"] and not m["injected"] for m in weighed)
    assert "no session is called" in cli("why", "--session", "nope", status=1).stderr
    assert cli("why").stdout == told
