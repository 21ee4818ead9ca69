"""Edit JSON, with or without comments, so that all other text stays as it was.

The standard parser reads a copy with the comments blanked out, so the offsets hold for both.
`remove` is the exact inverse of `append`, except for the white space of an empty container.
"""

import json
import re
from dataclasses import dataclass
from typing import Any

from oldhand.text.json_fields import STRING_OR_COMMENT, without_comments

Route = tuple[str | int, ...]
"""The keys and positions that lead from the top to a value."""

_BETWEEN_VALUES = re.compile(r"[\s,:]*")
_LINE_OPENING = re.compile(r"(\r?\n)?[ \t]*\Z")
_DECODER = json.JSONDecoder()


class Unreadable(ValueError):
    def __init__(self, cause: str, line: int) -> None:
        super().__init__(cause)
        self.line = line


@dataclass(frozen=True)
class _Entry:
    key: str | int
    start: int
    """Of the key, in an object."""
    value_start: int
    end: int


class Document:
    def __init__(self, text: str) -> None:
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._read(text)
        entries = self._entries(self._find(()))
        self._step = (self._indent(entries[0].start) if entries else "") or "  "
        self._is_one_line = bool(entries) and "\n" not in self.source(())

    def source(self, route: Route) -> str:
        entry = self._find(route)
        return self.text[entry.value_start : entry.end]

    def line(self, route: Route) -> int:
        return self._line_at(self._find(route).start)

    def is_empty(self, route: Route) -> bool:
        """Whether the container holds nothing, not even a comment."""
        return not self.source(route)[1:-1].strip()

    def overwrite(self, route: Route, source: str) -> None:
        entry = self._find(route)
        self._splice((entry.value_start, entry.end, source))

    def append(self, route: Route, value: object, key: str | None = None) -> None:
        container = self._find(route)
        opening, closing = container.value_start + 1, container.end - 1
        entries = self._entries(container)
        outer = self._indent(container.value_start)
        indent = self._indent(entries[-1].start) if entries else ""
        margin = self._newline + (indent if len(indent) > len(outer) else outer + self._step)
        is_empty = self.is_empty(route)
        inline = self._is_one_line if is_empty else "\n" not in self.source(route)
        item = json.dumps(value, indent=None if inline else self._step, ensure_ascii=False)
        item = item.replace("\n", margin)
        if key is not None:
            item = f"{json.dumps(key)}: {item}"

        if is_empty:
            body = item if inline else margin + item + self._newline + outer
            self._splice((opening, closing, body))
            return
        last = entries[-1].end if entries else opening
        at = self._line_opening(last, closing)
        comma = "," if entries else ""
        self._splice((last, last, comma), (at, at, (" " if inline else margin) + item))

    def remove(self, route: Route) -> None:
        container, entry = self._find(route[:-1]), self._find(route)
        entries = self._entries(container)
        position = entries.index(entry)
        before = entries[position - 1].end if position else container.value_start + 1
        start = self._line_opening(before, entry.start)
        # The line break that ends a comment has to stay, unless another takes its place.
        ends_line = re.match(r",?[ \t]*\r?\n", self.text[entry.end :])
        comments = STRING_OR_COMMENT.findall(self.text, before, entry.start)
        if comments and comments[-1].startswith("//") and not ends_line:
            start = entry.start
        cuts = [(start, entry.end, "")]
        if len(entries) > 1:
            comma = self._bare.index(",", before if entry == entries[-1] else entry.end)
            cuts.append((comma, comma + 1, ""))
        self._splice(*sorted(cuts))
        if self.is_empty(route[:-1]):
            self.overwrite(route[:-1], "[]" if isinstance(entry.key, int) else "{}")

    def _read(self, text: str) -> None:
        self.text = text
        self._bare = without_comments(text)
        try:
            self.value: Any = json.loads(self._bare)
        except json.JSONDecodeError as error:
            raise self._explain(error) from None
        except (ValueError, RecursionError):
            raise Unreadable("a value is too large or too deeply nested", 1) from None

    def _explain(self, error: json.JSONDecodeError) -> Unreadable:
        before, after = self._bare[: error.pos].rstrip(), self._bare[error.pos :]
        if before.endswith(",") and after.startswith(("}", "]")):
            return Unreadable(f"a comma before the closing {after[0]}", self._line_at(len(before)))
        if after.startswith(("<<<<<<<", "=======", ">>>>>>>")):
            return Unreadable("a merge conflict is not resolved", self._line_at(error.pos))
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        found = f"at {after[0]!r}" if after.strip() else "at the end"
        return Unreadable(
            f"not JSON: {cause[0].lower()}{cause[1:]} {found}", self._line_at(error.pos)
        )

    def _splice(self, *changes: tuple[int, int, str]) -> None:
        text = self.text
        for start, end, new in reversed(changes):
            text = text[:start] + new + text[end:]
        self._read(text)

    def _find(self, route: Route) -> _Entry:
        start = self._skip(0)
        entry = _Entry("", start, start, len(self._bare.rstrip()))
        for key in route:
            entry, *others = [inner for inner in self._entries(entry) if inner.key == key]
            if others:
                raise Unreadable(f'"{key}" appears twice', self._line_at(others[0].start))
        return entry

    def _entries(self, container: _Entry) -> list[_Entry]:
        entries: list[_Entry] = []
        bracket = self._bare[container.value_start]
        start = self._skip(container.value_start + 1)
        while bracket in "[{" and start < container.end - 1:
            key, end = (len(entries), start)
            if bracket == "{":
                key, end = _DECODER.raw_decode(self._bare, start)
            value_start = self._skip(end)
            _, end = _DECODER.raw_decode(self._bare, value_start)
            entries.append(_Entry(key, start, value_start, end))
            start = self._skip(end)
        return entries

    def _skip(self, offset: int) -> int:
        gap = _BETWEEN_VALUES.match(self._bare, offset)
        assert gap
        return gap.end()

    def _line_opening(self, start: int, end: int) -> int:
        """Where the line break and the indentation before `end` begin."""
        opening = _LINE_OPENING.search(self.text, start, end)
        assert opening
        return opening.start()

    def _indent(self, offset: int) -> str:
        line = self.text[self.text.rfind("\n", 0, offset) + 1 : offset]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _line_at(self, offset: int) -> int:
        return self.text.count("\n", 0, offset) + 1
