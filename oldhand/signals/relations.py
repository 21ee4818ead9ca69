"""Whether two memories say the same, disagree, or are about different things."""

from oldhand.models.evidence import Relation
from oldhand.models.memory import Memory
from oldhand.rules.book import RuleBook
from oldhand.signals import likeness, symptoms


def relate(old: Memory, new: Memory, rules: RuleBook) -> Relation:
    if "task" in (old.type, new.type):
        return Relation(kind="distinct", why="a summary is history")
    if old.is_triggered and new.is_triggered:
        return _relate_lessons(old, new)
    if old.scope != new.scope and old.scope and new.scope:
        return Relation(kind="distinct", why="different folders")
    return likeness.compare(old, new, rules)


def _relate_lessons(old: Memory, new: Memory) -> Relation:
    """Each was seen to work, so two fixes for one trap disagree only if one names the other."""
    traps = [set(map(symptoms.pattern, lesson.triggers.errors)) for lesson in (old, new)]
    if (old.stacks, old.scope) != (new.stacks, new.scope):
        return Relation(kind="distinct", why="different parts of the project")
    if traps[0] & traps[1] and old.triggers.unless == new.triggers.unless:
        return Relation(kind="duplicate", why="one trap with one fix")
    pairs = ((old.triggers, new.triggers), (new.triggers, old.triggers))
    if all(set(ours.commands) & set(theirs.unless) for ours, theirs in pairs):
        return Relation(kind="conflict", why="each warns of the other's fix")
    return Relation(kind="distinct", why="different traps or fixes")
