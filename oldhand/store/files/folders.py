"""List the memory files in a folder, and know when it is worth listing again."""

import errno
import os
import time
from collections.abc import Iterator
from pathlib import Path

from oldhand.store.files import contents

_SMALL = 300
"""This many files are listed in about a millisecond."""
_MAX_DEPTH = 20
_NOT_THERE = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.ENAMETOOLONG)
_REST_WHEN_TOUCHED, _REST = 10, 50
"""A large folder rests for so many times the work of listing it."""


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = str(path)
        self._real = os.path.realpath(path)
        self.stamps: dict[str, str] = {}
        """The files as last read."""
        self._listed, self._work, self._stamp = float("-inf"), 0.0, ""

    @property
    def is_small(self) -> bool:
        return len(self.stamps) <= _SMALL

    def is_due(self, max_age: float) -> bool:
        age = time.monotonic() - self._listed
        if self.is_small:
            return age >= max_age
        touched = self._stamp != stamp_of(self.path)
        return age >= self._work * (_REST_WHEN_TOUCHED if touched else _REST)

    def walk(self) -> Iterator[tuple[str, str]]:
        """Each memory file, with a stamp that changes when the file does."""
        self._stamp, started = stamp_of(self.path), time.thread_time()
        if os.path.realpath(self.path) == self._real:  # a `git pull` may have made it a link
            yield from _walk(self.path, _MAX_DEPTH)
        self._listed, self._work = time.monotonic(), min(time.thread_time() - started, 1)


def is_passed_over(name: str) -> bool:
    """Whether a file or folder of this name, in a memory folder, holds no memory."""
    return name.startswith(".") or name.lower() == "readme.md" or contents.is_contents(name)


def stamp_of(path: str) -> str:
    """Empty if nothing is there."""
    try:
        status = os.lstat(path)
    except OSError:
        return ""
    return f"{status.st_ino}:{status.st_size}:{status.st_ctime_ns}"


def _walk(folder: str, depth: int) -> Iterator[tuple[str, str]]:
    try:
        entries = os.scandir(folder)
    except OSError as error:
        if error.errno in _NOT_THERE:
            return
        raise
    with entries:
        for entry in entries:
            name = entry.name.lower()
            if is_passed_over(name):
                continue
            if entry.is_dir(follow_symlinks=False):
                yield from _walk(entry.path, depth - 1) if depth else ()
            elif name.endswith(".md") and (entry.is_symlink() or entry.is_file()):  # noqa: SIM102
                if stamp := stamp_of(entry.path):
                    yield entry.path, stamp
