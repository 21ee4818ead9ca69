"""Load something slow while the process goes on answering."""

import functools
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from oldhand.store.index.embeddings import Embedder, find_embedder, load_embedder

_RETRY_SECONDS, _ONLINE_SECONDS = 2, 60


@functools.cache
def loading(load: Callable[..., Any], *arguments: object) -> Future[Any]:
    """Starts once per process. A download under way does not keep the process from leaving."""
    return _started(functools.partial(load, *arguments))


def embedder_if_loaded(setting: str) -> Embedder | None:
    """It never waits."""
    first = loading(load_embedder, setting)
    return (_result(first) or found_since(setting)) if first.done() else None


def found_since(setting: str) -> Embedder | None:
    """The model that could not be had at first, once a try in the background has found it."""
    return None if setting.lower() == "off" else _tries(setting).poll()


class _Tries:
    def __init__(self, setting: str) -> None:
        self._setting = setting
        self._latest: Future[Any] | None = None
        self._next_try = time.monotonic() + _RETRY_SECONDS
        self._next_online = time.monotonic() + _ONLINE_SECONDS

    def poll(self) -> Embedder | None:
        now, latest = time.monotonic(), self._latest
        if latest and (not latest.done() or _result(latest)):
            return _result(latest)
        if now >= self._next_try:
            if goes_online := now >= self._next_online:
                self._next_online = now + _ONLINE_SECONDS
            self._next_try = now + _RETRY_SECONDS
            self._latest = _started(lambda: find_embedder(self._setting, goes_online=goes_online))
        return None


_tries = functools.cache(_Tries)


def _result(future: Future[Any]) -> Embedder | None:
    return future.result() if future.done() and not future.exception() else None


def _started(load: Callable[[], Any]) -> Future[Any]:
    future: Future[Any] = Future()

    def run() -> None:
        try:
            future.set_result(load())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
