"""One thing that happened in a coding agent's session."""

import re
import shlex
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, field_validator

from oldhand.errors import BadEvent
from oldhand.models.injection import without_injections
from oldhand.text.secrets import redact, redact_name
from oldhand.text.trim import clean, head_and_tail, shorten

MAX_TEXT_CHARACTERS = 64_000
MAX_FILES = 1_000

Kind = Literal[
    "session_start",
    "session_end",
    "compact",
    "task",
    "plan",
    "todo",
    "message",
    "tool_call",
    "tool_result",
    "tool_failure",
    "task_done",
    "task_failed",
]
KINDS: tuple[str, ...] = get_args(Kind)


def _safe_to_keep(text: str) -> str:
    # Redact before cutting: a cut could take the half of a secret that gives it away.
    return head_and_tail(redact(without_injections(clean(text))), MAX_TEXT_CHARACTERS)


def _not_empty(name: str) -> str:
    if not name:
        raise ValueError("it must have at least 1 character")
    return name


Text = Annotated[str, AfterValidator(_safe_to_keep)]
Name = Annotated[str, Field(max_length=1_000), AfterValidator(lambda n: redact_name(clean(n)))]

TO_OLDHAND = "oldhand"
"""The `tool` of a `task` that is about the memories, and no part of the work."""


class Event(BaseModel):
    """Building one cleans and redacts its text, so no later step can store a secret."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    session: Annotated[Name, AfterValidator(_not_empty)]
    kind: Kind
    text: Text = ""
    tool: Text = ""
    command: Text = ""
    files: tuple[Text, ...] = ()
    output: Text = ""
    exit_code: int | None = None
    time: datetime | None = None
    cwd: Text = ""
    id: Name = ""
    parent: Name = ""
    """On a subagent's `session_start`: the session that it works for."""
    branch: Text = ""
    added: Text = ""
    """On an edit: the text that it put in."""
    after: Name = ""
    """On an event that was learned of late: the id of the one that it followed."""
    rewound: bool = False
    """It stands, empty, in place of the event with its id, which the user took back."""

    @property
    def is_refusal(self) -> bool:
        """The user would not let this call run. Their reason, if any, is the next `task`."""
        return self.kind == "task_failed" and bool(self.tool)

    @classmethod
    def parse(cls, fields: object) -> Self:
        """Build an event from decoded JSON, or raise `BadEvent` with the cause."""
        if not isinstance(fields, Mapping):
            raise BadEvent("an event must be a JSON object")
        try:
            return cls.model_validate({k: v for k, v in fields.items() if v is not None})
        except ValidationError as invalid:
            raise BadEvent("; ".join(map(_explain, invalid.errors()))) from None

    @field_validator("kind", "tool", mode="before")
    @classmethod
    def _any_letter_case(cls, value: object) -> object:
        # Some keys are known only by their capitals.
        return redact(clean(value)).strip().lower() if isinstance(value, str) else value

    @field_validator("command", mode="before")
    @classmethod
    def _argument_list(cls, value: object) -> object:
        if not isinstance(value, list):
            return value
        # Quotes would come between a secret and the word that gives it away.
        plain = clean(" ".join(map(str, value)))
        return plain if redact(plain) != plain else shlex.join(map(str, value))

    @field_validator("files", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        if isinstance(value, str):
            return [value] if value else []
        return value[:MAX_FILES] if isinstance(value, list) else value

    @field_validator("time", mode="before")
    @classmethod
    def _iso_8601(cls, value: object) -> object:
        if isinstance(value, str) and not re.fullmatch(r"\d{9,}(\.\d+)?", value):
            return datetime.fromisoformat(value.strip().upper()) if value.strip() else None
        return value

    @field_validator("time")
    @classmethod
    def _with_zone(cls, value: datetime | None) -> datetime | None:
        """The first and the last year stand for no time at all in Go, .NET and SQL."""
        is_real = value and 1900 <= value.year < 9000
        return value.replace(tzinfo=value.tzinfo or UTC) if value and is_real else None


def _explain(error: Mapping[str, Any]) -> str:
    field = ".".join(map(str, error["loc"])) or "event"
    if error["type"] == "missing":
        return f"`{field}` is required"
    given = shorten(redact(clean(repr(error["input"])[:10_000])), 60)
    if field == "kind":
        return f"unknown kind {given}; the kinds are {', '.join(KINDS)}"
    if field == "time":
        return f"`time` must be ISO 8601, such as 2026-03-01T09:30:00Z, not {given}"
    return f"`{field}`: {error['msg'].lower()}, not {given}"
