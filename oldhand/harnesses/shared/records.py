"""Read the files that a client writes. They may be huge, damaged, or still growing."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path

from oldhand.errors import OldhandError
from oldhand.text.json_fields import Json, decoded

MAX_LINE_BYTES = 64 * 1024 * 1024
"""A line may hold pictures."""
MAX_FOREIGN_LINES = 10_000
"""So many in a row without a record show that the rest is no transcript."""
_WINDOW = 256 * 1024


def records(path: Path, problems: list[str]) -> Iterator[Json]:
    """Each line's object. An unfinished last line is no damage: the client is writing it."""
    foreign = 0
    try:
        with path.open("rb") as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES + 1), b""), 1):
                if len(line) > MAX_LINE_BYTES:
                    problems.append(f"{path}:{number}: longer than {MAX_LINE_BYTES:,} bytes")
                    while line and not line.endswith(b"\n"):
                        line = file.readline(_WINDOW)
                elif line.isspace():
                    continue
                elif record := record_in(line):
                    foreign = 0
                    yield record
                elif (foreign := foreign + 1) > MAX_FOREIGN_LINES:
                    cause = f"over {MAX_FOREIGN_LINES:,} lines in a row hold no record"
                    problems.append(f"{path}:{number}: {cause}; the rest is not read")
                    return
                elif line.strip() != b"{}" and line.endswith(b"\n"):
                    problems.append(f"{path}:{number}: not a JSON object")
    except OSError as error:
        raise OldhandError(f"cannot read {path}: {error.strerror}") from None


def opening(path: Path, lines: int = 200) -> Iterator[Json]:
    """The first records; none if it is not a readable file."""
    try:
        if path.is_file():
            with path.open("rb") as file:
                for _ in range(lines):
                    if record := record_in(file.readline(16 * _WINDOW)):
                        yield record
                    if file.tell() > MAX_LINE_BYTES:
                        return
    except OSError:
        return


def first_text(path: Path, characters: int = 1_000) -> str:
    try:
        if path.is_file():
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                return file.read(characters)
    except OSError:
        pass
    return ""


def last_records(path: str, holding: str) -> Iterator[Json]:
    """Recent records that contain a text, newest first."""
    for line in reversed(ending(path, 4 * _WINDOW).split("\n")):
        if holding in line and (record := decoded(line)):
            yield record


def ending(path: str | Path, size: int = _WINDOW) -> str:
    """The last bytes of a plain file. Empty for a link, a pipe, or anything unreadable."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except (OSError, ValueError):
        return ""
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            return ""
        return os.pread(descriptor, size, max(0, status.st_size - size)).decode(errors="replace")
    except OSError:
        return ""
    finally:
        os.close(descriptor)


def with_saved_ending(preview: str, saved: Path) -> str:
    """A client shows the start of a long output and saves the rest; the error is at the end."""
    tail = ending(saved, 30_000).partition("\n")[2] if saved.is_absolute() else ""
    return f"{preview}\n[…]\n{tail}" if tail else preview


def record_in(line: bytes) -> Json:
    return decoded(line.decode("utf-8-sig", errors="replace"))
