"""Failures that come back are told as plain facts, before the step."""

import json

import pytest

from tests.sessions import edit, fail, lessons, play, read, refuse, run, session

NO_URL = "Error: DATABASE_URL is not set"
NAMES = ("cart", "tax", "mail")


def lint(name, rule="errcheck", message="Error return value of `{}.Close` is not checked"):
    report = f"[lint] shop/{name}.go:3:9: {message.format(name)} ({rule})\n[lint] ERROR task failed"
    return [edit(f"shop/{name}.go"), fail("mise run lint", report)]


def compiled(name, missing):
    error = f"src/{name}.cs(2,9): error CS0234: O nome não existe no namespace '{missing}'"
    return [edit(f"src/{name}.cs"), run("dotnet build | tail", error)]


def stopped(command, message):
    return run(command, message, kind="tool_failure", exit_code=None)


def unreadable(path, message="File does not exist."):
    return [{"kind": "tool_failure", "tool": "read", "files": [path], "output": message}]


RECURRING = {
    "a linter's rule": (
        lint,
        "`mise run lint` reported `errcheck` in 3 sessions: "
        "`` Error return value of `cart.Close` is not checked ``.",
    ),
    "a compiler's error about one name": (
        lambda name: compiled(name, "Shop.System"),
        "`dotnet build` reported `CS0234` in 3 sessions",
    ),
    "an error with no fix": (
        lambda name: [run(f"npm test -- {name} 2>&1 | tail", f"{NO_URL}\n1 failed")],
        "`npm test` failed in 3 sessions with `DATABASE_URL is not set`.",
    ),
    "a pattern that the shell rejects": (
        lambda name: [
            run(
                f"grep -r x --include=*.{name} | head", f"zsh: no matches found: --include=*.{name}"
            )
        ],
        "The shell rejected an unquoted `*` in 3 sessions, as in "
        "`no matches found: --include=*.cart`",
    ),
    "a program that is not installed": (
        lambda name: [fail(f"timeout 9 ./{name}", "(eval):1: command not found: timeout", 127)],
        "`timeout` failed in 3 sessions with `command not found: timeout`.",
    ),
    "a call that a hook stops": (
        lambda name: [stopped(f"sleep 60; tail {name}.log", "Do not sleep here; poll instead")],
        "`sleep` failed in 3 sessions with `Do not sleep here; poll instead`.",
    ),
    "a call that the user refuses": (
        lambda name: [refuse(f"git push origin {name}")],
        "The user refused to let `git push` run in 3 sessions.",
    ),
    "a missing path": (
        lambda _: [unreadable("docs/setup.md")],
        "Trying to read `docs/setup.md` failed in 3 sessions: `File does not exist.`",
    ),
}

ORDINARY = {
    "type errors about different names": lambda name: compiled(name, name),
    "a rule broken in files that the session left alone": lambda name: lint(name)[1:],
    "a name under which anything is reported": lambda name: lint(
        name, "typecheck", f"{name}s {name}ed"
    ),
    "a compiler's words under a linter's name": lambda n: lint(n, "typecheck", "undefined: {}"),
    "failing tests": lambda _: [fail("pytest", "AssertionError: assert 3 == 4\n1 failed")],
    "an error that a test provokes and gets past": lambda _: [
        fail("go test ./...", "Error: the queue is full\n" + "Removed one entry\n" * 4 + "FAIL")
    ],
    "a runner's last words": lambda _: [fail("mise run test", "ERROR task failed\nexit status 1")],
    "looking whether a file is there": lambda _: [
        fail("ls dist", "ls: dist: No such file or directory")
    ],
    "a hiccup": lambda _: [fail("make", "Error: the request timed out"), run("make")],
    "an outage that strikes any command": lambda name: [
        stopped(name, "The classifier is unavailable")
    ],
    "a file that is then read in parts": lambda _: [
        unreadable("a.log", "Too large."),
        read("a.log"),
    ],
}


@pytest.mark.parametrize("steps, fact", RECURRING.values(), ids=RECURRING)
def test_the_third_session_makes_a_fact_that_the_next_is_told_first(memory, steps, fact):
    play(memory, *(session(*steps(name)) for name in NAMES[:2]))
    assert lessons(memory) == []
    [(moment, text)] = play(memory, session(*steps(NAMES[2])), session(*steps("user")))
    assert moment == ("tool_call" if " reported " in fact else "task") and fact in text
    [lesson] = lessons(memory)
    assert "in 4 sessions" in lesson.body


