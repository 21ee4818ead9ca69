"""Build the events of a recorded session: one timeline for it, and one for each subagent."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from oldhand.harnesses.base import Transcript
from oldhand.harnesses.shared.event_origin import EventOrigin, digest
from oldhand.models.event import Event
from oldhand.text.json_fields import Json, moment

_MAX_NAME_LENGTH = 400


class Timeline:
    def __init__(self, path: Path, session: str, agent: str = "", cwd: str = "") -> None:
        session = session if is_name(session) else path.stem[:_MAX_NAME_LENGTH]
        if agent and not is_name(agent):
            agent = digest(agent)
        written = datetime.fromtimestamp(path.stat().st_mtime, UTC)
        self._origin = EventOrigin(session, cwd, written).subagent(agent)
        self._events: dict[str, Event] = {}
        self._ids: set[str] = set()
        self._last: Event | None = None
        self._spoken: list[str] = []
        self.rewound: set[str] = set()

    @property
    def place(self) -> int:
        """A point in the talk, for `rewind`."""
        return len(self._spoken)

    def at(self, time: object, *key: object, cwd: str = "", branch: str = "") -> EventOrigin:
        """A record without a time, a folder or a branch has those of the one before."""
        last = self._origin
        branch = "" if branch == "HEAD" else branch or last.branch
        self._origin = replace(
            last, time=moment(time) or last.time, cwd=cwd or last.cwd, branch=branch
        )
        return replace(self._origin, key=digest(*key))

    def add(self, events: Iterable[Event]) -> None:
        for event in events:
            if not self._ids:
                opening = replace(self._origin, cwd=event.cwd, time=event.time, key=event.id)
                self._keep(*opening.start())
            if event.id not in self._ids:
                self._keep(event)

    def prompt(self, origin: EventOrigin, text: str) -> None:
        if events := origin.prompt(text):
            self.end_turn()
            self.add(events)

    def interrupt(self, origin: EventOrigin) -> None:
        """A refusal stops the turn too, which would come between it and its reason."""
        if not (self._last and self._last.is_refusal):
            self.add(origin.ending("", failed=True))

    def end_turn(self) -> None:
        """Words that nothing follows were the answer. The id stays, in case more does follow."""
        if last := self._last_words():
            self._last = self._events[last.id] = last.model_copy(update={"kind": "task_done"})

    def drop_last_words(self) -> None:
        if last := self._last_words():
            del self._events[last.id]
            self._last = None

    def rewind(self, place: int) -> None:
        """The user took back what was said since. What the tools did still happened."""
        self.rewound.update(self._spoken[place:])
        del self._spoken[place:]
        self._last = None

    def take(self) -> list[Event]:
        """Hand over what is certain: the last words may yet turn out to be the answer."""
        taken, last = self._events, self._last_words()
        self._events = {last.id: taken.pop(last.id)} if last else {}
        return list(taken.values())

    def transcript(self, problems: Sequence[str]) -> Transcript:
        self.end_turn()
        events = [event for event in self._events.values() if event.id not in self.rewound]
        directory = next((event.cwd for event in events if event.cwd), self._origin.cwd)
        session = events[0].session if events else ""  # as the journal will know it
        return Transcript(session, directory, events, problems)

    def _keep(self, event: Event) -> None:
        self._last = self._events[event.id] = event
        self._ids.add(event.id)
        if not event.tool and event.kind not in ("session_start", "compact"):
            self._spoken.append(event.id)

    def _last_words(self) -> Event | None:
        return self._last if self._last and self._last.kind == "message" else None


class Reader(ABC):
    """Takes a transcript's records one at a time, so it can also follow a file that grows."""

    def __init__(self, path: Path, session: str, cwd: str = "") -> None:
        self._path, self._session, self._cwd = path, session, cwd
        self.timelines: dict[str, Timeline] = {}
        """By subagent; the session's own is under the empty name."""

    @abstractmethod
    def read(self, record: Json) -> None: ...

    def timeline(self, agent: str = "") -> Timeline:
        if agent not in self.timelines:
            self.timelines[agent] = Timeline(self._path, self._session, agent, self._cwd)
        return self.timelines[agent]

    def finish(self) -> None:
        """No more records are to come."""
        for timeline in self.timelines.values():
            timeline.end_turn()

    def transcripts(self, records: Iterable[Json], problems: Sequence[str]) -> list[Transcript]:
        """Those in which something happened. The first one reports the damage."""
        for record in records:
            self.read(record)
        self.finish()
        timelines = (self.timelines[agent] for agent in sorted(self.timelines, key=bool))
        told = [t for timeline in timelines if (t := timeline.transcript(())).events]
        if not problems:
            return told
        first = told[0] if told else Transcript(self._path.stem, "", ())
        return [replace(first, problems=tuple(problems)), *told[1:]]


def is_name(name: str) -> bool:
    return 0 < len(name) <= _MAX_NAME_LENGTH and name.isprintable()
