"""Connect a project to a server, and disconnect it, without losing a session."""

from contextlib import closing, suppress
from dataclasses import replace

from oldhand.engine.core import Engine
from oldhand.errors import OldhandError
from oldhand.team.client.connection import Connection
from oldhand.team.client.link import Link
from oldhand.team.client.outbox import Outbox, origins_of


def connect(engine: Engine, new: Connection) -> None:
    store = engine.store
    if not store.project.is_connected:
        # What happened until now was not meant for the server, and is learned here.
        engine.reflect(engine.due(also_under_way=True))
        with closing(Outbox(store.project.state)) as outbox:
            outbox.mark_sent(origins_of(store).lengths())
    elif old := _readable(engine):
        if old.project != new.project:
            raise OldhandError(
                f"this is connected to {old.project}; run `oldhand connect --remove` first"
            )
        new = replace(new, origin=old.origin)
    new.save(store.project.connection_file)


def disconnect(engine: Engine) -> list[str]:
    """Returns the sessions that could not be sent, and were learned from here instead."""
    unsent: list[str] = []
    if not engine.settings.local and (connection := _readable(engine)):
        with closing(Link(engine, connection)) as link:
            unsent = [] if link.hand_in() else list(link.relay.unsent())
    engine.store.journal.mark_unread(unsent)
    engine.store.project.connection_file.unlink()
    if unsent:
        engine.reflect(unsent)
    return unsent


def _readable(engine: Engine) -> Connection | None:
    with suppress(OldhandError):
        return Connection.load(engine.store.project.connection_file)
    return None
