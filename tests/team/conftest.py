import os
from pathlib import Path

import pytest

from oldhand import Oldhand
from oldhand.team.server import schema
from oldhand.team.server.stack import free_port
from oldhand.team.server.tokens import Tokens
from tests.sessions import git
from tests.sidecar.conftest import client as client


@pytest.fixture(scope="package")
def running(databases):
    """Two replicas, each on its own port, and two workers."""
    databases.other_url = f"http://127.0.0.1:{(port := free_port())}"
    replicas = [databases.add_replica(), databases.add_replica(port)]
    nodes = [*replicas, databases.add_worker(), databases.add_worker()]
    databases.await_nodes(nodes)
    yield databases
    databases.stop(*nodes)  # their polling would slow the other tests


@pytest.fixture
def stack(running):
    before = {name: len(running.log(name)) for name in running.processes}
    yield running
    logged = "".join(running.log(name)[start:] for name, start in before.items())
    assert "Traceback" not in logged, logged[-3_000:]


@pytest.fixture
def tokens(postgres):
    return Tokens(postgres)


@pytest.fixture
def token(tokens, project_name):
    return tokens.create(project_name, "write")[1]


@pytest.fixture
def database(postgres, project_name, token):
    return schema.of_project(postgres, project_name)


@pytest.fixture
def everything(database):
    """All that the server holds of the project, as text."""

    def dump():
        query = "SELECT tablename FROM pg_tables WHERE schemaname = ?"
        tables = database.execute(query, (database.name,)).fetchall()
        return repr([database.execute(f"SELECT * FROM {name}").fetchall() for (name,) in tables])

    return dump


class Laptop:
    """A checkout with a home of its own. Calling it runs a command there."""

    def __init__(self, folder, cli):
        self.repo, self.home, self._cli = folder / "shop", folder / "home", cli
        self.team = self.repo / ".oldhand" / "memory"
        self.team.mkdir(parents=True)
        git(self.repo, "init", "-q")

    def __call__(self, *arguments, token="", **options):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("OLDHAND_HOME", os.fspath(self.home))
            patch.setenv("OLDHAND_TOKEN", token)
            return self._cli(*arguments, cwd=self.repo, **options)

    def open(self):
        return Oldhand(self.repo, home=self.home)

    def commit(self, files):
        for name, text in files.items():
            Path(self.repo, name).parent.mkdir(parents=True, exist_ok=True)
            Path(self.repo, name).write_text(text)
        git(self.repo, "add", "-A")
        git(self.repo, "commit", "-qm", "Change")


@pytest.fixture
def laptop(stack, token, tmp_path, cli):
    def make(name="ann", url=stack.url, token=token):
        made = Laptop(tmp_path / name, cli)
        if url:
            made("connect", url, token=token)
        return made

    return make
