"""Read JSON that others wrote without trusting it: a value of the wrong type is an empty one."""

import json
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

Json = Mapping[str, Any]

STRING_OR_COMMENT = re.compile(
    r'"(?:[^"\\\n]|\\.)*"?|(//[^\r\n]*|/\*(?s:.*?)\*/|\A\ufeff)|/\*(?s:.*)'
)
"""Its group holds a comment. A string is matched only so that its slashes are passed over."""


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


def json_object(text: str | bytes, *, strict: bool = True) -> dict[str, Any] | None:
    """None if the text is anything else. Without `strict`, strings may hold raw line breaks."""
    try:
        value = json.loads(text) if strict else json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def decoded(value: object) -> Json:
    """An object, also when it was sent as JSON text."""
    return mapping(json_object(value) if isinstance(value, str | bytes) else value)


def without_comments(text: str) -> str:
    """Spaces take their place, so that every offset still holds."""
    return STRING_OR_COMMENT.sub(lambda m: " " * len(m[0]) if m[1] else m[0], text)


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
