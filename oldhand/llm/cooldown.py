"""Leave a failing model alone for a while, so that it does not cost every event a timeout."""

import hashlib
import threading
import time
from contextlib import suppress

from oldhand.llm.errors import ModelError, Unreachable
from oldhand.llm.spend import Spend
from oldhand.settings import ModelSettings

FAILURES_BEFORE_COOLDOWN = 3
COOLDOWN_SECONDS = 60
_LONGEST_COOLDOWN_SECONDS = 6 * 3_600
"""Longer than a plan's five-hour window; short enough to notice that the user has paid for more."""


class Cooldown:
    """A wait that the provider asked for holds for every process, since workers are short-lived."""

    def __init__(self, settings: ModelSettings, spend: Spend) -> None:
        account = f"{settings.name} {settings.base_url} {settings.api_key}"
        self._account = hashlib.sha256(account.encode(errors="replace")).hexdigest()[:12]
        self._spend, self._lock = spend, threading.Lock()
        self._failures, self._until, self._cause = 0, 0.0, ""

    def check(self) -> None:
        until, cause = self._spend.wait_of(self._account)
        with self._lock:
            left, cause = max((until - time.time(), cause), (self._own_left(), self._cause))
        if 0 < left <= _LONGEST_COOLDOWN_SECONDS:  # if more, the clock has been set back
            span = f"{left:.0f} s" if left < 120 else f"{left / 60:.0f} minutes"
            raise Unreachable(f"{cause} (resting for {span} more)", left)

    def note_failure(self, error: Unreachable) -> None:
        with self._lock:
            self._failures, self._cause = self._failures + 1, str(error)
            if self._failures >= FAILURES_BEFORE_COOLDOWN:
                self._until = time.monotonic() + COOLDOWN_SECONDS
        if asked := min(error.retry_after, _LONGEST_COOLDOWN_SECONDS):
            with suppress(ModelError):
                self._spend.note_wait(self._account, time.time() + asked, str(error))

    def note_reply(self) -> None:
        with self._lock:
            self._failures = 0

    def _own_left(self) -> float:
        return self._until - time.monotonic()
