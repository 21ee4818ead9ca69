"""Put into the journal what a live session's transcript holds and its hooks do not bring.

An event that no hook brought goes after the last one that both hold. It waits until a later one
shows that the hooks have passed that point, or until the session falls quiet.
"""

import functools
import time
from collections import deque
from collections.abc import Hashable, Sequence
from datetime import UTC, datetime

from oldhand.harnesses.base import Recording
from oldhand.harnesses.transcripts.tail import Replaced, Tail
from oldhand.models.event import Event
from oldhand.service import Service
from oldhand.sidecar.calls import Call
from oldhand.sidecar.pairing import marks, pair

QUIET_SECONDS = 2.0
_LOOK_BACK = 50
"""Hooks of calls that run side by side come in another order than their records."""
_REMEMBERED = 2_000


class TranscriptFollower:
    """One context's. It stores nothing itself: the journal shows where to go on."""

    def __init__(self, call: Call, recording: Recording, service: Service) -> None:
        self.recording = recording
        self.has_ended = False
        self.last_news = time.monotonic()
        self._session = call.hook.session
        self._reader = functools.partial(call.harness.reader, recording, call.hook.directory)
        self._loaded = functools.partial(
            call.harness.loaded_places, service.project.root, call.environment
        )
        self._began = call.hook.events[0].time
        self._ahead: deque[tuple[Hashable, datetime]] = deque(maxlen=_REMEMBERED)
        self._doubles: set[str] = set()
        self._open(service)

    def unheard(self, events: Sequence[Event]) -> list[Event]:
        """A hook that was held up may bring what the transcript has given meanwhile."""
        self.last_news, self._has_news = time.monotonic(), True
        for event, mark in zip(events, marks(events), strict=True):
            given = (a for a in self._ahead if a[0] == mark and event.time and event.time < a[1])
            if event.id not in self._doubles and (found := next(given, None)):
                self._ahead.remove(found)
                self._doubles.add(event.id)
        return [event for event in events if event.id not in self._doubles]

    def step(self, service: Service) -> bool:
        """Do a little. False if there is nothing to do just now."""
        if self._settled:
            self._record(service, *self._settled[0])
            self._settled.popleft()
            return True
        try:
            if self._tail.read():
                self.last_news = time.monotonic()
                return True
        except Replaced:
            self._open(service)
            return True
        if new := self._tail.take(has_ended=self.has_ended):
            self._waiting += [event for event in new if event.kind != "session_start"]
        is_quiet = self.has_ended or time.monotonic() - self.last_news >= QUIET_SECONDS
        if self._waiting and (new or is_quiet or self._has_news):
            self._settle(service, all_of_it=is_quiet)
        self._has_news = False
        return bool(self._settled) or self._take_back(service)

    def _open(self, service: Service) -> None:
        """What reflection has read stays as it is; the rest is compared with the transcript."""
        journal = service.store.journal
        fixed = journal.fixed(self._session)
        first = next(iter(journal.events(self._session, max(fixed, 1), 1)), None)
        since = first.time if first else self._began
        is_whole = self.recording.is_new and not fixed
        path, agent = self.recording.path, self.recording.agent
        self._tail = Tail(path, self._reader, agent, None if is_whole else since)
        self._first = max(fixed - 1, 1)
        self._last: Event | None = None
        """The journal's event that the next one follows."""
        self._has_news = False
        self._waiting: list[Event] = []
        self._settled: deque[tuple[Event, Event | None]] = deque()
        self._recorded_as: dict[str, str] = {}
        """The journal's id for each of the transcript's."""
        self._paired: set[str] = set()

    def _settle(self, service: Service, *, all_of_it: bool) -> None:
        journal = service.store.journal
        last = self._last and journal.number_of(self._last)
        start = max((last or 0) - _LOOK_BACK, self._first)
        numbered = list(enumerate(journal.events(self._session, start), start))
        free = [(n, event) for n, event in numbered if event.id not in self._paired]
        heard = [event for _, event in free]
        passed = sum(n <= (last or 0) for n, _ in free)
        pairs = pair(self._waiting, heard, passed, is_complete=all_of_it)
        self._last = self._last or next((event for _, event in numbered), None)
        count = len(self._waiting) if all_of_it else max(pairs, default=-1) + 1
        for n, event in enumerate(self._waiting[:count]):
            self._settled.append((event, heard[pairs[n]] if n in pairs else None))
        del self._waiting[:count]

    def _record(self, service: Service, told: Event, twin: Event | None) -> None:
        journal, last = service.store.journal, self._last
        if twin is None:
            if told.id in self._tail.rewound:
                return
            after, branch = (last.id, last.branch) if last else ("", "")
            fields = {"session": self._session, "after": after, "branch": told.branch or branch}
            twin = told.model_copy(update=fields)
            service.take_in(twin, self._loaded)
            self._note_ahead(told)
        elif twin.kind == "task_done" and told.text and not twin.text:
            # A stop hook that carries no answer may have come before the client wrote it down.
            service.take_back(twin := twin.model_copy(update={"text": told.text}))
        if number := journal.number_of(twin):  # the user's privacy choices may have kept it out
            self._recorded_as[told.id] = twin.id
            self._paired.add(twin.id)
            if number > ((last and journal.number_of(last)) or 0):
                self._last = twin

    def _note_ahead(self, told: Event) -> None:
        following = [self._settled[1][0]] if len(self._settled) > 1 else []
        self._ahead.append((marks([told, *following])[0], datetime.now(UTC)))

    def _take_back(self, service: Service) -> bool:
        told = next((name for name in self._tail.rewound if name in self._recorded_as), None)
        if told is None:
            return False
        blank = Event(
            session=self._session, kind="message", id=self._recorded_as[told], rewound=True
        )
        service.take_back(blank)
        del self._recorded_as[told]
        return True
