"""Fixtures for the real fleet: Postgres, Chroma, replicas and workers, each a process."""

import itertools
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from oldhand.team.server import schema
from oldhand.team.server.postgres import Postgres
from oldhand.team.server.stack import Stack

_projects = itertools.count(1)


@contextmanager
def scratch_stack(**variables):
    with tempfile.TemporaryDirectory(prefix="oldhand-stack-") as folder:
        Path(folder).chmod(0o711)
        own = {"OLDHAND_HOME": f"{folder}/home", "OLDHAND_MODEL": "off", "OLDHAND_EMBEDDINGS": ""}
        stack = Stack(Path(folder), variables=own | variables)
        try:
            yield stack
        finally:
            stack.stop()


@pytest.fixture(scope="session")
def databases():
    """A stack with only Postgres and Chroma running."""
    with scratch_stack() as stack:
        stack.start_postgres()
        with closing(Postgres(stack.database_url)) as postgres:  # each test makes many tables
            postgres.shared.execute("ALTER SYSTEM SET fsync = off")
            postgres.shared.execute("SELECT pg_reload_conf()")
        stack.start_chroma()
        yield stack


@pytest.fixture(scope="session")
def postgres(databases):
    with closing(Postgres(databases.database_url)) as connected:
        schema.prepare(connected)
        yield connected


@pytest.fixture
def project_name():
    return f"shop-{next(_projects)}"
