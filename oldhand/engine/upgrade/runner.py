"""Take the steps that a project has yet to take. Its evidence database records their names."""

from collections.abc import Iterable
from contextlib import suppress

from filelock import FileLock, Timeout

from oldhand.engine.upgrade import steps
from oldhand.errors import OldhandError
from oldhand.rules.book import RuleBook
from oldhand.store.database import Database, transaction
from oldhand.store.store import Store
from oldhand.tools.update import editing


def take_urgent_steps(store: Store, rules: RuleBook) -> None:
    """If another process is taking one, this waits for it."""
    for name in _due(store, steps.URGENT):
        with editing(store, f"upgrade: {name}") as editor:
            if name not in _taken(store):
                steps.URGENT[name](store, editor, rules)
                _record(store, [name])
    if not (store.is_shared or store.ledger.user_holds.file.exists()):
        with editing(store, "upgrade: the user's memories") as editor:
            steps.for_all_projects(store, editor, rules)
    store.glance(max_age=1)  # another process may have taken them since the store was opened


def take_slow_steps(store: Store, rules: RuleBook) -> None:
    """If another process is taking them, they are left to it."""
    if _due(store, steps.SLOW):
        with suppress(Timeout), FileLock(store.project.state / "upgrade.lock", blocking=False):
            for name in _due(store, steps.SLOW):
                steps.SLOW[name](store, rules)
                _record(store, [name])


def is_behind(database: Database) -> bool:
    """For a server, which would rather not open every project to find out."""
    return not _recorded(database).issuperset([*steps.URGENT, *steps.SLOW])


def _due(store: Store, names: Iterable[str]) -> list[str]:
    taken, known = _taken(store), [*steps.URGENT, *steps.SLOW]
    if newer := taken.difference(known):
        raise OldhandError(f"{store.project.state} needs a newer oldhand (for {min(newer)})")
    if not taken and _is_new(store):
        _record(store, known)
        return []
    return [name for name in names if name not in taken]


def _is_new(store: Store) -> bool:
    return not store.journal.latest(1) and not store.changes.last_applied()


def _taken(store: Store) -> set[str]:
    database = store.evidence_database
    if not store.is_shared:  # outside the schema, so that a read-only store still opens
        database.execute("CREATE TABLE IF NOT EXISTS upgrades (step TEXT PRIMARY KEY)")
    return _recorded(database)


def _recorded(database: Database) -> set[str]:
    return {name for (name,) in database.execute("SELECT step FROM upgrades")}


def _record(store: Store, names: Iterable[str]) -> None:
    with transaction(store.evidence_database):
        query = "INSERT INTO upgrades VALUES (?) ON CONFLICT DO NOTHING"
        store.evidence_database.executemany(query, [(name,) for name in names])
