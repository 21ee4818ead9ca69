"""What a person does with oldhand's changes: see them, approve them, reverse them."""

import difflib
from collections.abc import Sequence
from pathlib import Path
from typing import cast

from oldhand.errors import BadMemoryFile, OldhandError
from oldhand.models.review import ACCEPTED, REJECTED, Proposal, State, Step
from oldhand.store.files import contents, memory_file
from oldhand.store.journal.changelog import Change, LoggedChange, LoggedRun
from oldhand.store.journal.ledger import HoldKind
from oldhand.store.store import Store
from oldhand.text.secrets import REDACTED, redact
from oldhand.tools.update import Editor, editing


def pending(store: Store, state: State = "open") -> list[tuple[Proposal, str]]:
    """Each with its diff, oldest first. Those overtaken by later changes lapse."""
    found = []
    with editing(store, "review") as editor:
        ask_about_unproven(store, editor)
        for proposal in reversed(store.proposals.in_state(state)):
            if editor.can_carry_out(proposal):
                found.append(proposal)
            else:
                store.proposals.settle(proposal, "lapsed")
    diffs = []
    with editing(store, "review", dry=True) as editor:
        for proposal in found:
            editor.carry_out(proposal)
            diffs.append(diff(editor.changes))
            editor.changes.clear()
    return list(zip(found, diffs, strict=True))


def ask_about_unproven(store: Store, editor: Editor) -> None:
    """Keep one proposal open for each memory that is held as unproven, for as long as it is."""
    asked = {p.steps[0].target: p for p in store.proposals.in_state("open") if p.kind == "unproven"}
    for memory in filter(None, map(editor.find, store.ledger.held("unproven"))):
        hold = store.ledger.holds(memory).get("unproven")
        if hold and not asked.pop(memory.key, None):
            summary, step = (
                f"Retire {memory.name}: {hold[0]}",
                Step(action="retire", target=memory.key),
            )
            proposal = Proposal(kind="unproven", summary=summary, steps=[step])
            if earlier := store.proposals.like(proposal):  # `undo` or git has brought the file back
                store.proposals.settle(earlier, "open")
            else:
                store.proposals.add(proposal)
    for proposal in asked.values():
        store.proposals.settle(proposal, "lapsed")


def unproven_notice(store: Store) -> str:
    """Follows "oldhand". Empty if nothing is held."""
    number = sum(proposal.kind == "unproven" for proposal in store.proposals.in_state("open"))
    what = (
        "1 unproven memory, which waits"
        if number == 1
        else f"{number} unproven memories, which wait"
    )
    return f"no longer tells {what} in `oldhand review`" if number else ""


def accept(store: Store, number: int) -> Proposal:
    with editing(store, f"{ACCEPTED}{number}") as editor:
        proposal = _undecided(store, number)
        if not editor.can_carry_out(proposal):
            raise OldhandError(f"proposal {number} is about a memory that has changed since")
        editor.carry_out(proposal)
        _settle(store, proposal, "accepted")
    return proposal


def reject(store: Store, number: int) -> Proposal:
    """It is not proposed again, and a memory that was held back meanwhile is injected again."""
    with editing(store, f"{REJECTED}{number}") as editor:
        proposal, lifted = _undecided(store, number), list[tuple[str, str, str]]()
        kinds: list[HoldKind] = ["unproven"]
        kinds += [] if proposal.kind == "unproven" else ["wrong", "superseded"]
        for key in (step.target for step in proposal.steps if step.action == "retire"):
            holds = store.ledger.holds(memory) if (memory := editor.find(key)) else {}
            lifted += [(key, kind, holds[kind][0]) for kind in kinds if kind in holds]
            for kind in kinds:
                store.ledger.release(key, kind)
        store.proposals.note_lifted(proposal, lifted)
        _settle(store, proposal, "rejected")
    return proposal


