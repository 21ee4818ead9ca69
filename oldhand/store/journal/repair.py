"""Put what can be read of a damaged journal or evidence database into a new one."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from oldhand.store.database import transaction
from oldhand.store.disk import is_damage
from oldhand.store.journal import schema

DATABASES = {"journal.sqlite": schema.JOURNAL, "evidence.sqlite": schema.EVIDENCE}

_MOST_JUMPS = 2_000
_TABLES = "SELECT name, sql FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
# Reflection counts on a session's events having no gaps.
_DROP_BROKEN_SESSIONS = (
    """DELETE FROM sessions WHERE events != (
           SELECT count(*) FROM events WHERE session = name AND json_valid(event))""",
    "DELETE FROM events WHERE session NOT IN (SELECT name FROM sessions)",
    "DELETE FROM announced WHERE rowid < (SELECT max(rowid) FROM announced)",
)


def is_damaged(path: Path) -> bool:
    if not path.exists():
        return False
    try:
        with closing(sqlite3.connect(path)) as database:
            return database.execute("PRAGMA integrity_check(1)").fetchall() != [("ok",)]
    except (sqlite3.Error, UnicodeError) as error:
        if is_damage(error):
            return True
        raise


def salvage(path: Path, steps: Sequence[str]) -> tuple[int, Path]:
    """Returns the number of rows saved, and where the damaged file went."""
    draft, aside = (path.with_name(f"{path.name}.{ending}") for ending in ("new", "damaged"))
    for leftover in path.parent.glob(f"{draft.name}*"):
        leftover.unlink()
    with closing(schema.open_database(draft, steps)) as new, closing(sqlite3.connect(path)) as old:
        tables = dict(new.execute(_TABLES))
        with transaction(new):
            for table, definition in tables.items():
                for row in _rows(old, table, "WITHOUT ROWID" not in definition):
                    with suppress(sqlite3.IntegrityError):
                        marks = ", ".join("?" * len(row))
                        new.execute(f"INSERT INTO {table} VALUES ({marks})", row)
            for statement in _DROP_BROKEN_SESSIONS if steps is schema.JOURNAL else ():
                new.execute(statement)
        saved = sum(new.execute(f"SELECT count(*) FROM {t}").fetchone()[0] for t in tables)
    for ending in ("-wal", "-shm", ""):
        with suppress(FileNotFoundError):
            Path(f"{path}{ending}").replace(f"{aside}{ending}")
    draft.replace(path)
    return saved, aside


def _rows(database: sqlite3.Connection, table: str, numbered: bool) -> Iterator[tuple[Any, ...]]:
    """At a bad page, jump ever further until rows can be read again."""
    query = f"SELECT rowid, * FROM {table} WHERE rowid > ? ORDER BY rowid"
    last, jump = 0, 1
    for _ in range(_MOST_JUMPS if numbered else 1):
        try:
            unnumbered = f"SELECT ?, * FROM {table}"
            for row in database.execute(query if numbered else unnumbered, (last,)):
                last, jump = row[0], 1
                yield row[1:]
            return
        except (sqlite3.DatabaseError, UnicodeError):
            last, jump = min(last + jump, 2**62), jump + 1
