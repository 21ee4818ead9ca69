"""Carry out what the user asks for in the chat, in one store. Nothing here erases.

Reflection leaves a turn alone once it was acted on here, so what was undone stays so.
A `turn` of None means that an agent asks without the user's words, and the change is only proposed.
"""

import base64
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date

from oldhand.agents.reflection.drafts import notes, stated, withdrawals
from oldhand.agents.reflection.state import ReflectionContext
from oldhand.agents.reflection.upkeep import anomalies
from oldhand.engine.core import Engine
from oldhand.engine.operations import Count
from oldhand.engine.registry import operation
from oldhand.errors import OldhandError
from oldhand.models.chat import FROM_THE_CHAT, Outcome, Turn, advice_of
from oldhand.models.cues import Triggers
from oldhand.models.memory import Memory
from oldhand.models.review import Proposal, Step, retiring
from oldhand.signals.withholding import is_unsaved, to_forget
from oldhand.store.files import memory_file
from oldhand.store.journal.changelog import LoggedRun
from oldhand.text.stems import stems
from oldhand.text.trim import one_line
from oldhand.tools import curate, recall, review, turns
from oldhand.tools.update import editing, stable_id

_RUNS_SEARCHED = 200


@operation(writes=True)
def chat_heed(engine: Engine, turn: Turn) -> list[Outcome]:
    """Do now what reflection would do about the turn's "forget" and its outright rules."""
    day = turn.day(date.today())
    with _opened(engine, turn) as context:
        forgotten = _forget(turn, day, context)
        if not is_unsaved(turn.event.text):
            for draft in stated.in_turn(turn, day, engine.rules):
                notes.keep(draft, context)
        new = [c.memory for c in context.editor.changes if c.memory and c.action == "create"]
        if new:
            anomalies.repair(anomalies.detect(new, [], context), context)
        keys = {memory.key for memory in new}
        said = _said_in(turn, context)
        return forgotten + [Outcome.of("remembered" if m.key in keys else "known", m) for m in said]


@operation(writes=True)
def chat_remember(engine: Engine, text: str, kind: str, turn: Turn | None) -> Outcome:
    memory = curate.drafted(text, kind)
    with _opened(engine, turn) as context:
        # The hook has often kept it already, in the user's wording.
        said = [m for m in _said_in(turn, context) if _covers(m, memory, turn)] if turn else []
        if same := next(iter(said), None) or notes.duplicate_of(memory, context):
            return Outcome.of("known", same)
        if turn is None:
            memory = memory.model_copy(update={"id": stable_id("asked", memory.body)})
            step = Step(action="create", memory=memory)
            return _propose(f"Keep: {memory.description}", step, memory, context)
        kept = context.editor.create(memory)
        engine.store.evidence.add_saying(kept.key, turn.saying)
        return Outcome.of("remembered", kept)


@operation(writes=True)
def chat_correct(engine: Engine, name: str, text: str, turn: Turn | None) -> Outcome:
    with _opened(engine, turn) as context:
        editor, old = context.editor, recall.named(engine.store, name)
        words = curate.drafted(text, old.type)
        fields: dict[str, object] = {
            "description": words.description,
            "body": words.body,
            "updated": date.today(),
        }
        # These enforce the old advice, or keep the note quiet when that is followed.
        triggers = Triggers() if old.guard else old.triggers.model_copy(update={"unless": ()})
        fields |= {"guard": False, "check": None, "triggers": triggers}
        new, present = old.model_copy(update=fields), editor.content_of(old)
        assert old.file and present
        content = memory_file.amend(present, old, new)
        if turn is None:
            encoded = base64.b64encode(content).decode()
            step = Step(action="write", target=old.key, digest=old.digest, text=encoded)
            return _propose(f"Correct {old.name} to: {new.description}", step, old, context)
        notes.hide_old_rule(old, context)
        # As a person's change, so that it is not written anew from the old evidence.
        return Outcome.of("corrected", editor.write("amend", old.file, content))


@operation(writes=True)
def chat_retire(engine: Engine, name: str, turn: Turn | None) -> Outcome:
    with _opened(engine, turn) as context:
        memory = recall.named(engine.store, name)
        if turn is None:
            return _propose(f"Retire {memory.name}", retiring(memory), memory, context)
        return _retire(memory, context)


