"""Keep the lessons: one for each cause, rewritten from its evidence."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from oldhand.agents.reading import symptoms
from oldhand.agents.reading.session import Session
from oldhand.agents.reflection.state import ReflectionContext
from oldhand.models.evidence import Finding, leading_fixes
from oldhand.models.memory import Memory
from oldhand.rules.loader import load
from oldhand.rules.schema import RecallRule, SymptomRule
from oldhand.tools.update import stable_id


def note_outcomes(session: Session, told: Mapping[str, int], context: ReflectionContext) -> None:
    """How each lesson fared, and which alarming lines turn up in good runs."""
    evidence, rule = context.store.evidence, load(SymptomRule)
    for lesson in context.editor.lessons:
        if outcome := context.judge.evaluate(session, lesson, told.get(lesson.key)):
            evidence.set_outcome(lesson.key, session.name, outcome, load(RecallRule).window)
    lines = {line[:400] for step in session.good_runs() for line in step.event.output.split("\n")}
    alarming = (line for line in lines if rule.alarm.search(line) or rule.obstacle.search(line))
    evidence.add_noise(map(symptoms.fingerprint, alarming))


def learn(finding: Finding, context: ReflectionContext) -> None:
    evidence, judge = context.store.evidence, context.judge
    identity = stable_id("lesson", finding.session, finding.events[0])
    if any(map(evidence.was_forgotten, (identity, symptoms.pattern(finding.symptom)))):
        return
    # A lesson that has proved wrong must not swallow the evidence for a better one.
    known = [m for m in context.editor.lessons if not context.store.ledger.why_held(m, "")]
    findings, lesson = [finding], judge.same_cause(finding, known)
    if lesson is None and finding.doubtful:
        findings = judge.corroborate(finding, evidence.findings(None))
        if not findings:
            evidence.add(finding, None)
            return
        lesson = judge.same_cause(findings[-1], known)
    if lesson is None:
        written = judge.write_lesson(findings).model_copy(update={"id": identity})
        lesson = context.editor.find(identity) or context.editor.create(written)
    for proof in findings:
        evidence.add(proof, lesson.key)
    evidence.set_outcome(lesson.key, finding.session, "hit", load(RecallRule).window)
    _rewrite(lesson, context)


def with_same_fix(context: ReflectionContext) -> list[list[Memory]]:
    """Groups of our own lessons that recommend one fix in one place, best attested first."""
    groups = defaultdict(list)
    for lesson in context.editor.lessons:
        for signature, sessions in leading_fixes(context.store.evidence.findings(lesson.key))[:1]:
            groups[signature, lesson.stacks, lesson.scope].append((sessions, lesson))
    ours = (
        [m for _, m in sorted(group, key=lambda pair: -pair[0]) if context.editor.is_ours(m)]
        for group in groups.values()
        if len(group) > 1
    )
    return [group for group in ours if len(group) > 1]


def merge(group: Sequence[Memory], context: ReflectionContext) -> None:
    kept, *others = group
    for other in others:
        context.editor.merge(kept, other)
    _rewrite(kept, context)


def _rewrite(lesson: Memory, context: ReflectionContext) -> None:
    findings = context.store.evidence.findings(lesson.key)
    if lesson.is_learned and leading_fixes(findings):
        context.editor.revise(lesson, context.judge.write_lesson(findings))
