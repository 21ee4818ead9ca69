"""Gathers one recorded session's events, and the subagents' that share its file."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from oldhand.harnesses.base import Transcript
from oldhand.harnesses.shared.fields import digest, moment
from oldhand.harnesses.shared.origin import Origin
from oldhand.models.event import Event

_MAX_NAME_LENGTH = 400


class Story:
    def __init__(self, path: Path, session: str, agent: str = "", cwd: str = "") -> None:
        session = session if is_name(session) else path.stem[:_MAX_NAME_LENGTH]
        if agent and not is_name(agent):
            agent = digest(agent)
        written = datetime.fromtimestamp(path.stat().st_mtime, UTC)
        self._origin = Origin(session, cwd, written).subagent(agent)
        self._events: dict[str, Event] = {}

    def at(self, time: object, *key: object, cwd: str = "") -> Origin:
        """A record without a time or a folder has those of the one before."""
        last = self._origin
        self._origin = replace(last, time=moment(time) or last.time, cwd=cwd or last.cwd)
        return replace(self._origin, key=digest(*key))

    def add(self, events: Iterable[Event]) -> None:
        for event in events:
            if not self._events:
                opening = replace(self._origin, cwd=event.cwd, time=event.time, key=event.id)
                self._events.update((start.id, start) for start in opening.start())
            self._events.setdefault(event.id, event)

    def prompt(self, origin: Origin, text: str) -> None:
        if events := origin.prompt(text):
            self.end_turn()
            self.add(events)

    def end_turn(self) -> None:
        """Words that nothing follows were the answer. The id stays, in case more does follow."""
        last = next(reversed(self._events.values()), None)
        if last and last.kind == "message":
            self._events[last.id] = last.model_copy(update={"kind": "task_done"})

    def drop_last_words(self) -> None:
        last = next(reversed(self._events.values()), None)
        if last and last.kind == "message":
            del self._events[last.id]

    def transcript(self, problems: Sequence[str]) -> Transcript:
        self.end_turn()
        events = list(self._events.values())
        directory = next((event.cwd for event in events if event.cwd), self._origin.cwd)
        session = events[0].session if events else ""  # as the journal will know it
        return Transcript(session, directory, events, problems)


def is_name(name: str) -> bool:
    return 0 < len(name) <= _MAX_NAME_LENGTH and name.isprintable()


def transcripts_of(
    stories: Iterable[Story], problems: Sequence[str], path: Path
) -> list[Transcript]:
    """Those in which something happened. The first one reports the damage."""
    told = [t for story in stories if (t := story.transcript(())).events]
    if not problems:
        return told
    first = told[0] if told else Transcript(path.stem, "", ())
    return [replace(first, problems=tuple(problems)), *told[1:]]
