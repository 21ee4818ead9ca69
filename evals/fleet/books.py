"""Compare what the server holds with what was sent, and count each reflection that it commits.

The counting is done by triggers that we add, so it does not rest on the product's own word.
"""

from collections import Counter

from evals.quality.data import Session
from oldhand import Event
from oldhand.store.journal.events import Journal
from oldhand.team.server.postgres import Schema

_TRIGGERS = """
    CREATE TABLE readings (session text, judge text, first integer, last integer);
    CREATE FUNCTION note_reading() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        IF current_query() LIKE '%recap =%' THEN
            INSERT INTO readings VALUES (new.name, 'local', old.reflected, new.reflected);
        ELSE
            INSERT INTO readings VALUES (new.name, 'model', old.modelled, new.modelled);
        END IF;
        RETURN new;
    END $$;
    CREATE TRIGGER note_reading AFTER UPDATE OF reflected, modelled ON sessions
        FOR EACH ROW EXECUTE FUNCTION note_reading()
"""


def open_in(database: Schema) -> None:
    database.execute(_TRIGGERS)


def is_settled(database: Schema) -> bool:
    return not Journal(database).unread(by_model=True)


def faults(database: Schema, sessions: list[Session], judges: tuple[str, ...]) -> list[str]:
    journal, found = Journal(database), []
    for session in sessions:
        name = session[0]["session"]
        if _plain(journal.events(name)) != _plain(list(map(Event.parse, session))):
            found.append(
                f"{name}: {len(session)} events sent, {len(journal.events(name))} or others held"
            )
        for judge in judges:
            query = "SELECT first, last FROM readings WHERE session = ? AND judge = ? ORDER BY 1, 2"
            spans = database.execute(query, (name, judge)).fetchall()
            read = [number for first, last in spans for number in range(first, last)]
            if read != list(range(len(session))) or any(first >= last for first, last in spans):
                found.append(f"{name}: of {len(session)} events the {judge} judge read {spans}")
    if strangers := journal.lengths().keys() - {session[0]["session"] for session in sessions}:
        found.append(f"sessions that were never sent: {sorted(strangers)}")
    made = Counter(database.execute("SELECT memory FROM changes WHERE action = 'create'"))
    found += [f"{key} was created {times} times" for (key,), times in made.items() if times > 1]
    latest = "SELECT DISTINCT ON (file) file, after FROM changes ORDER BY file, id DESC"
    logged = {file: after for file, after in database.execute(latest) if after is not None}
    if logged != dict(database.execute("SELECT path, content FROM files")):
        found.append("the files differ from the change log")
    return found


def _plain(events: list[Event]) -> list[Event]:
    return [event.model_copy(update={"id": ""}) for event in events]
