"""Open the project that a command, or an event, is about."""

import logging
import os
from contextlib import closing
from pathlib import Path

from oldhand.cli.output import count
from oldhand.engine.core import Engine
from oldhand.errors import OldhandError
from oldhand.models.event import Event
from oldhand.settings import Settings
from oldhand.sidecar.paths import SidecarPaths
from oldhand.store.project import find_checkout, is_folder

_log = logging.getLogger(__name__)


def opened(directory: Path | None) -> closing[Engine]:
    return closing(Engine(directory or Path(), Settings.from_environment()))


def client_environment() -> dict[str, str]:
    return {"HOME": str(Path.home()), **os.environ}


def take_in_spool() -> None:
    """Hooks spool their calls while the sidecar is away or behind."""
    paths = SidecarPaths(Settings.from_environment().home)
    if paths.spooled():
        from oldhand.sidecar.dispatcher import settle

        settle(paths)


def hand_in(engine: Engine) -> bool:
    """Send the server what still waits, before a machine that may vanish ends its work."""
    if relay := engine.relay:
        try:
            relay.flush()
        except OldhandError as error:
            waiting = count(sum(relay.unsent().values()), "event")
            _log.warning("%s not sent: %s. `oldhand reflect` tries again", waiting, error)
            return False
    return True


class Router:
    """`-C` outranks an event's `cwd`. A session stays in the first project that it names."""

    def __init__(self, directory: Path | None) -> None:
        self._directory = directory
        self._engines: dict[Path, Engine] = {}
        self._sessions: dict[str, Engine] = {}
        self._default: Engine | None = None

    @property
    def engines(self) -> list[Engine]:
        return list(self._engines.values())

    def engine_for(self, event: Event) -> Engine:
        if engine := self._sessions.get(event.session):
            return engine
        if self._directory is None and is_folder(event.cwd):
            return self._sessions.setdefault(event.session, self._open(Path(event.cwd)))
        self._default = self._default or self._open(self._directory or Path())
        return self._default

    def close(self) -> None:
        for engine in self._engines.values():
            engine.close()

    def _open(self, directory: Path) -> Engine:
        root, _ = find_checkout(directory)
        if root not in self._engines:
            self._engines[root] = Engine(root, Settings.from_environment(), waits=True)
        return self._engines[root]
