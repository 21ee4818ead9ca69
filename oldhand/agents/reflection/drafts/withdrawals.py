"""Retire what the user takes back in the chat. Only the `forget` command erases."""

from collections.abc import Sequence
from datetime import date

from oldhand.agents.reflection.drafts.notes import hide_old_rule
from oldhand.agents.reflection.state import ReflectionContext
from oldhand.models.chat import Turn, turns_in
from oldhand.models.evidence import Saying
from oldhand.models.memory import Memory
from oldhand.models.review import retiring
from oldhand.signals.session import Session
from oldhand.signals.withholding import to_forget, unsaved_turns
from oldhand.text.stems import stems

ASKED_TO_FORGET = "the user asked for it to be forgotten"


def withdraw(session: Session, context: ReflectionContext) -> None:
    editor, evidence = context.editor, context.store.evidence
    if unsaved := unsaved_turns(session.events, session.first):
        turns = Saying(session=session.name, events=tuple(unsaved), quote="")
        for memory in filter(None, map(editor.find, evidence.said_only_at(turns))):
            _retire(memory, "the user asked for it not to be saved", context)
    if rewound := context.store.journal.rewound(session.name):
        turns = Saying(session=session.name, events=tuple(rewound), quote="")
        for memory in filter(None, map(editor.find, evidence.said_only_at(turns))):
            _retire(memory, "the user rewound the turn that said it", context)
    for turn in turns_in(session.new_events, session.earlier.events + 1):
        words = to_forget(turn.event.text, context.rules)
        if words and not context.store.evidence.was_forgotten(turn.cause):
            named = meant_by(words, turn, turn.day(session.day), context)
            if len(named) == 1:
                _retire(named[0], ASKED_TO_FORGET, context)


def meant_by(words: str, turn: Turn, day: date, context: ReflectionContext) -> list[Memory]:
    named = _named(words, context.editor.memories)
    return [m for m in named if _was_there(m, turn.event.session, turn.number, day, context)]


def _named(words: str, memories: Sequence[Memory]) -> list[Memory]:
    """By name, or else by having all the words. A summary mentions much, so it needs its name."""
    if by_name := [memory for memory in memories if words.casefold() in memory.handles]:
        return by_name
    wanted = set(stems(words))
    return [
        memory
        for memory in memories
        if wanted and memory.type != "task"
        if wanted <= set(stems(" ".join([memory.name, memory.description, memory.body[:500]])))
    ]


def _was_there(
    memory: Memory, session: str, number: int, day: date, context: ReflectionContext
) -> bool:
    """An old transcript, or an earlier turn, cannot take back what was said after it."""
    sayings = context.store.evidence.sayings(memory.key)
    is_said_later = any(s.session == session and s.events[0] > number for s in sayings)
    return not is_said_later and (memory.updated or day) <= day


def _retire(memory: Memory, why: str, context: ReflectionContext) -> None:
    """A person's file is only held back, until they approve in `review`."""
    editor, summary = context.editor, f"Retire {memory.name}: {why}"
    hide_old_rule(memory, context)
    context.suggest("withdrawn", summary, [retiring(memory)], sure=True)
    if editor.proposed[-1:] == [summary]:
        editor.hold(memory, "superseded", why)
