"""Keep text as text: a name, a diff or a path could otherwise drive the user's terminal."""

import sys
from typing import Any, TextIO

from oldhand.text.trim import visible


class _Plain:
    def __init__(self, stream: TextIO) -> None:
        self.unguarded = stream

    def write(self, text: str) -> int:
        self.unguarded.write(visible(text))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.unguarded, name)


def guard() -> None:
    """From now on, control characters in anything printed are spelled out."""
    sys.stdout, sys.stderr = _Plain(sys.stdout), _Plain(sys.stderr)


def unguarded(stream: TextIO) -> TextIO:
    """For our own colours and progress bars."""
    return getattr(stream, "unguarded", stream)
