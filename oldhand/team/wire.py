"""What a connected machine and the server say to each other. It is private, and versioned."""

import hashlib
import re
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, model_validator

from oldhand.models.event import Event
from oldhand.models.memory import Memory

PREFIX = "/v1/projects"
MAX_REQUEST_BYTES = 8 * 1024 * 1024
MAX_BATCH = 200
MAX_NAME_BYTES = 400
"""Postgres indexes no longer key than about 2,700 bytes."""
PROJECT = re.compile(r"[a-z0-9][a-z0-9-]{0,39}")
TOKEN = re.compile(rf"oldhand_({PROJECT.pattern}|)_[0-9a-f]{{48}}")
"""It names its project. A monitor's has none."""


class Batch(BaseModel):
    """Some of one session's events, in order. Sending them again changes nothing."""

    events: Annotated[list[Event], Field(min_length=1, max_length=MAX_BATCH)]
    manner: Literal["live", "patient", "late", "past"] = "live"
    """A patient sender waits for deep searches and a model. For late events, and those from a
    transcript, nothing is recalled."""
    root: Annotated[str, Field(max_length=4_096)] = ""
    origin: Annotated[str, Field(max_length=40, pattern=r"^[\w-]*$")] = ""
    """The machine's mark. The first release sends none."""
    can_hold: bool = False
    withheld: bool | None = None
    unheard: Annotated[list[str], Field(max_length=100)] = []
    """Memories that were sent earlier, and that the checkout kept from the agent."""

    @property
    def session(self) -> str:
        return self.events[0].session

    @model_validator(mode="after")
    def _of_one_session(self) -> Self:
        if any(event.session != self.session for event in self.events):
            raise ValueError("the events must be of one session")
        if any(not event.id or short(event.id) != event.id for event in self.events):
            raise ValueError(f"each event needs an id of at most {MAX_NAME_BYTES} bytes")
        if short(self.session) != self.session:
            raise ValueError(f"a session's name is limited to {MAX_NAME_BYTES} bytes")
        return self


class Note(BaseModel):
    memory: Memory
    why: str
    text: str
    holds: bool


class Answer(BaseModel):
    notes: list[Note] = []
    session: str = ""
    """Its name on the server, if another machine's session has its own."""


class Awaited(BaseModel):
    sessions: Annotated[list[str], Field(max_length=MAX_BATCH)] = []
    retry: bool = False
    """Also those that were given up."""


class Progress(BaseModel):
    can_write: bool
    workers: int
    waiting: list[str] = []
    """Of the sessions asked about, those that reflection is not done with."""
    failed: dict[str, str] = {}


def short(name: str) -> str:
    if len(encoded := name.encode()) <= MAX_NAME_BYTES:
        return name
    return f"{name[:60]}…{hashlib.sha256(encoded).hexdigest()[:16]}"
