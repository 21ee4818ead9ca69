"""What becomes a lesson, and what it says."""

import pytest

from tests.sessions import edit, fail, lessons, play, run, say, session, write, wrong_runner

PASSED = "12 passed"
NO_URL = "Error: DATABASE_URL is not set"
NOISE = "ERROR: could not load plugin telemetry, not found"

TRAPS = {
    "another program": (
        [fail("npm test", "npm ERR! Unsupported URL Type workspace:*"), run("pnpm test", PASSED)],
        "Run `pnpm test`, not `npm test`. Otherwise: `Unsupported URL Type workspace:*`",
    ),
    "a wrapper": (
        [
            fail("rspec spec/cart_spec.rb", "zsh: command not found: rspec", 127),
            run("bundle exec rspec spec/cart_spec.rb", "3 examples, 0 failures"),
        ],
        "Run `bundle exec rspec <file>`, not `rspec <file>`.",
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
    "a file to create": (
        [
            fail("./gradlew test", "* What went wrong:\nSet sdk.dir in local.properties"),
            write("local.properties", "sdk.dir=/sdk"),
            run("./gradlew test", "BUILD SUCCESSFUL"),
        ],
        "Create `local.properties` before `./gradlew test`.",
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
    "beside an edit that has nothing to do with it": (
        [
            fail("go test ./cart", "geo/fast.go:3:11: fatal error: geos.h: No such file"),
            edit("mail/footer.go"),
            run("CGO_ENABLED=0 go test ./cart", "ok  \tshop/cart"),
        ],
        "Set `CGO_ENABLED`: `CGO_ENABLED=0 go test <path>`.",
    ),
    "a flag that a test runner would use for show": (
        [
            fail("git commit -m 'Round totals'", "sign-off is missing from: Round totals"),
            run("git commit -s -m 'Round totals'", "1 file changed"),
        ],
        "Pass `-s`: `git commit -s -m <text>`. Otherwise: `sign-off is missing from: <text>`",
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


def test_a_lesson_gives_the_agents_reason_and_its_source(memory):
    play(memory, wrong_runner(name="monday"))
    [lesson] = lessons(memory)
    assert "**Why:** `pytest` is not installed here.\n" in lesson.body
    assert lesson.source.startswith("session monday, events 4 and 9, ")


def test_a_guess_is_not_given_as_the_reason(memory):
    steps = [
        fail("make test", NO_URL),
        say("Maybe the test cache is not fresh."),
        run("DATABASE_URL=x make test", PASSED),
    ]
    play(memory, session(*steps))
    assert "Why" not in lessons(memory)[0].body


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
    assert len(report.retired) == 1 and "anomalies" in report.rules


def test_two_missing_modules_are_two_lessons(memory):
    for name in ("numpy", "yaml"):
        missing = fail("pytest", f"ModuleNotFoundError: No module named '{name}'")
        play(memory, session(missing, run(f"pip install {name}"), run("pytest", PASSED)))
    assert len(lessons(memory)) == 2


def test_an_edit_to_a_scratch_script_is_believed_when_it_recurs(memory):
    def script_session(table):
        return session(
            write("try.py", f"store.load('{table}')"),
            fail("python try.py", f"StoreError: the store has no table called {table}"),
            write("try.py", f"store.create_all()\nstore.load('{table}')"),
            run("python try.py", "fine"),
        )

    play(memory, script_session("orders"))
    assert lessons(memory) == []
    play(memory, script_session("users"))
    [lesson] = lessons(memory)
    assert lesson.description == "Put `store.create_all()` in a script of your own"
    assert lesson.triggers.errors == ("StoreError: the store has no table called <name>",)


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


def test_rules_load_only_when_their_condition_holds(memory):
    def rules_for(events):
        for event in events:
            memory.observe(event)
        return set(memory.reflect().rules)

    calm = rules_for(session(run("make", "done")))
    assert "summaries" in calm and not {"lessons", "anomalies"} & calm
    assert rules_for(wrong_runner()) - calm == {"lessons"}


def test_a_long_way_round_is_no_lesson_until_it_recurs(memory):
    def way_round():
        flags = " ".join(f"--codec-option-{letter}=fast" for letter in "abcdefghijklmn")
        return session(
            fail("ffprobe clip.mov", "bash: ffprobe: command not found", 127),
            run(f"/opt/media/bin/probe {flags} clip.mov", "Duration: 00:00:12"),
        )

    play(memory, way_round())
    assert lessons(memory) == []
    play(memory, way_round())
    assert len(lessons(memory)) == 1
