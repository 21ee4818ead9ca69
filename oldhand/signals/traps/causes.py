"""Tell when two findings have one cause."""

from collections.abc import Callable, Sequence

from oldhand.models.evidence import Finding
from oldhand.models.memory import Memory
from oldhand.rules.book import RuleBook
from oldhand.signals import areas, symptoms

_FEWEST_WORDS_TO_BLEND = 5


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


def corroborate(finding: Finding, waiting: Sequence[Finding], rules: RuleBook) -> list[Finding]:
    """Other sessions that cured the same symptom in the same way remove the doubt."""
    alike = {
        other.session: other
        for other in waiting
        if other.session != finding.session
        and other.proof
        and other.fix.signature == finding.fix.signature
        and (
            same_symptom(finding.symptom, other.symptom)
            or blend(finding.symptom, other.symptom, rules)
        )
    }
    if len(alike) + 1 < rules.lessons.recurrences:
        return []
    proven = {"doubtful": False, "doubt": ""}
    return [each.model_copy(update=proven) for each in (*alike.values(), finding)]


def same_symptom(one: str, other: str) -> bool:
    first, second = symptoms.pattern(one), symptoms.pattern(other)
    return symptoms.shows(first, [second]) or symptoms.shows(second, [first])


def blend(one: str, other: str, rules: RuleBook) -> str:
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
    if len(differing) != 1 or rules.symptoms.unavailable.search(one):
        return ""
    first[differing[0]] = "<name>"
    return " ".join(first)


def _same_place(finding: Finding, lesson: Memory) -> bool:
    if finding.stacks and lesson.stacks and not set(finding.stacks) & set(lesson.stacks):
        return False
    outer, inner = sorted((finding.scope, lesson.scope), key=len)
    return not outer or areas.within(inner, outer)
