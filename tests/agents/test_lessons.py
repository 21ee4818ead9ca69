"""What becomes a lesson, and what it says."""

import json

import pytest

from tests.sessions import edit, fail, lessons, play, refuse, run, say, session, write, wrong_runner

PASSED = "12 passed"
NO_URL = "Error: DATABASE_URL is not set"
NOISE = "ERROR: could not load plugin telemetry, not found"

TRAPS = {
    "another program": (
        [fail("npm test", 'npm error Missing script: "test"'), run("npm run spec", PASSED)],
        'Run `npm run spec`, not `npm test`. Otherwise: `Missing script: "test"`',
    ),
    "a wrapper": (
        [
            fail("rspec spec/cart_spec.rb", "zsh: command not found: rspec", 127),
            run("bundle exec rspec spec/cart_spec.rb", "3 examples, 0 failures"),
        ],
        "Run `bundle exec rspec <file>`, not `rspec <file>`.",
    ),
    "a wrapper for a command that is there": (
        [fail("bun test", NO_URL), run("dotenv run -- bun test", PASSED)],
        "Run `bun test` as `dotenv run -- bun test`.",
    ),
    "the same program under another name": (
        [fail("python gen.py", "zsh: command not found: python", 127), run("python3 gen.py")],
        "Run `python3`, not `python`.",
    ),
    "a cause above the tags and last words of a task runner": (
        [
            fail("mise run test", f"[test] $ go test\n[test] {NO_URL}\n[test] ERROR task failed"),
            run("DATABASE_URL=x mise run test", PASSED),
        ],
        "`DATABASE_URL=x mise run test`. Otherwise: `DATABASE_URL is not set`",
    ),
    "a flag": (
        [
            fail("cargo test cart", "error: linker `lld` not found"),
            run("cargo test --no-default-features cart -q", PASSED),
        ],
        "Pass `--no-default-features`: `cargo test --no-default-features <name>`.",
    ),
    "a flag that has to go": (
        [
            fail("tox --parallel -e py", "tox: error: unrecognized arguments: --parallel"),
            run("tox -e py", PASSED),
        ],
        "Leave out `--parallel`: `tox -e py`.",
    ),
    "a variable": (
        [fail("make test", NO_URL), run("DATABASE_URL=sqlite:// make test", PASSED)],
        "Set `DATABASE_URL`: `DATABASE_URL=sqlite:// make test`.",
    ),
    "a variable exported in a step of its own": (
        [fail("make test", NO_URL), run("export DATABASE_URL=x"), run("make test", PASSED)],
        "`DATABASE_URL=x make test`",
    ),
    "a variable that cures an assertion": (
        [
            fail("npm test", "AssertionError: expected 9 to equal 10\n1 failing"),
            run("TZ=UTC npm test", "8 passing"),
        ],
        "Set `TZ`: `TZ=UTC npm test`.",
    ),
    "a directory": (
        [
            fail("npm test", "npm error enoent Could not read package.json"),
            run("cd web"),
            run("npm test", PASSED),
        ],
        "Run `npm test` from `web/`.",
    ),
    "a set-up step, many steps later": (
        [
            fail("go test ./cart", "cart/api.go:3:2: undefined: pb.Order"),
            *[run(f"cat file{n}.go", "package cart") for n in range(20)],
            run("make proto"),
            run("go test ./cart", "ok  \tshop/cart\t0.1s"),
        ],
        "Run `make proto` before `go test <path>`. Otherwise: `undefined: pb.Order`",
    ),
    "a set-up step that sounds like the job": (
        [
            fail("rake test", "Migrations are pending. Cannot continue."),
            run("rake db:test:prepare", "Loaded the schema"),
            run("rake test", "5 runs, 9 assertions, 0 failures"),
        ],
        "Run `rake db:test:prepare` before `rake test`.",
    ),
    "a service that takes a while": (
        [
            fail("make test", "dial tcp 127.0.0.1:5432: connection refused"),
            run("docker compose up -d db"),
            fail("make test", "dial tcp 127.0.0.1:5432: connection refused"),
            run("sleep 5"),
            run("make test", PASSED),
        ],
        "Run `docker compose up -d db` before `make test`.",
    ),
    "a fix that fails further on": (
        [
            fail("pytest tests/test_cart.py", "pytest: command not found", 127),
            fail("bin/test tests/test_cart.py", "AssertionError\n3 passed, 1 failed"),
        ],
        "Run `bin/test <file>`, not `pytest <file>`.",
    ),
    "past a silent success that ran nothing": (
        [
            fail("pytest tests/test_cart.py", "pytest: command not found", 127),
            run("python tests/test_cart.py"),
            run("python -m unittest tests/test_cart.py", "Ran 0 tests\nOK"),
            run("bin/test tests/test_cart.py", PASSED),
        ],
        "Run `bin/test <file>`",
    ),
    "past a wrong guess": (
        [
            fail("make test", NO_URL),
            fail("make test --db=x", "make: unrecognized option '--db=x'"),
            run("make test DATABASE_URL=x", PASSED),
        ],
        "Set `DATABASE_URL`",
    ),
    "a flag that a test runner would use for show": (
        [
            fail("git commit -m 'Round totals'", "error: sign off with -s: Round totals"),
            run("git commit -s -m 'Round totals'", "1 file changed"),
        ],
        "Pass `-s`: `git commit -s -m <text>`. Otherwise: `sign off with -s: <text>`",
    ),
    "a failure hidden by a pipe": (
        [
            run("make test 2>&1 | tail -5", f"{NO_URL}\nmake: *** [test] Error 1"),
            run("DATABASE_URL=x make test 2>&1 | tail -5", PASSED),
        ],
        "Set `DATABASE_URL`: `DATABASE_URL=x make test`.",
    ),
    "a client that reports no exit status": (
        [
            run("bash -lc 'make test'", NO_URL, exit_code=None),
            run("bash -lc 'DATABASE_URL=x make test'", PASSED, exit_code=None),
        ],
        "Set `DATABASE_URL`: `DATABASE_URL=x make test`.",
    ),
    "a plain symptom among noise, far from the end": (
        [
            fail("./check", f"{NOISE}\nSchema is 3 versions behind\n" + "closing pool now\n" * 50),
            run("./migrate"),
            run("./check", f"{NOISE}\nall good\n" + "closing pool now\n" * 50),
        ],
        "Run `./migrate` before `./check`. Otherwise: `Schema is 3 versions behind`",
    ),
    "a search tool that is not installed": (
        [fail("rg total src", "bash: rg: command not found", 127), run("grep -rn total src", "x")],
        "Run `grep -rn <name>`, not `rg <name>`.",
    ),
    "an error in another language": (
        [fail("make test", "数据库尚未初始化"), run("make init"), run("make test", PASSED)],
        "Run `make init` before `make test`. Otherwise: `数据库尚未初始化`",
    ),
}

