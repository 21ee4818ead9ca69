"""OpenCode keeps all sessions in one SQLite file. We call each one `opencode.db/<its id>`."""

import logging
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from oldhand.errors import OldhandError
from oldhand.harnesses.shared.records import first_text
from oldhand.text.json_fields import Json, decoded

_log = logging.getLogger(__name__)


def find(folder: Path) -> Iterator[tuple[Path, str]]:
    for file in sorted(folder.glob("opencode*.db")):
        try:
            with _opened(file) as database:
                rows = database.execute("SELECT id, directory FROM session ORDER BY id").fetchall()
        except OldhandError as error:  # the other clients' history is still worth having
            _log.warning("%s", error)
            continue
        yield from ((file / str(name), str(directory)) for name, directory in rows)


def split(path: Path) -> tuple[Path, str]:
    """The file, and the session that the path names in it, if any."""
    return (path.parent, path.name) if path.parent.is_file() else (path, "")


def recognises(path: Path) -> bool:
    file, _ = split(path)
    if first_text(file).startswith("SQLite format 3"):
        with suppress(OldhandError), _opened(file) as database:
            database.execute("SELECT message_id, session_id, data FROM part LIMIT 0")
            return True
    return False


def last_written(path: Path) -> float | None:
    """The file's own time does not tell, since new rows wait in a log beside it."""
    file, name = split(path)
    rows = "FROM part WHERE session_id = ?" if name else "FROM part"
    with suppress(OldhandError), _opened(file) as database:
        query = f"SELECT CAST(max(time_updated) AS REAL) / 1000 {rows}"
        return float(database.execute(query, [name] if name else []).fetchone()[0] or 0)
    return None


def sessions(path: Path) -> Iterator[Json]:
    """The one that the path names, or else all, as `opencode export` would print them."""
    file, wanted = split(path)
    with _opened(file) as database:
        parents = dict(database.execute("SELECT id, parent_id FROM session").fetchall())
        query = (
            "SELECT id, directory, revert FROM session WHERE ? IN ('', id) ORDER BY time_created"
        )
        for name, directory, revert in database.execute(query, [wanted]).fetchall():
            info = {"id": name, "directory": directory, "revert": decoded(revert)}
            info["parentID"] = _topmost(parents, name)
            yield {"info": info, "messages": _messages(database, name)}


def _topmost(parents: dict[str, str | None], name: str) -> str:
    """Empty for a session without a parent."""
    chain = [name]
    while (parent := parents.get(chain[-1])) and parent not in chain:
        chain.append(parent)
    return chain[-1] if len(chain) > 1 else ""


def _messages(database: sqlite3.Connection, session: str) -> list[Json]:
    parts = defaultdict(list)
    query = "SELECT message_id, data FROM part WHERE session_id = ? ORDER BY id"
    for message, data in database.execute(query, [session]):
        parts[message].append(decoded(data))
    query = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id"
    return [
        {"info": {**decoded(data), "id": name}, "parts": parts[name]}
        for name, data in database.execute(query, [session])
    ]


@contextmanager
def _opened(file: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(f"{file.absolute().as_uri()}?mode=ro", uri=True)) as database:
            database.text_factory = lambda text: text.decode(errors="replace")
            yield database
    except (sqlite3.Error, UnicodeError) as error:
        raise OldhandError(f"cannot read {file}: {error}") from None
