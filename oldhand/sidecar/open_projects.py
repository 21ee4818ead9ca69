"""Keep few projects open at once: each holds a dozen files, and macOS allows a process 256."""

import threading
from collections.abc import Callable

MOST_OPEN = 10
_PATIENCE_SECONDS = 0.2

Closer = Callable[[], object]


class OpenProjects:
    """A project is known by the function that asks it to close."""

    def __init__(self) -> None:
        self._places = threading.Semaphore(MOST_OPEN)
        self._lock = threading.Lock()
        self._by_use: dict[Closer, None] = {}

    def enter(self, close: Closer) -> None:
        """Wait for a place, and ask those that have been idle longest to give theirs up."""
        has_place = self._places.acquire(blocking=False)
        while not has_place:
            with self._lock:
                if idlest := next(iter(self._by_use), None):
                    del self._by_use[idlest]
                    idlest()
            has_place = self._places.acquire(timeout=_PATIENCE_SECONDS)
        with self._lock:
            self._by_use[close] = None

    def touch(self, close: Closer) -> None:
        with self._lock:
            if close in self._by_use:
                self._by_use[close] = self._by_use.pop(close)

    def leave(self, close: Closer) -> None:
        with self._lock:
            self._by_use.pop(close, None)
        self._places.release()
