"""Ask after the sidecar, stop it, or take its place."""

import contextlib
import fcntl
import http.client
import json
import os
import signal
import socket
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from oldhand.errors import OldhandError
from oldhand.hook.fallback import GRACE_SECONDS, private_folder
from oldhand.sidecar.paths import SidecarPaths

_FAILED_PINGS = 3
_LONGEST_SOCKET_PATH = 100


def ping(paths: SidecarPaths, timeout: float = 1) -> dict[str, Any] | None:
    """The sidecar's account of itself; None if there is none that works."""
    return _post(paths, "/ping", timeout)


def wait_for_start(paths: SidecarPaths) -> None:
    _wait_until(lambda: not is_held(paths.starting_lock), GRACE_SECONDS)


def stop(paths: SidecarPaths) -> bool:
    """False if none was running."""
    wait_for_start(paths)
    owner = _owner(paths)
    if owner is None:
        return False
    answered = _post(paths, "/stop", 2) is not None
    if not _wait_until(lambda: _owner(paths) != owner, 15 if answered else 1):
        _kill(paths, owner)
    return True


def take_over(paths: SidecarPaths, *, for_hooks: bool) -> bool:
    """Take the sidecar's lock for the life of this process. False if there is no need.

    A sidecar that hooks started gives way to one that the user starts.
    """
    private_folder(paths.home, "run")
    lock = os.open(paths.lock, os.O_RDWR | os.O_CREAT, 0o600)
    failed, asked_to_leave, began = 0, False, time.monotonic()
    while not _try_lock(lock):
        owner, status = _owner(paths), ping(paths)
        if status and not asked_to_leave:
            if for_hooks:
                return False
            if not status["for_hooks"]:
                raise OldhandError("a sidecar is already running; `oldhand stop` ends it")
            asked_to_leave = _post(paths, "/stop", 2) is not None
        # Without a socket it is starting or leaving, and has a while to do so.
        is_patient = not paths.socket.exists() and time.monotonic() - began < GRACE_SECONDS
        failed = 0 if status or is_patient else failed + 1
        if owner and failed >= _FAILED_PINGS:
            _kill(paths, owner)
        time.sleep(0.3)
    paths.socket.unlink(missing_ok=True)
    os.ftruncate(lock, 0)
    os.write(lock, str(os.getpid()).encode())
    return True


def is_held(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return not _try_lock(file.fileno())
    except FileNotFoundError:
        return False


def _owner(paths: SidecarPaths) -> int | None:
    """Only a process that still holds the lock, so never a stranger that got the same id."""
    written = paths.lock.read_text() if is_held(paths.lock) else ""
    return int(written) if written.isdecimal() else None


def _kill(paths: SidecarPaths, owner: int) -> None:
    if _owner(paths) == owner:
        with contextlib.suppress(ProcessLookupError):
            os.kill(owner, signal.SIGKILL)
    if not _wait_until(lambda: _owner(paths) != owner, 10):
        raise OldhandError(f"the sidecar, process {owner}, cannot be ended")


def _try_lock(file: int) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _wait_until(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True


def _post(paths: SidecarPaths, route: str, timeout: float) -> dict[str, Any] | None:
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(timeout)
            if len(bytes(paths.socket)) < _LONGEST_SOCKET_PATH:
                connection.connect(str(paths.socket))
            else:
                with contextlib.chdir(paths.run):
                    connection.connect(paths.socket.name)
            connection.sendall(f"POST {route} HTTP/1.0\r\n\r\n".encode())
            with http.client.HTTPResponse(connection) as response:
                response.begin()
                return dict(json.load(response)) if response.status == 200 else None
    except (OSError, ValueError, http.client.HTTPException):
        return None
