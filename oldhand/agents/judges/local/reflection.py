"""The local judge's answers to the reflection agent."""

import functools
from collections.abc import Iterator, Sequence

from oldhand.agents.judges.local import (
    causes,
    effects,
    extraction,
    relations,
    summaries,
    wording,
    workflows,
)
from oldhand.agents.judges.local.traps.findings import find_traps
from oldhand.agents.judges.questions import Draft
from oldhand.agents.reading import areas, triggers
from oldhand.agents.reading.session import Session
from oldhand.models.evidence import Assessment, Finding, Outcome, Recap, Relation
from oldhand.models.memory import Memory
from oldhand.store.store import Store
from oldhand.tools.update import Editor

_RECAPS = 40


class LocalReflectionJudge:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._evidence = store.evidence

    def assess(self, session: Session, memory: Memory, told_at: int) -> Assessment | None:
        return effects.assess(session, memory, told_at)

    def extract(self, session: Session, editor: Editor) -> Iterator[Draft]:
        return extraction.extract(session)

    def find_workflow(self, session: Session, recap: Recap) -> Draft | None:
        others = functools.partial(self._store.journal.recent_recaps, _RECAPS, session.name)
        return workflows.recurring(session, recap, others)

    def relate(self, memory: Memory, others: Sequence[Memory]) -> list[Relation]:
        return [relations.relate(other, memory) for other in others]

    def evaluate(self, session: Session, lesson: Memory, told_at: int | None) -> Outcome | None:
        runs = [act for act in session.acts if act.command.role == "run" or act.step.failed]
        table = triggers.TriggerTable([lesson])
        failures = dict.fromkeys(act.step for act in runs if act.step.failed)
        if any(table.by_output(step.event.output) for step in failures):
            return "hit"
        if not runs or areas.covers(lesson, session.area) is False:
            return None
        following = [a for a in session.acts if triggers.follows(lesson, a.command, a.directory)]
        if told_at is not None and any(act.step.number > told_at for act in following):
            return "heeded"
        risky = [act for act in runs if triggers.risks(lesson, act.command)]
        if not following and any(not act.step.failed for act in risky):
            return "harmless"
        return "untouched"

    def find_traps(self, session: Session) -> list[Finding]:
        return find_traps(session, self._evidence.is_noise)

    def same_cause(self, finding: Finding, lessons: Sequence[Memory]) -> Memory | None:
        return causes.same_cause(finding, lessons, self._evidence.lessons_with_fix)

    def corroborate(self, finding: Finding, waiting: Sequence[Finding]) -> list[Finding]:
        return causes.corroborate(finding, waiting)

    def write_lesson(self, findings: Sequence[Finding]) -> Memory:
        return wording.write_lesson(findings)

    def summarise(self, session: Session, recap: Recap) -> Memory | None:
        return summaries.summarise(session, recap)