ASSERTION = "E   AssertionError: assert 3 == 4\n1 failed, 2 passed"
ORDINARY_WORK = {
    "a failing test, fixed": [fail("pytest", ASSERTION), edit("cart.py"), run("pytest", PASSED)],
    "the same, rerun with a flag": [
        fail("pytest", ASSERTION),
        edit("cart.py"),
        run("pytest --durations=3", PASSED),
    ],
    "a compile error, then another command": [
        fail("cargo test", "error[E0308]: mismatched types"),
        edit("src/lib.rs"),
        run("cargo check", "Finished dev profile"),
    ],
    "a style complaint, put right by the tool": [
        edit("cart.rb"),
        fail("rubocop cart.rb", "cart.rb:3:1: C: Trailing whitespace is not allowed"),
        run("rubocop -a cart.rb", "1 file inspected"),
    ],
    "long data that mentions errors": [
        run("fetch-review 7", "It cannot fail. Run make fmt.\n" * 90, exit_code=None),
        run("make fmt", exit_code=None),
    ],
    "another command, though the first is there": [
        fail("npm test", "npm ERR! Unsupported URL Type workspace:*"),
        run("pnpm test", PASSED),
    ],
    "another command, when the first stops at a missing tool": [
        fail("make check", "make: uvx: No such file or directory\nmake: *** [check] Error 127"),
        run("python3 -m unittest", "Ran 102 tests\nOK"),
    ],
    "a missing file that the interpreter reports": [
        fail("python test_a.py", "python: can't open file 'test_a.py': No such file or directory"),
        run("bin/test test_a.py", PASSED),
    ],
    "the next command that happens to pass": [
        fail("gotest ./...", "gotest: command not found", 127),
        run("git commit -m x", "1 file changed"),
    ],
    "a look at the problem": [
        fail("pytest -m smoke", "error: 48 deselected, and no marker matches", 5),
        run("pytest --markers", "@pytest.mark.slow"),
    ],
    "a look between two runs of a flaky check": [
        fail("make test", "Error: request timed out"),
        run("psql -c 'select 1'", "1"),
        run("make test", PASSED),
    ],
    "a flag that runs fewer tests": [
        fail("go test ./...", f"{NO_URL}\n12 passed, 1 failed"),
        run("go test -short ./...", "9 passed"),
    ],
    "a run in the one folder that compiles": [
        fail("go test ./...", "geo/a.go:3:2: cannot find package geos"),
        run("cd cart && go test ./...", "ok  \tcart"),
    ],
    "a return to the top folder": [
        run("cd web"),
        fail("make test", "make: *** No rule to make target 'test'."),
        run("cd .. && make test", PASSED),
    ],
    "only a runner's last words": [
        fail("mise run test", "[test] ERROR task failed\nexit status 1"),
        run("mise install"),
        run("mise run test", PASSED),
    ],
    "a retry whose filter would hide the error": [
        run("make 2>&1 | grep -i error", NO_URL),
        run("make init"),
        run("make 2>&1 | grep Fehler", "3 Fehler"),
    ],
    "a lock removed": [
        fail("git commit -m x", "fatal: Unable to create '.git/index.lock': File exists.", 128),
        run("rm -f .git/index.lock"),
        run("git commit -m x", "1 file changed"),
    ],
    "a database reset": [
        fail("rake test", "Migrations are pending. Cannot continue."),
        run("rake db:reset"),
        run("rake test", "5 runs, 0 failures"),
    ],
    "a set-up step beside a deletion": [
        fail("npm test", "Error: the cache is corrupt"),
        run("rm -rf node_modules && npm install"),
        run("npm test", PASSED),
    ],
    "a check switched off by a variable": [
        fail("git commit -m x", "error: the hook found lint errors"),
        run("SKIP=lint git commit -m x", "1 file changed"),
    ],
    "a step that the user refused another time": [
        fail("make test", NO_URL),
        run("docker compose up -d db"),
        run("make test", PASSED),
        refuse("docker compose up -d cache"),
    ],
    "a file in a temporary folder": [
        fail("make test", NO_URL),
        run("DATABASE_URL=/private/var/folders/x1/T/db make test", PASSED),
    ],
    "a pass on another file": [
        fail("pytest tests/test_db.py", NO_URL),
        run("CI=1 pytest tests/test_cart.py", PASSED),
    ],
    "a pass that ran no test": [
        fail("python -m unittest", NO_URL),
        run("CI=1 python -m unittest", "Ran 0 tests\nOK"),
    ],
    "a narrower run": [fail("pytest", ASSERTION), run("pytest -k total", PASSED)],
    "a flaky run": [fail("make test", "Error: request timed out"), run("make test", PASSED)],
    "a typo": [fail("npm run biuld", 'Missing script: "biuld"'), run("CI=1 npm run build", "ok")],
    "a wrong file name": [
        fail("pytest tests/test_card.py", "ERROR: file not found: tests/test_card.py"),
        run("bin/test tests/test_basket.py", PASSED),
    ],
    "a check switched off": [
        fail("git commit -m x", "hook failed: lint errors were found"),
        run("git commit -m x --no-verify", "1 file changed"),
    ],
    "another job of the same tool": [
        fail("npm run test:e2e", "Error: connect ECONNREFUSED 127.0.0.1:4444"),
        run("npm run test:unit", PASSED),
    ],
    "a search with no match": [fail("grep total a.py", ""), run("grep -i total a.py", "Total")],
    "a failure never got past": [fail("make test", NO_URL), fail("CI=1 make test", NO_URL)],
    "the symptom still there behind exit 0": [
        fail("make test", NO_URL),
        run("CI=1 make test || true", NO_URL),
    ],
    "a dependency that the task brought in": [
        run("echo \"import 'left-pad'\" >> src/cart.js"),
        fail("npm test", "Error: Cannot find module 'left-pad'"),
        run("npm install left-pad"),
        run("npm test", PASSED),
    ],
    "a fix too far away to tell": [
        fail("make test", NO_URL),
        *[run(f"make part{n}") for n in range(13)],
        run("make test", PASSED),
    ],
}


