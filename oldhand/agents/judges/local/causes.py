"""Tell when two findings have one cause."""

import re
from collections.abc import Callable, Sequence

from oldhand.agents.reading import areas, symptoms
from oldhand.models.evidence import Finding
from oldhand.models.memory import Memory
from oldhand.rules.loader import load
from oldhand.rules.schema import LessonRule, SymptomRule

_LINES_KEPT = 2
_FEWEST_WORDS_TO_BLEND = 5
_NAMES_IN_CODE = re.compile(r"""'[^']*'|"[^"]*"|\b[A-Z][a-z]\w*""")


def same_cause(
    finding: Finding, lessons: Sequence[Memory], with_fix: Callable[[str], list[str]]
) -> Memory | None:
    """A lesson with the same symptom, or else with the same fix."""
    sharing_fix = with_fix(finding.fix.signature)
    by_symptom = [
        lesson
        for lesson in lessons
        if any(same_symptom(finding.symptom, error) for error in lesson.triggers.errors)
        and (lesson.key in sharing_fix or _same_place(finding, lesson))
    ]
    by_fix = [m for m in lessons if m.key in sharing_fix and _same_place(finding, m)]
    both = [lesson for lesson in by_symptom if lesson in by_fix]
    # Only the symptom can vouch for a doubtful fix.
    return next(iter(both + by_symptom + ([] if finding.doubtful else by_fix)), None)


def corroborate(finding: Finding, waiting: Sequence[Finding]) -> list[Finding]:
    """Other sessions that cured the same symptom in the same way remove the doubt."""
    alike = {
        other.session: other
        for other in waiting
        if other.session != finding.session
        and other.fix.signature == finding.fix.signature
        and (same_symptom(finding.symptom, other.symptom) or blend(finding.symptom, other.symptom))
    }
    needed = load(LessonRule).recurrences - 1
    fix, others = finding.fix, list(alike.values())
    if fix.kind == "edit" and fix.change:
        shapes = {other: set(map(_shape, other.fix.change)) for other in others}
        lines = {_shape(line): line for line in reversed(fix.change)}
        shared = [
            s for s in reversed(lines) if sum(s in seen for seen in shapes.values()) >= needed
        ]
        others = [other for other in others if shapes[other].intersection(shared)]
        change = tuple(_in_common(lines[shape], others) for shape in shared[:_LINES_KEPT])
        signs = tuple(line.split("<name>")[0].removesuffix("…)") for line in change[:1])
        signature = " ".join([fix.signature, *shared[:1]])
        fix = fix.model_copy(update={"change": change, "signature": signature, "signs": signs})
    if len(others) < needed:
        return []
    return [f.model_copy(update={"doubtful": False, "fix": fix}) for f in (*others, finding)]


def same_symptom(one: str, other: str) -> bool:
    first, second = symptoms.pattern(one), symptoms.pattern(other)
    return symptoms.shows(first, [second]) or symptoms.shows(second, [first])


def blend(one: str, other: str) -> str:
    """The form that two symptoms share if they differ in one name; otherwise empty."""
    first, second = one.split(), other.split()
    if len(first) != len(second) or len(first) < _FEWEST_WORDS_TO_BLEND:
        return ""
    differing = [
        position
        for position, words in enumerate(zip(first, second, strict=True))
        if len(set(map(symptoms.pattern, words))) > 1
    ]
    # Blending the name of what is missing would match everything else that is missing too.
    if len(differing) != 1 or load(SymptomRule).unavailable.search(one):
        return ""
    first[differing[0]] = "<name>"
    return " ".join(first)


def _in_common(line: str, others: Sequence[Finding]) -> str:
    """The line as it was, if all wrote it so; otherwise with its names as placeholders."""
    if not all(line in other.fix.change for other in others):
        line = _NAMES_IN_CODE.sub(lambda name: re.sub(r"[^'\"]+", "<name>", name[0]), line)
    return re.sub(r"\($", "(…)", line)


def _shape(line: str) -> str:
    """A line of code without the names that each task picks for itself."""
    return _NAMES_IN_CODE.sub("_", line)


def _same_place(finding: Finding, lesson: Memory) -> bool:
    if finding.stacks and lesson.stacks and not set(finding.stacks) & set(lesson.stacks):
        return False
    outer, inner = sorted((finding.scope, lesson.scope), key=len)
    return not outer or areas.within(inner, outer)
