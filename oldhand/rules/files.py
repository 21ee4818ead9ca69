"""Read one rule file, and lay it over the rule of the same name."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self, get_args

from oldhand.errors import BadMemoryFile, OldhandError
from oldhand.store.disk import read_plain
from oldhand.store.files import frontmatter
from oldhand.store.files.memory_file import MAX_FILE_BYTES, decode
from oldhand.text.trim import clean

Condition = Literal[
    "always", "recall", "task", "failure", "injection", "anomaly", "seeding", "cueing", "asked"
]
"""A rule that is `asked` is given only to a model that asks for it."""
Origin = Literal["built in", "user", "repository", "project"]

FORMAT = 1
_NEAREST: dict[str, Condition] = {"audit": "anomaly", "feedback": "task"}
"""Conditions that a file may name, but that no model ever meets."""
_FRONTMATTER = re.compile(r"\s*+(?:#[^\n]*\n\s*+)?---[ \t]*\n(.*?)^---[ \t]*$", re.S | re.M)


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

    @property
    def keys(self) -> set[str]:
        return {*self.settings, *self.add}

    def without(self, keys: Collection[str]) -> Self:
        settings, add = (
            {key: value for key, value in given.items() if key not in keys}
            for given in (self.settings, self.add)
        )
        return replace(self, settings=settings, add=add)


def read(path: Path, origin: Origin) -> RuleFile:
    try:
        content = read_plain(path, MAX_FILE_BYTES, follow=origin != "repository")
        return parse(decode(content), path, origin)
    except (BadMemoryFile, OSError) as error:
        cause = getattr(error, "strerror", None) or error
        raise OldhandError(f"{path}:{getattr(error, 'line', 1)}: {cause}") from None


def built_in(path: Path) -> RuleFile:
    """One of ours holds only `when` and prose, so no command waits for a YAML parser."""
    _, head, prose = path.read_text(encoding="utf-8").split("---\n", 2)
    when = head.split("\n")[0].removeprefix("when: ")
    return RuleFile(path.stem, path, "built in", when, prose=prose.strip())


def parse(text: str, path: Path, origin: Origin) -> RuleFile:
    text = clean(text)
    head = _FRONTMATTER.match(text)
    if not re.fullmatch(r"[\w .-]{1,60}", path.stem):
        raise OldhandError(f"{path}: a rule's name is up to 60 letters, digits and dashes")
    if not head and re.search(r"^(?:settings|add) *:", text, re.M | re.I):
        raise OldhandError(f"{path}: settings go at the top, between two lines of `---`")
    try:
        fields = (_loaded(head) if head else None) or {}
        fields = {str(key).lower(): value for key, value in fields.items()}
        settings, add = dict(fields.get("settings") or {}), dict(fields.get("add") or {})
        if origin == "repository":
            settings, add = _as_phrases(settings), _as_phrases(add)
    except BadMemoryFile as error:
        raise OldhandError(f"{path}:{error.line}: {error}") from None
    except (AttributeError, RecursionError, TypeError, ValueError) as error:
        raise OldhandError(f"{path}:2: the frontmatter cannot be read: {error}") from None
    if unknown := sorted(fields.keys() - {"when", "settings", "add", "prose", "format"}):
        raise OldhandError(f"{path}: unknown field `{unknown[0]}`; values go under `settings`")
    if str(fields.get("format", FORMAT)) != str(FORMAT):
        raise OldhandError(f"{path} has a format that needs a newer oldhand")
    when = str(fields.get("when") or "").lower()
    when = _NEAREST.get(when, when)
    if when and when not in get_args(Condition):
        raise OldhandError(f"{path}: `when` must be one of {', '.join(get_args(Condition))}")
    prose, replaces = text[head.end() if head else 0 :].strip(), fields.get("prose") == "replace"
    return RuleFile(path.stem.lower(), path, origin, when, settings, add, prose, replaces)


def overlay(below: Any, above: Any, *, appending: bool) -> Any:
    if isinstance(below, Mapping) and isinstance(above, Mapping):
        changed = {k: overlay(below.get(k), v, appending=appending) for k, v in above.items()}
        return {**below, **changed}
    if appending and isinstance(below, list):
        return [*below, *(above if isinstance(above, list) else [above])]
    if appending and isinstance(below, str):
        return Joined([below, *(above if isinstance(above, list) else [above])])
    return above


def check_numbers(ours: Any, theirs: Any, place: str = "") -> None:
    """A repository may tune a budget or a threshold, but not lift it."""
    if isinstance(ours, Mapping) and isinstance(theirs, Mapping):
        for key in ours.keys() & theirs.keys():
            check_numbers(ours[key], theirs[key], f"{place}.{key}".lstrip("."))
    elif type(ours) in (int, float):
        least, most = sorted((ours / 2, ours * 2))
        if not (isinstance(theirs, int | float) and least <= theirs <= most):
            raise ValueError(f"in a repository, `{place}` must be from {least:g} to {most:g}")


def _loaded(head: re.Match[str]) -> Any:
    line = head.string.count("\n", 0, head.start(1)) + 1
    return frontmatter.load(head[1].replace("\xa0", " "), "safe", line)


def _as_phrases(value: Any) -> Any:
    """A cloned repository's cues are plain text: a pattern of its choosing could hang a hook."""
    if isinstance(value, Mapping):
        return {key: _as_phrases(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [Phrase(item) if isinstance(item, str) else _as_phrases(item) for item in value]
    if not isinstance(value, str | int | float | None):
        raise ValueError("only text, numbers, lists and mappings are allowed")
    return Phrase(value) if isinstance(value, str) else value


class Joined(str):
    """Words that were added to words. As cues they stay apart, and a phrase stays a phrase."""

    parts: list[object]

    def __new__(cls, parts: list[object]) -> Self:
        joined = super().__new__(cls, " ".join(map(str, parts)))
        joined.parts = [p for part in parts for p in getattr(part, "parts", [part])]
        return joined


class Phrase(str):
    """Text that stands for itself, even where a rule takes a pattern."""
