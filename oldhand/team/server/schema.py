"""The tables in Postgres, as ordered lists of steps. Add a step; never change one.

A project's tables are those of `store/journal/schema.py`, which explains them, and a few more.
"""

from collections.abc import Sequence

from oldhand.errors import OldhandError
from oldhand.team.server.postgres import Postgres, Schema
from oldhand.team.wire import PROJECT

_ORDER = "rowid bigint GENERATED ALWAYS AS IDENTITY"

SHARED = (
    r"""
    CREATE TABLE projects (name text PRIMARY KEY);
    CREATE TABLE tokens (
        id text PRIMARY KEY,
        hash text NOT NULL UNIQUE,
        project text REFERENCES projects,      -- NULL for a monitor
        access text NOT NULL,
        label text NOT NULL,
        rate integer NOT NULL,                 -- requests a minute
        created timestamptz NOT NULL DEFAULT now(),
        revoked timestamptz
    );
    -- Unlogged, so that counting a request waits for no disk.
    CREATE UNLOGGED TABLE requests (token text PRIMARY KEY, minute timestamptz, count integer);
    CREATE TABLE workers (id text PRIMARY KEY, seen timestamptz NOT NULL);

    CREATE FUNCTION ifnull(anycompatible, anycompatible) RETURNS anycompatible
        IMMUTABLE LANGUAGE sql AS 'SELECT coalesce($1, $2)';
    CREATE FUNCTION min(integer, integer) RETURNS integer
        IMMUTABLE LANGUAGE sql AS 'SELECT least($1, $2)';
    CREATE FUNCTION max(integer, integer) RETURNS integer
        IMMUTABLE LANGUAGE sql AS 'SELECT greatest($1, $2)';
    CREATE FUNCTION instr(text, text) RETURNS integer
        IMMUTABLE LANGUAGE sql AS 'SELECT position($2 IN $1)';
    CREATE FUNCTION instr(bytea, bytea) RETURNS integer
        IMMUTABLE LANGUAGE sql AS 'SELECT position($2 IN $1)';
    CREATE FUNCTION json_extract(text, text) RETURNS text IMMUTABLE LANGUAGE sql AS $$
        SELECT jsonb_path_query_first(replace($1, '\u0000', '\u0020')::jsonb, $2::jsonpath) #>> '{}'
    $$
    """,
)

