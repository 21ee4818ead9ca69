import json
import os
import shutil

import pytest

from oldhand.cli.commands.setup import run


@pytest.fixture(autouse=True)
def user(tmp_path, home, monkeypatch):
    """A home folder of its own, and a PATH with no coding client on it."""
    folder, programs = tmp_path / "Zoë O'Neil", tmp_path / "bin"
    folder.mkdir()
    programs.mkdir()
    for name in ("git", "sh", "head", "iconv", "tr", "sed", "grep"):
        (programs / name).symlink_to(shutil.which(name))
    for name in set(os.environ) - {"OLDHAND_HOME"}:
        if name.endswith(("_HOME", "_DIR")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("PATH", str(programs))
    return folder


@pytest.fixture
def setup(repo, capsys):
    """Returns the report on each client."""

    def call(client=None, remove=False, repository=False, capture=False, status=0):
        assert run(repo, client, remove, repository, capture, as_json=True) == status
        return json.loads(capsys.readouterr().out or "[]")

    return call


@pytest.fixture
def tree():
    def snapshot(folder):
        paths = (path for path in folder.rglob("*") if ".git" not in path.parts)
        return {p: (p.lstat().st_mode, p.is_file() and p.read_bytes()) for p in paths}

    return snapshot
