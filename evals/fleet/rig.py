"""A scratch stack, its projects, and machines connected to them."""

import itertools
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evals.fleet import books
from evals.quality.data import Session, recordings, sessions_in
from oldhand import Event
from oldhand.team.client.connection import Connection
from oldhand.team.client.http import Client
from oldhand.team.server import schema
from oldhand.team.server.postgres import Postgres, Schema
from oldhand.team.server.stack import Stack
from oldhand.team.server.tokens import Tokens
from oldhand.team.wire import MAX_BATCH, Batch

Result = dict[str, Any]
OLDHAND = [sys.executable, "-m", "oldhand"]


@dataclass(frozen=True)
class Options:
    data: Path
    sessions: int
    delay: float

    def largest_project(self) -> list[Session]:
        return max(map(sessions_in, recordings(self.data).values()), key=len)


@dataclass(frozen=True)
class Project:
    name: str
    token: str
    database: Schema
    url: str

    def load(self, sessions: list[Session], part: slice = slice(None)) -> None:
        """Record this part of each session, without recall."""
        with closing(Client(Connection(self.url, self.token))) as client:
            for session in sessions:
                events = [Event.parse(event) for event in numbered(session)[part]]
                for at in range(0, len(events), MAX_BATCH):
                    client.send(
                        Batch(events=events[at : at + MAX_BATCH], manner="late"), hurried=False
                    )

    def connect(self, command: list[str], variables: dict[str, str]) -> None:
        environment = os.environ | variables | {"OLDHAND_TOKEN": self.token}
        subprocess.run(
            [*command, "connect", self.url], env=environment, check=True, stdout=subprocess.DEVNULL
        )


class Rig:
    def __init__(self, stack: Stack, postgres: Postgres) -> None:
        self.stack, self.postgres = stack, postgres
        self._numbers = itertools.count(1)

    def project(self) -> Project:
        name = f"trial-{next(self._numbers)}"
        _, token = Tokens(self.postgres).create(name, "write", rate=10**9)
        database = schema.of_project(self.postgres, name)
        books.open_in(database)
        return Project(name, token, database, self.stack.url)

    def machine(self, name: str) -> tuple[list[str], dict[str, str]]:
        """The command and the variables of a new checkout, with a home of its own."""
        folder = self.stack.folder / name
        subprocess.run(["git", "init", "--quiet", folder / "repo"], check=True)
        return [*OLDHAND, "-C", str(folder / "repo")], {"OLDHAND_HOME": str(folder / "home")}


@contextmanager
def rig(replicas: int, workers: int, concurrency: int = 4, **variables: str) -> Iterator[Rig]:
    with tempfile.TemporaryDirectory(prefix="oldhand-fleet-") as folder:
        Path(folder).chmod(0o711)
        stack = Stack(Path(folder), variables={"OLDHAND_HOME": f"{folder}/home", **variables})
        try:
            stack.start(replicas, workers, concurrency)
            with closing(Postgres(stack.database_url)) as postgres:
                yield Rig(stack, postgres)
        finally:
            stack.stop()


def numbered(session: Session) -> Session:
    return [{**event, "id": str(number)} for number, event in enumerate(session, 1)]


def wait_until(condition: Callable[[], object], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        try:
            if condition():
                return True
        except ConnectionError:
            pass
        time.sleep(0.1)
    return False
