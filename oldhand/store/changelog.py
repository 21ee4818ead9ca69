"""Every write to a memory file, logged before it is made so that a crash can finish it."""

import logging
import sqlite3
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from oldhand.models.memory import Memory
from oldhand.store.disk import write_atomically

Action = Literal["create", "revise", "retire", "share", "forget"]

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Change:
    action: Action
    memory: Memory
    file: Path
    before: bytes | None
    after: bytes | None


class ChangeLog:
    def __init__(self, database: sqlite3.Connection, state: Path) -> None:
        self._database = database
        self._state = state

    def record(self, cause: str, changes: Sequence[Change]) -> None:
        if not changes:
            return
        run = self._database.execute(
            "INSERT INTO runs (time, cause) VALUES (?, ?)", (time.time(), cause)
        ).lastrowid
        self._database.executemany(
            "INSERT INTO changes VALUES (NULL, ?, ?, ?, ?, ?, ?, 0)",
            [
                (run, c.action, c.memory.key, self._stored(c.file), c.before, c.after)
                for c in changes
            ],
        )

    def has_pending(self) -> bool:
        return bool(self._database.execute("SELECT 1 FROM changes WHERE NOT applied").fetchone())

    def apply_pending(self) -> list[Path]:
        """Make the logged writes that are not yet made. The caller holds the write lock."""
        pending = self._database.execute(
            """SELECT rowid, run, action, memory, file, before, after FROM changes
               WHERE NOT applied ORDER BY run, rowid"""
        ).fetchall()
        for row, run, action, memory, stored, before, after in pending:
            file = self._state / stored
            try:
                _write(file, before, after)
            except OSError:
                # Our own folder is tried again at the next start. A checkout may stay read-only.
                if not file.is_relative_to(self._state):
                    self._database.execute(
                        "DELETE FROM changes WHERE run = ? AND NOT applied", (run,)
                    )
                raise
            self._database.execute("UPDATE changes SET applied = 1 WHERE rowid = ?", (row,))
            if action == "forget":
                self._database.execute(
                    "UPDATE changes SET before = NULL, after = NULL WHERE memory = ?", (memory,)
                )
        return [self._state / row[4] for row in pending]

    def last_applied(self) -> int:
        query = "SELECT id FROM changes WHERE applied ORDER BY id DESC LIMIT 1"
        [last] = self._database.execute(query).fetchone() or [0]
        return int(last)

    def applied_since(self, last: int) -> tuple[int, list[Path]]:
        """The files that any process has written since that change, and the new last change."""
        query = "SELECT id, file FROM changes WHERE id > ? AND applied ORDER BY id"
        rows = self._database.execute(query, (last,)).fetchall()
        return (rows[-1][0] if rows else last), [self._state / file for _, file in rows]

    def created_since(self, last: int) -> list[str]:
        query = "SELECT memory FROM changes WHERE id > ? AND applied AND action = 'create'"
        return [memory for (memory,) in self._database.execute(query, (last,))]

    def last_written(self, memory: str) -> bytes | None:
        row = self._database.execute(
            "SELECT after FROM changes WHERE memory = ? ORDER BY rowid DESC LIMIT 1", (memory,)
        ).fetchone()
        return row[0] if row else None

    def _stored(self, file: Path) -> str:
        return str(file.relative_to(self._state) if file.is_relative_to(self._state) else file)


def _write(file: Path, before: bytes | None, after: bytes | None) -> None:
    present = file.read_bytes() if file.is_file() else None
    if present not in (before, after):
        _log.warning("%s was changed meanwhile, and is left as it is", file)
    elif after is None:
        file.unlink(missing_ok=True)
    else:
        write_atomically(file, after)
