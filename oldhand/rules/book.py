"""A project's rules: ours, with the user's, the repository's and the project's laid over them."""

import functools
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import ValidationError
from ruamel.yaml import YAML

from oldhand.errors import OldhandError
from oldhand.llm.fence import fenced
from oldhand.rules import files, moves
from oldhand.rules.files import Condition, RuleFile
from oldhand.rules.schemas.audit import AuditRule, SeedingRule, StalenessRule
from oldhand.rules.schemas.base import Rule
from oldhand.rules.schemas.recall import ActRule, HandoverRule, RecallRule
from oldhand.rules.schemas.reflection import (
    AnomalyRule,
    EvolutionRule,
    ReflectionRule,
    VerdictRule,
    WorkflowRule,
)
from oldhand.rules.schemas.signals import (
    CitationRule,
    CommandRule,
    DateRule,
    LessonRule,
    PairRule,
    PastedRule,
    RecurrenceRule,
    StackRule,
    StatementRule,
    SummaryRule,
    SymptomRule,
)
from oldhand.text.trim import one_line

R = TypeVar("R", bound=Rule)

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


class _Thresholds(Generic[R]):
    """An attribute of a book: the settings of the rule of that name, parsed when first read."""

    def __init__(self, schema: type[R]) -> None:
        self.schema = schema

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, book: "RuleBook", owner: type) -> R:
        layers = book.layers[self._name]
        is_changed = layers[-1].origin != "built in"
        rule = _validate(self.schema, self._name, layers) if is_changed else self._built_in
        vars(book)[self._name] = rule  # from now on it is read as a plain attribute
        return rule

    @functools.cached_property
    def _built_in(self) -> R:
        """Shared by all books, and so are the caches that are keyed on it."""
        return _validate(self.schema, self._name, ())


class RuleBook:
    """Thresholds for plain code are attributes, as in `rules.recall.bar`. Prose is for a model.

    A file that cannot be used is reported in `problems`, and the rule stays as it was.
    A key or a rule that this version lacks is only left out, and named in `warnings`.
    """

    acts = _Thresholds(ActRule)
    anomalies = _Thresholds(AnomalyRule)
    audit = _Thresholds(AuditRule)
    citations = _Thresholds(CitationRule)
    commands = _Thresholds(CommandRule)
    dates = _Thresholds(DateRule)
    evolution = _Thresholds(EvolutionRule)
    handover = _Thresholds(HandoverRule)
    lessons = _Thresholds(LessonRule)
    pairs = _Thresholds(PairRule)
    pasted = _Thresholds(PastedRule)
    recall = _Thresholds(RecallRule)
    recurrence = _Thresholds(RecurrenceRule)
    reflecting = _Thresholds(ReflectionRule)
    seeding = _Thresholds(SeedingRule)
    stacks = _Thresholds(StackRule)
    staleness = _Thresholds(StalenessRule)
    statements = _Thresholds(StatementRule)
    summaries = _Thresholds(SummaryRule)
    symptoms = _Thresholds(SymptomRule)
    verdicts = _Thresholds(VerdictRule)
    workflows = _Thresholds(WorkflowRule)

    def __init__(self, added: Sequence[RuleFile] = (), problems: Sequence[str] = ()) -> None:
        self.layers: dict[str, list[RuleFile]] = {n: [*ours] for n, ours in _built_in().items()}
        self.problems = list(problems)
        self.warnings: list[str] = []
        for file in added:
            try:
                self._add(file)
            except OldhandError as error:
                self.problems.append(str(error))

    def when(self, name: str) -> str:
        return next((file.when for file in reversed(self.layers[name]) if file.when), "always")

    def prose(self, name: str) -> str:
        """What a model is told."""
        parts: list[str] = []
        for file in self.layers[name]:
            if file.origin != "repository":
                parts = [*([] if file.replaces_prose else parts), file.prose]
            elif file.prose:
                parts.append(fenced("the repository's notes", file.prose[:4_000]))
        return "\n\n".join(filter(None, parts))

    def for_model(self, conditions: Collection[Condition]) -> list[str]:
        """The rules that have prose and whose `when` is one of these. `always` is not implied.

        Ours come first, in a fixed order, so that a provider's cache of the prompt holds.
        """
        return [name for name in self.layers if self.when(name) in conditions and self.prose(name)]

    def on_request(self) -> dict[str, str]:
        """The title of each rule that a model can ask for, by name."""
        return {name: self._title(name) for name in self.layers if self.prose(name)}

    def with_file(self, file: RuleFile) -> "RuleBook":
        added = (f for layers in self.layers.values() for f in layers if f.origin != "built in")
        return RuleBook([*(f for f in added if f.path != file.path), file])

    def _title(self, name: str) -> str:
        """Never in a repository's words, which reach a model only inside a fence."""
        text = ""
        for file in self.layers[name]:
            if file.origin != "repository":
                text = file.prose if file.replaces_prose else f"{text}\n{file.prose}"
        heading = re.search(r"^#+ +(\S.*)", text, re.M)
        return one_line(heading[1], 100) if heading else name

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
                _validate(rule, file.name, [*self.layers[file.name], file])
            for given in (file.settings, file.add) if rule and file.origin == "repository" else ():
                files.check_numbers(_thresholds(file.name), given)
        except ValidationError as invalid:
            first = invalid.errors()[0]
            place = ".".join(map(str, first["loc"]))
            raise OldhandError(f"{file.path}: `{place}`: {first['msg'].lower()}") from None
        except ValueError as error:
            raise OldhandError(f"{file.path}: {error}") from None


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
    attribute = vars(RuleBook).get(name)
    return attribute.schema if isinstance(attribute, _Thresholds) else None


def _validate(rule: type[R], name: str, layers: Sequence[RuleFile]) -> R:
    settings = _thresholds(name)
    for file in layers:
        settings = files.overlay(settings, file.settings, appending=False)
        settings = files.overlay(settings, file.add, appending=True)
    return rule.model_validate(settings)
