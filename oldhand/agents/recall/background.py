"""Run the recall agent's slow passes in the background, taking turns with the events."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

_THREADS = 3
_WAITING_PER_SESSION = 2
"""If the model falls behind, older events are past helping."""
_HEAD_START_SECONDS = 0.005

_log = logging.getLogger(__name__)


class _Cancelled(BaseException):
    """The store was closed while the model thought."""


class Turn:
    """A lock that goes to whoever waits for it, even if its last holder asks again at once."""

    def __init__(self) -> None:
        self._held, self._next_in_line = threading.Lock(), threading.Lock()

    @property
    def is_wanted(self) -> bool:
        return self._next_in_line.locked()

    def acquire(self) -> None:
        with self._next_in_line:
            self._held.acquire()

    def release(self) -> None:
        self._held.release()

    def __enter__(self) -> None:
        self.acquire()

    def __exit__(self, *_: object) -> None:
        self.release()


class LaterPasses:
    """Its methods are called with `turn` held. A session's passes run one at a time."""

    def __init__(self, turn: Turn) -> None:
        self._turn = turn
        self._one_at_a_time = threading.Lock()
        """Held with the turn, so that an event is never in line behind several later passes."""
        self._waiting: dict[str, deque[Callable[[], object]]] = {}
        self._running: set[str] = set()
        self._threads = 0
        self._is_cancelled = False
        self._has_turn = False
        """Whether it is a later pass that holds the turn, and not an event or a command."""

    def add(self, session: str, work: Callable[[], object]) -> None:
        self._waiting.setdefault(session, deque(maxlen=_WAITING_PER_SESSION)).append(work)
        if self._threads < _THREADS:
            self._threads += 1
            threading.Thread(target=self._run, daemon=True).start()

    def cancel(self) -> None:
        self._is_cancelled = True
        self._waiting.clear()

    def give_way(self) -> None:
        """Between the steps of a search. In a later pass, lets an event that waits go first."""
        if self._has_turn and self._turn.is_wanted:
            with self._without_turn():
                pass

    def aside(self) -> AbstractContextManager[None]:
        """For a search's embedding. In a later pass, events go on meanwhile."""
        return self._without_turn() if self._has_turn else nullcontext()

    @contextmanager
    def stepping_aside(self) -> Iterator[None]:
        """While a model thinks, events and other passes go on."""
        is_later = self._has_turn
        with self._without_turn():
            if is_later:
                self._one_at_a_time.release()
            try:
                yield
            finally:
                if is_later:
                    self._one_at_a_time.acquire()

    @contextmanager
    def _without_turn(self) -> Iterator[None]:
        had_turn, self._has_turn = self._has_turn, False
        self._turn.release()
        try:
            yield
        finally:
            self._turn.acquire()
            self._has_turn = had_turn
            if self._is_cancelled:
                raise _Cancelled

    def _run(self) -> None:
        time.sleep(_HEAD_START_SECONDS)  # for the answer to the event itself
        with self._one_at_a_time, self._turn:
            while session := next((s for s in self._waiting if s not in self._running), None):
                work = self._waiting[session].popleft()
                if not self._waiting[session]:
                    del self._waiting[session]
                self._running.add(session)
                self._has_turn = True
                try:
                    work()
                except _Cancelled:
                    break
                except Exception:
                    _log.exception("a later pass of recall failed")
                finally:
                    self._running.discard(session)
                    self._has_turn = False
            self._threads -= 1
