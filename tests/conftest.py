import gc
import json
import os
import subprocess

import pytest
from hypothesis import settings

from oldhand import Oldhand
from oldhand.store.index.embeddings import load_embedder
from tests.commands import run_forked, run_fresh

pytest_plugins = ["tests.stacks"]

# A test that uses one of these fixtures needs Postgres, Chromium or the real clients.
_OTHER_PROGRAMS = {"databases", "browser", "clients_cache"}


def pytest_addoption(parser):
    parser.addoption(
        "--all",
        action="store_true",
        help="also test the team server, the browser and real clients; a missing program fails",
    )


def pytest_configure(config):
    examples = 100 if config.getoption("--all") else 30
    settings.register_profile(
        "seeded", derandomize=True, deadline=None, database=None, max_examples=examples
    )
    settings.load_profile("seeded")


def pytest_report_header(config):
    if not config.getoption("--all"):
        return "left out without --all: the team server, the browser and real clients"
    return None


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--all"):
        config.hook.pytest_deselected(items=list(filter(_needs_all, items)))
        items[:] = [item for item in items if not _needs_all(item)]


def pytest_collection_finish():
    gc.freeze()  # or every full collection would walk all the libraries again


def _needs_all(item):
    return bool(item.get_closest_marker("only_with_all") or _OTHER_PROGRAMS & {*item.fixturenames})


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test reaches the developer's own memories. Embeddings are off unless asked for."""
    for name in [name for name in os.environ if name.startswith("OLDHAND_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("OLDHAND_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("OLDHAND_EMBEDDINGS", "off")
    return tmp_path / "home"


@pytest.fixture
def embeddings(home, monkeypatch):
    if load_embedder("") is None:
        pytest.skip("the embedding model is not cached and cannot be fetched")
    monkeypatch.delenv("OLDHAND_EMBEDDINGS")


@pytest.fixture
def repo(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path / "shop"], check=True)
    return tmp_path / "shop"


@pytest.fixture
def team(repo):
    folder = repo / ".oldhand" / "memory"
    folder.mkdir(parents=True)
    return folder


@pytest.fixture
def memory(repo):
    with Oldhand(repo) as opened:
        yield opened


@pytest.fixture
def cli(repo):
    """Runs the real command in the repository. `input` is bytes, or a list of events.

    `fresh` starts a new interpreter, for tests of what happens at import.
    """

    def run(*arguments, input=b"", status=0, cwd=repo, fresh=False):
        if isinstance(input, list):
            input = "".join(json.dumps(event) + "\n" for event in input).encode()
        start = run_fresh if fresh or "hook" in arguments else run_forked
        done = start(list(map(str, arguments)), input, cwd)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run
