"""The projects that one replica or worker has open."""

import shutil
import tempfile
import threading
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from oldhand.engine.core import Engine
from oldhand.settings import Settings
from oldhand.team.server.addresses import Addresses
from oldhand.team.server.postgres import Postgres
from oldhand.team.server.store import FleetStore

_MOST_OPEN = 128

_Key = tuple[str, str]


class Projects:
    """A project is opened once for each `lane`, so that a slow command holds up no event."""

    def __init__(self, postgres: Postgres, addresses: Addresses, settings: Settings) -> None:
        self._postgres, self._addresses, self._settings = postgres, addresses, settings
        self.scratch = Path(tempfile.mkdtemp(prefix="oldhand-fleet-")).resolve()
        self._open: dict[_Key, tuple[Engine, FleetStore]] = {}
        self._users: Counter[_Key] = Counter()
        self._opening: defaultdict[_Key, threading.Lock] = defaultdict(threading.Lock)
        self._lock = threading.Lock()

    @contextmanager
    def turn(self, project: str, lane: str) -> Iterator[tuple[Engine, FleetStore]]:
        key = (project, lane)
        with self._lock:
            self._users[key] += 1
            opening = self._opening[key]
        try:
            with opening:
                opened = self._open.get(key) or self._load(key)
            with opened[0].turn:
                yield opened
        finally:
            with self._lock:
                self._users[key] -= 1
                if key in self._open:
                    self._open[key] = self._open.pop(key)  # the latest used comes last

    def close(self) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)

    def _load(self, key: _Key) -> tuple[Engine, FleetStore]:
        embeddings, chroma = self._settings.embeddings, self._addresses.chroma
        store = FleetStore(self._postgres, key[0], embeddings, chroma, self.scratch)
        engine = Engine(store.project.root, self._settings, store=store)
        with self._lock:
            self._open[key] = engine, store
            idle = [other for other in self._open if not self._users[other]]
            surplus = [self._open.pop(k)[0] for k in idle[: max(len(self._open) - _MOST_OPEN, 0)]]
        for other in surplus:
            with other.turn:
                other.close()
        return engine, store
