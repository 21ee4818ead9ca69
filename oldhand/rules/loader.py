"""The rules in force: ours, under the user's and a project's. Each is loaded when it is needed."""

import functools
import logging
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError
from ruamel.yaml import YAML

from oldhand.errors import OldhandError
from oldhand.llm.fence import fenced
from oldhand.rules import files, moves
from oldhand.rules.files import Condition as Condition
from oldhand.rules.files import Origin, RuleFile
from oldhand.rules.schemas import audit, reflection, statements  # noqa: F401 (they add rules)
from oldhand.rules.schemas.base import Rule
from oldhand.store.files.folders import stamp_of
from oldhand.text.trim import one_line

R = TypeVar("R", bound=Rule)

_MAX_FILES = 100
_FOLDER = Path(__file__).parent
_FIRST = ("reflecting", "extracting", "attending", "choosing", "applying")
"""These set the scene for the others, which follow by name."""
_WHEN_ADDED: dict[Condition, tuple[str, ...]] = {
    "always": ("commands", "stacks", "symptoms"),
    "recall": ("acts", "citations", "handover", "recall"),
    "task": ("dates", "evolution", "pasted", "statements", "summaries", "workflows"),
    "failure": ("lessons", "recurrence"),
    "injection": ("verdicts",),
    "anomaly": ("anomalies", "audit", "pairs", "staleness"),
    "seeding": ("seeding",),
}
"""When a model is given the prose that users add under a name that has only thresholds."""

_log = logging.getLogger(__name__)


class RuleBook:
    """A file that cannot be used is reported in `problems`, and the rule stays as it was.

    A key or a rule that this version lacks is only left out, and named in `warnings`.
    """

    def __init__(self, added: Sequence[RuleFile] = (), problems: Sequence[str] = ()) -> None:
        self.layers: dict[str, list[RuleFile]] = {n: [*ours] for n, ours in _built_in().items()}
        self.problems = list(problems)
        self.warnings: list[str] = []
        self._loaded: dict[type[Rule], Rule] = {}
        for file in added:
            try:
                self._add(file)
            except OldhandError as error:
                self.problems.append(str(error))

    def load(self, rule: type[R]) -> R:
        if rule not in self._loaded:
            layers = self.layers[rule.name]
            is_shared = layers[-1].origin == "built in" and self is not _plain()
            self._loaded[rule] = _plain().load(rule) if is_shared else _validate(rule, layers)
        loaded: Any = self._loaded[rule]
        return loaded  # type: ignore[no-any-return]

    def when(self, name: str) -> str:
        return next((file.when for file in reversed(self.layers[name]) if file.when), "always")

    def with_file(self, file: RuleFile) -> "RuleBook":
        added = (f for layers in self.layers.values() for f in layers if f.origin != "built in")
        return RuleBook([*(f for f in added if f.path != file.path), file])

    def _add(self, file: RuleFile) -> None:
        rest, moved = moves.split(file)
        rule = _schema(file.name)
        gone = sorted(rest.keys - set(rule.model_fields if rule else ()), key=str)
        # Prose by itself is a rule of the user's own. With settings, it was about one of ours.
        stands = file.name in _built_in() or not (
            file.keys or (file.replaces_prose and file.name not in self.layers)
        )
        kept = [rest.without(gone)] if stands else []
        for part in (*moved, *kept):
            self._check(part)
        for part in moved:  # below a file of the same origin that uses the key's new place
            layers = self.layers[part.name]
            same = (at for at, layer in enumerate(layers) if layer.origin == part.origin)
            layers.insert(next(same, len(layers)), part)
        for part in kept:
            self.layers.setdefault(part.name, []).append(part)
        names = ", ".join(f"`{key}`" for key in gone)
        if not stands and (gone or rest.prose):
            self.warnings.append(f"{file.path}: there is no rule `{file.name}`: {names or 'prose'}")
        elif gone:
            self.warnings.append(f"{file.path}: the rule `{file.name}` has no setting {names}")

    def _check(self, file: RuleFile) -> None:
        rule = _schema(file.name)
        try:
            if rule:
                _validate(rule, [*self.layers[file.name], file])
            for given in (file.settings, file.add) if rule and file.origin == "repository" else ():
                files.check_numbers(_thresholds(file.name), given)
        except ValidationError as invalid:
            first = invalid.errors()[0]
            place = ".".join(map(str, first["loc"]))
            raise OldhandError(f"{file.path}: `{place}`: {first['msg'].lower()}") from None
        except ValueError as error:
            raise OldhandError(f"{file.path}: {error}") from None


