"""Local sentence embeddings: MiniLM through ONNX."""

import functools
import hashlib
import logging
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from oldhand import telemetry
from oldhand.errors import OldhandError

Vector = NDArray[np.float32]

_MODEL = "Xenova/all-MiniLM-L6-v2"
_NETWORK_FILES = (
    "onnx/model_quantized.onnx",
    "model_quantized.onnx",
    "onnx/model.onnx",
    "model.onnx",
)
_MAX_TOKENS = 256

_log = logging.getLogger(__name__)


class Embedder(Protocol):
    name: str
    """Differs whenever the vectors would."""

    def embed(self, text: str) -> Vector: ...


class OnnxEmbedder:
    def __init__(self, tokenizer: Path, network: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        with network.open("rb") as file:
            self.name = hashlib.file_digest(file, "sha256").hexdigest()[:16]
        self._tokenizer = Tokenizer.from_file(str(tokenizer))
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        self._tokenizer.no_padding()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the other cores belong to the coding agent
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
        mean = self._network.run(None, {name: feed[name] for name in self._inputs})[0][0].mean(0)
        return np.asarray(mean / np.linalg.norm(mean), dtype=np.float32)


@functools.cache
def load_embedder(setting: str) -> Embedder | None:
    """None means full text only. Cached, so that a process loads or complains only once."""
    if setting.lower() == "off":
        return None
    telemetry.switch_off()
    if setting:
        return _from_folder(Path(setting).expanduser())
    try:
        return OnnxEmbedder(_fetch("tokenizer.json"), _fetch(_NETWORK_FILES[0]))
    except Exception as error:  # the hub, its HTTP client and onnxruntime share no base class
        _log.warning(
            "searching by full text only: cannot get the embedding model %s (%s). "
            "Set OLDHAND_EMBEDDINGS to a folder that holds it, or to `off`.",
            _MODEL,
            type(error).__name__,
        )
        return None


def _from_folder(folder: Path) -> Embedder:
    network = next((folder / f for f in _NETWORK_FILES if (folder / f).is_file()), None)
    if network is None or not (folder / "tokenizer.json").is_file():
        raise OldhandError(
            f"OLDHAND_EMBEDDINGS: {folder} must hold tokenizer.json and one of "
            + ", ".join(_NETWORK_FILES)
        )
    try:
        return OnnxEmbedder(folder / "tokenizer.json", network)
    except Exception as error:
        raise OldhandError(f"OLDHAND_EMBEDDINGS: cannot load {folder}: {error}") from error


def _fetch(name: str) -> Path:
    """A cached file is used without asking the hub whether it is current."""
    import huggingface_hub as hub

    cached = hub.try_to_load_from_cache(_MODEL, name)
    if isinstance(cached, str):
        return Path(cached)
    # One quick question first: offline, the download itself would retry, noisily.
    hub.get_hf_file_metadata(hub.hf_hub_url(_MODEL, name), token=False, timeout=5)
    _log.info("fetching %s of the embedding model %s; this happens once", name, _MODEL)
    return Path(hub.hf_hub_download(_MODEL, name, token=False))
