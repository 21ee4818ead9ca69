"""Every write to a memory file, logged before it is made so that a crash can finish it."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from oldhand.models.memory import Memory
from oldhand.models.review import ACCEPTED, REJECTED
from oldhand.store.database import Database
from oldhand.store.disk import write_atomically

Action = Literal["create", "revise", "amend", "retire", "share", "forget", "rule", "undo", "list"]
"""oldhand revises its own files, and amends a person's. It lists memories in a person's own table
of contents."""
FORGOTTEN = "(forgotten)"
"""In place of the name of a file that was erased."""
SWEEP = "secrets taken out"
"""The cause of a run that `undo` passes over: its earlier versions lose their secrets too."""

_DECISIONS = (ACCEPTED, REJECTED, "undo ")

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Change:
    action: Action
    memory: Memory | None
    """None for a rule, or a table of contents."""
    file: Path
    before: bytes | None
    after: bytes | None


@dataclass(frozen=True)
class LoggedChange:
    action: Action
    memory: str
    file: Path
    before: bytes | None
    after: bytes | None

    @property
    def is_erased(self) -> bool:
        return self.before is None and self.after is None


@dataclass(frozen=True)
class LoggedRun:
    id: int
    time: datetime
    cause: str
    changes: list[LoggedChange]


class ChangeLog:
    def __init__(self, database: Database, state: Path) -> None:
        self._database = database
        self._state = state

    def record(self, cause: str, changes: Sequence[Change]) -> None:
        """A run without changes is kept only if it was a decision, which can be undone."""
        if not (changes or cause.startswith(_DECISIONS)):
            return
        [(run,)] = self._database.execute(
            "INSERT INTO runs (time, cause) VALUES (?, ?) RETURNING id", (time.time(), cause)
        )
        self._database.executemany(
            """INSERT INTO changes (run, action, memory, file, before, after)
               VALUES (?, ?, ?, ?, ?, ?)""",
            [
                (
                    run,
                    c.action,
                    c.memory.key if c.memory else "",
                    self._stored(c.file),
                    c.before,
                    c.after,
                )
                for c in changes
            ],
        )

    def has_pending(self) -> bool:
        return bool(self._database.execute("SELECT 1 FROM changes WHERE NOT applied").fetchone())

    def apply_pending(self) -> list[Path]:
        """Make the logged writes that are not yet made. The caller holds the write lock."""
        pending = self._database.execute(
            """SELECT id, run, action, memory, file, before, after FROM changes
               WHERE NOT applied ORDER BY run, id"""
        ).fetchall()
        for row, run, action, memory, stored, before, after in pending:
            file = self._state / stored
            try:
                self._write(file, before, after)
            except OSError:
                # Our own folder is tried again at the next start. A checkout may stay read-only.
                if not file.is_relative_to(self._state):
                    self._database.execute(
                        "DELETE FROM changes WHERE run = ? AND NOT applied", (run,)
                    )
                raise
            self._database.execute("UPDATE changes SET applied = TRUE WHERE id = ?", (row,))
            if action == "forget":
                self._database.execute(
                    "UPDATE changes SET before = NULL, after = NULL WHERE memory = ?", (memory,)
                )
                self._database.execute(
                    """DELETE FROM changes WHERE action = 'list' AND applied
                       AND (instr(before, ?1) > 0 OR instr(after, ?1) > 0)""",
                    (file.name.encode(errors="replace"),),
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
        """None if the last change removed the file, or was a person's doing."""
        query = "SELECT action, after FROM changes WHERE memory = ? ORDER BY id DESC LIMIT 1"
        action, after = self._database.execute(query, (memory,)).fetchone() or ("", None)
        return after if action in ("create", "revise") else None

    def last_of_ours(self, memory: str) -> bytes | None:
        """As oldhand last worded it, whatever a person has done to it since."""
        query = """SELECT after FROM changes WHERE memory = ? AND action IN ('create', 'revise')
                   ORDER BY id DESC LIMIT 1"""
        content: bytes | None = (self._database.execute(query, (memory,)).fetchone() or [None])[0]
        return content

    def versions(self, memory: str) -> list[bytes | None]:
        """Oldest first; None where it was removed."""
        query = "SELECT after FROM changes WHERE memory = ? ORDER BY id"
        return [after for (after,) in self._database.execute(query, (memory,))]

    def versions_of(self, file: Path) -> list[bytes | None]:
        """Of a rule."""
        query = "SELECT after FROM changes WHERE memory = '' AND file = ? ORDER BY id"
        return [after for (after,) in self._database.execute(query, (self._stored(file),))]

    def was_written(self, memory: str) -> bool:
        query = "SELECT 1 FROM changes WHERE memory = ?"
        return bool(self._database.execute(query, (memory,)).fetchone())

    def removed(self) -> list[tuple[str, Path, bytes]]:
        """Each memory whose last change removed it: that run's cause, the file and its content."""
        rows = self._database.execute(
            """SELECT cause, file, before FROM changes AS last JOIN runs ON runs.id = run
               WHERE action IN ('retire', 'undo') AND memory != '' AND after IS NULL
               AND before IS NOT NULL
               AND last.id = (SELECT max(id) FROM changes WHERE memory = last.memory)"""
        )
        return [(cause, self._state / file, before) for cause, file, before in rows]

    def runs(
        self, limit: int, memory: str | None = None, file: Path | None = None
    ) -> list[LoggedRun]:
        """Newest first; all, or those that touched one memory, or its file under another name."""
        touching = "WHERE id IN (SELECT run FROM changes WHERE memory = ?2 OR file = ?3)"
        query = f"SELECT id FROM runs {touching if memory else ''} ORDER BY id DESC LIMIT ?1"
        values = (limit, memory, self._stored(file) if file else "") if memory else (limit,)
        numbers = self._database.execute(query, values).fetchall()
        return [run for (number,) in numbers if (run := self.run(number))]

    def run(self, number: int) -> LoggedRun | None:
        found = self._database.execute("SELECT * FROM runs WHERE id = ?", (number,)).fetchone()
        query = "SELECT action, memory, file, before, after FROM changes WHERE run = ? ORDER BY id"
        changes = [
            LoggedChange(action, memory, self._state / file, before, after)
            for action, memory, file, before, after in self._database.execute(query, (number,))
        ]
        if not (found and (changes or found[2].startswith(_DECISIONS))):
            return None
        return LoggedRun(number, datetime.fromtimestamp(found[1], UTC), found[2], changes)

    def latest_undoable(self) -> LoggedRun | None:
        """Of those that changed a file. A rejection is undone by its number."""
        [(number,)] = self._database.execute(
            """SELECT max(id) FROM runs WHERE cause NOT LIKE 'undo %' AND cause != ?
               AND 'undo ' || id NOT IN (SELECT cause FROM runs)
               AND id IN (SELECT run FROM changes)""",
            (SWEEP,),
        )
        return self.run(number) if number else None

    def not_undone(self, cause: str, limit: int) -> list[LoggedRun]:
        """The runs whose cause begins so, newest first."""
        numbers = self._database.execute(
            """SELECT id FROM runs WHERE cause LIKE ?
               AND 'undo ' || id NOT IN (SELECT cause FROM runs) ORDER BY id DESC LIMIT ?""",
            (f"{cause}%", limit),
        ).fetchall()
        return [run for (number,) in numbers if (run := self.run(number))]

    def _stored(self, file: Path) -> str:
        return str(file.relative_to(self._state) if file.is_relative_to(self._state) else file)

    def _write(self, file: Path, before: bytes | None, after: bytes | None) -> None:
        present = file.read_bytes() if file.is_file() else None
        if present not in (before, after):
            _log.warning("%s was changed meanwhile, and is left as it is", file)
        elif after is None:
            file.unlink(missing_ok=True)
        elif after != present:
            write_atomically(file, after)
