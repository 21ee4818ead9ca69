"""The local judge's answers to the reflection agent."""

from collections.abc import Sequence

from oldhand.agents.judges.local import causes, summaries, wording
from oldhand.agents.judges.local.traps.findings import find_traps
from oldhand.agents.reading import areas, triggers
from oldhand.agents.reading.session import Session
from oldhand.models.evidence import Finding, Outcome, Recap
from oldhand.models.memory import Memory
from oldhand.store.evidence import Evidence


class LocalReflectionJudge:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence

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
