"""The tokens spent each day, counted across all of a user's processes and projects."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Any

from oldhand.errors import OldhandError
from oldhand.llm.errors import OverBudget
from oldhand.store.database import transaction
from oldhand.store.disk import make_private_folder
from oldhand.store.journal.schema import open_database

_STEPS = (
    """
    CREATE TABLE spent (
        day TEXT NOT NULL,                     -- local date
        purpose TEXT NOT NULL,
        requests INTEGER NOT NULL,
        tokens INTEGER NOT NULL,               -- reserved, until the request is settled
        PRIMARY KEY (day, purpose)
    ) WITHOUT ROWID;
    CREATE TABLE failures (
        purpose TEXT PRIMARY KEY,
        time REAL NOT NULL,
        cause TEXT NOT NULL
    ) WITHOUT ROWID
    """,
    """
    CREATE TABLE waits (
        account TEXT PRIMARY KEY,              -- a hash of the model, its address and its key
        until REAL NOT NULL,
        cause TEXT NOT NULL
    ) WITHOUT ROWID
    """,
)
_DAYS_TOKENS = "SELECT coalesce(sum(tokens), 0) FROM spent WHERE day = ?"
_ADD = """INSERT INTO spent VALUES (?, ?, ?, ?) ON CONFLICT (day, purpose) DO UPDATE
          SET requests = requests + excluded.requests, tokens = tokens + excluded.tokens"""


@dataclass(frozen=True)
class Total:
    day: date
    purpose: str
    requests: int
    tokens: int


@dataclass(frozen=True)
class Failure:
    time: datetime
    purpose: str
    cause: str


@dataclass
class Charge:
    tokens: int
    """What was reserved. Set it to what the request cost, once that is known."""


class Spend:
    def __init__(self, home: Path) -> None:
        self._file = home / "spend.db"

    def today(self) -> int:
        return sum(total.tokens for total in self.totals(days=1))

    def remaining(self, cap: int) -> int:
        return max(cap - self.today(), 0)

    def totals(self, days: int = 30) -> list[Total]:
        """Newest first."""
        span = (str(date.today() - timedelta(days - 1)), str(date.today()))
        query = "SELECT * FROM spent WHERE day BETWEEN ? AND ? ORDER BY day DESC, purpose"
        return [Total(date.fromisoformat(day), *rest) for day, *rest in self._read(query, *span)]

    def last_error(self) -> Failure | None:
        """Unless a later question with the same purpose was answered."""
        for purpose, when, cause in self._read("SELECT * FROM failures ORDER BY time DESC"):
            return Failure(datetime.fromtimestamp(when, UTC), purpose, cause)
        return None

    @contextmanager
    def reserved(self, purpose: str, cap: int, tokens: int) -> Iterator[Charge]:
        """Counted before the request, so that neither a rival nor a crash can slip past the cap."""
        day = str(date.today())
        with self._opened() as database, transaction(database):
            [spent] = database.execute(_DAYS_TOKENS, (day,)).fetchone()
            if fits := spent + tokens <= cap:
                database.execute(_ADD, (day, purpose, 1, tokens))
        if not fits:
            raise OverBudget(
                f"the daily cap of {cap:,} tokens has {max(cap - spent, 0):,} left and a request "
                f"needs up to {tokens:,}; wait for tomorrow or raise `daily_tokens`"
            )
        charge = Charge(tokens)
        try:
            yield charge
        finally:
            with self._opened() as database:
                database.execute(_ADD, (day, purpose, 0, charge.tokens - tokens))

    def note_failure(self, purpose: str, cause: str) -> None:
        with self._opened() as database:
            row = (purpose, time.time(), cause)
            database.execute("INSERT OR REPLACE INTO failures VALUES (?, ?, ?)", row)

    def note_success(self, purpose: str) -> None:
        with self._opened() as database:
            database.execute("DELETE FROM failures WHERE purpose = ?", (purpose,))

    def note_wait(self, account: str, until: float, cause: str) -> None:
        with self._opened() as database:
            row = (account, until, cause)
            database.execute("INSERT OR REPLACE INTO waits VALUES (?, ?, ?)", row)

    def wait_of(self, account: str) -> tuple[float, str]:
        """Until when the provider has asked to be left alone, and why."""
        for until, cause in self._read("SELECT until, cause FROM waits WHERE account = ?", account):
            return until, cause
        return 0, ""

    def _read(self, query: str, *values: str) -> list[Any]:
        if not self._file.exists():
            return []
        with self._opened() as database:
            return database.execute(query, values).fetchall()

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        """A connection for each use, so that threads share nothing."""
        try:
            make_private_folder(self._file.parent)
            with closing(open_database(self._file, _STEPS)) as database:
                yield database
        except (OldhandError, OSError, sqlite3.Error) as error:
            raise OverBudget(f"cannot count tokens, so none are spent: {error}") from error
