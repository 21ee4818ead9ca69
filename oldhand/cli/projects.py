"""Open the project that a command, or an event, is about."""

import os
from pathlib import Path

from oldhand.models.event import Event
from oldhand.service import Service
from oldhand.settings import Settings, find_home
from oldhand.sidecar.paths import SidecarPaths
from oldhand.store.project import find_checkout, folder_named


def opened(directory: Path | None) -> Service:
    return Service(directory or Path(), Settings.from_environment())


def client_environment() -> dict[str, str]:
    return {"HOME": str(Path.home()), **os.environ}


def take_in_spool() -> None:
    """Hooks spool their calls while the sidecar is away or behind."""
    paths = SidecarPaths(Settings.from_environment().home)
    if paths.spooled():
        from oldhand.sidecar.dispatcher import settle

        settle(paths)


class Router:
    """`-C` outranks an event's `cwd`. A session stays in the first project that it names."""

    def __init__(self, directory: Path | None) -> None:
        self._directory = directory
        self._services: dict[Path, Service] = {}
        self._sessions: dict[str, Service] = {}
        self._default: Service | None = None

    @property
    def services(self) -> list[Service]:
        return list(self._services.values())

    def service_for(self, event: Event) -> Service:
        if service := self._sessions.get(event.session):
            return self._surviving(service)
        if self._directory is None and (folder := folder_named(event.cwd, find_home())):
            return self._sessions.setdefault(event.session, self._open(folder))
        self._default = self._default or self._open(self._directory or Path())
        return self._surviving(self._default)

    def close(self) -> None:
        for service in self._services.values():
            service.close()

    def _surviving(self, service: Service) -> Service:
        """A worktree may be removed as its session ends. The main checkout then takes over."""
        root = service.project.root
        folder = folder_named(str(root), service.settings.home) or root
        return service if folder == root else self._services.get(folder) or self._open(folder)

    def _open(self, directory: Path) -> Service:
        root, _ = find_checkout(directory)
        if root not in self._services:
            self._services[root] = Service(root, Settings.from_environment(), waits=True)
        return self._services[root]
