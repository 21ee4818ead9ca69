"""What the journal and the evidence need of a database: SQLite here, or Postgres for a fleet.

Their SQL keeps to what both understand. `fleet/schema.py` gives Postgres a few of SQLite's
functions, and a `rowid` column for the order of arrival.
"""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Protocol, TypeAlias


class Rows(Protocol):
    @property
    def rowcount(self) -> int: ...
    def __iter__(self) -> Iterator[Any]: ...
    def fetchone(self) -> Any: ...
    def fetchall(self) -> list[Any]: ...


class ServerDatabase(Protocol):
    def execute(self, query: str, values: Sequence[object] = (), /) -> Rows: ...
    def executemany(self, query: str, rows: Iterable[Sequence[object]], /) -> None: ...
    def transaction(self, *, keep: bool = True) -> AbstractContextManager[None]: ...


Database: TypeAlias = sqlite3.Connection | ServerDatabase


@contextmanager
def transaction(database: Database, *, keep: bool = True) -> Iterator[None]:
    """All or nothing; without `keep`, nothing. An inner transaction joins the outer one."""
    if not isinstance(database, sqlite3.Connection):
        with database.transaction(keep=keep):
            yield
    elif database.in_transaction:
        yield
    else:
        database.execute("BEGIN IMMEDIATE")
        with database:
            yield
            if not keep:
                database.rollback()
