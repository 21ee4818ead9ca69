"""The journal's tables, as an ordered list of steps. Add a step; never change one."""

import sqlite3
from pathlib import Path

from oldhand.errors import OldhandError
from oldhand.store.disk import connect, transaction

_STEPS = (
    """
    CREATE TABLE sessions (
        name TEXT PRIMARY KEY,
        events INTEGER NOT NULL,
        reflected INTEGER NOT NULL DEFAULT 0,  -- how many of them reflection has read
        last_kind TEXT NOT NULL,
        last_seen REAL NOT NULL,
        attention TEXT,                        -- the recall agent's state, as JSON
        area TEXT                              -- where it worked, as JSON
    );
    CREATE INDEX sessions_due ON sessions (last_seen) WHERE reflected < events;
    CREATE TABLE events (
        session TEXT NOT NULL,
        number INTEGER NOT NULL,
        identity TEXT,
        event TEXT NOT NULL,
        PRIMARY KEY (session, number)
    );
    CREATE UNIQUE INDEX events_once ON events (session, identity) WHERE identity IS NOT NULL;
    CREATE TABLE injections (
        session TEXT NOT NULL,
        number INTEGER NOT NULL,
        memory TEXT NOT NULL,
        why TEXT NOT NULL,
        note TEXT NOT NULL
    );
    CREATE INDEX injections_by_session ON injections (session);
    CREATE INDEX injections_by_memory ON injections (memory);
    CREATE TABLE findings (
        session TEXT NOT NULL,
        number INTEGER NOT NULL,
        memory TEXT,                           -- NULL while it waits to recur
        finding TEXT NOT NULL,
        UNIQUE (session, number)
    );
    CREATE INDEX findings_by_memory ON findings (memory);
    CREATE TABLE outcomes (
        memory TEXT NOT NULL,
        session TEXT NOT NULL,
        outcome TEXT NOT NULL,
        UNIQUE (memory, session)
    );
    CREATE INDEX outcomes_in_order ON outcomes (memory);
    CREATE TABLE noise (line TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE forgotten (mark TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE runs (id INTEGER PRIMARY KEY, time REAL NOT NULL, cause TEXT NOT NULL);
    CREATE TABLE changes (
        run INTEGER NOT NULL,
        action TEXT NOT NULL,
        memory TEXT NOT NULL,
        file TEXT NOT NULL,                    -- relative to the project's state if inside it
        before BLOB,
        after BLOB,
        applied INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX changes_by_memory ON changes (memory);
    CREATE INDEX changes_pending ON changes (run) WHERE NOT applied
    """,
)


def open_journal(path: Path) -> sqlite3.Connection:
    try:
        database = connect(path)
        if _version(database) != len(_STEPS):
            _upgrade(database, path)
    except sqlite3.DatabaseError as error:
        raise OldhandError(
            f"cannot open the journal {path}: {error}. The memory files are unharmed; "
            "move the journal aside to start a new one"
        ) from error
    return database


def _upgrade(database: sqlite3.Connection, path: Path) -> None:
    with transaction(database):
        version = _version(database)
        if version > len(_STEPS):
            raise OldhandError(f"{path} has format {version} and needs a newer oldhand")
        for step in _STEPS[version:]:
            for statement in step.split(";"):
                database.execute(statement)
        database.execute(f"PRAGMA user_version = {len(_STEPS)}")


def _version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])
