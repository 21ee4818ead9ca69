"""The projects that one page can switch between."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from oldhand.errors import OldhandError
from oldhand.service import Service
from oldhand.settings import Settings
from oldhand.store.project import Project, every_project

_MOST_OPEN = 4


class Projects:
    """The page names one by its private folder, so it can open nothing else."""

    def __init__(self, directory: Path, settings: Settings) -> None:
        self._settings, self._lock = settings, threading.Lock()
        first = Service(directory, settings)
        self._first = first.project
        self._open = {id_of(first.project): first}

    def listing(self) -> list[dict[str, str]]:
        projects = sorted(self._known().values(), key=lambda project: str(project.root))
        names = [project.root.name for project in projects]
        return [
            {"id": id_of(project), "name": name if names.count(name) == 1 else str(project.root)}
            for project, name in zip(projects, names, strict=True)
        ]

    @contextmanager
    def opened(self, name: str) -> Iterator[Service]:
        """With no name, the one that the page was started in."""
        name = name or id_of(self._first)
        with self._lock:
            service = self._open.pop(name, None)
            if service and service.is_outdated():
                service.close()
                service = None
            self._open[name] = service = service or self._opened(name)
            if len(self._open) > _MOST_OPEN:
                self._open.pop(next(iter(self._open))).close()
            with service.turn:
                service.store.glance()
                yield service

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1].close()

    def _opened(self, name: str) -> Service:
        if (project := self._known().get(name)) is None:
            raise OldhandError("that project is gone; choose another")
        return Service(project.root, self._settings)

    def _known(self) -> dict[str, Project]:
        every = (*every_project(self._settings.home), self._first)
        return {id_of(p): p for p in every if p.root.is_dir() and p.state.is_dir()}


def id_of(project: Project) -> str:
    return f"{project.state.name}{'.' * bool(project.label)}{project.label}"
