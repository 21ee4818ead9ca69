"""Where and when something happened: the part that all its events share."""

import hashlib
import json
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self

from oldhand.harnesses.shared.user_text import is_brief, is_for_us, typed, without_wrappers
from oldhand.models.event import TO_OLDHAND, Event, Kind


@dataclass(frozen=True)
class EventOrigin:
    session: str
    cwd: str = ""
    time: datetime | None = None
    key: str = ""
    """Equal for two deliveries of one happening, and for nothing else. Empty if unknown."""
    parent: str = ""
    branch: str = ""

    def subagent(self, agent: str) -> Self:
        """Itself if no agent is named."""
        if not agent:
            return self
        return replace(self, session=f"{self.session}/{agent}", parent=self.session)

    def keyed(self, *parts: object) -> Self:
        """Tell apart things that share a key, such as two prompts in one turn."""
        return replace(self, key=digest(self.key, *parts)) if self.key else self

    def event(self, kind: Kind, **fields: object) -> Event:
        shared = {"session": self.session, "kind": kind, "cwd": self.cwd, "time": self.time}
        shared |= {"branch": self.branch, "id": self.key and digest(self.key, kind)}
        return Event.parse({**shared, **fields})

    def start(self) -> list[Event]:
        return [self.event("session_start", parent=self.parent)]

    def prompt(self, text: str) -> list[Event]:
        """A subagent's prompt was written by its parent, not by the user."""
        words = typed(text)
        said = self.says("plan" if self.parent or is_brief(words) else "task", words)
        return (
            [e.model_copy(update={"tool": TO_OLDHAND}) for e in said] if is_for_us(text) else said
        )

    def answer(self, text: str) -> list[Event]:
        """What the user typed into a tool's dialog, which a subagent's tool opens too."""
        return self.says("task", typed(text))

    def says(self, kind: Kind, text: str) -> list[Event]:
        """No event for no words."""
        event = self.keyed(text).event(kind, text=text.strip())
        return [event] if event.text.strip() else []

    def ending(self, text: str, failed: bool = False) -> list[Event]:
        kind: Kind = "task_failed" if failed else "task_done"
        return [self.keyed(text).event(kind, text=without_wrappers(text).strip())]


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:24]
