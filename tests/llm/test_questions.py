"""What `setup` and `backfill` ask."""

import os
import sys
from contextlib import ExitStack

import pytest

from oldhand.cli.model import confirm_spend, offer
from oldhand.harnesses.registry import HARNESSES
from oldhand.settings import Settings
from tests.llm.answers import ask


@pytest.fixture
def typing(capsys, monkeypatch):
    """Puts keys into a real terminal."""
    with ExitStack() as stack:

        def type_in(keys):
            keyboard, terminal = os.openpty()
            stack.callback(os.close, keyboard)
            monkeypatch.setattr(sys, "stdin", stack.enter_context(os.fdopen(terminal)))
            monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
            os.write(keyboard, keys)

        yield type_in


@pytest.fixture
def clients(stand_in):
    stand_in("claude", "sys.exit(1)")
    stand_in("codex", "sys.exit(sys.argv[1:] != ['login', 'status'])")
    return HARNESSES.values()


@pytest.mark.parametrize("keys, name", [(b"what\nY\n", "codex"), (b"\n", "codex"), (b"n\n", None)])
def test_the_logged_in_client_is_offered_once(clients, typing, capsys, keys, name):
    typing(keys)
    offer(Settings.from_environment(), clients)
    said, settings = capsys.readouterr().err, Settings.from_environment()
    assert "Use Codex" in said and "500,000 tokens a day" in said and "your prompts" in said
    assert "[Y/n]" in said and "for a day" in said
    assert (settings.model and settings.model.name) == name
    offer(settings, clients)
    assert capsys.readouterr().err == ""


def test_no_answer_is_not_saved(clients, typing, capsys, home):
    offer(Settings.from_environment(), clients)
    assert "oldhand setup --model" in capsys.readouterr().err
    typing(b"\x04")
    offer(Settings.from_environment(), clients)
    assert not home.exists()


def test_spending_needs_a_yes(server, typing, capsys):
    ask()
    settings = Settings.from_environment()
    assert not confirm_spend(settings, 70_000, assume_yes=False)
    said = capsys.readouterr().err
    assert "70,000" in said and "499,890" in said and "--yes" in said
    assert confirm_spend(settings, 70_000, assume_yes=True)
    typing(b"y\nn\n")
    assert [confirm_spend(settings, 70_000, assume_yes=False) for _ in "yn"] == [True, False]
