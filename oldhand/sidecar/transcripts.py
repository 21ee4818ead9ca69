"""When one project's live transcripts are read: between hooks, and before a session ends."""

import logging
import sqlite3
import time
from collections.abc import Sequence

from cachetools import LRUCache

from oldhand.engine.screening import is_off
from oldhand.errors import OldhandError
from oldhand.models.event import Event
from oldhand.service import Service
from oldhand.sidecar.calls import Call
from oldhand.sidecar.transcript_follower import TranscriptFollower

_SHORTEST_WAIT = 0.25
_WATCH_SECONDS = 600
"""A refusal or an interruption fires no hook, so a file is watched for a while after the last."""

_log = logging.getLogger(__name__)


class Transcripts:
    """Used on its project's thread."""

    def __init__(self) -> None:
        self._followers: LRUCache[str, TranscriptFollower] = LRUCache(200)
        self._watched: dict[str, TranscriptFollower] = {}

    def before(self, call: Call, events: Sequence[Event], service: Service) -> Sequence[Event]:
        """Returns those of a hook's events that are still to be recorded."""
        session, recording = call.hook.session, call.hook.recording
        follower = self._followers.get(session)
        if not events:
            return events
        if recording and not (follower and follower.recording.path == recording.path):
            follower = self._followers[session] = TranscriptFollower(call, recording, service)
        if follower is None:
            return events
        self._watched[session], follower.has_ended = follower, False
        events = follower.unheard(events)
        if events and events[-1].kind == "session_end":
            self._end(session, events[:-1], service)
        return events

    def keep_up(self, service: Service) -> float | None:
        """Do a little. Returns the seconds until it is worth looking again, if ever."""
        waits = []
        for session, follower in list(self._watched.items()):
            silence = time.monotonic() - follower.last_news
            if self._step(session, service):
                waits.append(0.0)
            elif silence < _WATCH_SECONDS:
                waits.append(max(silence / 4, _SHORTEST_WAIT))
            else:
                self._watched.pop(session, None)
        return min(waits, default=None)

    def catch_up(self, service: Service) -> None:
        while self.keep_up(service) == 0:
            pass

    def _end(self, session: str, last: Sequence[Event], service: Service) -> None:
        """The end sets off reflection, here or on a server, so all else is recorded first."""
        for event in last:
            service.take_in(event)
        for name, follower in list(self._watched.items()):
            if name == session or name.startswith(f"{session}/"):
                follower.has_ended = True
                while self._step(name, service):
                    pass

    def _step(self, session: str, service: Service) -> bool:
        try:
            if not is_off(service.settings.home, service.project.root):
                return self._watched[session].step(service)
        except (OSError, sqlite3.Error, OldhandError) as error:
            _log.debug("the transcript of %s waits: %s", session, error)
        except Exception:  # the hooks go on without it
            _log.exception("cannot read the transcript of %s", session)
            del self._watched[session]
        return False
