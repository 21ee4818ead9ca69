"""What the user says in a coding client's chat, and what oldhand does about it."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from typing import Literal, Self

from oldhand.models.event import Event
from oldhand.models.evidence import Saying
from oldhand.models.memory import Memory
from oldhand.text.trim import one_line, without_emphasis

FROM_THE_CHAT = "the chat"
"""Begins the cause of every run that was asked for there."""

_ADVICE_CHARACTERS = 110
_LINES = {
    "remembered": "remembered {name}: “{advice}”",
    "known": "already has that, as {name}: “{advice}”",
    "corrected": "corrected {name} to “{advice}”",
    "retired": "retired {name}: “{advice}”",
    "held": "no longer tells {name}; its file stays until you accept that in `oldhand review`",
    "changed": "changed {name}: “{advice}”",
    "undone": "undid that, and no longer has {name}",
    "restored": "undid that, and tells {name} again: “{advice}”",
    "proposed": "changed nothing: without the user's own words, {name} waits in `oldhand review`",
    "unmatched": "retired nothing: no note has the words “{advice}”",
    "unclear": "retired nothing: “{advice}” matches {name}; name one",
}

Action = Literal[
    "remembered",
    "known",
    "corrected",
    "retired",
    "held",
    "changed",
    "undone",
    "restored",
    "proposed",
    "unmatched",
    "unclear",
]


@dataclass(frozen=True)
class Turn:
    """Something that the user typed."""

    event: Event
    number: int
    asked: str = ""
    """What the agent said last before it."""

    @property
    def cause(self) -> str:
        """Of the runs that carry it out. A team's server derives the same from its copy."""
        said = repr((self.event.time and self.event.time.timestamp(), self.event.text))
        return f"{FROM_THE_CHAT}, turn {hashlib.sha256(said.encode()).hexdigest()[:10]}"

    def day(self, default: date) -> date:
        return self.event.time.date() if self.event.time else default

    @property
    def saying(self) -> Saying:
        quote = one_line(self.event.text, 600)
        return Saying(session=self.event.session, events=(self.number,), quote=quote)


@dataclass(frozen=True)
class Outcome:
    action: Action
    name: str = ""
    advice: str = ""
    key: str = ""

    @classmethod
    def of(cls, action: Action, memory: Memory) -> Self:
        return cls(action, one_line(memory.name, 80), advice_of(memory), memory.key)

    def __str__(self) -> str:
        """Follows "oldhand"."""
        return _LINES[self.action].format(name=self.name, advice=self.advice)


def turns_in(events: Iterable[Event], first: int) -> Iterator[Turn]:
    """The events are numbered from `first`."""
    asked = ""
    for number, event in enumerate(events, first):
        if event.kind in ("message", "plan", "task_done") and event.text:
            asked = event.text[-2_000:]
        elif event.kind == "task":
            yield Turn(event, number, asked)
            asked = ""


def advice_of(memory: Memory, limit: int = _ADVICE_CHARACTERS) -> str:
    """What it says to do, in one line. A description may be a mere title, so the body is read."""
    lines = (line for line in memory.body[:2_000].split("\n") if not line.startswith("#"))
    opening = "\n".join(lines).strip().partition("\n\n")[0] if memory.type != "task" else ""
    brief = memory.cues.brief if memory.cues else ""
    return one_line(without_emphasis(brief or opening or memory.description), limit)