@pytest.mark.parametrize("steps, advice", TRAPS.values(), ids=TRAPS)
def test_one_session_teaches_the_next(memory, steps, advice):
    play(memory, session(*steps))
    [lesson] = lessons(memory)
    assert advice in lesson.body
    [(moment, text)] = play(memory, session(task="Add a discount column to invoices"))
    assert moment == "task" and advice in text


@pytest.mark.parametrize("steps", ORDINARY_WORK.values(), ids=ORDINARY_WORK)
def test_ordinary_work_teaches_nothing(memory, steps):
    play(memory, session(*steps))
    assert lessons(memory) == []


UNPROVEN = {
    "files were changed too": [
        fail("go test ./cart", "fatal error: geos.h: No such file"),
        edit("mail/footer.go"),
        run("CGO_ENABLED=0 go test ./cart", "ok  \tshop/cart"),
    ],
    "the user or another agent acted in between": [
        fail("make deploy", "Error: the token has expired"),
        [{"kind": "task", "text": "I logged in again"}],
        run("make init"),
        run("make deploy", "Deployed"),
    ],
    "several things changed": [
        fail("make test", NO_URL),
        run("make init"),
        run("make seed"),
        run("make test", PASSED),
    ],
    "the flag may only have made it do less": [
        fail("cargo test", "error[E0432]: unresolved import `tally::csv`\n --> tests/csv.rs:1:5"),
        run("cargo test --all-features", PASSED),
    ],
    "the step may be needed only once": [
        fail("pytest", "ModuleNotFoundError: No module named 'numpy'"),
        run("pip install numpy"),
        run("pytest", PASSED),
    ],
}


