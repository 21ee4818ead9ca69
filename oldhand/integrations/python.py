"""The Python interface: observe an event, get the injection, reflect."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from oldhand.models.event import Event
from oldhand.models.injection import Injection
from oldhand.models.memory import Memory
from oldhand.models.reflection import Reflection
from oldhand.service import Depth, Service
from oldhand.settings import Settings


class Oldhand:
    """One project's memory. Threads may share it; their calls take turns.

    `project` is any folder of the repository. `home` holds all private state, and defaults to
    `OLDHAND_HOME` or the user's data folder.
    """

    def __init__(
        self, project: str | os.PathLike[str] = ".", *, home: str | os.PathLike[str] | None = None
    ) -> None:
        settings = Settings.from_environment(Path(home) if home else None)
        self._service = Service(Path(project), settings)
        self._turn = self._service.turn

    def observe(self, event: Event | Mapping[str, object]) -> Injection:
        """Record an event, and return what to add to the agent's next model request.

        This never reflects, and never waits for a model: what a model judge finds comes with a
        later event. Raises `BadEvent` for a malformed event.
        """
        parsed = event if isinstance(event, Event) else Event.parse(event)
        with self._turn:
            return self._service.observe(parsed)

    def reflect(self, *, dry_run: bool = False) -> Reflection:
        """Learn from every finished session that has not been reflected on."""
        with self._turn:
            due = self._service.due()
            if dry_run:
                return self._service.rehearse(due)
            return self._service.reflect_and_check(due)

    def recall(self, query: str, *, limit: int = 5, depth: Depth = "shallow") -> list[Memory]:
        """Search by hand, best match first. Nothing is judged or marked as known."""
        with self._turn:
            self._service.store.glance()
            return [hit.memory for hit in self._service.search(query, limit, depth)]

    def memories(self) -> list[Memory]:
        with self._turn:
            self._service.store.refresh()
            return self._service.memories()

    def remember(self, text: str, *, type: str = "project") -> Memory:
        with self._turn:
            return self._service.remember(text, type)

    def forget(self, name: str, *, everywhere: bool = False) -> None:
        with self._turn:
            self._service.forget([name], everywhere=everywhere)

    def close(self) -> None:
        with self._turn:
            self._service.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
