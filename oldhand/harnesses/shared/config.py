"""A client's own folder, settings and instructions files."""

import itertools
import os
import re
from collections.abc import Iterable
from pathlib import Path

from oldhand.harnesses.base import Environment
from oldhand.text.json_fields import Json, decoded, mapping, strings, without_comments

_STRING = r'("(?:[^"\\\n]|\\.)*+"?)'
_LAST_COMMA = re.compile(rf"{_STRING}|,(?=\s*+[]}}])")
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.S)
_IMPORT = re.compile(r"(?<!\S)@([\w.~/][^\s,;)]*)")
_IMPORT_DEPTH = 5
_MAX_FILES = 200
_MAX_CHARACTERS = 1_000_000


def home(environment: Environment) -> Path:
    return Path(environment.get("HOME") or Path.home())


def client_folder(environment: Environment, variable: str, default: str) -> Path:
    return Path(environment.get(variable) or home(environment) / default)


def contents(path: Path) -> str:
    try:
        if not path.is_file():
            return ""
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return file.read(_MAX_CHARACTERS)
    except (OSError, ValueError):
        return ""


def settings(path: Path) -> Json:
    """JSON that may have comments and trailing commas; empty if it is missing or broken."""
    return decoded(_LAST_COMMA.sub(r"\1", without_comments(contents(path))))


def switched_off(*files: Path) -> list[str]:
    """A problem for each of these settings files that has `disableAllHooks`."""
    off = (file for file in files if settings(file).get("disableAllHooks") is True)
    return [f"hooks are switched off: remove `disableAllHooks` from {file}" for file in off]


def folder_name_for(root: Path) -> str:
    """As some clients name a project's folder among their own."""
    return re.sub(r"[^a-zA-Z0-9]", "-", str(root))[:255]


def strictness_problems(path: Path, *, comments: bool, bom: bool) -> list[str]:
    """A client may ignore, without a word, a file with what it does not take."""
    text = contents(path)
    if not comments and without_comments(text) != text:
        return [f"the client does not read {path} while it has comments: remove them"]
    if not bom and text and path.read_bytes().startswith(b"\xef\xbb\xbf"):
        return [f"the client does not read {path}: save it without a byte order mark"]
    return []


def existing(paths: Iterable[Path]) -> list[Path]:
    # Unlike `Path.is_file`, this is false for a name that is too long or a folder that is shut.
    return [path for path in dict.fromkeys(paths) if os.path.isfile(path)]  # noqa: PTH113


def confined(paths: Iterable[Path], root: Path) -> list[Path]:
    """Those that exist, without any of the checkout's that is a link out of it."""
    return existing(path for path in paths if not leads_out(path, root))


def leads_out(path: Path, root: Path) -> bool:
    return path.is_relative_to(root) and not _is_inside(path, root)


def found_in(folder: Path, pattern: str, root: Path) -> list[Path]:
    found = () if leads_out(folder, root) else itertools.islice(folder.rglob(pattern), _MAX_FILES)
    return confined(sorted(found), root)


def general_rules(folders: Iterable[Path], root: Path) -> list[Path]:
    """Those under `rules/`, except any with `paths`, which waits until such a file is touched."""
    found = (rule for folder in folders for rule in found_in(folder / "rules", "*.md", root))
    return [rule for rule in found if "\npaths:" not in frontmatter(rule)]


def context_file_names(folders: Iterable[Path], root: Path) -> list[str]:
    """`context.fileName`, from the last of these folders whose settings have it."""
    names: list[str] = []
    for file in confined((folder / "settings.json" for folder in folders), root):
        named = strings(mapping(settings(file).get("context")).get("fileName"))
        names = [n for n in named[:20] if ".." not in n and not n.startswith("/")] or names
    return names


def with_imports(paths: Iterable[Path], root: Path, environment: Environment) -> list[Path]:
    """The files that exist, and those that they pull in with `@path`."""
    found = newest = confined(paths, root)
    for _ in range(_IMPORT_DEPTH):
        named = (file for path in newest for file in _imports(path, root, environment))
        newest = [path for path in dict.fromkeys(named) if path not in found]
        newest = newest[: max(_MAX_FILES - len(found), 0)]
        found = found + newest
    return found


def _imports(path: Path, root: Path, environment: Environment) -> list[Path]:
    """A file of the checkout is not followed out of it."""
    names = _IMPORT.findall(_CODE.sub("", contents(path)))[:_MAX_FILES]
    named = (home(environment) / n[2:] if n.startswith("~/") else path.parent / n for n in names)
    tidy = existing(Path(os.path.normpath(str(file).rstrip("."))) for file in named)
    if path.is_relative_to(root):
        return [file for file in tidy if file.is_relative_to(root) and _is_inside(file, root)]
    return confined(tidy, root)


def _is_inside(path: Path, root: Path) -> bool:
    try:
        return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(root))
    except (OSError, ValueError):
        return False


def frontmatter(path: Path) -> str:
    text = contents(path)
    return text.partition("\n---")[0] if text.startswith("---") else ""