@pytest.mark.parametrize("steps", ORDINARY.values(), ids=ORDINARY)
def test_ordinary_failures_are_no_facts_however_often_they_come(memory, steps):
    play(memory, *(session(*steps(name)) for name in NAMES))
    assert lessons(memory) == []


def at(day, events, hour=10):
    return [{**event, "time": f"2026-03-{day:02}T{hour}:00:00"} for event in events]


def test_the_same_error_on_two_days_is_enough(memory):
    play(memory, *(at(day, session(fail("npm test", NO_URL))) for day in (1, 2)))
    assert len(lessons(memory)) == 1


def test_copies_of_a_session_and_its_subagents_count_once(memory):
    play(memory, *(at(1, session(*lint("cart"))) for _ in range(3)))
    for hour, name in enumerate(NAMES, 11):
        start, *rest = at(1, session(*lint(name)), hour)
        play(memory, [{**start, "parent": "lead"}, *rest])
    assert lessons(memory) == []


def test_a_command_that_the_user_mostly_allows_is_no_fact(memory):
    allowed = [[run("git push")]] * 2
    play(memory, *(session(*s) for s in [[refuse("git push")], *allowed] * 3))
    assert lessons(memory) == []


def test_a_linters_rule_is_told_through_long_quiet_spells(memory):
    play(memory, *(at(day, session(*lint(name))) for day, name in enumerate(NAMES, 1)))
    quiet = [session(edit("shop/user.go"), run("mise run lint")) for _ in range(27)]
    assert "errcheck" in play(memory, *quiet)[0][1]


def test_a_rule_that_few_sessions_break_does_not_come_with_every_edit(memory):
    play(memory, *(session(edit("shop/user.go")) for _ in range(28)))
    play(memory, *(session(*lint(name)) for name in NAMES))
    assert len(lessons(memory)) == 1 and play(memory, session(edit("shop/user.go"))) == []


def test_a_rule_comes_with_code_like_that_which_broke_it(memory):
    def adding(text):
        return [
            {**event, "added": text} if event["tool"] == "edit" else event for event in edit("a.go")
        ]

    for name in NAMES:
        report = f"a.go:3:2: missing cases in switch of type {name} (exhaustive)\n"
        report += f"\tswitch {name} {{\n\t^"
        play(memory, session(edit("a.go"), fail("golangci-lint run", report)))
    assert play(memory, session(adding("return nil"))) == []
    [(_, text)] = play(memory, session(adding("return nil"), adding("switch kind {")))
    assert "`exhaustive` in 3 sessions" in text


def test_a_missing_path_is_answered_with_the_one_that_sessions_used(memory):
    steps = [unreadable(".lint.yml"), read(".lint.yaml")]
    play(memory, *(session(*steps) for _ in NAMES), *(session() for _ in range(9)))
    [(_, text)] = play(
        memory, session([{"kind": "tool_call", "tool": "read", "files": [".lint.yml"]}])
    )
    assert "They went on to `.lint.yaml`" in text


def test_a_fact_gives_way_to_a_lesson_with_a_fix(memory):
    play(memory, *(session(fail("make test", NO_URL)) for _ in NAMES))
    play(memory, session(fail("make test", NO_URL), run("DATABASE_URL=x make test", "2 passed")))
    [lesson] = lessons(memory)
    assert lesson.description.startswith("Set `DATABASE_URL`")


def test_a_fact_is_retired_when_it_stops_and_must_then_recur_afresh(memory):
    def failing(times):
        play(memory, *(session(fail("make test", NO_URL)) for _ in range(times)))
        return len(lessons(memory))

    assert failing(3) == 1
    play(memory, *(session(run("make test")) for _ in range(25)))
    assert (failing(0), failing(1), failing(2)) == (0, 0, 1)


def test_a_fact_cites_its_events_and_can_be_forgotten(memory, cli):
    play(memory, *(session(*lint(name), name=name) for name in NAMES))
    shown = json.loads(cli("show", "errcheck", "--json").stdout)
    assert [(each["session"], each["events"]) for each in shown["evidence"]] == [
        (name, [8]) for name in NAMES
    ]
    memory.forget("errcheck")
    assert play(memory, session(*lint("user")), session()) == [] == lessons(memory)
