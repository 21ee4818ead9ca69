"""The Python interface: observe an event, get the injection, reflect."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from oldhand import library
from oldhand.engine.core import Engine
from oldhand.errors import BadEvent, OldhandError
from oldhand.models.event import Event
from oldhand.models.injection import Injection
from oldhand.models.memory import Memory
from oldhand.models.reflection import Reflection
from oldhand.settings import Settings
from oldhand.tools import recall

__all__ = ["BadEvent", "Event", "Injection", "Memory", "Oldhand", "OldhandError", "Reflection"]


class Oldhand:
    """One project's memory. Threads may share it; their calls take turns.

    `project` is any folder of the repository. `home` holds all private state, and defaults to
    `OLDHAND_HOME` or the user's data folder.
    """

    def __init__(
        self, project: str | os.PathLike[str] = ".", *, home: str | os.PathLike[str] | None = None
    ) -> None:
        settings = Settings.from_environment(Path(home) if home else None)
        self._engine = Engine(Path(project), settings)
        self._turn = self._engine.turn

    def observe(self, event: Event | Mapping[str, object]) -> Injection:
        """Record an event, and return what to add to the agent's next model request.

        This never reflects, and never waits for a model: what a model judge finds comes with a
        later event. Raises `BadEvent` for a malformed event.
        """
        parsed = event if isinstance(event, Event) else Event.parse(event)
        with self._turn:
            return self._engine.observe(parsed)

    def reflect(self, *, dry_run: bool = False) -> Reflection:
        """Learn from every finished session that has not been reflected on."""
        with self._turn:
            due = self._engine.due()
            if dry_run:
                return self._engine.rehearse(due)
            return self._engine.reflect(due, check_store=True)

    def recall(
        self, query: str, *, limit: int = 5, depth: recall.Depth = "shallow"
    ) -> list[Memory]:
        """Search by hand, best match first. Nothing is judged or marked as known."""
        with self._turn:
            self._engine.store.glance()
            return [hit.memory for hit in library.search(self._engine, query, limit, depth)]

    def memories(self) -> list[Memory]:
        with self._turn:
            self._engine.store.refresh()
            return library.memories(self._engine)

    def remember(self, text: str, *, type: str = "project") -> Memory:
        with self._turn:
            return library.remember(self._engine, text, type)

    def forget(self, name: str, *, everywhere: bool = False) -> None:
        with self._turn:
            library.forget(self._engine, [name], everywhere)

    def close(self) -> None:
        with self._turn:
            self._engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
