import pytest
from hypothesis import given
from hypothesis import strategies as st

from oldhand.text.secrets import redact
from tests.sessions import fail, play, run, say, session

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
    ],
)
def test_other_text_survives(text):
    assert redact(text) == text


@given(st.text(), st.sampled_from(SECRETS), st.text())
def test_no_surrounding_text_saves_a_secret(before, secret, after):
    assert BODY not in redact(f"{before}\n{secret}\n{after}")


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
