"""What a connected machine and the server say to each other. It is private, and versioned."""

import functools
import hashlib
import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self, TypeVar, get_type_hints

from pydantic import BaseModel, Field, TypeAdapter, create_model, model_validator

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

F = TypeVar("F", bound=Callable[..., Any])


class Batch(BaseModel):
    """Some of one session's events, in order. Sending them again changes nothing."""

    events: Annotated[list[Event], Field(min_length=1, max_length=MAX_BATCH)]
    manner: Literal["live", "patient", "late", "past"] = "live"
    """A patient sender waits for deep searches and a model. For late events, and those from a
    transcript, nothing is recalled."""
    root: Annotated[str, Field(max_length=4_096)] = ""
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


@dataclass(frozen=True)
class Operation:
    """A function of a project's `Store` or `Engine` that a connected machine may have run."""

    function: Callable[..., Any]
    writes: bool

    @functools.cached_property
    def subject(self) -> type:
        subject: type = next(iter(self._hints.values()))
        return subject

    @functools.cached_property
    def arguments(self) -> type[BaseModel]:
        fields: dict[str, Any] = {
            name: (self._hints[name], ... if given.default is given.empty else given.default)
            for name, given in list(inspect.signature(self.function).parameters.items())[1:]
        }
        return create_model(self.function.__name__, **fields)

    @functools.cached_property
    def result(self) -> TypeAdapter[Any]:
        return TypeAdapter(self._hints["return"])

    @functools.cached_property
    def _hints(self) -> dict[str, Any]:
        return get_type_hints(self.function, include_extras=True)


OPERATIONS: dict[str, Operation] = {}


def operation(*, writes: bool = False) -> Callable[[F], F]:
    """Its name and its signature are then part of the protocol: only add to them."""

    def register(function: F) -> F:
        assert function.__name__ not in OPERATIONS
        OPERATIONS[function.__name__] = Operation(function, writes)
        return function

    return register
