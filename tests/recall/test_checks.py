"""A rule's check spots its breach, says so once, and holds only if the user asked for that."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from oldhand import Event
from oldhand.models.cues import Check
from oldhand.store.files import memory_file
from tests.sessions import edit, fail, note, play, run, session, write

NPM = {"command": r"npm (install|i)\b", "unless": "--global"}
GENERATED = {"paths": ["gen/", "!gen/README.md"]}
PRINTS = {"paths": ["*.py"], "added": r"\bprint\(", "unless": "# allowed"}
FORMAT = {"paths": ["*.rs"], "needs": "cargo fmt", "command": "git push"}
TESTS = {"paths": ["*.rs"], "needs": "cargo test"}
ASKS = {"kind": "task_done", "text": "Tabs or spaces?"}


def rule(team, check, **more):
    extra = f"always: false\ncheck: {json.dumps(check | more)}\n"
    return note(team, "house-rule", "Keep to the house rule", extra=extra)


def adding(path, text):
    call = {"tool": "edit", "files": [path], "added": text}
    return [{"kind": kind, **call} for kind in ("tool_call", "tool_result")]


def patch(**files):
    parts = (f"*** Update File: {name.replace('_', '.')}\n{text}" for name, text in files.items())
    return run("apply_patch <<'EOF'\n*** Begin Patch\n" + "\n".join(parts) + "\n*** End Patch\nEOF")


def breaches(memory, *steps):
    replies = [(event["kind"], memory.observe(event)) for event in session(*steps)]
    return [(kind, reply) for kind, reply in replies if reply.checks]


BREAKS = {
    "a command": (NPM, [run("npm install zod")], "tool_call"),
    "later on the line": (NPM, [run("cd web && CI=1 npm i | tail")], "tool_call"),
    "only its result is sent": (NPM, [run("npm i")[1:]], "tool_result"),
    "a path": (GENERATED, [edit("api/gen/orders.go")], "tool_call"),
    "a path, from the shell": (GENERATED, [run("cd gen && sed -i s/a/b/ x.go")], "tool_call"),
    "added text": (PRINTS, [adding("a.py", "x = 1\nprint(x)")], "tool_call"),
    "a here-document": (PRINTS, [write("a.py", "print(1)")], "tool_call"),
    "a patch": (PRINTS, [patch(a_md="+words", b_py="+print(1)")], "tool_call"),
    "an order": (FORMAT, [run("cargo fmt"), edit("a.rs"), run("git push")], "tool_call"),
    "the finish": (TESTS, [edit("a.rs"), run("cargo test"), edit("a.rs")], "task_done"),
}
KEEPS = {
    "another command": (NPM, [run("pnpm install"), run("npm info zod")]),
    "words about it": (NPM, [run("echo npm install"), run("git commit -m 'No npm install'")]),
    "an excepted line": (NPM, [run("npm install --global tsx")]),
    "reading": (GENERATED, [run("cat gen/orders.go")]),
    "an excepted path": (GENERATED, [edit("gen/README.md")]),
    "outside the project": (PRINTS, [adding("/tmp/try.py", "print(1)")]),
    "another file": (PRINTS, [adding("a.md", "print(1)"), patch(a_md="+print(1)", b_py="+x")]),
    "an excepted added line": (PRINTS, [adding("a.py", "print(1)  # allowed")]),
    "taking it out": (PRINTS, [run("sed -i '/print(/d' a.py"), patch(a_py="-print(1)\n+log(1)")]),
    "in order": (FORMAT, [edit("a.rs"), run("cargo fmt && git push")]),
    "nothing was edited": (FORMAT, [edit("a.md"), run("git push")]),
    "the edit never ran": (TESTS, [edit("a.rs")[:-1]]),
    "the edit failed": (TESTS, [[{"kind": "tool_failure", "tool": "edit", "files": ["a.rs"]}]]),
    "it stops to ask": (TESTS, [edit("a.rs"), [ASKS], run("cargo test")]),
    "a subagent worked": (TESTS, [edit("a.rs"), [{"kind": "tool_result", "tool": "Task"}]]),
    "it ran, and failed": (TESTS, [edit("a.rs"), fail("cargo test", "1 failed")]),
}


@pytest.mark.parametrize("check, steps, at", BREAKS.values(), ids=BREAKS)
def test_a_breach_is_told_at_once(memory, team, check, steps, at):
    rule(team, check)
    [(kind, reply)] = breaches(memory, *steps)
    assert (kind, reply.checks, reply.hold) == (at, ("house-rule",), False)
    assert "breaks a rule: Keep to the house rule" in reply.context


@pytest.mark.parametrize("check, steps", KEEPS.values(), ids=KEEPS)
def test_what_keeps_the_rule_is_left_alone(memory, team, check, steps):
    rule(team, check)
    assert not breaches(memory, *steps)


def test_it_is_said_once_in_a_context(memory, team):
    rule(team, NPM)
    again = run("npm install zod") * 2
    assert len(breaches(memory, again, [{"kind": "compact"}], again)) == 2


def test_a_rule_that_was_told_is_told_again_when_it_is_broken(memory, team):
    note(team, "house-rule", "Use pnpm", extra=f"always: true\ncheck: {json.dumps(NPM)}\n")
    assert [kind for kind, _ in play(memory, session(run("npm i")))] == [
        "session_start",
        "tool_call",
    ]


@pytest.mark.parametrize("check, step", [(NPM, run("npm i")), (TESTS, edit("a.rs"))])
def test_an_enforced_rule_holds_once_in_a_session(memory, team, check, step):
    rule(team, check, enforced=True)
    turn = [*step, {"kind": "task_done"}]
    found = breaches(memory, turn, turn, [{"kind": "compact"}], turn)
    assert [reply.hold for _, reply in found] == [True, False]


def test_what_has_already_run_is_not_held(memory, team):
    rule(team, NPM, enforced=True)
    [(_, reply)] = breaches(memory, run("npm i")[1:])
    assert not reply.hold


def test_a_subagent_may_leave_the_tests_to_its_parent(memory, team):
    rule(team, TESTS)
    events = [{**event, "parent": "lead"} for event in session(edit("a.rs"))]
    assert not any(memory.observe(event).checks for event in events)


def test_a_breach_is_told_though_the_client_has_loaded_the_rule(memory, team):
    file, service = rule(team, NPM), memory._service
    for event in ({"kind": "task", "text": "Go"}, run("npm i")[0]):
        service.take_in(Event.parse({"session": "s", **event}), lambda: [file])
    assert service.deliver("s").checks == ("house-rule",)


def test_a_rule_that_has_ended_is_not_enforced(memory, team):
    path = rule(team, NPM, enforced=True)
    path.write_text(path.read_text().replace("always:", "until: 2020-01-01\nalways:"))
    assert not breaches(memory, run("npm i"))


def test_ingest_names_the_broken_rules_and_stats_counts_sessions(cli, team):
    rule(team, FORMAT)
    broke = session(edit("a.rs"), run("git push"), run("git push"))
    kept = [event for _ in "ab" for event in session(edit("a.rs"), run("cargo fmt; git push"))]
    printed = cli("ingest", input=[*broke, *kept, *session(edit("a.md"))]).stdout
    replies = map(json.loads, printed.splitlines())
    assert [reply["checks"] for reply in replies if "checks" in reply] == [["house-rule"]]
    [counted] = json.loads(cli("stats", "--json").stdout)["rules"]
    assert counted == {"name": "house-rule", "kept": 2, "broken": 1, "enforced": False}
    assert "house-rule" in cli("stats").stdout


@pytest.mark.parametrize(
    "check, cause",
    [
        ({"command": "(?<!p)npm"}, "no look-around"),
        ({"added": "x*"}, "matches anything"),
        ({"command": "npm", "paths": ["*.js"]}, "only beside `needs`"),
        ({"command": ["npm", "yarn"]}, "check.command"),
    ],
)
def test_a_check_that_cannot_work_is_named_with_its_cause(cli, team, check, cause):
    path = rule(team, check)
    problems = cli("audit", status=1).stdout
    assert cause in problems and path.name in problems


def test_a_check_field_that_means_something_else_is_left_alone(memory, team):
    note(team, "weekly", "Look at the queue", extra="check: every Monday\n")
    assert [found.check for found in memory.memories()] == [None]


_PATTERN = st.text("ab \\.|()'\"#:é-{}$\n", max_size=8)
_FIELDS = dict.fromkeys(("command", "added", "needs", "unless"), _PATTERN)
_FIELDS |= {"paths": st.lists(st.sampled_from(["*.py", "!a b/", "{x}"]), unique=True)}


@given(st.fixed_dictionaries({"enforced": st.booleans()}, optional=_FIELDS))
def test_any_check_is_read_back_from_its_file(tmp_path_factory, fields):
    try:
        check = Check(**fields)
    except ValidationError:
        check = None
    path = rule(tmp_path_factory.mktemp("team"), NPM)
    old = memory_file.parse(path.read_bytes(), path)
    content = memory_file.amend(path.read_bytes(), old, old.model_copy(update={"check": check}))
    assert memory_file.parse(content, path).check == check
