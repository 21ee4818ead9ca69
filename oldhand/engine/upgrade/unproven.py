"""Hold back what the first release's patterns learned, unless it is known to meet today's bar."""

import logging
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from oldhand.errors import BadMemoryFile
from oldhand.models.evidence import Saying
from oldhand.models.footprint import RECURRING
from oldhand.models.memory import Memory
from oldhand.rules.book import RuleBook
from oldhand.signals.statements import statements, states_outright
from oldhand.store.disk import connect, explain
from oldhand.store.files import memory_file
from oldhand.store.journal.changelog import ChangeLog
from oldhand.store.journal.events import Journal
from oldhand.store.journal.evidence import Evidence
from oldhand.store.journal.proposals import Proposals
from oldhand.store.journal.user_holds import UserHold
from oldhand.store.store import Store
from oldhand.text.dates import dates_in
from oldhand.tools import review
from oldhand.tools.update import Editor

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Records:
    """What one project knows of how its memories came to be."""

    changes: ChangeLog
    evidence: Evidence
    journal: Journal
    defended: set[str]
    """The memories that the user would not have retired."""


def hold_in_project(store: Store, editor: Editor, rules: RuleBook) -> None:
    records = _Records(store.changes, store.evidence, store.journal, _defended(store.proposals))
    for memory in editor.memories:
        if memory.type != "user" and (why := _why_held(memory, [records], rules)):
            editor.hold(memory, "unproven", why)
    review.ask_about_unproven(store, editor)


def hold_for_user(store: Store, editor: Editor, rules: RuleBook) -> None:
    """The evidence for a `user` memory may be in any project, even one whose checkout is gone."""
    learned = [memory for memory in editor.memories if memory.type == "user" and memory.is_learned]
    with store.ledger.user_holds.changing() as holds, ExitStack() as opened:
        if store.ledger.user_holds.file.exists():
            return  # another project was quicker
        records = list(_of_all_projects(store.project.state.parent, opened)) if learned else []
        for memory in learned:
            if why := _why_held(memory, records, rules):
                holds[memory.key] = UserHold(digests=[memory.digest], why=why)
    review.ask_about_unproven(store, editor)


def why_unproven(memory: Memory, evidence: Evidence, journal: Journal, rules: RuleBook) -> str:
    """Of a memory that oldhand wrote unreviewed. Empty if it meets the bar."""
    if not memory.is_learned or memory.type == "task" or memory.id.startswith(RECURRING):
        return ""
    findings, sayings = evidence.findings(memory.key), evidence.sayings(memory.key)
    signs = {sign for saying in sayings for sign in saying.signs}
    if "model" in signs or any(finding.is_proven for finding in findings):
        return ""
    if findings:
        return "an earlier release learned it without proof that the fix works"
    if not sayings:
        return ""  # it was read from the repository's own files
    if memory.type == "skill":
        return "an earlier release took these steps for a workflow, and nobody approved them"
    doubts = [_doubt(memory, turn, rules) for saying in sayings for turn in _turns(saying, journal)]
    if "" in doubts:
        return ""
    if "decision" in signs:
        return "an earlier release took it for a decision, and nobody approved it"
    return next(filter(None, doubts), "an earlier release learned it, but it was not said outright")


def _why_held(memory: Memory, records: Sequence[_Records], rules: RuleBook) -> str:
    if not memory.is_learned or memory.type == "task":
        return ""
    changes = [
        (run.cause, change)
        for each in records
        for run in each.changes.runs(-1, memory.key)
        for change in run.changes
        if change.memory == memory.key and change.after is not None
    ]
    is_approved = any(memory.key in each.defended for each in records) or any(
        change.action == "share" or cause.startswith("accepted proposal")
        for cause, change in changes
    )
    # By what it says and not by its bytes, which git may change on checkout.
    is_as_written = any(
        change.action in ("create", "revise") and _digest(change.after, memory) == memory.digest
        for _, change in changes
    )
    if is_approved or not is_as_written:
        return ""
    whys = [
        why_unproven(memory, each.evidence, each.journal, rules)
        for each in records
        if each.evidence.backing(memory.key)
    ]
    return whys[0] if whys and all(whys) else ""


def _doubt(memory: Memory, turn: str, rules: RuleBook) -> str | None:
    """Empty if this turn would make the same memory today. None if it would make none."""
    said_on = max((day for day, _ in dates_in(memory.source)), default=date.today())
    for said in statements(turn, said_on, rules):
        if not said.doubt and states_outright(" ".join(said.sentences), memory.description, rules):
            if memory.type == "user" and said.type != "user":
                return "an earlier release told it in every project, but it was said of one"
            if said.until and not memory.until:
                return "an earlier release kept it without the day on which it ends"
            return ""
    return None


def _turns(saying: Saying, journal: Journal) -> list[str]:
    """What the user typed; where the journal has expired, the part that was quoted."""
    events = (event for n in saying.events for event in journal.events(saying.session, n, 1))
    return [event.text for event in events if event.kind == "task" and event.text] or [saying.quote]


def _digest(content: bytes | None, memory: Memory) -> str:
    try:
        return memory_file.parse(content or b"", memory.file or Path()).digest
    except BadMemoryFile:
        return ""


def _defended(proposals: Proposals) -> set[str]:
    steps = (step for proposal in proposals.in_state("rejected") for step in proposal.steps)
    return {step.target for step in steps if step.action == "retire"}


def _of_all_projects(folder: Path, opened: ExitStack) -> Iterator[_Records]:
    """Only their databases: opening a whole store would keep a hook waiting for its index."""
    for state in sorted(file.parent for file in folder.glob("*/evidence.sqlite")):
        try:
            evidence, journal = (
                opened.enter_context(closing(connect(state / f"{name}.sqlite")))
                for name in ("evidence", "journal")
            )
            Journal(journal).latest(1)
            defended = _defended(Proposals(evidence))
        except (sqlite3.Error, OSError) as error:
            _log.warning("cannot read what %s learned of the user: %s", state, explain(error))
            continue
        yield _Records(
            ChangeLog(evidence, state), Evidence(evidence, object), Journal(journal), defended
        )
