"""The sidecar's life: get ready, answer, and leave."""

import asyncio
import contextlib
import functools
import gc
import importlib
import logging
import os
import secrets
import signal
import socket
import sys
import time
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import Any

import uvicorn

from oldhand.errors import OldhandError
from oldhand.hook import install
from oldhand.settings import Settings
from oldhand.sidecar.dispatcher import Dispatcher
from oldhand.sidecar.paths import SidecarPaths
from oldhand.sidecar.scheduler import Scheduler
from oldhand.sidecar.socket_app import SocketApp
from oldhand.store.disk import write_atomically
from oldhand.store.index.background import loading
from oldhand.store.index.embeddings import load_embedder

_MAX_LOG_BYTES = 1_000_000
_MODEL_SECONDS = 2
"""Enough to load a cached model. A download goes on while we answer from full text."""

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Options:
    project: str = ""
    host: str = "127.0.0.1"
    port: int | None = None
    starting_lock: int | None = None
    """The open lock that a hook passes to the sidecar it starts."""


def serve(settings: Settings, options: Options) -> None:
    """The caller holds the sidecar's lock."""
    paths, for_hooks = SidecarPaths(settings.home), options.starting_lock is not None
    tcp = None if options.port is None else _listen(options.host, options.port)
    default = "" if for_hooks else os.getcwd()  # noqa: PTH109
    os.chdir(paths.run)
    if paths.log.is_file() and paths.log.stat().st_size > _MAX_LOG_BYTES:
        os.truncate(paths.log, 0)
    if (paths.home / "hook").is_dir():
        install.install(paths.home)
    # A hook passes between two threads, and must not wait long behind a third that is importing.
    sys.setswitchinterval(0.0005)
    model = loading(load_embedder, settings.embeddings)
    model.add_done_callback(_log_failure)
    importlib.import_module("oldhand.agents.recall.agent")
    wait([model], _MODEL_SECONDS)
    gc.freeze()  # a full collection would walk all that was imported, in the middle of a hook
    asyncio.run(_answer(paths, settings, options, default, tcp))


async def _answer(
    paths: SidecarPaths,
    settings: Settings,
    options: Options,
    default: str,
    tcp: socket.socket | None,
) -> None:
    scheduler = Scheduler(settings)
    dispatcher = Dispatcher(paths, scheduler.on_events)

    @functools.cache
    def public(token: str | None = None) -> Any:
        from oldhand.sidecar import routes

        return routes.build(dispatcher, settings, options.project, default, token)

    app = SocketApp(settings, dispatcher, public, for_hooks=options.starting_lock is not None)
    for ending in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(ending, app.leave.set)
    dispatcher.catch_up()
    private = socket.socket(socket.AF_UNIX)
    private.bind(paths.socket.name)
    private.listen()
    servers = [_Server(app, app.leave).serve([private])]
    if tcp:
        servers.append(_Server(public(_token(paths)), app.leave).serve([tcp]))
        _log.info("listening on http://%s:%d", options.host, tcp.getsockname()[1])
    _log.info("listening on %s", paths.socket)
    if options.starting_lock is not None:
        os.close(options.starting_lock)
    dispatcher.catch_up()
    scheduler.start()
    await asyncio.gather(
        *servers, _until_unwanted(app, paths, settings, options, scheduler, dispatcher)
    )
    await scheduler.close()
    dispatcher.close(timeout=10)


async def _until_unwanted(
    app: SocketApp,
    paths: SidecarPaths,
    settings: Settings,
    options: Options,
    scheduler: Scheduler,
    dispatcher: Dispatcher,
) -> None:
    while not app.leave.is_set():
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(app.leave.wait(), min(settings.idle_seconds, 60))
        if not app.leave.is_set():
            dispatcher.catch_up()
        is_idle = time.monotonic() - app.last_request > 2 * settings.idle_seconds
        may_leave = options.starting_lock is not None and not (
            scheduler.is_busy or dispatcher.is_behind
        )
        if (is_idle and may_leave) or not paths.socket.exists():
            app.leave.set()
    with contextlib.suppress(OSError):
        os.unlink(paths.socket.name)  # noqa: PTH108


class _Server(uvicorn.Server):
    """Sleeps until it is told to leave; uvicorn's own loop wakes ten times a second."""

    def __init__(self, app: Any, leave: asyncio.Event) -> None:
        config = uvicorn.Config(
            app,
            interface="asgi3",
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            timeout_graceful_shutdown=2,
        )
        super().__init__(config)
        self._leave = leave

    def capture_signals(self) -> Any:
        return contextlib.nullcontext()

    async def main_loop(self) -> None:
        await self._leave.wait()


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise OldhandError(f"cannot listen on {host}:{port}: {error.strerror}") from None


def _token(paths: SidecarPaths) -> str:
    if token := os.environ.get("OLDHAND_TOKEN", "").strip():
        return token
    if not (paths.token.is_file() and paths.token.read_text().strip()):
        write_atomically(paths.token, secrets.token_urlsafe(32).encode())
        paths.token.chmod(0o600)
    _log.info("the token is in %s", paths.token)
    return paths.token.read_text().strip()


def _log_failure(model: Future[Any]) -> None:
    if error := model.exception():
        _log.warning("searching by full text only: %s", error)