PROJECTS = (
    f"""
    CREATE TABLE state (version bigint NOT NULL, stacks text NOT NULL);  -- one row
    INSERT INTO state VALUES (0, '{{}}');
    CREATE TABLE files (path text PRIMARY KEY, content bytea NOT NULL, time float8 NOT NULL);
    CREATE TABLE vectors (
        document bigint, embedder text, width integer NOT NULL, vector bytea NOT NULL,
        time timestamptz NOT NULL DEFAULT now(), PRIMARY KEY (document, embedder)
    );
    CREATE TABLE roots (session text PRIMARY KEY, root text NOT NULL);

    CREATE TABLE sessions (
        name text PRIMARY KEY,
        events integer NOT NULL,
        reflected integer NOT NULL DEFAULT 0,
        modelled integer,
        erased integer NOT NULL DEFAULT 0,
        last_kind text NOT NULL,
        last_seen float8 NOT NULL,
        live_since float8,
        arm text,
        attention text,
        area text,
        recap text,
        attempts integer NOT NULL DEFAULT 0,
        problem text,
        {_ORDER} UNIQUE
    );
    CREATE INDEX ON sessions (last_seen)
        WHERE least(reflected, coalesce(modelled, events)) < events;
    CREATE TABLE events (
        session text, number integer, identity text, event text NOT NULL,
        PRIMARY KEY (session, number)
    );
    CREATE UNIQUE INDEX ON events (identity, session) WHERE identity IS NOT NULL;
    CREATE TABLE injections (
        session text NOT NULL, number integer, memory text NOT NULL, why text NOT NULL,
        note text NOT NULL, holds boolean NOT NULL, {_ORDER} PRIMARY KEY
    );
    CREATE INDEX ON injections (session, number);
    CREATE INDEX ON injections (memory);
    CREATE TABLE traces (session text NOT NULL, trace text NOT NULL, {_ORDER});
    CREATE INDEX ON traces (session);

    CREATE TABLE findings (
        session text, number integer, memory text, finding text NOT NULL, {_ORDER},
        PRIMARY KEY (session, number)
    );
    CREATE INDEX ON findings (memory, rowid);
    CREATE TABLE outcomes (
        memory text, session text, outcome text NOT NULL, {_ORDER}, PRIMARY KEY (memory, session)
    );
    CREATE INDEX ON outcomes (memory, rowid);
    CREATE TABLE verdicts (
        memory text, session text, effect text NOT NULL, verdict text NOT NULL,
        time float8 NOT NULL, {_ORDER}, PRIMARY KEY (memory, session)
    );
    CREATE INDEX ON verdicts (memory, rowid);
    CREATE TABLE sayings (
        memory text, session text, number integer, saying text NOT NULL, {_ORDER},
        PRIMARY KEY (memory, session, number)
    );
    CREATE INDEX ON sayings (session);
    CREATE TABLE proposals (
        id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, time float8 NOT NULL,
        state text NOT NULL, mark text NOT NULL UNIQUE, proposal text NOT NULL
    );
    CREATE INDEX ON proposals (state, id);
    CREATE TABLE reactions (
        memory text PRIMARY KEY, sign text NOT NULL, liked boolean NOT NULL,
        example text NOT NULL, time float8 NOT NULL
    );
    CREATE TABLE holds (
        memory text, kind text, digest text, why text NOT NULL, terms text NOT NULL,
        PRIMARY KEY (memory, kind)
    );
    CREATE TABLE checks (memory text PRIMARY KEY, digest text NOT NULL, citations text NOT NULL);
    CREATE TABLE relations (
        one text, other text, digests text NOT NULL, relation text NOT NULL, {_ORDER},
        PRIMARY KEY (one, other)
    );
    CREATE TABLE shares (memory text PRIMARY KEY, share float8 NOT NULL);
    CREATE TABLE noise (line text PRIMARY KEY);
    CREATE TABLE forgotten (mark text PRIMARY KEY);
    CREATE TABLE runs (
        id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, time float8 NOT NULL,
        cause text NOT NULL
    );
    CREATE TABLE changes (
        id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, run bigint NOT NULL,
        action text NOT NULL, memory text NOT NULL, file text NOT NULL, before bytea, after bytea,
        applied boolean NOT NULL DEFAULT FALSE
    );
    CREATE INDEX ON changes (memory);
    CREATE INDEX ON changes (run);
    CREATE INDEX ON changes (run) WHERE NOT applied
    """,
    "CREATE TABLE upgrades (step text PRIMARY KEY)",
    f"CREATE TABLE footprints (session text PRIMARY KEY, footprint text NOT NULL, {_ORDER})",
    """
    CREATE TABLE cues (
        id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, memory text NOT NULL UNIQUE,
        cues text NOT NULL, breaches integer NOT NULL
    );
    CREATE TABLE conduct (
        memory text, session text, broken integer NOT NULL, PRIMARY KEY (memory, session)
    );
    CREATE TABLE bindings (memory text NOT NULL, citation text, file text, word text);
    CREATE INDEX ON bindings (memory)
    """,
    "CREATE TABLE owners (session text PRIMARY KEY, origin text NOT NULL)",
)


def prepare(postgres: Postgres) -> None:
    _upgrade(postgres.shared, SHARED)


def create_project(postgres: Postgres, name: str) -> None:
    open_project(postgres, name)
    postgres.shared.execute("INSERT INTO projects VALUES (?) ON CONFLICT DO NOTHING", (name,))


def open_project(postgres: Postgres, name: str) -> Schema:
    schema = of_project(postgres, name)
    _upgrade(schema, PROJECTS)
    return schema


def of_project(postgres: Postgres, name: str) -> Schema:
    """As it is, without an upgrade."""
    check_name(name)
    return Schema(postgres, f"oldhand_{name}")


def check_name(name: str) -> None:
    if not PROJECT.fullmatch(name):
        raise OldhandError(
            f"a project's name has up to 40 small letters, digits and hyphens, unlike {name!r}"
        )


def project_names(postgres: Postgres) -> list[str]:
    return [name for (name,) in postgres.shared.execute("SELECT name FROM projects ORDER BY name")]


def _upgrade(schema: Schema, steps: Sequence[str]) -> None:
    with schema.transaction():
        schema.lock("upgrade")
        schema.execute(f'CREATE SCHEMA IF NOT EXISTS "{schema.name}"')
        schema.execute("CREATE TABLE IF NOT EXISTS format (step integer PRIMARY KEY)")
        [(version,)] = schema.execute("SELECT count(*) FROM format")
        if version > len(steps):
            raise OldhandError(f"{schema.name} has format {version} and needs a newer oldhand")
        for number, step in enumerate(steps[version:], version + 1):
            schema.execute(step)
            schema.execute("INSERT INTO format VALUES (?)", (number,))
