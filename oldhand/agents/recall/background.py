"""Run the recall agent's slow passes in the background, taking turns with the events."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_THREADS = 3
_WAITING_PER_SESSION = 2
"""If the model falls behind, older events are past helping."""
_HEAD_START_SECONDS = 0.005

_log = logging.getLogger(__name__)


class _Cancelled(BaseException):
    """The store was closed while the model thought."""


class LaterPasses:
    """Its methods are called with `turn` held. A session's passes run one at a time."""

    def __init__(self, turn: threading.Lock) -> None:
        self._turn = turn
        self._waiting: dict[str, deque[Callable[[], object]]] = {}
        self._running: set[str] = set()
        self._threads = 0
        self._is_cancelled = False

    def add(self, session: str, work: Callable[[], object]) -> None:
        self._waiting.setdefault(session, deque(maxlen=_WAITING_PER_SESSION)).append(work)
        if self._threads < _THREADS:
            self._threads += 1
            threading.Thread(target=self._run, daemon=True).start()

    def cancel(self) -> None:
        self._is_cancelled = True
        self._waiting.clear()

    @contextmanager
    def stepping_aside(self) -> Iterator[None]:
        self._turn.release()
        try:
            yield
        finally:
            self._turn.acquire()
            if self._is_cancelled:
                raise _Cancelled

    def _run(self) -> None:
        time.sleep(_HEAD_START_SECONDS)  # for the answer to the event itself
        with self._turn:
            while session := next((s for s in self._waiting if s not in self._running), None):
                work = self._waiting[session].popleft()
                if not self._waiting[session]:
                    del self._waiting[session]
                self._running.add(session)
                try:
                    work()
                except _Cancelled:
                    break
                except Exception:
                    _log.exception("a later pass of recall failed")
                finally:
                    self._running.discard(session)
            self._threads -= 1
