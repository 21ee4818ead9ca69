"""Serve the page on loopback."""

import os
import secrets
import socket
from dataclasses import replace
from pathlib import Path

import uvicorn

from oldhand.errors import OldhandError
from oldhand.settings import Settings
from oldhand.ui import routes
from oldhand.ui.guard import guard
from oldhand.ui.projects import Projects


class Server:
    """It listens from the start, so its address can be opened before `run` is called."""

    def __init__(self, directory: Path, settings: Settings, port: int) -> None:
        # Without embeddings the page fetches no model, and never keeps Chroma from the sidecar.
        self._projects = Projects(directory, replace(settings, embeddings="off"))
        try:
            self._socket = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            self._projects.close()
            cause = os.strerror(error.errno or 0)
            raise OldhandError(f"cannot listen on port {port}: {cause}") from None
        port, token = self._socket.getsockname()[1], secrets.token_urlsafe(32)
        # A browser sends a fragment to no server, and puts it in no Referer.
        self.address = f"http://127.0.0.1:{port}/#token={token}"
        app = routes.build(self._projects)
        guard(app, port, token)
        self._uvicorn = uvicorn.Server(
            uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=2)
        )

    def run(self) -> None:
        self._uvicorn.run([self._socket])

    def stop(self) -> None:
        self._uvicorn.should_exit = True

    def close(self) -> None:
        self._socket.close()
        self._projects.close()
