"""The local judge's answers to the reflection agent."""

import functools
from collections.abc import Iterator, Sequence

from oldhand.agents.judges.local import (
    effects,
    extraction,
    relations,
    summaries,
    workflows,
)
from oldhand.agents.judges.questions import Draft
from oldhand.models.evidence import Assessment, Recap, Relation
from oldhand.models.memory import Memory
from oldhand.signals.session import Session
from oldhand.store.store import Store
from oldhand.tools.update import Editor

_RECAPS = 40


class LocalReflectionJudge:
    def __init__(self, store: Store) -> None:
        self._store = store

    def assess(self, session: Session, memory: Memory, told_at: int) -> Assessment | None:
        return effects.assess(session, memory, told_at)

    def extract(self, session: Session, editor: Editor) -> Iterator[Draft]:
        return extraction.extract(session)

    def find_workflow(self, session: Session, recap: Recap) -> Draft | None:
        others = functools.partial(self._store.journal.recent_recaps, _RECAPS, session.name)
        return workflows.recurring(session, recap, others)

    def relate(self, memory: Memory, others: Sequence[Memory]) -> list[Relation]:
        return [relations.relate(other, memory) for other in others]

    def summarise(self, session: Session, recap: Recap) -> Memory | None:
        return summaries.summarise(session, recap)
