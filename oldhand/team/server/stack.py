"""The whole fleet on this machine: Postgres, Chroma, replicas and workers, all on loopback."""

import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx
from filelock import FileLock, Timeout

from oldhand.errors import OldhandError
from oldhand.store.disk import write_privately
from oldhand.team.server import vectors
from oldhand.team.server.addresses import CHROMA_URL, DATABASE_URL
from oldhand.team.server.postgres import Postgres

_FORMAT = 1
_START_SECONDS = 180
_STOP_SECONDS = 15
_CHROMA = "import sys; from chromadb.cli.cli import app; sys.argv[0] = 'chroma'; app()"


class Stack:
    """`folder` keeps the data from one run to the next. Each process has a log there."""

    def __init__(self, folder: Path, port: int = 0, variables: Mapping[str, str] = {}) -> None:
        self.folder, self.port = folder.resolve(), port or free_port()
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self._programs = find_postgres()
        self.folder.mkdir(mode=0o711, parents=True, exist_ok=True)  # Postgres may be another user
        self._lock = FileLock(self.folder / "lock")
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise OldhandError(f"a stack is already running in {self.folder}") from None
        self._card = self._read_card()
        self.url = f"http://127.0.0.1:{self.port}"
        self.chroma_url = f"http://127.0.0.1:{self._card['chroma']}"
        self.database_url = f"postgresql://oldhand:{self._card['password']}@127.0.0.1:{self._card['postgres']}/postgres"
        self.variables = {DATABASE_URL: self.database_url, CHROMA_URL: self.chroma_url, **variables}

    def start(self, replicas: int, workers: int, concurrency: int = 4) -> None:
        try:
            socket.create_server(("127.0.0.1", self.port)).close()
        except OSError as error:  # replicas would share it with another stack's
            raise OldhandError(f"cannot listen on port {self.port}: {error.strerror}") from None
        self.start_postgres()
        self.start_chroma()
        names = [self.add_replica() for _ in range(replicas)]
        self.await_nodes([*names, *(self.add_worker(concurrency) for _ in range(workers))])

    def start_postgres(self) -> None:
        data, owner = self.folder / "postgres", _owner()
        if not (data / "PG_VERSION").exists():
            self._create_database(data, owner)
        settings = ("listen_addresses=127.0.0.1", "unix_socket_directories=", "max_connections=300")
        command = [self._programs / "postgres", "-D", data, "-p", self._card["postgres"]]
        self._spawn("postgres", [*command, *(w for s in settings for w in ("-c", s))], owner)
        self._await("postgres", lambda: Postgres(self.database_url).close())

    def start_chroma(self) -> None:
        (data := self.folder / "chroma").mkdir(mode=0o700, exist_ok=True)
        place = ["--path", data, "--host", "127.0.0.1", "--port", self._card["chroma"]]
        self._spawn("chroma", [sys.executable, "-P", "-c", _CHROMA, "run", *place])
        self._await("chroma", lambda: vectors.beat(self.chroma_url))

    def add_replica(self, port: int = 0) -> str:
        return self._add("replica", "serve", "--fleet", "--port", port or self.port)

    def add_worker(self, concurrency: int = 4) -> str:
        return self._add("worker", "worker", "--concurrency", concurrency)

    def await_nodes(self, names: Sequence[str]) -> None:
        for name in names:
            ready = "listening on" if name.startswith("replica") else "at a time"
            self._await(name, lambda: self.log(name).index(ready))  # noqa: B023

    def log(self, name: str) -> str:
        return (self.folder / f"{name}.log").read_text(errors="replace")

    def stop(self, *names: str) -> None:
        """By default all, and the databases last."""
        nodes = [name for name in self.processes if name not in ("postgres", "chroma")]
        for group in [names] if names else [nodes, ["chroma", "postgres"]]:
            running = [self.processes.pop(name) for name in group if name in self.processes]
            for process in running:
                process.send_signal(signal.SIGINT)
            for process in running:
                try:
                    process.wait(_STOP_SECONDS)
                except subprocess.TimeoutExpired:
                    process.kill()
                    process.wait()
        if not names:
            shutil.rmtree(self.folder / "scratch", ignore_errors=True)
            self._lock.release()

    def _add(self, kind: str, *arguments: object) -> str:
        name = next(f"{kind}-{n}" for n in range(1, 10_000) if f"{kind}-{n}" not in self.processes)
        self._spawn(name, [sys.executable, "-P", "-m", "oldhand", *arguments])
        return name

    def _spawn(self, name: str, command: Sequence[object], owner: Mapping[str, Any] = {}) -> None:
        (scratch := self.folder / "scratch").mkdir(mode=0o700, exist_ok=True)
        own = {"ANONYMIZED_TELEMETRY": "False", "TMPDIR": str(scratch), **self.variables}
        log = os.open(self.folder / f"{name}.log", os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
        try:
            self.processes[name] = subprocess.Popen(
                list(map(str, command)),
                cwd=self.folder,
                env=_plain_environment() if name == "postgres" else os.environ | own,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=0,  # Ctrl-C reaches us, and we stop them in order
                **owner,
            )
        finally:
            os.close(log)

    def _await(self, name: str, check: Callable[[], object]) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while self.processes[name].poll() is None and time.monotonic() < deadline:
            with suppress(OldhandError, httpx.HTTPError, ValueError):
                check()
                return
            time.sleep(0.1)
        raise OldhandError(f"{name} did not start: {self.log(name).strip()[-500:]}")

    def _create_database(self, data: Path, owner: Mapping[str, Any]) -> None:
        password = self.folder / "password"
        write_privately(password, self._card["password"].encode())
        data.mkdir(mode=0o700, exist_ok=True)
        for path in (data, password) if owner else ():
            os.chown(path, owner["user"], owner["group"])
        flags = ["-U", "oldhand", "-A", "scram-sha-256", "-E", "UTF8", "--locale=C", "--no-sync"]
        done = subprocess.run(
            [self._programs / "initdb", "-D", data, f"--pwfile={password}", *flags],
            cwd="/",
            env=_plain_environment(),
            capture_output=True,
            text=True,
            **owner,
        )
        password.unlink()
        if done.returncode:
            hint = " As root, the folder must be one that other users can reach." * bool(owner)
            raise OldhandError(f"cannot create the database: {done.stderr.strip()}.{hint}")

    def _read_card(self) -> dict[str, Any]:
        file = self.folder / "stack.json"
        if not file.exists():
            ports = {"postgres": free_port(), "chroma": free_port()}
            card = {"format": _FORMAT, "password": secrets.token_hex(16), **ports}
            write_privately(file, json.dumps(card).encode())
        try:
            card = dict(json.loads(file.read_bytes()))
        except (TypeError, ValueError) as error:
            raise OldhandError(f"{file} is damaged: {error}") from None
        if card.get("format") != _FORMAT:
            raise OldhandError(f"{file} has a format that needs a newer oldhand")
        return card


def find_postgres() -> Path:
    """Debian keeps the server's programs off the path."""
    debians = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=_major, reverse=True)
    if found := shutil.which("initdb") or next(iter(debians), None):
        return Path(found).resolve().parent
    raise OldhandError(
        "Postgres is not installed: `apt-get install postgresql`, or put conda-forge's or "
        "Homebrew's `postgresql` on the path"
    )


def free_port() -> int:
    """Below the range that the system gives to outgoing connections, so that it stays free."""
    while True:
        with (
            suppress(OSError),
            socket.create_server(("127.0.0.1", port := 20_000 + secrets.randbelow(12_000))),
        ):
            return port


def _major(program: Path) -> float:
    return float(program.parts[-3])


def _plain_environment() -> dict[str, str]:
    return {"PATH": os.environ.get("PATH", os.defpath), "LC_ALL": "C"}


def _owner() -> dict[str, Any]:
    """Postgres refuses to run as root."""
    if os.geteuid():
        return {}
    import pwd

    names = {user.pw_name: user for user in pwd.getpwall()}
    user = names.get("postgres") or names["nobody"]
    return {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
