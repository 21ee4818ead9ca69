"""List all that is wrong with a store, and mend what can be mended."""

from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import NamedTuple

from oldhand.agents.reflection.model.committing import OVERRULES
from oldhand.agents.reflection.state import Anomalies, ReflectionContext
from oldhand.agents.reflection.upkeep import anomalies
from oldhand.audit import contents, hygiene, leaks
from oldhand.audit.staleness import describe
from oldhand.models.memory import Memory


class Problem(NamedTuple):
    problem: str
    memories: list[str]
    detail: str


def problems(
    found: Anomalies, instructions: Sequence[Path], context: ReflectionContext
) -> Iterator[Problem]:
    store = context.store
    for group in found.same_fix:
        yield Problem("duplicate", _names(group), "they recommend one fix")
    for old, new, relation in found.pairs:
        yield Problem(relation.kind, _names([old, new]), relation.why)
    for memory, gone in found.stale:
        yield Problem("stale", [memory.name], describe(gone))
    for memory in filter(None, map(context.editor.find, store.ledger.held("wrong"))):
        if why := store.ledger.why_held(memory):
            yield Problem("harmful", [memory.name], why)
    for memory in filter(None, map(context.editor.find, store.ledger.held("superseded"))):
        if OVERRULES in (why := store.ledger.why_held(memory)):
            yield Problem("overruled", [memory.name], why)
    for memory, flaw in _flaws(instructions, context):
        yield Problem(flaw.problem, [memory.name], flaw.detail)
    for name, detail in leaks.leaks(store):
        yield Problem("secret", [name] if name else [], f"{detail}. {leaks.ADVICE}")
    for folder, memories in _folders(context):
        for problem, concerned, detail in contents.contents_flaws(folder, memories):
            yield Problem(problem, _names(concerned), detail)
    for unreadable in (*store.index.problems, *context.rules.problems):
        yield Problem("unreadable", [], str(unreadable))


def mend(found: Anomalies, instructions: Sequence[Path], context: ReflectionContext) -> None:
    """What is mechanical is done in anyone's file. What takes judgement follows the usual rule."""
    editor = context.editor
    anomalies.repair(found, context, approved=True)
    for memory, flaw in list(_flaws(instructions, context)):
        if flaw.fixed and (present := editor.find(memory.key)):
            changed = {field: new for field, new in flaw.fixed if new != getattr(memory, field)}
            editor.revise(present, present.model_copy(update=changed), approved=True)
    for folder, memories in _folders(context):
        if mended := contents.mended(folder, memories, context.rules):
            editor.write_other("amend", folder / "MEMORY.md", mended)


def _flaws(
    instructions: Sequence[Path], context: ReflectionContext
) -> Iterator[tuple[Memory, hygiene.Flaw]]:
    for memory in context.editor.memories:
        if content := context.editor.content_of(memory):
            for flaw in hygiene.flaws(memory, content, date.today(), instructions, context.rules):
                yield memory, flaw


def _folders(context: ReflectionContext) -> Iterator[tuple[Path, list[Memory]]]:
    memories = context.editor.memories
    for folder in context.store.project.folders if context.store.has_checkout else ():
        if folder.is_dir():
            yield folder, [m for m in memories if str(m.file).startswith(f"{folder}/")]


def _names(memories: Sequence[Memory]) -> list[str]:
    return [memory.name for memory in memories]
