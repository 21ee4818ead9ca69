"""Read events from JSON Lines. A bad line is reported, and the rest are still read."""

import codecs
import gzip
import io
import json
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import IO, cast

from oldhand.errors import BadEvent, OldhandError
from oldhand.models.event import Event

MAX_LINE_CHARACTERS = 16 * 1024 * 1024
MAX_NESTING = 100
MAX_FOREIGN_LINES = 10_000
"""So many in a row without a `session` show that the wrong file was given."""

STANDARD_INPUT = Path("-")
_GZIP = b"\x1f\x8b"
_ENDINGS = (".jsonl", ".jsonl.gz", ".ndjson")
_ONE_A_LINE = "write each event on one line, with no array around them, as `jq -c` does"


@dataclass(frozen=True)
class BadLine:
    source: str
    line: int
    cause: str

    def __str__(self) -> str:
        return f"{self.source}:{self.line}: {self.cause}"


def event_files(paths: Sequence[Path]) -> list[Path]:
    """Folders give their event files, by name. A missing path fails before any work is done."""
    files = []
    for path in paths:
        if path.is_dir():
            inside = sorted(p for p in path.rglob("*") if p.name.lower().endswith(_ENDINGS))
            if not inside:
                raise OldhandError(f"{path} holds no .jsonl or .jsonl.gz files")
            files += inside
        elif path == STANDARD_INPUT or path.exists():
            files.append(path)
        else:
            raise OldhandError(f"{path}: no such file")
    return files


def read_file(path: Path) -> Iterator[Event | BadLine]:
    from_input = path == STANDARD_INPUT
    with nullcontext(sys.stdin.buffer) if from_input else path.open("rb") as source:
        yield from read(cast(io.BufferedReader, source), "<stdin>" if from_input else str(path))


def read(source: io.BufferedReader, name: str) -> Iterator[Event | BadLine]:
    """Yields each line as soon as it arrives, so that a live producer gets its answer."""
    number = foreign = 0
    try:
        text = _as_text(source)
        while line := text.readline(MAX_LINE_CHARACTERS + 1):
            number += 1
            try:
                if len(line) > MAX_LINE_CHARACTERS:
                    cause = f"the line is longer than {MAX_LINE_CHARACTERS:,} characters"
                    yield BadLine(name, number, cause)  # at once: the line may never end
                    while line and not line.endswith("\n"):
                        line = text.readline(MAX_LINE_CHARACTERS)
                    continue
                # Files joined with `cat` have a byte order mark at each seam.
                if not (line := line.removeprefix("\ufeff").strip()):
                    continue
                foreign = 0 if '"session"' in line else foreign + 1
                if foreign > MAX_FOREIGN_LINES:
                    cause = f"over {MAX_FOREIGN_LINES:,} lines in a row have no `session`"
                    yield BadLine(name, number, f"{cause}; the rest is not read")
                    break
                yield parse_line(line)
            except BadEvent as error:
                yield BadLine(name, number, str(error))
        text.detach()
    except (EOFError, zlib.error, gzip.BadGzipFile, UnicodeError) as error:
        yield BadLine(name, number + 1, f"the file is cut short or damaged: {error}")


def parse_line(line: str) -> Event:
    try:
        line.encode()
    except UnicodeEncodeError as error:
        raise BadEvent(f"invalid UTF-8 at column {error.start + 1}") from None
    try:
        fields = json.loads(line)
    except json.JSONDecodeError as error:
        advice = f"; {_ONE_A_LINE}" if line in ("[", "{") else ""
        raise BadEvent(f"not JSON: {error.msg}: column {error.colno}{advice}") from None
    except RecursionError:
        raise BadEvent(f"nested deeper than {MAX_NESTING} levels") from None
    except ValueError:
        raise BadEvent("a number is too long") from None
    if _is_too_deep(fields):
        raise BadEvent(f"nested deeper than {MAX_NESTING} levels")
    return Event.parse(fields)


def _is_too_deep(value: object) -> bool:
    level = [value]
    for _ in range(MAX_NESTING):
        level = [
            child
            for parent in level
            if isinstance(parent, (dict, list))
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, (dict, list))
        ]
        if not level:
            return False
    return True


def _as_text(source: io.BufferedReader) -> io.TextIOWrapper:
    unpacked = gzip.GzipFile(fileobj=source) if source.peek(2).startswith(_GZIP) else source
    wide = unpacked.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    # Bad bytes become lone surrogates, which `parse_line` reports with their place.
    encoding, errors = ("utf-16", "surrogatepass") if wide else ("utf-8", "surrogateescape")
    return io.TextIOWrapper(cast(IO[bytes], unpacked), encoding, errors, newline=None)
