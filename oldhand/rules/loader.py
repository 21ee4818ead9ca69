"""The rules in force: ours, under the user's and a project's. Each is loaded when it is needed."""

import functools
import logging
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from oldhand.errors import OldhandError
from oldhand.llm.fence import fenced
from oldhand.rules import check_schema, files, moves, reflection_schema, talk_schema  # noqa: F401 (schemas add rules)
from oldhand.rules.files import Condition as Condition
from oldhand.rules.files import Origin, RuleFile
from oldhand.rules.schema import Rule
from oldhand.store.folders import stamp_of

R = TypeVar("R", bound=Rule)

_MAX_FILES = 100

_log = logging.getLogger(__name__)


class RuleBook:
    """A file that cannot be used is reported in `problems`, and the rule stays as it was.

    A key or a rule that this version lacks is only left out, and named in `warnings`.
    """

    def __init__(self, added: Sequence[RuleFile] = (), problems: Sequence[str] = ()) -> None:
        self.layers: dict[str, list[RuleFile]] = {file.name: [file] for file in _built_in()}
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
            is_shared = len(layers) == 1 and self is not _plain()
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
        is_ours = any(built_in.name == file.name for built_in in _built_in())
        # Prose by itself is a rule of the user's own. With settings, it was about one of ours.
        stands = is_ours or not (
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
                files.check_numbers(_opened(self.layers[file.name][0].path).settings, given)
        except ValidationError as invalid:
            first = invalid.errors()[0]
            place = ".".join(map(str, first["loc"]))
            raise OldhandError(f"{file.path}: `{place}`: {first['msg'].lower()}") from None
        except ValueError as error:
            raise OldhandError(f"{file.path}: {error}") from None


def load(rule: type[R]) -> R:
    return in_force().load(rule)


def applicable(conditions: Collection[Condition]) -> list[str]:
    """The names of the rules whose `when` is among the conditions."""
    book = in_force()
    return [name for name in book.layers if book.when(name) in conditions]


def added_for(conditions: Collection[Condition]) -> list[str]:
    """Of those, the ones that are not ours. They have only prose, for a model judge."""
    layers = in_force().layers
    return [name for name in applicable(conditions) if layers[name][0].origin != "built in"]


def prose(name: str) -> str:
    """What a model judge is told."""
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
def _built_in() -> list[RuleFile]:
    return [files.unopened(path) for path in sorted(Path(__file__).parent.glob("*.md"))]


@functools.cache
def _opened(path: Path) -> RuleFile:
    return files.read(path, "built in")


def _schema(name: str) -> type[Rule] | None:
    """None for a rule that has only prose."""
    is_ours = any(file.name == name for file in _built_in())
    return next((r for r in Rule.__subclasses__() if r.name == name), None) if is_ours else None


def _validate(rule: type[R], layers: Sequence[RuleFile]) -> R:
    settings: Any = {}
    for file in (_opened(layers[0].path), *layers[1:]):
        settings = files.overlay(settings, file.settings, appending=False)
        settings = files.overlay(settings, file.add, appending=True)
    return rule.model_validate(settings)
