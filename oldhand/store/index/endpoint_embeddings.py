"""Embeddings from an OpenAI-compatible endpoint."""

import hashlib
import time
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from oldhand.errors import EmbeddingFailed
from oldhand.store.endpoint import RequestFailed, Server, without_secrets

_BATCH = 32
_MAX_BYTES = 1_500
"""Fits the 512 tokens of small models, some of whose servers refuse a longer text."""
_SECONDS = 30
_REST_SECONDS = 60


class EndpointEmbedder:
    """Never retries: a search has full text to fall back on, and the index catches up later."""

    def __init__(self, url: str, model: str, key: str = "") -> None:
        self._model, self._key = model, key
        self._width = 0
        self._resting_until, self._failure = 0.0, ""
        try:
            self._server = Server(url, key)
        except RequestFailed as error:
            raise EmbeddingFailed(f"no embeddings: {error}") from None
        # Some servers answer to any name with whatever model they have loaded.
        self._width = len(self.embed("width"))
        self.name = hashlib.sha256(f"{url} {model} {self._width}".encode()).hexdigest()[:16]

    def embed(self, text: str) -> NDArray[np.float32]:
        return self.embed_many([text])[0]

    def embed_many(self, texts: Sequence[str]) -> list[NDArray[np.float32]]:
        if time.monotonic() < self._resting_until:
            raise EmbeddingFailed(self._failure)
        batches = (texts[at : at + _BATCH] for at in range(0, len(texts), _BATCH))
        try:
            return [vector for batch in batches for vector in self._request(batch)]
        except RequestFailed as error:
            self._failure = f"no embeddings: {error}"
            self._resting_until = time.monotonic() + _REST_SECONDS
            raise EmbeddingFailed(self._failure) from None

    def _request(self, texts: Sequence[str]) -> list[NDArray[np.float32]]:
        inputs = [self._prepared(text) for text in texts]
        request = {"model": self._model, "input": inputs, "encoding_format": "float"}
        body = self._server.embeddings(request, _SECONDS)
        unusable = RequestFailed(f"{self._server.host} did not send a usable vector for each text")
        try:
            rows = sorted(body["data"], key=lambda row: row.get("index", 0))
            vectors = np.array([row["embedding"] for row in rows], dtype=np.float32)
            count, width = vectors.shape
        except (AttributeError, KeyError, TypeError, ValueError):
            raise unusable from None
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        if count != len(texts) or not (np.isfinite(lengths).all() and lengths.all()):
            raise unusable
        if self._width not in (0, width):
            raise RequestFailed(f"{self._server.host} has changed its model; run `oldhand stop`")
        return list(vectors / lengths)

    def _prepared(self, text: str) -> str:
        opening = without_secrets(text, self._key).encode()[:_MAX_BYTES].decode(errors="ignore")
        return opening.strip() or "."  # an empty text is refused
