"""Writes and databases that survive a crash."""

import errno
import os
import re
import sqlite3
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from tenacity import retry, retry_if_exception, stop_after_delay, wait_random

from oldhand.errors import OldhandError
from oldhand.text.trim import visible

BUSY_SECONDS = 60

_OLDEST_SQLITE = (3, 35)  # the first with RETURNING
_DRAFT = re.compile(r"\..+\.(\d{1,7})\.tmp")
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_NO_LEAVE = (errno.EACCES, errno.EROFS)


def make_private_folder(folder: Path) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)


def is_folder(path: str) -> bool:
    """Whether these words are the full path of a folder on this machine."""
    try:
        return Path(path).is_absolute() and Path(path).is_dir()
    except (OSError, ValueError):
        return False


def read_plain(path: Path, limit: int, *, follow: bool = False) -> bytes:
    """One byte past the limit at most. A pipe or a device is refused, and by default a link."""
    if not follow and path.is_symlink():
        raise OSError(errno.ELOOP, "links are not followed", str(path))
    if not stat.S_ISREG(path.stat().st_mode):
        raise OSError(errno.EINVAL, "it is not a plain file", str(path))
    with path.open("rb") as file:
        return file.read(limit + 1)


@contextmanager
def replacing(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """A draft that takes the file's place at the end, so that no reader sees half of either."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        draft.unlink(missing_ok=True)  # a cloned repository may have put a link in its place
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write(content)


def write_privately(path: Path, content: bytes) -> None:
    """The draft has mode 0600 from its first byte, since it may hold a key."""
    with replacing(path, 0o600) as draft:
        draft.write(content)


def remove_drafts(folder: Path) -> None:
    """Those of writers that were killed."""
    for draft in folder.glob(".*.tmp") if os.name == "posix" else ():
        if writer := _DRAFT.fullmatch(draft.name):
            with suppress(OSError):
                try:
                    os.kill(int(writer[1]), 0)
                except ProcessLookupError:
                    draft.unlink()


def is_damage(error: BaseException) -> bool:
    """Whether a database holds noise. In the middle of a long text, SQLite does not notice it."""
    name = getattr(error, "sqlite_errorname", "")
    is_garbled = isinstance(error, UnicodeDecodeError) or str(error).startswith("Could not decode")
    return is_garbled or name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))


def explain(error: BaseException) -> str:
    """The cause, and for a fault of the disk the way out."""
    name, number = getattr(error, "sqlite_errorname", ""), getattr(error, "errno", None)
    if isinstance(error, sqlite3.Error) and is_damage(error):
        return (
            f"the journal or the evidence is damaged ({visible(str(error)[:60])}). "
            "The memory files are unharmed; run `oldhand repair`"
        )
    if number in _NO_ROOM or name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
        return f"{error}. The disk seems full: make room, and run this again"
    if number in _NO_LEAVE or name.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN")):
        return f"{error}. Check that it and its folder can be read and written"
    return f"cannot use the journal or the index: {error}" if name else str(error)


def is_busy(error: BaseException) -> bool:
    return isinstance(error, sqlite3.OperationalError) and "locked" in str(error)


# Switching to WAL ignores the busy timeout when two processes create a database at once.
@retry(
    retry=retry_if_exception(is_busy),
    wait=wait_random(0.01, 0.1),
    stop=stop_after_delay(BUSY_SECONDS),
    reraise=True,
)
def connect(path: Path) -> sqlite3.Connection:
    """Each statement commits by itself, outside `transaction`.

    `NORMAL` keeps every commit through a killed process, and may lose the last to a power cut.
    """
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise OldhandError(
            f"this Python has SQLite {sqlite3.sqlite_version}, and oldhand needs 3.35 or newer. "
            "Install it with a Python that has one: uv tool install --managed-python oldhand"
        )
    database = sqlite3.connect(
        path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
    )
    try:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("PRAGMA synchronous = NORMAL")
    except sqlite3.Error:
        database.close()
        raise
    return database
