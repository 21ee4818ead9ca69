import sys

import pytest

from tests.llm.answers import GOOD
from tests.model_server import ModelServer, in_turn


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    """The whole PATH, so that no test can find a client that is on the machine."""
    (folder := tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("CODEX_HOME", "CLAUDE_CONFIG_DIR"):
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture
def stand_in(programs):
    """Installs Python code under a client's name."""

    def install(name, code):
        (programs / f"{name}.py").write_text(f"import json, os, subprocess, sys, time\n{code}")
        launch = f'#!/bin/sh\nexec "{sys.executable}" -I -S "{programs / name}.py" "$@"\n'
        (programs / name).write_text(launch)
        (programs / name).chmod(0o755)

    return install


@pytest.fixture
def server(home, monkeypatch):
    with ModelServer(in_turn(GOOD)) as server:
        for name, value in server.variables.items():
            monkeypatch.setenv(name, value)
        yield server
