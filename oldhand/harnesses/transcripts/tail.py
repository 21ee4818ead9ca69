"""Follow a transcript while its client writes it."""

import os
import stat
from collections.abc import Callable, Collection, Iterator
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

from oldhand.harnesses.shared.records import MAX_LINE_BYTES, record_in
from oldhand.harnesses.transcripts.timeline import Reader
from oldhand.models.event import Event
from oldhand.text.json_fields import moment

_STEP_BYTES = 64 * 1024
_MARK_BYTES = 256
_OLD_IN_A_ROW = 20
"""Records are only roughly in the order of their times."""


class Replaced(Exception):
    """The file no longer holds what was read from it."""


class Tail:
    """One agent's events, from the records written after `since`; without it, from all."""

    def __init__(
        self, path: Path, reader: Callable[[], Reader], agent: str, since: datetime | None
    ) -> None:
        self._path, self._agent, self._since = path, agent, since
        self._make_reader = reader
        self._reader: Reader | None = None
        self._offset, self._mark = 0, b""
        self._unfinished = 0
        """How much of the last line is known to hold no line break."""

    @property
    def rewound(self) -> Collection[str]:
        """The ids of the events that the user has taken back."""
        return self._reader.timeline(self._agent).rewound if self._reader else ()

    def read(self) -> bool:
        """Read a little. False if there was nothing new, or no file."""
        try:
            with open(self._path, "rb", opener=_without_waiting) as file:
                status = os.fstat(file.fileno())
                if not stat.S_ISREG(status.st_mode):
                    return False
                if self._reader is None:
                    self._skip_the_past(file, status.st_size)
                    self._reader = self._make_reader()
                    self._reader.timeline(self._agent)
                return self._read_lines(file, self._reader)
        except (OSError, ValueError):
            return False

    def take(self, *, has_ended: bool) -> list[Event]:
        """The events since the last call."""
        if self._reader is None:
            return []
        if has_ended:
            self._reader.finish()
        taken = {agent: timeline.take() for agent, timeline in self._reader.timelines.items()}
        # A client may write old records again, or still be copying them into a fork.
        since = self._since
        return [e for e in taken[self._agent] if not (since and e.time and e.time < since)]

    def _read_lines(self, file: BinaryIO, reader: Reader) -> bool:
        file.seek(self._offset - len(self._mark))
        if file.read(len(self._mark)) != self._mark:
            raise Replaced
        file.seek(self._offset + self._unfinished)
        piece = file.read(_STEP_BYTES)
        if (end := piece.rfind(b"\n") + 1) == 0:
            self._unfinished += len(piece)
            return bool(piece)
        if self._unfinished > MAX_LINE_BYTES:
            lines = piece[:end].split(b"\n")[1:]
        else:
            file.seek(self._offset)
            lines = file.read(self._unfinished + end).split(b"\n")
        self._move(file, self._offset + self._unfinished + end)
        for record in filter(None, map(record_in, lines)):
            reader.read(record)
        return True

    def _skip_the_past(self, file: BinaryIO, size: int) -> None:
        """Backwards from the end, so that a long past costs nothing."""
        if self._since is None:
            return
        start, old = None, 0
        for offset, line in _lines_backwards(file, size):
            start = offset + len(line) if start is None else start
            time = moment(record_in(line).get("timestamp"))
            if time and time >= self._since:
                start, old = offset, 0
            elif time and (old := old + 1) > _OLD_IN_A_ROW:
                self._move(file, start)
                return

    def _move(self, file: BinaryIO, offset: int) -> None:
        file.seek(max(offset - _MARK_BYTES, 0))
        self._offset, self._unfinished = offset, 0
        self._mark = file.read(min(offset, _MARK_BYTES))


def _lines_backwards(file: BinaryIO, size: int) -> Iterator[tuple[int, bytes]]:
    """Each whole line, with its offset. One that is too long ends the search."""
    end, window = size, _STEP_BYTES
    while end and window <= MAX_LINE_BYTES:
        start = max(end - window, 0)
        file.seek(start)
        *lines, unfinished = file.read(end - start).split(b"\n")
        if start and len(lines) < 2:
            window *= 2
            continue
        end -= len(unfinished)
        for line in reversed(lines[bool(start) :]):
            end -= len(line) + 1
            yield end, line + b"\n"
        if not start:
            return


def _without_waiting(path: str, flags: int) -> int:
    """To open a pipe would block."""
    return os.open(path, flags | os.O_NONBLOCK)
