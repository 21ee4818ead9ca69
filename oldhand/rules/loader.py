"""Find the rule files, and load each only when its condition holds."""

import functools
from collections.abc import Collection
from importlib import resources
from typing import Any, Literal, TypeVar

from ruamel.yaml import YAML

from oldhand.rules.schema import Rule

Condition = Literal["always", "recall", "task", "failure", "anomaly"]
R = TypeVar("R", bound=Rule)


def applicable(conditions: Collection[Condition]) -> list[str]:
    """The names of the rules whose `when` is among the conditions."""
    return [name for name, fields in _declared().items() if fields["when"] in conditions]


def load(rule: type[R]) -> R:
    if rule not in _loaded:
        _loaded[rule] = rule.model_validate(_declared()[rule.name]["settings"])
    loaded = _loaded[rule]
    assert isinstance(loaded, rule)
    return loaded


def prose(name: str) -> str:
    """What a model judge is told."""
    file = resources.files("oldhand.rules") / f"{name}.md"
    return file.read_text(encoding="utf-8").split("\n---\n", 1)[1].strip()


_loaded: dict[type[Rule], Rule] = {}


@functools.cache
def _declared() -> dict[str, dict[str, Any]]:
    files = sorted(resources.files("oldhand.rules").iterdir(), key=lambda file: file.name)
    return {
        file.name.removesuffix(".md"): YAML(typ="safe").load(
            file.read_text(encoding="utf-8").split("\n---\n")[0]
        )
        for file in files
        if file.name.endswith(".md")
    }
