"""Read one rule file, and lay it over the rule of the same name."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, get_args

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from oldhand.errors import BadMemoryFile, OldhandError
from oldhand.store.memory_file import MAX_FILE_BYTES, decode
from oldhand.text.trim import clean

Condition = Literal[
    "always", "recall", "task", "failure", "injection", "anomaly", "audit", "seeding", "feedback"
]
Origin = Literal["built in", "user", "repository", "project"]

FORMAT = 1
_FRONTMATTER = re.compile(r"\s*(?:#[^\n]*\n\s*)?---[ \t]*\n(.*?)^---[ \t]*$", re.S | re.M)


@dataclass(frozen=True)
class RuleFile:
    name: str
    path: Path
    origin: Origin
    when: str = ""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """These replace the values below them."""
    add: Mapping[str, Any] = field(default_factory=dict)
    """These are appended to the lists and words below them."""
    prose: str = ""
    replaces_prose: bool = False


def read(path: Path, origin: Origin) -> RuleFile:
    try:
        if origin == "repository" and path.is_symlink():
            raise OldhandError(f"{path}: links are not followed")
        with path.open("rb") as file:
            return parse(decode(file.read(MAX_FILE_BYTES + 1)), path, origin)
    except (BadMemoryFile, OSError) as error:
        raise OldhandError(f"{path}:{getattr(error, 'line', 1)}: {error}") from None


def unopened(path: Path) -> RuleFile:
    """One of ours, without its settings: parsing them all would slow every command."""
    _, head, prose = path.read_text(encoding="utf-8").split("---\n", 2)
    when = head.split("\n")[0].removeprefix("when: ")
    return RuleFile(path.stem, path, "built in", when, prose=prose.strip())


def parse(text: str, path: Path, origin: Origin) -> RuleFile:
    text = clean(text)
    head = _FRONTMATTER.match(text)
    try:
        if origin == "repository" and head and re.search(r"(?<!\S)&\w+", head[1]):
            raise ValueError("anchors are not allowed")  # they can blow a few lines up to gigabytes
        fields = (YAML(typ="safe").load(head[1]) if head else None) or {}
        fields = {str(key).lower(): value for key, value in fields.items()}
        settings, add = dict(fields.get("settings") or {}), dict(fields.get("add") or {})
    except (YAMLError, AttributeError, RecursionError, TypeError, ValueError) as error:
        line = getattr(getattr(error, "problem_mark", None), "line", 0) + 2
        cause = getattr(error, "problem", None) or error
        raise OldhandError(f"{path}:{line}: the frontmatter cannot be read: {cause}") from None
    if unknown := sorted(fields.keys() - {"when", "settings", "add", "prose", "format"}):
        raise OldhandError(f"{path}: unknown field `{unknown[0]}`; values go under `settings`")
    if str(fields.get("format", FORMAT)) != str(FORMAT):
        raise OldhandError(f"{path} has a format that needs a newer oldhand")
    when = str(fields.get("when") or "").lower()
    if when and when not in get_args(Condition):
        raise OldhandError(f"{path}: `when` must be one of {', '.join(get_args(Condition))}")
    if origin == "repository":
        settings, add = _as_phrases(settings), _as_phrases(add)
    prose, replaces = text[head.end() if head else 0 :].strip(), fields.get("prose") == "replace"
    return RuleFile(path.stem.lower(), path, origin, when, settings, add, prose, replaces)


def overlay(below: Any, above: Any, *, appending: bool) -> Any:
    if isinstance(below, Mapping) and isinstance(above, Mapping):
        changed = {k: overlay(below.get(k), v, appending=appending) for k, v in above.items()}
        return {**below, **changed}
    if appending and isinstance(below, list):
        return [*below, *(above if isinstance(above, list) else [above])]
    if appending and isinstance(below, str):
        return " ".join([below, *map(str, above if isinstance(above, list) else [above])])
    return above


def _as_phrases(value: Any) -> Any:
    """A cloned repository's cues are plain text: a pattern of its choosing could hang a hook."""
    if isinstance(value, Mapping):
        return {key: _as_phrases(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [Phrase(item) if isinstance(item, str) else _as_phrases(item) for item in value]
    return Phrase(value) if isinstance(value, str) else value


class Phrase(str):
    """Text that stands for itself, even where a rule takes a pattern."""
