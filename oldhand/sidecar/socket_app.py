"""What the sidecar answers on its private socket: hooks and control, then the public routes.

Plain ASGI, since a framework would lengthen both the cold start and every hook.
"""

import asyncio
import json
import logging
import os
import sys
import time
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

import oldhand
from oldhand.errors import OldhandError
from oldhand.hook.forward import ANSWER_SECONDS
from oldhand.settings import Settings
from oldhand.sidecar.calls import NewerFormat, unpack
from oldhand.sidecar.dispatcher import STORE_FAULTS, Dispatcher
from oldhand.store.files.folders import stamp_of
from oldhand.store.index.background import embedder_if_loaded

_DEADLINE = ANSWER_SECONDS - 0.15
_STUCK_SECONDS = 120
_SPOOL_IT = (503, b"")

_log = logging.getLogger(__name__)


class SocketApp:
    def __init__(
        self,
        settings: Settings,
        dispatcher: Dispatcher,
        public: Callable[[], Any],
        *,
        for_hooks: bool,
    ) -> None:
        self.leave = asyncio.Event()
        self.last_request = time.monotonic()
        self._home, self._embeddings = settings.home, settings.embeddings
        self._dispatcher = dispatcher
        self._public = public
        self._installed = stamp_of(oldhand.__file__)
        self._status = {
            "pid": os.getpid(),
            "version": version("oldhand"),
            "python": sys.executable,
            "for_hooks": for_hooks,
        }

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        self.last_request = time.monotonic()
        routes = {"/hook": self._hook, "/ping": self._ping, "/stop": self._stop}
        if scope["path"] not in routes:
            await self._public()(scope, receive, send)
            return
        parts = [await receive()]
        while parts[-1].get("more_body"):
            parts.append(await receive())
        if parts[-1]["type"] == "http.disconnect":
            return
        status, body = await routes[scope["path"]](b"".join(part["body"] for part in parts))
        headers = [(b"content-length", b"%d" % len(body))]
        await send({"type": "http.response.start", "status": status, "headers": headers})
        await send({"type": "http.response.body", "body": body})

    async def _hook(self, message: bytes) -> tuple[int, bytes]:
        if self._is_leaving():
            return _SPOOL_IT
        self._dispatcher.catch_up()
        try:
            call = unpack(message, self._home)
            if call is None:
                return 200, b""
            thread, answer = self._dispatcher.answer(call)
        except NewerFormat:
            self.leave.set()
            return _SPOOL_IT
        except OldhandError as error:
            _log.warning("%s", error)
            return 400, str(error).encode(errors="replace")
        try:
            patience = max(_DEADLINE - thread.seconds_on_job, 0)
            reply = await asyncio.wait_for(asyncio.wrap_future(answer), patience)
        except STORE_FAULTS:  # a timeout is one of them
            return _SPOOL_IT
        except Exception:  # logged on the project's thread, and it would only fail again
            return 200, b""
        return 200, json.dumps(reply).encode() if reply else b""

    async def _ping(self, _: bytes) -> tuple[int, bytes]:
        if self._is_leaving() or any(
            d.seconds_on_job > _STUCK_SECONDS for d in self._dispatcher.threads
        ):
            return 500, b""
        asyncio.get_running_loop().call_soon(self._dispatcher.catch_up)
        # A hook's own settings outrank those that the sidecar was started with.
        latest = max(self._dispatcher.threads, key=lambda thread: thread.last_used, default=None)
        setting = latest.settings.embeddings if latest else self._embeddings
        has_model = embedder_if_loaded(setting) is not None
        return 200, json.dumps({**self._status, "has_embeddings": has_model}).encode()

    async def _stop(self, _: bytes) -> tuple[int, bytes]:
        self.leave.set()
        return 200, b"{}"

    def _is_leaving(self) -> bool:
        if stamp_of(oldhand.__file__) != self._installed and not self.leave.is_set():
            _log.info("oldhand was upgraded or removed; leaving")
            self.leave.set()
        return self.leave.is_set()