def load(rule: type[R]) -> R:
    return in_force().load(rule)


def for_model(conditions: Collection[Condition]) -> list[str]:
    """The rules that have prose and whose `when` is among these, `always` being one like the rest.

    Ours come first, in a fixed order, so that a provider's cache of the prompt holds.
    """
    book = in_force()
    return [name for name in book.layers if book.when(name) in conditions and prose(name)]


def on_request() -> dict[str, str]:
    """The title of each rule that a model can ask for, by name."""
    return {name: _title(name) for name in in_force().layers if prose(name)}


def prose(name: str) -> str:
    """What a model is told."""
    parts: list[str] = []
    for file in in_force().layers[name]:
        if file.origin == "repository":
            parts.append(fenced("the repository's notes", file.prose[:4_000]) if file.prose else "")
        else:
            parts = [*([] if file.replaces_prose else parts), file.prose]
    return "\n\n".join(filter(None, parts))


def in_force() -> RuleBook:
    return _current.get() or _plain()


@contextmanager
def using(book: RuleBook) -> Iterator[None]:
    token = _current.set(book)
    try:
        yield
    finally:
        _current.reset(token)


def from_folders(folders: Mapping[Origin, Path]) -> RuleBook:
    """The same book for as long as no file in them changes."""
    found = (
        (path, origin, stamp_of(str(path)))
        for origin, folder in folders.items()
        if folder.is_dir()
        for path in sorted(folder.iterdir())[:_MAX_FILES]
        if path.suffix.lower() == ".md" and path.stem.lower() != "readme"
    )
    return _book_of(tuple(found))


def _title(name: str) -> str:
    """Never in a repository's words, which reach a model only inside a fence."""
    text = ""
    for file in in_force().layers[name]:
        if file.origin != "repository":
            text = file.prose if file.replaces_prose else f"{text}\n{file.prose}"
    heading = re.search(r"^#+ +(\S.*)", text, re.M)
    return one_line(heading[1], 100) if heading else name


_current: ContextVar[RuleBook | None] = ContextVar("rules", default=None)


@functools.lru_cache(maxsize=32)
def _book_of(found: tuple[tuple[Path, Origin, str], ...]) -> RuleBook:
    added, problems = [], []
    for path, origin, _ in found:
        try:
            added.append(files.read(path, origin))
        except OldhandError as error:
            problems.append(str(error))
    book = RuleBook(added, problems) if found else _plain()
    for problem in (*book.problems, *book.warnings):
        _log.warning("%s (ignored)", problem)
    return book


@functools.cache
def _plain() -> RuleBook:
    return RuleBook()


@functools.cache
def _built_in() -> dict[str, list[RuleFile]]:
    """A name has thresholds, prose or both. Thresholds are parsed only once they are needed."""
    when = {name: condition for condition, names in _WHEN_ADDED.items() for name in names}
    found = [
        RuleFile(path.stem, path, "built in", when.get(path.stem, ""))
        for path in _FOLDER.glob("thresholds/*.yaml")
    ]
    found += map(files.built_in, _FOLDER.glob("*.md"))
    names = {file.name for file in found}
    ordered = [*(name for name in _FIRST if name in names), *sorted(names - {*_FIRST})]
    return {name: [file for file in found if file.name == name] for name in ordered}


@functools.cache
def _thresholds(name: str) -> Any:
    return YAML(typ="safe").load((_FOLDER / "thresholds" / f"{name}.yaml").read_text("utf-8"))


def _schema(name: str) -> type[Rule] | None:
    """None for a rule that has only prose."""
    return next((rule for rule in Rule.__subclasses__() if rule.name == name), None)


def _validate(rule: type[R], layers: Sequence[RuleFile]) -> R:
    settings = _thresholds(rule.name)
    for file in layers:
        settings = files.overlay(settings, file.settings, appending=False)
        settings = files.overlay(settings, file.add, appending=True)
    return rule.model_validate(settings)
