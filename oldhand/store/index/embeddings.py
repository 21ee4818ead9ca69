"""Sentence embeddings: MiniLM or another model through ONNX, or an endpoint's."""

import functools
import hashlib
import logging
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from oldhand.errors import EmbeddingFailed, OldhandError
from oldhand.store.index import telemetry
from oldhand.store.index.endpoint_embeddings import EndpointEmbedder

Vector = NDArray[np.float32]

_MODEL = "Xenova/all-MiniLM-L6-v2"
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
"""The thresholds were set on these weights, and a later upload must not change them."""
_NETWORK_FILES = (
    "onnx/model_quantized.onnx",
    "model_quantized.onnx",
    "onnx/model.onnx",
    "model.onnx",
)
_POOLING_FILE = "1_Pooling/config.json"
_FIRST_TOKEN_POOLING = re.compile(rb'"pooling_mode_cls_token":\s*true|"pooling_mode":\s*"cls"')
_REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_MAX_TOKENS = 256

_log = logging.getLogger(__name__)


class Embedder(Protocol):
    name: str
    """Differs whenever the vectors would."""

    def embed(self, text: str) -> Vector:
        """Of length 1. Raises `EmbeddingFailed`."""

    def embed_many(self, texts: Sequence[str]) -> list[Vector]: ...


class OnnxEmbedder:
    def __init__(self, tokenizer: Path, network: Path, first_token: bool = False) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        with network.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
        digest.update(tokenizer.read_bytes() + bytes([first_token]))
        self.name = digest.hexdigest()[:16]
        self._first_token = first_token
        self._tokenizer = Tokenizer.from_file(str(tokenizer))
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        self._tokenizer.no_padding()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the other cores belong to the coding agent
        options.enable_cpu_mem_arena = False  # it would keep 10 MB after the longest text
        options.log_severity_level = 3
        self._network = onnxruntime.InferenceSession(
            str(network), options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [given.name for given in self._network.get_inputs()]

    def embed(self, text: str) -> Vector:
        """One text at a time: in a batch, the quantised model's vectors depend on the others."""
        ids = np.array([self._tokenizer.encode(text[: _MAX_TOKENS * 12]).ids], dtype=np.int64)
        feed = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        try:
            vector = self._network.run(None, {name: feed[name] for name in self._inputs})[0][0]
        except Exception as error:  # onnxruntime's errors share no base class
            raise EmbeddingFailed(f"the embedding model failed: {error}") from error
        if vector.ndim == 2:  # a row for each token; some exports have pooled them already
            vector = vector[0] if self._first_token else vector.mean(0)
        return np.asarray(vector / np.linalg.norm(vector), dtype=np.float32)

    def embed_many(self, texts: Sequence[str]) -> list[Vector]:
        return [self.embed(text) for text in texts]


@functools.cache
def load_embedder(setting: str) -> Embedder | None:
    """None means full text only. Cached, so that a process loads or complains only once."""
    try:
        return find_embedder(setting)
    except EmbeddingFailed as error:
        _log.warning("searching by full text only: %s", error)
        return None


def find_embedder(setting: str, *, goes_online: bool = True) -> Embedder | None:
    """Raises `EmbeddingFailed` if another try may go better."""
    if setting.lower() == "off":
        return None
    if setting.startswith(("http://", "https://")):
        if not goes_online:
            raise EmbeddingFailed("the endpoint was not asked")
        return EndpointEmbedder(*setting.split())
    telemetry.switch_off()
    folder = Path(setting).expanduser()
    if setting and (folder.exists() or not _REPOSITORY.fullmatch(setting)):
        return _from_folder(folder)
    repository = setting or _MODEL
    try:
        return _from_folder(_fetch(repository, goes_online))
    except Exception as error:  # the hub and its HTTP client share no base class
        cause = error if isinstance(error, OldhandError) else type(error).__name__
        raise EmbeddingFailed(
            f"cannot get the embedding model {repository} ({cause}). "
            "Set OLDHAND_EMBEDDINGS to a folder that holds it, or to `off`."
        ) from error


def _from_folder(folder: Path) -> Embedder:
    network = next((folder / f for f in _NETWORK_FILES if (folder / f).is_file()), None)
    if network is None or not (folder / "tokenizer.json").is_file():
        raise OldhandError(
            f"OLDHAND_EMBEDDINGS: {folder} must hold tokenizer.json and one of "
            + ", ".join(_NETWORK_FILES)
        )
    pooling = folder / _POOLING_FILE
    try:
        first_token = pooling.is_file() and bool(_FIRST_TOKEN_POOLING.search(pooling.read_bytes()))
        return OnnxEmbedder(folder / "tokenizer.json", network, first_token)
    except Exception as error:
        raise OldhandError(f"OLDHAND_EMBEDDINGS: cannot load {folder}: {error}") from error


def _fetch(repository: str, goes_online: bool) -> Path:
    """The folder in the hub's cache. What is there is used without asking if it is current."""
    import huggingface_hub as hub
    from huggingface_hub.errors import HfHubHTTPError, RepositoryNotFoundError

    revision = _REVISION if repository == _MODEL else None

    def cached(name: str) -> Path | None:
        found = hub.try_to_load_from_cache(repository, name, revision=revision)
        return Path(found) if isinstance(found, str) else None

    def download(name: str) -> bool:
        try:
            # One quick question first: offline, the download itself would retry, noisily.
            hub.get_hf_file_metadata(
                hub.hf_hub_url(repository, name, revision=revision), token=False, timeout=5
            )
        except HfHubHTTPError as error:  # a mirror's 404 comes without a class of its own
            if error.response.status_code != 404 or isinstance(error, RepositoryNotFoundError):
                raise
            return False
        _log.info("fetching %s of the embedding model %s; this happens once", name, repository)
        return bool(hub.hf_hub_download(repository, name, revision=revision, token=False))

    if not (cached("tokenizer.json") and any(map(cached, _NETWORK_FILES))):
        if not goes_online:
            raise OldhandError("it is not in the cache")
        if repository != _MODEL:
            download(_POOLING_FILE)
        if not (any(map(download, _NETWORK_FILES)) and download("tokenizer.json")):
            raise OldhandError("it has no ONNX export with a tokenizer.json")
    return Path(str(cached("tokenizer.json"))).parent
