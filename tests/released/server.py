"""Run a team server on the database that the release wrote."""

from contextlib import contextmanager
from unittest import mock

import psycopg

from oldhand.team.server.stack import free_port
from tests.released.stores import FIXTURES

TOKEN = "oldhand_shop_" + "0" * 48
"""It may write to the project `shop`."""


def restore(stack, name):
    """Into a new database of the stack's Postgres. Returns the variables that lead there."""
    with psycopg.connect(stack.database_url, autocommit=True) as connection:
        connection.execute(f'CREATE DATABASE "{name}"')
    url = f"{stack.database_url.rpartition('/')[0]}/{name}"
    with psycopg.connect(url) as connection:
        connection.execute((FIXTURES / "server.sql").read_bytes())
    return {"OLDHAND_DATABASE_URL": url, "OLDHAND_CHROMA_URL": stack.chroma_url}


@contextmanager
def serving(stack, database):
    """One replica and one worker. Yields the address."""
    with mock.patch.dict(stack.variables, database, OLDHAND_EMBEDDINGS="off"):
        nodes = [stack.add_replica(port := free_port()), stack.add_worker()]
    try:
        stack.await_nodes(nodes)
        yield f"http://127.0.0.1:{port}"
        logged = "".join(map(stack.log, nodes))
        assert "Traceback" not in logged, logged[-3_000:]
    finally:
        stack.stop(*nodes)
