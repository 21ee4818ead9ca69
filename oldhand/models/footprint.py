"""What one session did and what it ran into, in a form that can be counted across sessions."""

import functools
import hashlib
import re
from collections.abc import Iterable
from datetime import date, datetime
from typing import Literal

from pydantic import BaseModel

RECURRING = "recurring-"
"""Begins the id of a lesson that only states how often something has failed."""

SightingKind = Literal["rule", "shell", "error", "refusal", "file"]


class Sighting(BaseModel):
    """A session's first failure of one shape."""

    kind: SightingKind
    shape: str
    """Equal for failures that have one cause."""
    number: int
    time: datetime | None = None
    example: str
    step: str
    """What the session was doing: see `Footprint.steps`."""
    command: str = ""
    rule: str = ""
    words: list[str] = []
    """Those of the line of code that broke the rule."""
    instead: str = ""
    """The file with nearly the same name that the session went on to use."""


class Footprint(BaseModel):
    session: str
    parent: str = ""
    day: date
    steps: dict[str, int] = {}
    """With the event at which each was first taken. A step is a command's opening words, or one
    of the marks below."""
    passed: list[str] = []
    """The steps that went well at least once."""
    refused: list[str] = []
    """The commands that the user would not let run."""
    sightings: list[Sighting] = []

    def first(self, steps: Iterable[str]) -> int | None:
        """When it first took one of these steps. `go` stands for `go test` too."""
        wanted = tuple(f"{step} " for step in steps)
        return min(
            (at for step, at in self.steps.items() if f"{step} ".startswith(wanted)), default=None
        )

    def saw(self, shape: str) -> Sighting | None:
        return next((sighting for sighting in self.sightings if sighting.shape == shape), None)


@functools.lru_cache(maxsize=4096)
def identity_of(shape: str) -> str:
    return RECURRING + hashlib.sha256(shape.encode()).hexdigest()[:12]


def words_in(code: str) -> set[str]:
    return set(re.findall(r"[A-Za-z_][\w.]*", code))


OWN_SCRIPT = ":script"
ANY = ""
"""In place of a stack."""


def reading(stack: str) -> str:
    return f":read {stack}".strip()


def editing(stack: str) -> str:
    return f":edit {stack}".strip()


def doing(program: str, purpose: str) -> str:
    return f":job={program}:{purpose}"


def about_file(path: str) -> str:
    return f":file={path}"


def about_symbol(symbol: str) -> str:
    return f":symbol={symbol}"


def is_about_file(step: str) -> bool:
    return step.startswith(":file=")


def is_writing_code(steps: Iterable[str]) -> bool:
    """The step at which a linter's or a compiler's rule is broken."""
    return any(step.startswith(editing(ANY)) for step in steps)


def stack_of(step: str) -> str:
    return step.partition(" ")[2]


def file_of(step: str) -> str:
    return step.partition("=")[2]


symbol_of = file_of
