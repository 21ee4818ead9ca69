"""Read a client's JSON without trusting its shape: a value of the wrong type is an empty one."""

import hashlib
import json
from collections.abc import Mapping
from datetime import UTC, datetime

from oldhand.harnesses.base import Json


def string(fields: Json, *keys: str) -> str:
    """The first of the keys that holds some text."""
    return next((value for key in keys if (value := fields.get(key)) and type(value) is str), "")


def integer(value: object) -> int | None:
    return value if type(value) is int and abs(value) < 2**53 else None


def mapping(value: object) -> Json:
    return value if isinstance(value, Mapping) else {}


def mappings(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, Mapping)] if isinstance(value, list) else []


def strings(value: object) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, str) and item]


def decoded(value: object) -> Json:
    """An object, also when it was sent as JSON text."""
    if not isinstance(value, str | bytes):
        return mapping(value)
    try:
        return mapping(json.loads(value))
    except (ValueError, RecursionError):
        return {}


def texts(content: object) -> list[str]:
    """A message's content is a string, a part with `text`, or a list of those."""
    parts = content if isinstance(content, list) else [content]
    found = (part if isinstance(part, str) else string(mapping(part), "text") for part in parts)
    return [text for text in found if text]


def text_of(content: object) -> str:
    return "\n".join(texts(content))


def moment(value: object) -> datetime | None:
    """From ISO 8601 or from milliseconds."""
    try:
        if (milliseconds := integer(value)) is not None:
            whole = datetime.fromtimestamp(milliseconds // 1000, UTC)
            return whole.replace(microsecond=milliseconds % 1000 * 1000)
        if isinstance(value, str):
            time = datetime.fromisoformat(value)
            return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        pass
    return None


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:24]
