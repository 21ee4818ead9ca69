"""What an engine does besides, while its project is connected."""

import logging
from contextlib import suppress
from dataclasses import replace

from oldhand.errors import OldhandError
from oldhand.models.reflection import Reflection
from oldhand.store.store import Store
from oldhand.team import wire
from oldhand.team.client import manifest
from oldhand.team.client.relay import Relay

_log = logging.getLogger(__name__)


class Copies:
    """The keys of the local files that were pushed or pulled."""

    def __init__(self, store: Store) -> None:
        self._folders = (*store.project.team_folders, store.project.private_folder)

    def __contains__(self, key: object) -> bool:
        for folder in self._folders:
            with suppress(OldhandError):  # `push` and `pull` say what is wrong with it
                if key in manifest.read(folder):
                    return True
        return False


def hand_over(
    store: Store, relay: Relay, report: Reflection, *, waits: bool, thorough: bool
) -> Reflection:
    """Let the server reflect on the report's sessions, and check what they were told.

    `thorough` sends every session, and checks every memory.
    """
    from oldhand.team.client import checkout

    sessions, held, problems = report.sessions, set(store.ledger.held("stale")), list[str]()
    if relay.problem and not thorough:
        return report  # that has been said, and the events wait
    try:
        behind = list(relay.unsent()) if thorough else []
        relay.flush(None if thorough else sessions)
        if waits or thorough:
            problems += relay.await_reflection(
                [*dict.fromkeys([*behind, *sessions])], retry=thorough
            )
        elif sessions:
            relay.client.progress(
                wire.Awaited(sessions=list(map(wire.short, sessions[-wire.MAX_BATCH :])))
            )
        told = [key for session in sessions for key in store.injections.told(session)]
        stale = checkout.check(store, relay, None if thorough else told)
    except OldhandError as error:
        stale, problems = [], [*problems, str(error)]
    for problem in problems:
        _log.warning("%s", problem)
    held_back = (f"{memory.name}: {why}" for memory, why in stale if memory.key not in held)
    return replace(
        report, problems=(*report.problems, *problems), held_back=(*report.held_back, *held_back)
    )
