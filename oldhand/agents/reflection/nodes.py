"""The steps of the reflection graph. They change memories only through the editor."""

from langgraph.graph import END
from langgraph.runtime import Runtime

from oldhand.agents.reflection import anomalies, lessons, notes, recurring, verdicts, withdrawals
from oldhand.agents.reflection.state import ReflectionContext, ReflectionState
from oldhand.rules import loader
from oldhand.rules.reflection_schema import SummaryRule, VerdictRule, WorkflowRule
from oldhand.rules.schema import LessonRule
from oldhand.signals.recap import is_subagent
from oldhand.tools.update import stable_id

Run = Runtime[ReflectionContext]


def evaluate(state: ReflectionState, runtime: Run) -> None:
    """How did each lesson fare, and did what was injected help?"""
    session, context = state["session"], runtime.context
    if context.reads_commands:
        lessons.note_outcomes(session, state["told"], context)
        recurring.take_footprint(session, context)
    if context.reads_talk and VerdictRule.name in state["rules"]:
        for key, told_at in state["told"].items():
            if memory := context.editor.find(key):
                verdicts.judge(session, memory, told_at, context)


def extract_lessons(state: ReflectionState, runtime: Run) -> None:
    session, context = state["session"], runtime.context
    if context.reads_commands and context.store.learns("lesson"):
        if LessonRule.name in state["rules"]:
            lessons.extract(session, context)
        lessons.withdraw_bad_advice(context)
        recurring.learn(session, context)


def summarise_task(state: ReflectionState, runtime: Run) -> None:
    session, context = state["session"], runtime.context
    is_wanted = context.store.learns("task") and SummaryRule.name in state["rules"]
    if not (context.reads_commands and is_wanted):
        return
    summary = context.judge.summarise(session, state["recap"])
    identity = stable_id("task", session.name)
    if context.store.evidence.was_forgotten(identity):
        return
    earlier = context.editor.find(identity)
    if summary is None:
        if earlier and context.editor.is_ours(earlier):
            context.editor.retire(earlier)  # the user has taken its only request back
    elif earlier:
        context.editor.revise(earlier, summary)
    else:
        context.editor.create(summary.model_copy(update={"id": identity}))


def extract_notes(state: ReflectionState, runtime: Run) -> None:
    """What the user said or took back, and the workflows that recur."""
    session, context = state["session"], runtime.context
    if context.reads_talk and not is_subagent(session):
        for draft in context.judge.extract(session, context.editor):
            notes.keep(draft, context)
        withdrawals.withdraw(session, context)
    wants_workflows = context.reads_commands and WorkflowRule.name in state["rules"]
    if wants_workflows and (workflow := context.judge.find_workflow(session, state["recap"])):
        notes.keep(workflow, context)


def detect_anomalies(state: ReflectionState, runtime: Run) -> ReflectionState:
    """Only around what this session changed or was told."""
    editor = runtime.context.editor
    keys = dict.fromkeys(c.memory.key for c in editor.changes[runtime.context.since :] if c.memory)
    changed, told = (list(filter(None, map(editor.find, some))) for some in (keys, state["told"]))
    return {"anomalies": anomalies.detect(changed, told, runtime.context)}


def needs_repair(state: ReflectionState) -> str:
    return "repair" if any(state["anomalies"]) else END


def repair(state: ReflectionState, runtime: Run) -> ReflectionState:
    anomalies.repair(state["anomalies"], runtime.context)
    return {"rules": [*state["rules"], *loader.applicable(["anomaly"])]}
