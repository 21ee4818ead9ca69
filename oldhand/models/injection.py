"""What goes into the coding agent's next model request."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from oldhand.models.memory import Memory

BROKEN = "its check found it broken"
"""The reason with which such a note is recorded."""
UNSUMMED = "hand-over"
"""In place of a memory's key, for the hand-over of a session that has no summary yet."""

_CAUTION = "Notes from earlier sessions; they may be wrong."
_OPENING, _CLOSING = f"<oldhand>{_CAUTION}", "</oldhand>"
_SQUARE_OPENING, _SQUARE_CLOSING = f"[oldhand]{_CAUTION}", "[/oldhand]"
_HELD = (
    "oldhand held this command, which has not run, because the user made a guard of the note "
    "below. If the command is right all the same, run it again: it is held only once."
)
_STOPPED = (
    "oldhand stopped you here, because the user asked it to enforce the rule below. A call that it "
    "held has not run. Put it right; or if you were right, go on as before: it stops you once."
)
# Ours, and those in which clients wrap a hook's text.
_DELIMITER = re.compile(r"<(?=[\s/]*+(?:oldhand|system[_-]|hook[_-]context))", re.I)
_SQUARE_DELIMITER = re.compile(r"\[(?=[\s/]*+oldhand)", re.I)
_LOOKALIKES = str.maketrans("<>", "‹›")
_LEGEND = " Read ‹ and › as the less-than and greater-than signs."


@dataclass(frozen=True)
class Injection:
    """Empty, and false, when nothing applies."""

    session: str
    memories: tuple[Memory, ...] = ()
    context: str = ""
    hold: bool = False
    """A guard asks that the tool call be refused this once, or that the agent go back to work
    at its stop, with `context` as the reason."""
    checks: tuple[str, ...] = ()
    """The names of the memories whose rules the event broke."""

    def __bool__(self) -> bool:
        return bool(self.context)


def delimit(notes: Sequence[str]) -> str:
    """Wrap notes so that none of them can close the block."""
    lines = ["- " + _DELIMITER.sub("‹", note).replace("\n", "\n  ") for note in notes]
    return "\n".join([_OPENING, *lines, _CLOSING]) if notes else ""


def with_note(context: str, note: str) -> str:
    """The same block, or a new one, with one more note at its end."""
    block = delimit([note])
    return (
        context.removesuffix(f"\n{_CLOSING}") + block.removeprefix(_OPENING) if context else block
    )


def without_angle_brackets(context: str) -> str:
    """The same block, for a client that would turn `<` into `&lt;`."""
    before, opening, block = context.partition(_OPENING)
    if not opening:
        return context
    notes = _SQUARE_DELIMITER.sub("(", block.removesuffix(_CLOSING))
    safe = notes.translate(_LOOKALIKES)
    return f"{before}{_SQUARE_OPENING}{_LEGEND if safe != notes else ''}{safe}{_SQUARE_CLOSING}"


def as_refusal(context: str, *, by_check: bool = False) -> str:
    return f"{_STOPPED if by_check else _HELD}\n{context}"


def is_our_refusal(text: str) -> bool:
    return _HELD in text or _STOPPED in text


def without_injections(text: str) -> str:
    """Our own words, echoed back by a client, must never become evidence."""
    text = text.replace(_HELD, "").replace(_STOPPED, "")
    for opening, closing in ((_OPENING, _CLOSING), (_SQUARE_OPENING, _SQUARE_CLOSING)):
        before, *blocks = text.split(opening)
        text = before + "".join(block.split(closing, 1)[-1] for block in blocks)
    return text
