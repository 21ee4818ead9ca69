"""The steps of the reflection graph. They change memories only through the editor."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

from langgraph.runtime import Runtime

from oldhand.agents.reading import symptoms
from oldhand.agents.reflection.state import ReflectionContext, ReflectionState
from oldhand.models.evidence import Finding, leading_fixes
from oldhand.models.memory import Memory
from oldhand.rules import loader
from oldhand.rules.schema import AnomalyRule, LessonRule, RecallRule, SummaryRule, SymptomRule
from oldhand.tools.update import stable_id

Run = Runtime[ReflectionContext]


def load_rules(state: ReflectionState) -> ReflectionState:
    session = state["session"]
    conditions: list[loader.Condition] = ["always"]
    if state["recap"].opening:
        conditions.append("task")
    if any(act.step.failed for act in session.acts):
        conditions.append("failure")
    return {"rules": loader.applicable(conditions)}


def evaluate(state: ReflectionState, runtime: Run) -> None:
    """Note how each lesson fared, and which alarming lines turn up in good runs."""
    session, store = state["session"], runtime.context.store
    told = store.injections.told(session.name)
    window = loader.load(RecallRule).window
    for lesson in _lessons(runtime.context):
        if outcome := runtime.context.judge.evaluate(session, lesson, told.get(lesson.key)):
            store.evidence.set_outcome(lesson.key, session.name, outcome, window)
    rule = loader.load(SymptomRule)
    lines = {line[:400] for step in session.good_runs() for line in step.event.output.split("\n")}
    alarming = (line for line in lines if rule.alarm.search(line) or rule.obstacle.search(line))
    store.evidence.add_noise(map(symptoms.fingerprint, alarming))


def extract_lessons(state: ReflectionState, runtime: Run) -> ReflectionState:
    if LessonRule.name not in state["rules"]:
        return {"touched": []}
    session, context = state["session"], runtime.context
    new = (f for f in context.judge.find_traps(session) if f.events[1] > session.earlier.events)
    learned = (_learn(finding, context) for finding in new)
    return {"touched": [lesson for lesson in learned if lesson]}


def summarise_task(state: ReflectionState, runtime: Run) -> None:
    session, context = state["session"], runtime.context
    if SummaryRule.name not in state["rules"]:
        return
    summary = context.judge.summarise(session, state["recap"])
    identity = stable_id("task", session.name)
    if summary is None or context.store.evidence.was_forgotten(identity):
        return
    if earlier := next((m for m in context.editor.memories if m.id == identity), None):
        context.editor.revise(earlier, summary)
    else:
        context.editor.create(summary.model_copy(update={"id": identity}))


def detect_anomalies(state: ReflectionState, runtime: Run) -> ReflectionState:
    return {"duplicates": find_duplicates(runtime.context) if state["touched"] else []}


def needs_repair(state: ReflectionState) -> Literal["repair", "mark_reflected"]:
    return "repair" if state["duplicates"] else "mark_reflected"


def repair(state: ReflectionState, runtime: Run) -> ReflectionState:
    merge_duplicates(state["duplicates"], runtime.context)
    return {"rules": [*state["rules"], *loader.applicable(["anomaly"])]}


def mark_reflected(state: ReflectionState, runtime: Run) -> None:
    name, journal = state["session"].name, runtime.context.store.journal
    runtime.context.editor.afterwards.append(lambda: journal.mark_reflected(name, state["recap"]))


def find_duplicates(context: ReflectionContext) -> list[list[Memory]]:
    """Groups of our own lessons that recommend one fix in one place, best attested first."""
    groups = defaultdict(list)
    for lesson in _lessons(context):
        for signature, sessions in leading_fixes(context.store.evidence.findings(lesson.key))[:1]:
            groups[signature, lesson.stacks, lesson.scope].append((sessions, lesson))
    ours = (
        [m for _, m in sorted(group, key=lambda pair: -pair[0]) if context.editor.is_ours(m)]
        for group in groups.values()
        if len(group) > 1
    )
    return [group for group in ours if len(group) > 1]


def merge_duplicates(groups: Sequence[Sequence[Memory]], context: ReflectionContext) -> None:
    for kept, *others in groups if loader.load(AnomalyRule).merge_same_fix else ():
        for other in others:
            context.editor.merge(kept, other)
        _rewrite(kept, context)


def _learn(finding: Finding, context: ReflectionContext) -> Memory | None:
    evidence, judge = context.store.evidence, context.judge
    identity = stable_id("lesson", finding.session, finding.events[0])
    if evidence.was_forgotten(identity) or evidence.was_forgotten(
        symptoms.pattern(finding.symptom)
    ):
        return None
    findings = [finding]
    lesson = judge.same_cause(finding, _lessons(context))
    if lesson is None and finding.doubtful:
        findings = judge.corroborate(finding, evidence.findings(None))
        if not findings:
            evidence.add(finding, None)
            return None
        lesson = judge.same_cause(findings[-1], _lessons(context))
    if lesson is None:
        written = judge.write_lesson(findings)
        lesson = context.editor.create(written.model_copy(update={"id": identity}))
    for proof in findings:
        evidence.add(proof, lesson.key)
    evidence.set_outcome(lesson.key, finding.session, "hit", loader.load(RecallRule).window)
    return _rewrite(lesson, context)


def _rewrite(lesson: Memory, context: ReflectionContext) -> Memory:
    findings = context.store.evidence.findings(lesson.key)
    if not lesson.is_learned or not leading_fixes(findings):
        return lesson
    return context.editor.revise(lesson, context.judge.write_lesson(findings))


def _lessons(context: ReflectionContext) -> list[Memory]:
    lessons = (memory for memory in context.editor.memories if memory.type == "lesson")
    return [lesson for lesson in lessons if lesson.is_learned or lesson.triggers]
