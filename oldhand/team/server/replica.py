"""`oldhand serve --fleet`: answer connected machines. It keeps nothing that Postgres lacks."""

import gc
import logging
import signal
import socket

import uvicorn

from oldhand.errors import OldhandError
from oldhand.team.server import routes
from oldhand.team.server.node import Node

_IDLE_SECONDS = 75
"""Longer than a client keeps a connection, so that it is the client that closes it."""

_log = logging.getLogger(__name__)


def serve(node: Node, host: str, port: int) -> None:
    """Replicas on one machine may share a port, and the kernel spreads the connections."""
    config = uvicorn.Config(
        routes.build(node),
        lifespan="off",
        ws="none",
        log_level="warning",
        server_header=False,
        timeout_keep_alive=_IDLE_SECONDS,
        timeout_graceful_shutdown=5,
    )
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, reuse_port=True)
    except OSError as error:
        raise OldhandError(f"cannot listen on {host}:{port}: {error.strerror}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    # Uvicorn raises the signal again once it has finished, which would skip our clean-up.
    for ending in (signal.SIGTERM, signal.SIGINT):
        signal.signal(ending, lambda *_: None)
    gc.freeze()
    _log.info("listening on http://%s:%d", host, listener.getsockname()[1])
    uvicorn.Server(config).run([listener])
