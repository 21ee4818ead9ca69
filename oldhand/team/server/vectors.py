"""Vectors are searched in a Chroma server, and cached in Postgres so that a text is embedded once.

While Chroma is away they are scanned instead, and when it returns it is given what it lacks.
"""

import functools
import logging
import time
from collections.abc import Iterable
from typing import Any
from urllib.parse import urlsplit

import httpx
import numpy as np

from oldhand.store.index import chroma
from oldhand.store.index.embeddings import Vector
from oldhand.team.server.postgres import Schema

_SECONDS = 5
_REST_SECONDS = 10

_log = logging.getLogger(__name__)


class _SharedChroma(chroma.Chroma):
    def close(self) -> None:
        """All the process's projects use one client."""


class ServerBackend(chroma.VectorBackend):
    def __init__(self, database: Schema, url: str) -> None:
        self._database, self._url = database, url
        self._resting_until = 0.0

    def open(self, embedder: str) -> chroma.Chroma | None:
        if time.monotonic() < self._resting_until:
            return None
        beat(self._url)  # the client's own first request has no time limit
        return _SharedChroma(_client(self._url), f"{self._database.name}-{embedder}")

    def newest(self) -> set[int]:
        query = "SELECT document FROM vectors WHERE time > now() - interval '10 minutes'"
        return {document for (document,) in self._database.execute(query)}

    def give_up(self, error: BaseException) -> None:
        _log.warning("searching without Chroma for a while: %s", error)
        self._resting_until = time.monotonic() + _REST_SECONDS

    def release(self) -> None:
        """Any number of processes may use a server."""

    def fetch(self, documents: Iterable[int], embedder: str) -> dict[int, Vector]:
        query = """SELECT document, width, vector FROM vectors
                   WHERE document = ANY (?::bigint[]) AND embedder = ?"""
        found = self._database.execute(query, (list(documents), embedder))
        return {d: np.frombuffer(rows, dtype="<f4").reshape(-1, width) for d, width, rows in found}

    def keep(self, document: int, embedder: str, rows: Vector) -> None:
        self._database.execute(
            "INSERT INTO vectors VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
            (document, embedder, rows.shape[1], rows.astype("<f4").tobytes()),
        )


def beat(url: str) -> None:
    """Raises `httpx.HTTPError` unless Chroma answers."""
    _plain_client().get(f"{url}/api/v2/heartbeat").raise_for_status()


@functools.cache
def _plain_client() -> httpx.Client:
    return httpx.Client(timeout=2)


@functools.cache
def _client(url: str) -> Any:
    chromadb, parts = chroma.load(), urlsplit(url)
    is_secure = parts.scheme == "https"
    client = chromadb.HttpClient(
        parts.hostname,
        parts.port or (443 if is_secure else 80),
        ssl=is_secure,
        settings=chromadb.config.Settings(**chroma.QUIET),
    )
    client._server._session.timeout = httpx.Timeout(_SECONDS)  # it has none, and no setting for one
    return client
