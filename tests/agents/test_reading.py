"""The parsers of shell lines and of output."""

import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oldhand.signals import shell, symptoms
from oldhand.signals.commands import parse
from tests.rules import RULES

SHELL_PIECES = ["'", '"', "`", "$(", ")", "(", "<<", "EOF", "\n", "\\", "&&", "|", ">", " ", "#"]
WORDS = ["cd", "python", "-m", "-c", "bash", "export", "A=1", "sed", "-i", "a.py", "env", "", "é"]
shell_like = st.lists(st.sampled_from(SHELL_PIECES + [f"{word} " for word in WORDS])).map("".join)


@given(st.lists(st.text(min_size=1), min_size=1))
def test_quoted_words_come_back_as_they_were(words):
    assert [command.words for command in shell.split(shlex.join(words))] == [words]


@given(shell_like | st.text())
def test_no_line_hides_the_command_before_it(line):
    assert parse(f"make test\n{line}", RULES)[0].head == ("make", "test")


@given(st.text().filter(lambda text: "EOF" not in text))
def test_a_here_document_is_data(body):
    write, after = shell.split(f"cat <<'EOF' > a.py\n{body}\nEOF\nmake")
    assert (write.input, write.writes, after.words) == (f"{body}\n", ["a.py"], ["make"])


@pytest.mark.parametrize(
    "line, role, head",
    [
        ("timeout 60 python3 -m pytest -x tests", "run", "python3 -m pytest"),
        ("bundle exec rake spec", "run", "bundle exec rake spec"),
        ("npm --prefix web run test:unit", "run", "npm run test:unit"),
        ("./gradlew :app:test --tests A", "run", "gradlew :app:test"),
        ("bash -lc 'cd api && go test ./...'", "run", "go test"),
        ("bin/test a.py", "run", "bin/test"),
        ("test -f a.py", "look", "test"),
        ("git diff HEAD", "look", "git diff"),
        ("pytest --version", "look", "pytest"),
        ("sed -n 1p a.py", "look", "sed"),
        ("sed -i s/a/b/ a.py", "edit", "sed"),
        ("source .venv/bin/activate", "environment", "source"),
    ],
)
def test_roles_and_heads(line, role, head):
    command = parse(line, RULES)[-1]
    assert (command.role, " ".join(command.head)) == (role, head)


@pytest.mark.parametrize(
    "line, masked",
    [("make 2>&1 | tail", True), ("make || true", True), ("make && ls", False), ("make\n", False)],
)
def test_a_later_command_can_mask_the_exit_status(line, masked):
    assert parse(line, RULES)[0].masked == masked


@pytest.mark.parametrize(
    "symptom, line, same",
    [
        ("No module named pytest", "/opt/bin/python3.9: No module named pytest", True),
        ("No module named pytest", "No module named pytest_cov", False),
        (
            "can't encode characters in position 0-4",
            "can't encode character '\\xe1' in position 7",
            True,
        ),
        ("open config/app.yml: no such file", "open /srv/x/config/app.yml: no such file", True),
        ("open config/app.yml: no such file", "open config/db.yml: no such file", False),
        ("connect ECONNREFUSED 127.0.0.1:5432", "connect ECONNREFUSED localhost:5432", True),
        ("connect ECONNREFUSED 127.0.0.1:5432", "connect ECONNREFUSED 127.0.0.1:6379", False),
        ("no such table: <name>", "no such table: shop_order", True),
        ('Missing script: "test"', 'Missing script: "test:unit"', False),
    ],
)
def test_a_symptom_is_known_again(symptom, line, same):
    assert symptoms.shows(symptoms.pattern(symptom), symptoms.fingerprints(line)) == same


@given(st.text())
def test_any_candidate_is_found_in_the_output_that_it_came_from(output):
    for line in symptoms.candidates(output, RULES, lambda _: False):
        assert line.text in output


@given(st.integers(0, 10**9), st.from_regex(r"(/[a-z]{1,8}){1,4}", fullmatch=True))
def test_numbers_and_folders_do_not_change_a_fingerprint(number, folder):
    line = f"cannot open {folder}/app.db after {number} ms"
    assert symptoms.fingerprint(line) == symptoms.fingerprint("cannot open app.db after 1 ms")
