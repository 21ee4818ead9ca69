"""`MEMORY.md`, the table of contents of a memory folder."""

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from oldhand.errors import BadMemoryFile
from oldhand.models.memory import MEMORY_TYPES, Memory
from oldhand.store.disk import read_plain, write_atomically
from oldhand.store.files.memory_file import MAX_FILE_BYTES, decode, encode_like
from oldhand.text.trim import shorten

MAX_LINES = 199
MAX_LINE_LENGTH = 149

MARK = "<!-- Written by oldhand from the files beside it: edit those. -->"
_NAME = re.compile(r"MEMORY(\.\w+)?\.md", re.I)


def is_contents(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


def update(folder: Path, memories: Sequence[Memory], changed: Sequence[Path] = ()) -> None:
    """Rewrite a table that we wrote. In a person's own, touch only the changed files' lines."""
    path = folder / "MEMORY.md"
    if versions := amended(folder, memories, changed):
        if versions[0] != versions[1]:
            write_atomically(path, versions[1])
        return

    pages = _pages(folder, memories)
    for name in ("MEMORY.md", *(f"MEMORY.{kind}.md" for kind in MEMORY_TYPES)):
        page = folder / name
        if page.is_dir() and not page.is_symlink():
            continue
        if name not in pages:
            page.unlink(missing_ok=True)
        elif _content(page, len(pages[name])) != pages[name]:
            write_atomically(page, pages[name])


def amended(
    folder: Path, memories: Sequence[Memory], changed: Sequence[Path]
) -> tuple[bytes, bytes] | None:
    """A person's own table, as it is and as it is to be. None if the table is ours."""
    content = _content(folder / "MEMORY.md", MAX_FILE_BYTES)
    try:
        present = decode(content)
    except BadMemoryFile:
        return content, content
    if not present.strip() or MARK in present or "\n>>>>>>> " in present:
        return None
    return content, encode_like(content, _amend(present, folder, memories, changed))


def with_lines_back(
    present: bytes | None, before: bytes | None, after: bytes | None
) -> bytes | None:
    """A table that has changed since, with each line that was taken out where it stood."""
    try:
        now, old, new = (decode(v or b"").splitlines(True) for v in (present, before, after))
    except BadMemoryFile:
        return present
    counts, kept = Counter(now), set(new)
    back: dict[tuple[str, int], list[str]] = defaultdict(list)
    # A place is a line that only stands once, and how many lines lie between it and there.
    above, between = "", 0
    for line in old:
        if line not in kept and line not in counts:
            back[above, between].append(line if line.endswith("\n") else f"{line}\n")
        elif counts[line]:
            above, between = (line, 0) if counts[line] == 1 else (above, between + 1)
    above, between, lines = "", 0, back.pop(("", 0), [])
    for line in now:
        above, between = (line, 0) if counts[line] == 1 else (above, between + 1)
        following = back.pop((above, between), [])
        lines += [f"{line}\n" if following and not line.endswith("\n") else line, *following]
    # One whose place is gone is added by `update`, as any new memory's line is.
    return present and encode_like(present, "".join(lines))


def _content(page: Path, limit: int) -> bytes:
    return read_plain(page, limit) if not page.is_symlink() and page.is_file() else b""


def _pages(folder: Path, memories: Sequence[Memory]) -> dict[str, bytes]:
    by_type = {
        k: sorted(line_for(m, folder) for m in memories if m.type == k) for k in MEMORY_TYPES
    }
    sections = {kind: lines for kind, lines in by_type.items() if lines}
    pages = {}
    while 2 + sum(3 + len(lines) for lines in sections.values()) > MAX_LINES:
        kind = max(sections, key=lambda kind: len(sections[kind]))
        name, lines = f"MEMORY.{kind}.md", sections[kind]
        pages[name] = [f"# {kind.capitalize()}", MARK, "", *lines]
        sections[kind] = [f"- [All {kind} memories]({name}) — {len(lines)} entries"]
    pages["MEMORY.md"] = ["# Memory", MARK]
    for kind, lines in sections.items():
        pages["MEMORY.md"] += ["", f"## {kind.capitalize()}", "", *lines]
    return {name: "\n".join([*lines, ""]).encode(errors="replace") for name, lines in pages.items()}


def _amend(present: str, folder: Path, memories: Sequence[Memory], changed: Sequence[Path]) -> str:
    newline = "\r\n" if "\r\n" in present else "\n"
    lines = present.splitlines(keepends=True)
    by_file = {memory.file: memory for memory in memories}
    for file in changed:
        link = f"]({link_to(file, folder)})"
        if file not in by_file:
            lines = [line for line in lines if link not in line.replace("](./", "](")]
        elif link not in present:
            if lines and not lines[-1].endswith("\n"):
                lines.append(newline)
            lines.append(line_for(by_file[file], folder) + newline)
    return "".join(lines)


def line_for(memory: Memory, folder: Path) -> str:
    return _cached_line(memory.name, memory.description, memory.file, folder)


@functools.lru_cache(maxsize=100_000)  # each new memory rewrites the table of all the others
def _cached_line(name: str, description: str, file: Path, folder: Path) -> str:
    title = re.sub(r"[-_\[\]]+", " ", name).strip()
    link = link_to(file, folder)
    title = shorten(title[:1].upper() + title[1:], max(10, min(40, 120 - len(link))))
    opening = f"- [{title}]({link}) — "
    return opening + shorten(description, max(2, MAX_LINE_LENGTH - len(opening)))


def link_to(file: Path, folder: Path) -> str:
    return re.sub(r"[ ()<>\x00-\x1f]", lambda c: quote(c[0]), file.relative_to(folder).as_posix())
