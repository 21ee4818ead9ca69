"""One project's thread. Its work is done in order, and transcripts and the index in the gaps."""

import contextlib
import ctypes
import logging
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any, TypeVar

from cachetools import LRUCache

from oldhand.models.chat import Outcome
from oldhand.service import Service
from oldhand.settings import Settings
from oldhand.sidecar.open_projects import OpenProjects
from oldhand.sidecar.transcripts import Transcripts
from oldhand.store.project import folder_named

_PAUSE_BEFORE_UPKEEP = 0.005
_TRIM_AFTER_SECONDS, _CLOSE_AFTER_SECONDS = 7, 600

_log = logging.getLogger(__name__)
T = TypeVar("T")


class ProjectThread:
    def __init__(self, root: Path, settings: Settings, places: OpenProjects) -> None:
        self.root = root
        self.settings = settings
        self.transcripts = Transcripts()
        self.heeded: LRUCache[str, list[Outcome]] = LRUCache(100)
        """For each session, what was done at its user's request and has yet to be shown."""
        self.last_used = time.monotonic()
        self._places = places
        self._service: Service | None = None
        self._jobs: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]]] = queue.SimpleQueue()
        self._busy_since: float | None = None
        threading.Thread(target=self._run, name=f"project {root.name}", daemon=True).start()

    @property
    def seconds_on_job(self) -> float:
        since = self._busy_since
        return 0 if since is None else time.monotonic() - since

    def submit(self, work: Callable[[Service], T]) -> Future[T]:
        def job() -> T:
            service = self._open()
            with service.turn:
                return work(service)

        return self._queue(job)

    def close(self) -> Future[None]:
        """After the work already given. More work opens it again."""

        def finish() -> None:
            try:
                if self._service:
                    with self._service.turn:
                        self.transcripts.catch_up(self._service)
            finally:
                self._close()

        return self._queue(finish)

    def _queue(self, job: Callable[[], T]) -> Future[T]:
        future: Future[T] = Future()
        future.set_running_or_notify_cancel()  # a caller who gives up cannot take the job back
        self._jobs.put((job, future))
        return future

    def _run(self) -> None:
        wait: float | None = None
        while True:
            try:
                job, future = self._jobs.get(timeout=wait)
            except queue.Empty:
                if wait == _TRIM_AFTER_SECONDS:
                    _give_back_memory()
                    wait = _CLOSE_AFTER_SECONDS
                else:
                    wait = self._use_gap(is_long=wait == _CLOSE_AFTER_SECONDS)
                continue
            self._busy_since = time.monotonic()
            try:
                future.set_result(job())
            except Exception as error:
                future.set_exception(error)
            self._busy_since, wait = None, _PAUSE_BEFORE_UPKEEP

    def _use_gap(self, is_long: bool) -> float | None:
        """Returns how long to wait for the next job."""
        try:
            if self._service and not is_long:
                with self._service.turn:
                    waits = self.transcripts.keep_up(self._service), self._service.keep_up()
                return min((w for w in waits if w is not None), default=_TRIM_AFTER_SECONDS)
        except Exception as error:
            _log.warning("cannot keep up the index of %s: %r", self.root, error)
        with contextlib.suppress(Exception):
            self._close()
        _give_back_memory()
        return None

    def _open(self) -> Service:
        if self._service and self._service.is_outdated():
            self._close()
        if self._service is None:
            self._places.enter(self.close)
            try:
                root = folder_named(str(self.root), self.settings.home) or self.root
                self._service = Service(root, self.settings, hurried=True)
            except BaseException:
                self._places.leave(self.close)
                raise
        self._places.touch(self.close)
        self.last_used = time.monotonic()
        self._service.settings = self.settings
        return self._service

    def _close(self) -> None:
        service, self._service = self._service, None
        if service:
            try:
                with service.turn:
                    service.close()
            finally:
                self._places.leave(self.close)


def _give_back_memory() -> None:
    """glibc keeps what was freed, which after loading a large store is tens of megabytes."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
