"""A client's own folder, settings and instructions files."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from oldhand.harnesses.base import Environment, Json
from oldhand.harnesses.shared.fields import decoded

_STRING = r'("(?:[^"\\\n]|\\.)*+")'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?\*/", re.S)
_LAST_COMMA = re.compile(rf"{_STRING}|,(?=\s*[]}}])")
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.S)
_IMPORT = re.compile(r"(?<!\S)@([\w.~/][^\s,;)]*)")
_IMPORT_DEPTH = 5


def home(environment: Environment) -> Path:
    return Path(environment.get("HOME") or Path.home())


def client_folder(environment: Environment, variable: str, default: str) -> Path:
    return Path(environment.get(variable) or home(environment) / default)


def contents(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig", errors="replace") if path.is_file() else ""
    except (OSError, ValueError):
        return ""


def settings(path: Path) -> Json:
    """JSON that may have comments and trailing commas; empty if it is missing or broken."""
    return decoded(_LAST_COMMA.sub(r"\1", _COMMENT.sub(r"\1", contents(path))))


def strictness_problems(path: Path, *, comments: bool, bom: bool) -> list[str]:
    """A client may ignore, without a word, a file with what it does not take."""
    text = contents(path)
    if not comments and _COMMENT.sub(r"\1", text) != text:
        return [f"the client does not read {path} while it has comments: remove them"]
    if not bom and text and path.read_bytes().startswith(b"\xef\xbb\xbf"):
        return [f"the client does not read {path}: save it without a byte order mark"]
    return []


def existing(paths: Iterable[Path]) -> list[Path]:
    # Unlike `Path.is_file`, this is false for a name that is too long or a folder that is shut.
    return [path for path in dict.fromkeys(paths) if os.path.isfile(path)]  # noqa: PTH113


def with_imports(paths: Iterable[Path], environment: Environment) -> list[Path]:
    """The files that exist, and those that they pull in with `@path`."""
    found = newest = existing(paths)
    for _ in range(_IMPORT_DEPTH):
        named = (
            home(environment) / name[2:] if name.startswith("~/") else path.parent / name
            for path in newest
            for name in _IMPORT.findall(_CODE.sub("", contents(path)))
        )
        tidy = (Path(os.path.normpath(str(path).rstrip("."))) for path in named)
        newest = [path for path in existing(tidy) if path not in found]
        found = found + newest
    return found


def frontmatter(path: Path) -> str:
    text = contents(path)
    return text.partition("\n---")[0] if text.startswith("---") else ""