@operation(writes=True)
def chat_undo(engine: Engine, name: str, causes: Sequence[str], words: str) -> Outcome | None:
    """Reverse the last change that a chat made to this memory. None if there is none.

    It must have one of these `causes`, or the memory must have one of the user's `words`.
    """
    for run in engine.store.changes.not_undone(FROM_THE_CHAT, _RUNS_SEARCHED):
        changed = _changed_in(run)
        for memory in (memory for memory in changed if memory.name == name):
            if run.cause not in causes and not turns.shares_a_word(words, memory):
                raise OldhandError(f"the user's words are not about {name}; nothing was undone")
            review.undo(engine.store, run.id)
            back = engine.store.index.catalog.by_key.get(memory.key)
            names = ", ".join(dict.fromkeys(each.name for each in changed))
            return Outcome("restored", names, advice_of(back)) if back else Outcome("undone", names)
    return None


@operation()
def chat_changes(engine: Engine, limit: Count) -> list[Outcome]:
    """What chats have changed lately, and can be undone. Latest first."""
    runs = engine.store.changes.not_undone(FROM_THE_CHAT, limit)
    is_there = engine.store.index.catalog.by_key.__contains__
    changed = (memory for run in runs for memory in _changed_in(run))
    return [Outcome.of("changed" if is_there(m.key) else "retired", m) for m in changed]


def _changed_in(run: LoggedRun) -> list[Memory]:
    files = (
        (change.file, change.after or change.before) for change in run.changes if change.memory
    )
    return [memory_file.parse(content, file) for file, content in files if content]


@contextmanager
def _opened(engine: Engine, turn: Turn | None) -> Iterator[ReflectionContext]:
    with editing(engine.store, turn.cause if turn else FROM_THE_CHAT) as editor:
        yield ReflectionContext(engine.store, engine.rules, editor)
        if turn:
            engine.store.evidence.rule_out([turn.cause])


def _forget(turn: Turn, day: date, context: ReflectionContext) -> list[Outcome]:
    if not (words := to_forget(turn.event.text, context.rules)):
        return []
    named = withdrawals.meant_by(words, turn, day, context)
    named = [memory for memory in named if memory.key not in context.store.kept_elsewhere]
    if len(named) == 1:
        return [_retire(named[0], context)]
    names = one_line(", ".join(memory.name for memory in named), 150)
    return [Outcome("unclear" if named else "unmatched", names, one_line(words, 80))]


def _retire(memory: Memory, context: ReflectionContext) -> Outcome:
    """A file that a person wrote, or that the team shares, is only held back until review."""
    store, editor, why = context.store, context.editor, withdrawals.ASKED_TO_FORGET
    notes.hide_old_rule(memory, context)
    is_saved_by_us = memory.id or memory.source.startswith(curate.REMEMBERED)
    if is_saved_by_us and not store.project.is_teams(memory.file):
        editor.retire(memory)
        return Outcome.of("retired", memory)
    summary = f"Retire {memory.name}: {why}"
    proposal = Proposal(kind="withdrawn", summary=summary, steps=[retiring(memory)])
    if earlier := store.proposals.like(proposal):
        store.proposals.withdraw(earlier)
    store.proposals.add(proposal)
    editor.hold(memory, "superseded", why)
    content = editor.content_of(memory)
    assert memory.file and content
    editor.write("amend", memory.file, content)  # unchanged, but now a run that `undo` can find
    return Outcome.of("held", memory)


def _propose(summary: str, step: Step, memory: Memory, context: ReflectionContext) -> Outcome:
    summary = f"{summary} (an agent asked, without the user's words)"
    proposal = Proposal(kind="unasked", summary=summary, steps=[step])
    proposals = context.store.proposals
    if (earlier := proposals.like(proposal)) and earlier.state != "open":
        raise OldhandError(f"that change to {memory.name} was {earlier.state} in review")
    proposals.add(proposal)
    return Outcome.of("proposed", memory)


def _said_in(turn: Turn, context: ReflectionContext) -> Sequence[Memory]:
    evidence, session = context.store.evidence, turn.event.session
    keys = (
        key
        for key in evidence.said_in(session)
        if any(s.session == session and turn.number in s.events for s in evidence.sayings(key))
    )
    return list(filter(None, map(context.editor.find, keys)))


def _covers(kept: Memory, new: Memory, turn: Turn) -> bool:
    """Whether the new wording adds nothing that the user said, and holds no more widely."""
    old, words = set(stems(kept.body)), set(stems(new.body))
    adds = (words - old) & set(stems(turn.event.text))
    return bool(old & words) and not adds and (new.type != "user" or kept.type == "user")
