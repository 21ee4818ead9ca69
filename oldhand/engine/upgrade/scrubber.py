"""Take secrets out of each kind of stored value, and leave it readable as that kind."""

import base64
import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from oldhand.errors import BadMemoryFile
from oldhand.store.files import memory_file

_REFERENCES = ("session", "parent", "id", "digest")
"""Fields by which records find each other."""


class Scrubber:
    """Puts all the text in a value through `text`. If none changes, it keeps its very bytes."""

    def __init__(self, text: Callable[[str], str]) -> None:
        self.text = text

    def json(self, stored: str) -> str:
        try:
            fields = json.loads(stored)
        except ValueError:
            return self.text(stored)
        safe = self._fields(fields)
        if safe == fields:
            return stored
        return json.dumps(safe, ensure_ascii=False, separators=(",", ":"))

    def file(self, content: bytes) -> bytes:
        try:
            text = memory_file.decode(content)
        except BadMemoryFile:
            return content
        safe = self.text(text)
        if not self._has_sound_fields(safe):
            # YAML's quoting can hide a secret from the patterns, and a marker can break it.
            with suppress(BadMemoryFile):
                memory = memory_file.parse(content, Path("memory.md"))
                fields = self._fields(memory.model_dump(mode="json"))
                return memory_file.render(memory.model_validate(fields))
        return content if safe == text else safe.encode()

    def _has_sound_fields(self, text: str) -> bool:
        try:
            fields, _ = memory_file.split(text)
        except BadMemoryFile:
            return False
        return bool(self._fields(fields) == fields)

    def _fields(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.text(value.encode(errors="replace").decode())
        if isinstance(value, list):
            return [self._fields(item) for item in value]
        if not isinstance(value, dict):
            return value
        kept = {name: value[name] for name in _REFERENCES if name in value}
        if value.get("action") == "write":  # a proposal's step holds a whole file
            kept["text"] = base64.b64encode(self.file(base64.b64decode(value["text"]))).decode()
        return {
            self._fields(name): kept[name] if name in kept else self._fields(inner)
            for name, inner in value.items()
        }
