"""Keep the lessons: one for each cause, rewritten from its evidence."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from oldhand.agents.reflection.drafts import retired
from oldhand.agents.reflection.state import ReflectionContext
from oldhand.harnesses.registry import instruction_files
from oldhand.models.evidence import Finding, Saying, leading_fixes
from oldhand.models.footprint import RECURRING
from oldhand.models.memory import Memory
from oldhand.models.review import Proposal, Step
from oldhand.rules.book import RuleBook
from oldhand.signals import symptoms
from oldhand.signals.session import Session
from oldhand.signals.traps.causes import corroborate, same_cause
from oldhand.signals.traps.findings import find_traps
from oldhand.signals.traps.objections import objection_to
from oldhand.signals.traps.outcomes import outcome_of
from oldhand.signals.traps.wording import write_lesson
from oldhand.tools.update import stable_id


def note_outcomes(session: Session, told: Mapping[str, int], context: ReflectionContext) -> None:
    """How each lesson fared, and which alarming lines turn up in good runs."""
    evidence, rule = context.store.evidence, context.rules.symptoms
    for lesson in _with_fixes(context):
        is_setup = any(f.fix.kind == "setup" for f in evidence.findings(lesson.key, 1))
        if outcome := outcome_of(session, lesson, told.get(lesson.key), is_setup=is_setup):
            evidence.set_outcome(lesson.key, session.name, outcome, context.rules.recall.window)
    lines = {line[:400] for step in session.good_runs() for line in step.event.output.split("\n")}
    alarming = (line for line in lines if rule.alarm.search(line) or rule.obstacle.search(line))
    evidence.add_noise(map(symptoms.fingerprint, alarming))


def extract(session: Session, context: ReflectionContext) -> None:
    for finding in find_traps(session, context.store.evidence.is_noise):
        if finding.events[1] > session.earlier.events:
            _learn(finding, context)


def withdraw_bad_advice(context: ReflectionContext) -> None:
    """A command that was missing may have come, or been prescribed; a fix may have been refused."""
    for lesson in filter(context.editor.is_ours, _with_fixes(context)):
        proven = [f for f in context.store.evidence.findings(lesson.key, 1) if f.proof]
        if why := "".join(_objection(finding, context) for finding in proven):
            context.editor.hold(lesson, "overtaken", why)
        else:
            context.store.ledger.release(lesson.key, "overtaken")


def _with_fixes(context: ReflectionContext) -> list[Memory]:
    return [lesson for lesson in context.editor.lessons if not lesson.id.startswith(RECURRING)]


def _objection(finding: Finding, context: ReflectionContext) -> str:
    store = context.store
    instructions = instruction_files(store.project.root) if store.has_checkout else []
    return objection_to(finding, store.footprints.recent(), instructions, context.rules)


def _learn(finding: Finding, context: ReflectionContext) -> None:
    evidence = context.store.evidence
    identity = stable_id("lesson", finding.session, finding.events[0])
    if any(map(evidence.was_forgotten, (identity, symptoms.pattern(finding.symptom)))):
        return
    if why := _objection(finding, context):
        _let_wait(finding.model_copy(update={"doubtful": True, "doubt": why}), context)
        return
    # A lesson that has proved wrong must not swallow the evidence for a better one.
    known = [m for m in _with_fixes(context) if not context.store.ledger.why_held(m, "")]
    findings, lesson = [finding], same_cause(finding, known, evidence.lessons_with_fix)
    if lesson is None and finding.doubtful:
        findings = corroborate(finding, evidence.findings(None), context.rules)
        if not findings:
            evidence.add(finding, None)
            _let_wait(finding, context)
            return
        lesson = same_cause(findings[-1], known, evidence.lessons_with_fix)
    if lesson is None:
        written = write_lesson(findings, context.rules).model_copy(update={"id": identity})
        lesson = context.editor.find(identity)
        where = Saying(session=finding.session, events=finding.events, quote="")
        if lesson is None and retired.goes_to_review(written, where, context):
            return
        lesson = lesson or context.editor.create(written)
    for proof in findings:
        evidence.add(proof, lesson.key)
        if waiting := context.store.proposals.like(_candidate(proof, context.rules)):
            context.store.proposals.settle(waiting, "lapsed")
    evidence.set_outcome(lesson.key, finding.session, "hit", context.rules.recall.window)
    _rewrite(lesson, context)


def _let_wait(finding: Finding, context: ReflectionContext) -> None:
    context.store.proposals.add(_candidate(finding, context.rules))


def _candidate(finding: Finding, rules: RuleBook) -> Proposal:
    """The lesson that it would be, for the user to accept."""
    identity = stable_id("lesson", finding.session, finding.events[0])
    written = write_lesson([finding.model_copy(update={"doubtful": False})], rules)
    return Proposal(
        kind="candidate",
        summary=f"Keep: {written.description} (unproven: {finding.doubt})",
        steps=[Step(action="create", memory=written.model_copy(update={"id": identity}))],
        saying=Saying(session=finding.session, events=finding.events, quote=""),
        state="waiting",
    )


def with_same_fix(context: ReflectionContext) -> list[list[Memory]]:
    """Groups of our own lessons that recommend one fix in one place, best attested first."""
    groups = defaultdict(list)
    for lesson in _with_fixes(context):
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
    is_ours_to_word = lesson.is_learned and not context.store.evidence.is_a_models(lesson.key)
    if is_ours_to_word and leading_fixes(findings):
        context.editor.revise(lesson, write_lesson(findings, context.rules))