@pytest.mark.parametrize("doubt", UNPROVEN)
def test_an_unproven_fix_waits_until_another_session_confirms_it(memory, cli, doubt):
    assert play(memory, session(*UNPROVEN[doubt]), session()) == [] == lessons(memory)
    [waiting] = json.loads(cli("review", "--waiting", "--json").stdout)
    assert doubt in waiting["summary"]
    play(memory, session(*UNPROVEN[doubt]))
    assert len(lessons(memory)) == 1
    assert json.loads(cli("review", "--waiting", "--json").stdout) == []


def test_two_unproven_fixes_that_differ_do_not_confirm_each_other(memory):
    failure, change, _ = UNPROVEN["files were changed too"]
    for variable in ("CGO_ENABLED=0", "GOFLAGS=-mod=mod"):
        play(memory, session(failure, change, run(f"{variable} go test ./cart", "ok  \tshop/cart")))
    assert lessons(memory) == []


def test_the_user_can_accept_an_unproven_fix(memory, cli):
    play(memory, session(*UNPROVEN["files were changed too"]))
    [waiting] = json.loads(cli("review", "--waiting", "--json").stdout)
    cli("review", "--accept", str(waiting["id"]))
    assert "CGO_ENABLED=0" in play(memory, session(run("go test ./cart")))[0][1]


NO_SCRIPT = [fail("npm test", 'npm error Missing script: "test"'), run("npm run spec", PASSED)]


def test_a_command_that_usually_works_is_not_advised_against(memory):
    play(memory, *(session(run("npm test", PASSED)) for _ in range(4)), session(*NO_SCRIPT))
    assert lessons(memory) == []
    play(memory, session(*NO_SCRIPT), session(*NO_SCRIPT))
    assert len(lessons(memory)) == 1


def test_advice_against_a_command_stops_once_it_works(memory):
    assert play(memory, session(*NO_SCRIPT), session(run("npm test", PASSED)))
    assert play(memory, session(run("npm test", PASSED))) == []


@pytest.mark.parametrize(
    "instructions, kept",
    [("Test with `npm test`.", 0), ("Test with `npm run spec`, not `npm test`.", 1)],
)
def test_a_prescribed_command_is_not_advised_against(memory, repo, instructions, kept):
    (repo / "CLAUDE.md").write_text(instructions)
    play(memory, session(*NO_SCRIPT))
    assert len(lessons(memory)) == kept


def test_a_fix_that_the_user_goes_on_to_refuse_is_no_longer_told(memory):
    steps = [fail("make test", NO_URL), run("docker compose up -d db"), run("make test", PASSED)]
    assert play(memory, session(*steps), session(refuse("docker compose up -d db")))
    assert play(memory, session(fail("make test", NO_URL))) == []


def test_one_cause_in_several_commands_keeps_what_they_share(memory):
    for script in ("lint", "typecheck"):
        missing = fail(f"bun run {script}", "error: could not locate `turbo`")
        play(memory, session(missing, run("bun install"), run(f"bun run {script}")))
    assert lessons(memory)[0].description == "Run `bun install` before `bun run …`"
    missing = fail("bun verify", "error: could not locate `turbo`")
    play(memory, session(missing, run("bun install"), run("bun verify")))
    assert lessons(memory)[0].description.endswith("before `bun run lint` or `bun run typecheck`")


@pytest.mark.parametrize("folder", ["/tmp", "/private/tmp", "/var/folders/x1/T"])
def test_an_edit_in_a_temporary_folder_casts_no_doubt(memory, folder):
    steps = [fail("make test", NO_URL), write(f"{folder}/notes.py", "x"), run("make init")]
    play(memory, session(*steps, run("make test", PASSED)))
    assert len(lessons(memory)) == 1


