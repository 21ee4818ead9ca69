"""What the commands print, and how they show progress."""

import json
import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from oldhand.cli.terminal import unguarded
from oldhand.models.memory import Memory

T = TypeVar("T")

_SECONDS_BETWEEN_LINES = 5
_FEWEST_BETWEEN_LINES = 20


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def fields(memory: Memory) -> dict[str, object]:
    shown = memory.model_dump(include={"name", "type", "description", "body"})
    return {**shown, "file": str(memory.file) if memory.file else None}


def comparing(memories: list[Memory]) -> Iterator[Memory]:
    return with_progress(memories, "memories compared", len(memories))


def with_progress(
    items: Iterable[T], unit: str, total: int | None = None, *, live: bool = True
) -> Iterator[T]:
    """A bar on a terminal; elsewhere, a line every few seconds once the work proves long."""
    if live and sys.stderr.isatty():
        counter = TextColumn("{task.completed:,} " + unit)
        columns = (BarColumn(), counter, TimeElapsedColumn())
        console = Console(file=unguarded(sys.stderr))
        with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
            task = bar.add_task("", total=total)
            for item in items:
                yield item
                bar.advance(task)
        return
    last_time, last_done = time.monotonic(), 0
    for done, item in enumerate(items, 1):
        yield item
        is_time = time.monotonic() - last_time >= _SECONDS_BETWEEN_LINES
        if is_time and done - last_done >= _FEWEST_BETWEEN_LINES:
            of = f" of {total:,}" if total else ""
            print(f"oldhand: {done:,}{of} {unit}", file=sys.stderr)
            last_time, last_done = time.monotonic(), done
