"""Postgres behind the store's `Database` interface. Each project is a schema."""

import functools
import itertools
import logging
import re
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from weakref import WeakKeyDictionary

import psycopg
from psycopg_pool import ConnectionPool

from oldhand.errors import OldhandError

SHARED = "oldhand"
"""The schema of what belongs to no one project."""

_CONNECTIONS = 12
_WAIT_SECONDS = 2
# A process that hangs or is cut off must not keep a project's lock for ever.
_OPTIONS = "-c idle_in_transaction_session_timeout=120s -c lock_timeout=150s"

Connection = psycopg.Connection[tuple[Any, ...]]


class DatabaseAway(ConnectionError):
    """Nothing is wrong with the work, which can be tried again."""


class Postgres:
    """One process's connections. Threads share it."""

    def __init__(self, url: str) -> None:
        logging.getLogger("psycopg.pool").setLevel(logging.ERROR)  # we report an outage ourselves
        settings: dict[str, Any] = {
            "autocommit": True,
            "cursor_factory": psycopg.RawCursor,
            "connect_timeout": 5,
            "tcp_user_timeout": 15_000,
            "keepalives_idle": 15,
            "options": _OPTIONS,
            "client_encoding": "UTF8",
        }
        try:  # the pool would only say that it timed out
            with psycopg.connect(url, **settings) as first:
                encoding = first.info.parameter_status("server_encoding")
        except psycopg.ProgrammingError:
            raise OldhandError("the database's URL is malformed") from None
        except psycopg.Error as error:
            raise OldhandError(f"cannot reach Postgres: {_first_line(error)}") from None
        if encoding != "UTF8":
            raise OldhandError(f"the database must have the encoding UTF8, not {encoding}")
        self._pool: ConnectionPool[Connection] = ConnectionPool(
            url,
            kwargs=settings,
            min_size=1,
            max_size=_CONNECTIONS,
            timeout=_WAIT_SECONDS,
            reconnect_timeout=_WAIT_SECONDS,  # its pauses double, and the next request tries anew
            open=True,
        )
        self._schemas: WeakKeyDictionary[Connection, str] = WeakKeyDictionary()
        self.shared = Schema(self, SHARED)

    @contextmanager
    def borrow(self, schema: str) -> Iterator[Connection]:
        try:
            with self._pool.connection() as connection:
                if self._schemas.get(connection) != schema:
                    connection.execute(f'SET search_path = "{schema}", {SHARED}'.encode())
                    self._schemas[connection] = schema
                yield connection
        except (psycopg.DataError, psycopg.errors.ProgramLimitExceeded) as error:
            raise OldhandError(f"the database cannot hold that: {_first_line(error)}") from None
        except (psycopg.OperationalError, psycopg.errors.IdleInTransactionSessionTimeout) as error:
            if error.sqlstate in (None, "57P01", "57P02") and "couldn't get" not in str(error):
                self._pool.drain()  # after a restart the others are dead too
            raise DatabaseAway(f"Postgres is unavailable: {_first_line(error)}") from None

    def close(self) -> None:
        self._pool.close(timeout=1)


class Rows:
    def __init__(self, cursor: psycopg.Cursor[tuple[Any, ...]]) -> None:
        self.rowcount = cursor.rowcount
        self._rows = iter(cursor.fetchall() if cursor.rownumber is not None else ())

    def __iter__(self) -> Iterator[Any]:
        return self._rows

    def fetchone(self) -> Any:
        return next(self._rows, None)

    def fetchall(self) -> list[Any]:
        return list(self._rows)


class Schema:
    """A thread holds a connection for one statement, or for one transaction."""

    def __init__(self, postgres: Postgres, name: str) -> None:
        self._postgres, self.name = postgres, name
        self._thread = threading.local()

    def execute(self, query: str, values: Sequence[object] = (), /) -> Rows:
        with self._connection() as connection:
            return Rows(connection.execute(_translated(query), values or None))

    def executemany(self, query: str, rows: Iterable[Sequence[object]], /) -> None:
        if rows := list(rows):
            with self._connection() as connection:
                connection.cursor().executemany(_translated(query), rows)

    @contextmanager
    def transaction(self, *, keep: bool = True) -> Iterator[None]:
        if getattr(self._thread, "connection", None):
            yield
            return
        with self._connection() as connection, connection.transaction(force_rollback=not keep):
            self._thread.connection = connection
            try:
                yield
            finally:
                self._thread.connection = None

    def lock(self, name: str) -> None:
        """Across all machines, until the transaction ends."""
        query = "SELECT pg_advisory_xact_lock(hashtextextended(?, 0))"
        self.execute(query, (f"{self.name} {name}",))

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        if connection := getattr(self._thread, "connection", None):
            try:
                yield connection
            except psycopg.OperationalError as error:
                # At once: the agents pass on an `OSError`, and blame the session for the rest.
                raise DatabaseAway(f"Postgres is unavailable: {_first_line(error)}") from None
        else:
            with self._postgres.borrow(self.name) as connection:
                yield connection


@functools.lru_cache(maxsize=1_000)
def _translated(query: str) -> bytes:
    """SQLite's placeholders, and its -1 for no limit."""
    numbers = itertools.count(1)
    query = re.sub(r"\?(\d*)", lambda found: f"${found[1] or next(numbers)}", query)
    return re.sub(r"LIMIT (\$\d+)", r"LIMIT nullif(\1::bigint, -1)", query).encode()


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]