def undo(store: Store, number: int | None) -> LoggedRun:
    """Put the run's files back, byte for byte. By default, the latest that is not undone."""
    run = store.changes.run(number) if number is not None else store.changes.latest_undoable()
    if run is None:
        raise OldhandError(f"there is no run {number}" if number else "there is nothing to undo")
    if any(change.action == "forget" or change.is_erased for change in run.changes):
        raise OldhandError(f"run {run.id} touched a memory that was forgotten, which is for good")
    if not run.changes and not _decided_in(run, store):
        raise OldhandError(f"run {run.id} changed no file, and has no decision left to undo")
    with editing(store, f"undo {run.id}") as editor:
        for file, (before, after) in _net(run.changes).items():
            present = file.read_bytes() if file.is_file() else None
            if contents.is_contents(file.name) and present != after:
                editor.write_other("list", file, contents.with_lines_back(present, before, after))
                continue
            if present != after and not _is_but_for_secrets(present, after):
                raise OldhandError(f"{file} has changed since run {run.id}; nothing was undone")
            _restore(editor, file, before, present, run)
        for key in (change.memory for change in run.changes if change.action == "create"):
            if sayings := store.evidence.sayings(key):
                store.proposals.react(key, sayings[0].signs, liked=False)
        _lift_holds_of(run, store)
        _reopen(run, store, editor)
        ask_about_unproven(store, editor)
    return run


def _decided_in(run: LoggedRun, store: Store) -> Proposal | None:
    """If that decision still stands."""
    for opening, state in ((ACCEPTED, "accepted"), (REJECTED, "rejected")):
        if run.cause.startswith(opening):
            proposal = store.proposals.get(int(run.cause.removeprefix(opening)))
            return proposal if proposal and proposal.state == state else None
    return None


def _reopen(run: LoggedRun, store: Store, editor: Editor) -> None:
    if proposal := _decided_in(run, store):
        store.proposals.reopen(proposal)
        for key, kind, why in proposal.lifted if proposal.state == "rejected" else ():
            if memory := editor.find(key):
                store.ledger.hold(memory, cast(HoldKind, kind), why)


def _lift_holds_of(run: LoggedRun, store: Store) -> None:
    """A "forget" in the chat only holds a person's file back, and logs it unchanged."""
    held = {change.memory for change in run.changes if change.before == change.after}
    for proposal in store.proposals.in_state("open") if held else ():
        if proposal.kind == "withdrawn" and proposal.steps[0].target in held:
            store.ledger.release(proposal.steps[0].target, "superseded")
            store.proposals.settle(proposal, "rejected")


def diff(changes: Sequence[Change | LoggedChange]) -> str:
    parts: list[str] = []
    for file, versions in _net([c for c in changes if c.action != "list"]).items():
        old, new = (_lines(version) for version in versions)
        names = [str(file) if version is not None else "/dev/null" for version in versions]
        parts += difflib.unified_diff(old, new, names[0], names[1], lineterm="")
    return "\n".join(parts)


def _net(changes: Sequence[Change | LoggedChange]) -> dict[Path, tuple[bytes | None, bytes | None]]:
    """Each file before the first change and after the last."""
    net: dict[Path, tuple[bytes | None, bytes | None]] = {}
    for change in changes:
        net[change.file] = (net.get(change.file, (change.before,))[0], change.after)
    return net


def _is_but_for_secrets(present: bytes | None, logged: bytes | None) -> bool:
    """An upgrade redacts the log, and leaves a person's file alone."""
    if present is None or logged is None or REDACTED.encode() not in logged:
        return False
    return redact(present.decode(errors="replace")).encode() == logged


def _restore(
    editor: Editor, file: Path, before: bytes | None, after: bytes | None, run: LoggedRun
) -> None:
    if not any(change.memory for change in run.changes if change.file == file):
        editor.write_other("list" if contents.is_contents(file.name) else "undo", file, before)
    elif content := before or after:
        editor.changes.append(Change("undo", memory_file.parse(content, file), file, after, before))


def _lines(content: bytes | None) -> list[str]:
    try:
        return memory_file.decode(content or b"").splitlines()
    except BadMemoryFile:
        return ["(not text)"]


def _undecided(store: Store, number: int) -> Proposal:
    proposal = store.proposals.get(number)
    if proposal is None:
        raise OldhandError(f"there is no proposal {number}; `oldhand review` lists them")
    if proposal.state not in ("open", "waiting"):
        raise OldhandError(f"proposal {number} was {proposal.state} already")
    return proposal


def _settle(store: Store, proposal: Proposal, state: State) -> None:
    store.proposals.settle(proposal, state)
    for memory in (step.memory for step in proposal.steps if step.action == "create"):
        if memory and proposal.saying:
            example = f"The user {state} this: {memory.description}"
            store.proposals.react(memory.key, proposal.saying.signs, state == "accepted", example)
