import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oldhand.models.event import Event
from oldhand.text import secrets
from oldhand.text.secrets import redact
from tests.sessions import fail, play, run, say, session
from tests.text.secret_forms import ORDINARY, PLAIN, RANDOM, SETTINGS

# Made up, and put together here so that scanners do not take them for real.
BODY = "q7Zr2Lm9Xw4Tb8Kd3Vn6Hs1Pc5Fy0Gj7Ua2Ne"
SECRETS = [
    f"ghp_{BODY}",
    f"sk-ant-{BODY}",
    f"xoxb-{BODY}",
    f"eyJ{BODY}.{BODY}.{BODY}",
    f"postgres://app:{BODY}@db/shop",
    f"redis://:{BODY}@cache",
    f"Authorization: Bearer {BODY}",
    f"AWS_SECRET_ACCESS_KEY={BODY}",
    f"export DB_PASSWORD='{BODY} and more'",
    f'{{"apiKey": "{BODY}"}}',
    f"password: {BODY}",
    f"the token is {BODY}",
    f"curl -u me:{BODY} example.com",
    f"deploy --token {BODY}",
    f"-----BEGIN RSA PRIVATE KEY-----\n{BODY}\n-----END RSA PRIVATE KEY-----",
    f"-----BEGIN OPENSSH PRIVATE KEY-----\n{BODY}",
    f"{BODY}\n-----END PRIVATE KEY-----",
]


@pytest.mark.parametrize("text", SECRETS)
def test_secrets_are_redacted(text):
    assert BODY not in redact(f"é before\n{text}\nafter")


@pytest.mark.parametrize(
    "text",
    [
        "commit 3f786850e387550fdab836ed7e6dc881de23001b",
        "API_TOKEN=$API_TOKEN make deploy",
        "KeyError: 'SECRET_KEY'",
        "API_TOKEN: parameter not set",
        "SyntaxError: Unexpected token: }",
        "http://localhost:8000/users/@me",
        "pip install scikit-learn task-runner-for-large-monorepos",
        "Pass `--test-threads=1`, or pass -Dretries=3",
    ],
)
def test_other_text_survives(text):
    assert redact(text) == text


@given(st.text(), st.sampled_from(SECRETS), st.text())
def test_no_surrounding_text_saves_a_secret(before, secret, after):
    assert BODY not in redact(f"{before}\n{secret}\n{after}")


@pytest.mark.parametrize("value", ["swordfish", "hunter2", "my_pass_123", "Tr0ub4dor!3x", BODY])
def test_a_value_given_to_a_secret_s_name_goes_and_the_name_stays(value):
    for form in PLAIN:
        assert redact(form.replace("§", value)) == form.replace("x7&", "").replace(
            "§", "[redacted]"
        )


@pytest.mark.parametrize("value", [BODY, "Zq8vLw3RtYp6Nc47xK"])
def test_a_random_value_goes_from_less_certain_places(value):
    assert [form for form in RANDOM if value[-10:] in redact(form.replace("§", value))] == []


@pytest.mark.parametrize("ending", ["", "\r\n"])
@pytest.mark.parametrize(
    "value",
    ["mySecret", "SuperSecret", "myPassword", "correct_horse", "changeme", "letmein!", "482913"],
)
def test_a_lone_word_in_a_setting_goes(value, ending):
    forms = [form + ending for form in SETTINGS]
    safe = [form.replace("§", "[redacted]") for form in forms]
    assert [redact(form.replace("§", value)) for form in forms] == safe


@pytest.mark.parametrize(
    "form, value",
    [
        ("the token is § for now", "482913"),
        ("{password: §, user: me}", "Summer2024!"),
        ("DB_PASSWORD=§", "john.doe"),
        ("DB_PASSWORD=§", "k9$QZ7xv!Rw2pLm4"),
        ("deploy --password §", "secret"),
        ("Authorization: §", "8274619203847561"),
    ],
)
def test_a_value_that_only_resembles_code_or_a_file_goes(form, value):
    assert redact(form.replace("§", value)) == form.replace("§", "[redacted]")


def test_ordinary_code_survives():
    assert list(map(redact, ORDINARY)) == ORDINARY


_PIECES = ["password", "API_KEY", "token", "key", "login -p ", "[redacted]", BODY, "hunter2", "é"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*_PIECES, *"=:\"'` \n,;&$(){}<>\\", *SECRETS[:7]])))
def test_redacting_twice_changes_nothing(pieces):
    safe = redact("".join(pieces))
    assert redact(safe) == safe


@pytest.mark.parametrize("piece", ["key=", "password ", "token=a "])
def test_a_flood_of_names_is_cut_and_hides_no_secret(piece, monkeypatch):
    monkeypatch.setattr(secrets, "_MOST_WEIGHED", 5_000)
    safe = redact(f"{piece * 5_000}\nAZURE_KEY={BODY}")
    assert len(safe) < 5_000 and BODY not in safe and redact(safe) == safe


def test_the_hook_s_copy_needs_no_library():
    check = "import runpy, sys; print(runpy.run_path(sys.argv[1])['redact'](sys.stdin.read()))"
    text = "\n".join([*PLAIN, *ORDINARY]).replace("§", BODY)
    command = [sys.executable, "-I", "-S", "-c", check, secrets.__file__]
    done = subprocess.run(command, input=text, text=True, capture_output=True, check=True)
    assert done.stdout == f"{redact(text)}\n"


def test_every_field_of_an_event_is_redacted():
    texts = [name for name, field in Event.model_fields.items() if field.annotation is str]
    event = Event.parse({**dict.fromkeys(texts, f"AZURE_KEY={BODY}"), "kind": "tool_result"})
    assert event.added == event.branch == "AZURE_KEY=[redacted]"
    assert BODY.lower() not in event.model_dump_json().lower()


def test_no_secret_reaches_the_disk(memory, home):
    leak = "\n".join(SECRETS[:-2])
    steps = [
        fail("make test", f"{leak}\nError: API_TOKEN is not set"),
        say(leak),
        run(f"API_TOKEN={BODY} make test", "3 passed"),
    ]
    play(memory, session(*steps, task=f"Deploy with {leak}"))
    memory.remember(leak)
    assert len(memory.memories()) == 3
    for file in filter(lambda path: path.is_file(), home.rglob("*")):
        assert BODY.lower().encode() not in file.read_bytes().lower(), file
