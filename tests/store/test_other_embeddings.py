"""Embeddings other than the default."""

import functools
import json
import shutil

import numpy as np
import pytest

from oldhand import Oldhand
from oldhand.errors import EmbeddingFailed
from oldhand.settings import Settings
from oldhand.store.index.embeddings import load_embedder
from tests.model_server import ModelServer, Response, by_words, failure
from tests.sessions import note

MINILM = "Xenova/all-MiniLM-L6-v2"


@pytest.fixture
def server(request, home, monkeypatch):
    with ModelServer() as server:
        # Embedders are cached by their setting, and a port may come round again.
        monkeypatch.setenv("OLDHAND_EMBEDDINGS", f"{server.url} {request.node.name}")
        yield server


def embedder():
    return load_embedder(Settings.from_environment().embeddings)


def test_texts_go_in_batches_redacted_and_with_our_key_only(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "ambient")
    monkeypatch.setenv("OLDHAND_EMBEDDINGS_KEY", "dummy-key")
    texts = ["", "DB_PASSWORD=hunter22", *(f"text {n}" for n in range(38))]
    vectors = embedder().embed_many(texts)
    assert [len(request["input"]) for request in server.embedding_requests] == [1, 32, 8]
    assert np.allclose(vectors[35] @ embedder().embed(texts[35]), 1)
    assert "hunter22" not in json.dumps(server.embedding_requests)
    assert {headers["authorization"] for headers in server.headers} == {"Bearer dummy-key"}


@pytest.mark.parametrize(
    "response",
    [
        failure(500),
        Response({"data": []}),
        Response({"data": [{"embedding": [0.0] * 64}]}),
        Response({"data": [{"embedding": [1.0] * 8}]}),
        Response({"data": [{"embedding": "text"}]}),
    ],
)
def test_a_failed_call_is_named_and_not_repeated_at_once(server, response):
    loaded, server.embed = embedder(), lambda request: response
    for _ in range(2):
        with pytest.raises(EmbeddingFailed, match="127"):
            loaded.embed("text")
    assert len(server.embedding_requests) == 2


def test_an_endpoint_that_is_down_at_the_start_means_full_text(server, caplog):
    server.embed = lambda request: failure(404, "no such model")
    assert embedder() is None and "no such model" in caplog.text


def test_changing_the_model_rebuilds_the_index(server, repo, team, monkeypatch):
    note(team, "release", "Releases are deployed from a git tag")
    note(team, "colour", "The brand colour is teal")

    def times_embedded(model, width, key=""):
        monkeypatch.setenv("OLDHAND_EMBEDDINGS", f"{server.url} {model}")
        monkeypatch.setenv("OLDHAND_EMBEDDINGS_KEY", key)
        server.embed = functools.partial(by_words, width=width)
        with Oldhand(repo) as memory:
            assert memory.recall("brand colour")[0].name == "colour"
        return json.dumps(server.embedding_requests).count("is teal")

    once = times_embedded("first", 64)
    assert once and times_embedded("first", 64, key="new") == once
    assert times_embedded("second", 64) == 2 * once
    assert times_embedded("second", 96, key="restarted") == 3 * once


def test_a_repository_or_a_folder_is_named_by_what_shapes_its_vectors(embeddings, tmp_path):
    from huggingface_hub import try_to_load_from_cache

    for name in ("tokenizer.json", "onnx/model_quantized.onnx"):
        shutil.copy(try_to_load_from_cache(MINILM, name), tmp_path)
    (tmp_path / "1_Pooling").mkdir()
    (tmp_path / "1_Pooling/config.json").write_text('{"pooling_mode_cls_token": true}')
    default, named, pooled = map(load_embedder, ("", MINILM, str(tmp_path)))
    assert default.name == named.name != pooled.name
    assert named.embed_many(["a tag"])[0] @ pooled.embed("a tag") < 0.99
