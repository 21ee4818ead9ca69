"""Read the sessions behind each held lesson again, and tell those that they prove."""

import functools
import logging
from collections.abc import Iterator, Sequence

from oldhand.agents.reflection.drafts.drafting import parts_after
from oldhand.harnesses.registry import instruction_files
from oldhand.models.evidence import Finding, Recap, leading_fixes
from oldhand.models.footprint import Footprint
from oldhand.models.memory import Memory
from oldhand.rules.book import RuleBook
from oldhand.signals.recurrence.footprints import footprint_of
from oldhand.signals.session import Session
from oldhand.signals.traps.causes import corroborate
from oldhand.signals.traps.findings import find_traps
from oldhand.signals.traps.objections import objection_to
from oldhand.signals.traps.wording import write_lesson
from oldhand.store.store import Store
from oldhand.tools import review
from oldhand.tools.update import Editor, editing

_log = logging.getLogger(__name__)


def prove_again(store: Store, rules: RuleBook) -> None:
    """The reading is done outside the run, for which other writers wait."""

    @functools.cache
    def traps(name: str) -> dict[int, Finding]:
        found = (find_traps(part, store.evidence.is_noise) for part in _parts(store, name, rules))
        return {finding.events[0]: finding for some in found for finding in some}

    store.glance()
    recent = functools.cache(lambda: list(_footprints(store, rules)))
    instructions = instruction_files(store.project.root) if store.has_checkout else []
    held = map(store.index.catalog.by_key.get, store.ledger.held("unproven"))
    proofs = {}
    for lesson in (memory for memory in held if memory and memory.is_triggered):
        # A session without times would otherwise be dated today.
        again = [
            found.model_copy(update={"day": old.day})
            for old in store.evidence.findings(lesson.key)
            if (found := traps(old.session).get(old.events[0]))
        ]
        proven = _of_leading_fix(again, rules)
        if proven and not any(objection_to(f, recent(), instructions, rules) for f in proven):
            proofs[lesson] = proven
    with editing(store, "upgrade: lessons proved again") as editor:
        for lesson, proven in proofs.items():
            is_held = editor.find(lesson.key) == lesson and editor.is_unproven(lesson.key)
            if is_held and editor.is_ours(lesson):
                _tell(lesson, proven, store, editor, rules)
        review.ask_about_unproven(store, editor)
    if notice := review.unproven_notice(store):
        _log.warning("%s", notice)


def _of_leading_fix(findings: Sequence[Finding], rules: RuleBook) -> list[Finding]:
    """The release may have put several causes in one lesson."""
    proven = [
        sure
        for finding in findings
        for sure in ([finding] if finding.is_proven else corroborate(finding, findings, rules)[-1:])
    ]
    leading = [signature for signature, _ in leading_fixes(proven)[:1]]
    return [finding for finding in proven if finding.fix.signature in leading]


def _tell(
    lesson: Memory, proven: Sequence[Finding], store: Store, editor: Editor, rules: RuleBook
) -> None:
    why, _ = store.ledger.holds(lesson)["unproven"]
    for finding in proven:
        store.evidence.add(finding, lesson.key)
    rewritten = editor.revise(lesson, write_lesson(proven, rules))
    store.ledger.release(lesson.key, "unproven")
    if rewritten.digest != lesson.digest:
        store.ledger.hold(lesson, "unproven", why)  # the old wording, which `undo` may bring back


def _footprints(store: Store, rules: RuleBook) -> Iterator[Footprint]:
    """The release took none."""
    for name in store.journal.latest(rules.recurrence.window):
        taken = None
        for part in _parts(store, name, rules):
            taken = footprint_of(part, taken, store.evidence.is_noise)
        if taken:
            yield taken


def _parts(store: Store, name: str, rules: RuleBook) -> Iterator[Session]:
    return (part for part, _ in parts_after(store, name, Recap(), rules))
