"""How a session went, as far as one lesson is concerned."""

from oldhand.models.evidence import Outcome
from oldhand.models.memory import Memory
from oldhand.signals import areas, triggers
from oldhand.signals.session import Session


def outcome_of(
    session: Session, lesson: Memory, told_at: int | None, *, is_setup: bool
) -> Outcome | None:
    """None if the session was out of its scope."""
    runs = [act for act in session.acts if act.command.role == "run" or act.step.failed]
    table = triggers.TriggerTable([lesson])
    failures = dict.fromkeys(act.step for act in runs if act.step.failed)
    if any(table.by_output(step.event.output) for step in failures):
        return "hit"
    if not runs or areas.covers(lesson, session.area) is False:
        return None
    following = [a for a in session.acts if triggers.follows(lesson, a.command, a.directory)]
    risky = [act for act in runs if triggers.risks(lesson, act.command)]
    taken = [act for act in following if told_at is not None and act.step.number > told_at]
    # Agents install and build for many reasons. It is the advice only if the check came after.
    if taken and (not is_setup or any(act.step.number >= taken[0].step.number for act in risky)):
        return "heeded"
    if not following and any(not act.step.failed for act in risky):
        return "harmless"
    return "untouched"
