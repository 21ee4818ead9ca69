"""What the steps of reflection pass to each other."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from oldhand.agents.reflection.work_log import WorkLog
from oldhand.audit.staleness import Gone
from oldhand.models.evidence import Relation, Saying
from oldhand.models.memory import Memory
from oldhand.models.review import Step
from oldhand.rules.book import RuleBook
from oldhand.store.store import Store
from oldhand.tools.update import Editor

Edit = Callable[[str], AbstractContextManager[Editor]]
"""Opens a transaction with this cause."""


@dataclass(frozen=True)
class Draft:
    """Something that plain code found, and that may be worth keeping."""

    memory: Memory
    saying: Saying
    is_doubtful: bool = False


class Pair(NamedTuple):
    old: Memory
    new: Memory
    relation: Relation


class Anomalies(NamedTuple):
    same_fix: list[list[Memory]]
    pairs: list[Pair]
    stale: list[tuple[Memory, tuple[Gone, ...]]]


@dataclass(frozen=True)
class ReflectionContext:
    """One short transaction. No model is asked while it is open."""

    store: Store
    rules: RuleBook
    editor: Editor

    def suggest(self, kind: str, summary: str, steps: Sequence[Step], *, sure: bool) -> bool:
        """As `Editor.suggest`, retiring no more in one run than the rules allow."""
        most = self.rules.anomalies.most_retired_at_once
        return self.editor.suggest(kind, summary, steps, sure=sure, most_retired=most)


@dataclass(frozen=True)
class JobContext:
    """What all the jobs of one command share."""

    store: Store
    rules: RuleBook
    edit: Edit
    log: WorkLog = field(default_factory=WorkLog)

    @contextmanager
    def opened(self, cause: str) -> Iterator[ReflectionContext]:
        with self.edit(cause) as editor:
            yield ReflectionContext(self.store, self.rules, editor)
        if editor not in self.log.editors[-1:]:
            self.log.editors.append(editor)
