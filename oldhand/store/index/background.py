"""Load something slow while the process goes on answering."""

import functools
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any


@functools.cache
def loading(load: Callable[..., Any], *arguments: object) -> Future[Any]:
    """Starts once per process. A download under way does not keep the process from leaving."""
    future: Future[Any] = Future()

    def run() -> None:
        try:
            future.set_result(load(*arguments))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
