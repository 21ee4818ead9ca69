"""A project's two databases, each as an ordered list of steps. Add a step; never change one.

SQLite lets one writer in at a time. Reflection writes for long, so it has a database of its own,
and an event never waits for it.
"""

import sqlite3
from collections.abc import Sequence
from pathlib import Path

from oldhand.errors import OldhandError
from oldhand.store.database import transaction
from oldhand.store.disk import connect, explain

JOURNAL = (
    """
    CREATE TABLE sessions (
        name TEXT PRIMARY KEY,
        events INTEGER NOT NULL,
        reflected INTEGER NOT NULL DEFAULT 0,  -- how many of them reflection has read
        modelled INTEGER,                      -- and a model, or NULL if none is to
        erased INTEGER NOT NULL DEFAULT 0,     -- how many have lost their text
        last_kind TEXT NOT NULL,
        last_seen REAL NOT NULL,
        live_since REAL,                       -- NULL if all of it came from a transcript
        arm TEXT,                              -- in a holdout, memory or withheld
        attention TEXT,                        -- the recall agent's state, as JSON
        area TEXT,                             -- where it worked, as JSON
        recap TEXT,                            -- what reflection has read, in short, as JSON
        attempts INTEGER NOT NULL DEFAULT 0,   -- at reflection, since it last succeeded
        problem TEXT
    );
    CREATE INDEX sessions_due ON sessions (last_seen)
        WHERE min(reflected, ifnull(modelled, events)) < events;
    CREATE TABLE events (
        session TEXT NOT NULL,
        number INTEGER NOT NULL,
        identity TEXT,
        event TEXT NOT NULL,
        PRIMARY KEY (session, number)
    );
    CREATE UNIQUE INDEX events_once ON events (identity, session) WHERE identity IS NOT NULL;
    CREATE TABLE injections (
        session TEXT NOT NULL,
        number INTEGER,                        -- the event it rode on, or NULL while it waits
        memory TEXT NOT NULL,
        why TEXT NOT NULL,
        note TEXT NOT NULL,
        holds INTEGER NOT NULL                 -- a guard, for as long as it can stop its command
    );
    CREATE TABLE traces (session TEXT NOT NULL, trace TEXT NOT NULL);
    CREATE INDEX traces_by_session ON traces (session);
    CREATE INDEX injections_by_session ON injections (session, number);
    CREATE INDEX injections_by_memory ON injections (memory);
    CREATE TABLE transcripts (path BLOB PRIMARY KEY, stamp TEXT NOT NULL) WITHOUT ROWID;
    -- The last of each that the user was told of.
    CREATE TABLE announced (change INTEGER NOT NULL, proposal INTEGER NOT NULL);
    INSERT INTO announced VALUES (0, 0)
    """,
    "CREATE TABLE origins (session TEXT PRIMARY KEY, root TEXT NOT NULL, checkout TEXT NOT NULL)",
)

EVIDENCE = (
    """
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
    CREATE TABLE verdicts (
        memory TEXT NOT NULL,
        session TEXT NOT NULL,
        effect TEXT NOT NULL,                  -- helped, unused or hurt
        verdict TEXT NOT NULL,
        time REAL NOT NULL,
        UNIQUE (memory, session)
    );
    CREATE INDEX verdicts_in_order ON verdicts (memory);
    CREATE TABLE sayings (
        memory TEXT NOT NULL,
        session TEXT NOT NULL,
        number INTEGER NOT NULL,
        saying TEXT NOT NULL,
        UNIQUE (memory, session, number)
    );
    CREATE INDEX sayings_by_session ON sayings (session);
    CREATE TABLE proposals (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        time REAL NOT NULL,
        state TEXT NOT NULL,
        mark TEXT NOT NULL UNIQUE,
        proposal TEXT NOT NULL
    );
    CREATE INDEX proposals_by_state ON proposals (state);
    CREATE TABLE reactions (
        memory TEXT PRIMARY KEY,
        sign TEXT NOT NULL,
        liked INTEGER NOT NULL,
        example TEXT NOT NULL,
        time REAL NOT NULL
    );
    CREATE TABLE holds (
        memory TEXT NOT NULL,
        kind TEXT NOT NULL,
        digest TEXT,                           -- NULL if no change to the file lifts it
        why TEXT NOT NULL,
        terms TEXT NOT NULL,
        PRIMARY KEY (memory, kind)
    );
    CREATE TABLE checks (memory TEXT PRIMARY KEY, digest TEXT NOT NULL, citations TEXT NOT NULL);
    CREATE TABLE relations (
        one TEXT NOT NULL,
        other TEXT NOT NULL,
        digests TEXT NOT NULL,
        relation TEXT NOT NULL,
        PRIMARY KEY (one, other)
    );
    CREATE TABLE shares (memory TEXT PRIMARY KEY, share REAL NOT NULL) WITHOUT ROWID;
    CREATE TABLE noise (line TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE forgotten (mark TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE runs (id INTEGER PRIMARY KEY, time REAL NOT NULL, cause TEXT NOT NULL);
    CREATE TABLE changes (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        run INTEGER NOT NULL,
        action TEXT NOT NULL,
        memory TEXT NOT NULL,
        file TEXT NOT NULL,                    -- relative to the project's state if inside it
        before BLOB,
        after BLOB,
        applied INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX changes_by_memory ON changes (memory);
    CREATE INDEX changes_by_run ON changes (run);
    CREATE INDEX changes_pending ON changes (run) WHERE NOT applied
    """,
    "CREATE TABLE footprints (session TEXT NOT NULL UNIQUE, footprint TEXT NOT NULL)",
    """
    CREATE TABLE cues (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        memory TEXT NOT NULL UNIQUE,
        cues TEXT NOT NULL,
        breaches INTEGER NOT NULL              -- of its check, as the model last saw them
    );
    CREATE TABLE conduct (
        memory TEXT NOT NULL,
        session TEXT NOT NULL,
        broken INTEGER NOT NULL,
        UNIQUE (memory, session)
    );
    CREATE TABLE bindings (memory TEXT NOT NULL, citation TEXT, file TEXT, word TEXT);
    CREATE INDEX bindings_by_memory ON bindings (memory)
    """,
    """
    CREATE INDEX outcomes_by_session ON outcomes (session);
    CREATE INDEX verdicts_by_session ON verdicts (session);
    CREATE INDEX conduct_by_session ON conduct (session)
    """,
)


def open_database(path: Path, steps: Sequence[str]) -> sqlite3.Connection:
    try:
        database = connect(path)
        if _version(database) != len(steps):
            _upgrade(database, path, steps)
    except sqlite3.DatabaseError as error:
        raise OldhandError(f"cannot open {path}: {explain(error)}") from error
    return database


def _upgrade(database: sqlite3.Connection, path: Path, steps: Sequence[str]) -> None:
    with transaction(database):
        version = _version(database)
        if version > len(steps):
            raise OldhandError(f"{path} has format {version} and needs a newer oldhand")
        for step in steps[version:]:
            for statement in step.split(";"):
                database.execute(statement)
        database.execute(f"PRAGMA user_version = {len(steps)}")


def _version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])