def test_a_lesson_gives_its_source(memory):
    play(memory, wrong_runner(name="monday"))
    [lesson] = lessons(memory)
    assert lesson.source.startswith("session monday, events 4 and 9, ")


def test_a_repeat_adds_evidence_and_leaves_the_file_alone(memory, cli):
    play(memory, wrong_runner(name="monday"))
    [lesson] = lessons(memory)
    before = lesson.file.stat()
    play(memory, wrong_runner("tests/test_tax.py", name="friday"))
    assert lessons(memory) == [lesson]
    assert lesson.file.stat().st_mtime_ns == before.st_mtime_ns
    shown = cli("show", lesson.name).stdout
    assert "monday: failed at event 4" in shown and "friday: failed at event 4" in shown


def test_one_cause_with_two_symptoms_is_one_lesson(memory):
    other = [
        fail("python -m pytest a_test.py", "/usr/bin/python: No module named pytest"),
        run("./bin/test a_test.py", PASSED),
    ]
    play(memory, wrong_runner(), session(*other))
    [lesson] = lessons(memory)
    assert lesson.triggers.errors == ("pytest: command not found", "No module named pytest")


def test_lessons_that_come_to_agree_are_merged(memory):
    def by(command):
        return session(fail("nosetests", "nosetests: command not found", 127), run(command, PASSED))

    play(memory, wrong_runner(), by("tox"))
    assert len(lessons(memory)) == 2
    play(memory, by("bin/test"))
    for event in by("bin/test"):
        memory.observe(event)
    report = memory.reflect()
    [lesson] = lessons(memory)
    assert set(lesson.triggers.commands) == {"pytest", "nosetests"}
    assert len(report.retired) == 1


def test_two_missing_modules_are_two_lessons(memory):
    for name in ("numpy", "yaml"):
        missing = fail("pytest", f"ModuleNotFoundError: No module named '{name}'")
        steps = [missing, run(f"pip install {name}"), run("pytest", PASSED)]
        play(memory, session(*steps), session(*steps))
    assert len(lessons(memory)) == 2


def test_a_recurring_slip_in_a_script_is_still_no_lesson(memory):
    steps = [
        write("try.py", "total = compute("),
        fail("python try.py", "SyntaxError: unexpected EOF while parsing"),
        write("try.py", "total = compute(1)"),
        run("python try.py", "fine"),
    ]
    play(memory, session(*steps), session(*steps), session(*steps))
    assert lessons(memory) == []


def test_noise_from_an_earlier_good_run_is_no_symptom(memory):
    play(memory, session(run("make test", f"{NOISE}\n{PASSED}")))
    steps = [
        fail("make test", f"{NOISE}\nfixtures were built for another schema"),
        run("make fixtures"),
        run("make test | tail -1", PASSED),
    ]
    play(memory, session(*steps))
    assert lessons(memory)[0].triggers.errors == ("fixtures were built for another schema",)


def test_injected_text_is_not_learned_again(memory):
    play(memory, wrong_runner())
    [(_, injected)] = play(memory, session())
    play(memory, session(say(injected), task=f"{injected}\nRename the invoice module"))
    summary = next(m for m in memory.memories() if "invoice" in m.description)
    assert "bin/test" not in summary.body


def test_a_hand_edited_lesson_is_never_rewritten(memory):
    play(memory, wrong_runner())
    [lesson] = lessons(memory)
    edited = lesson.file.read_text().replace("Run `bin/test <file>`", "Run `bin/test -j4 <file>`")
    lesson.file.write_text(edited)
    other = [
        fail("py.test a_test.py", "py.test: not found", 127),
        run("bin/test a_test.py", PASSED),
    ]
    told = play(memory, session(*other))
    assert "bin/test -j4" in told[0][1]
    assert lesson.file.read_text() == edited and len(lessons(memory)) == 1


def test_a_forgotten_lesson_is_not_learned_again(memory):
    play(memory, wrong_runner())
    memory.forget(lessons(memory)[0].name)
    assert play(memory, wrong_runner()) == []
    assert lessons(memory) == []


def test_a_long_way_round_is_no_lesson(memory):
    def way_round():
        flags = " ".join(f"--codec-option-{letter}=fast" for letter in "abcdefghijklmn")
        return session(
            fail("ffprobe clip.mov", "bash: ffprobe: command not found", 127),
            run(f"/opt/media/bin/probe {flags} clip.mov", "Duration: 00:00:12"),
        )

    play(memory, way_round(), way_round())
    assert lessons(memory) == []
