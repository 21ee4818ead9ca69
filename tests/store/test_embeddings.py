"""The real model and real Chroma."""

import json
import shutil
import socket
import sqlite3
from concurrent.futures import wait
from contextlib import closing

import pytest

from oldhand import Oldhand
from oldhand.settings import Settings
from oldhand.store.embedded import EmbeddedStore
from oldhand.store.index import chroma, vector_loader
from oldhand.store.index.background import loading
from oldhand.store.index.embeddings import load_embedder
from oldhand.store.project import locate
from tests.sessions import edit, note, play, session

QUERY = "shipping a new version to customers"


@pytest.fixture
def notes(team):
    note(team, "release", "Releases are deployed to production from a git tag")
    note(team, "colour", "The brand colour is teal")
    note(team, "tz", "All timestamps in the database are stored in UTC, never local time")


def best(cli, **options):
    return json.loads(cli("recall", QUERY, "--json", **options).stdout)[0]["name"]


def in_chroma(home):
    [file] = home.glob("projects/*/index/chroma/chroma.sqlite3")
    with closing(sqlite3.connect(file)) as database:
        return database.execute("SELECT count(*) FROM embeddings").fetchone()[0]


def test_search_by_meaning_goes_through_chroma_and_follows_the_files(
    embeddings, notes, cli, team, home
):
    assert best(cli) == "release" and in_chroma(home) == 3
    (team / "project_release.md").unlink()
    assert best(cli) != "release" and in_chroma(home) == 2


def test_a_written_memory_is_injected_only_where_it_applies(embeddings, notes, memory):
    [(_, text)] = play(memory, session(task="Save the local time of each login in the database"))
    assert "UTC" in text and "teal" not in text
    assert play(memory, session(task="Upgrade the linter")) == []


def test_a_past_task_is_injected_only_for_the_same_request(embeddings, memory):
    play(memory, session(task="Order totals are off by one cent when a coupon is used"))
    assert play(memory, session(task="Order emails are sent twice")) == []
    assert play(memory, session(task="Order totals are off by a cent when using a coupon"))


@pytest.mark.parametrize(
    "first, second",
    [
        ("Commit and push this", "Commit and push this"),
        ("Branch from main and implement ticket 38", "Branch from main and implement ticket 43"),
    ],
)
def test_a_routine_request_brings_no_past_task(embeddings, memory, first, second):
    play(memory, session(edit("cart.py"), task=first))
    assert [m.type for m in memory.memories()] == ["task"]
    assert play(memory, session(task=second)) == []


def test_a_second_process_searches_without_opening_chroma(embeddings, notes, cli, repo, team, home):
    with Oldhand(repo) as owner:
        assert owner.recall(QUERY)[0].name == "release"
        note(team, "shipping", "Shipping a new version to customers needs a changelog entry")
        assert best(cli) == "shipping" and in_chroma(home) == 3
        assert owner.recall(QUERY)[0].name == "shipping" and in_chroma(home) == 4


def test_damaged_vectors_are_rebuilt(embeddings, notes, cli, home):
    best(cli)
    [file] = home.glob("projects/*/index/chroma/chroma.sqlite3")
    file.write_bytes(b"noise" * 2000)
    assert "will be rebuilt" in cli("recall", QUERY).stderr
    assert best(cli) == "release" and in_chroma(home) == 3


def test_the_projects_env_file_does_not_configure_chroma(embeddings, notes, cli, repo, home):
    (repo / ".env").write_bytes(b"CHROMA_SERVER_HTTP_PORT=x\nCHROMA_API_IMPL=no.such\nA=\xff\n")
    assert best(cli, fresh=True) == "release" and in_chroma(home) == 3


def test_a_model_folder_needs_no_hub(embeddings, notes, cli, tmp_path, monkeypatch):
    from huggingface_hub import try_to_load_from_cache

    (folder := tmp_path / "model").mkdir()
    for name in ("tokenizer.json", "onnx/model_quantized.onnx"):
        shutil.copy(try_to_load_from_cache("Xenova/all-MiniLM-L6-v2", name), folder)
    monkeypatch.setenv("OLDHAND_EMBEDDINGS", str(folder))
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "empty"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert best(cli) == "release"


def test_a_wrong_model_folder_is_an_error(notes, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("OLDHAND_EMBEDDINGS", str(tmp_path))
    assert "must hold tokenizer.json" in cli("recall", QUERY, status=1).stderr


def test_offline_it_says_so_once_and_works_on_full_text(notes, cli, tmp_path, monkeypatch):
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{refusing.getsockname()[1]}")
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "empty"))
        monkeypatch.delenv("OLDHAND_EMBEDDINGS")
        asks = session(task="Which brand colour do we use, teal?") + session()
        done = cli("ingest", input=asks)
    [warning] = done.stderr.splitlines()
    assert "full text only" in warning and "The brand colour is teal" in done.stdout


@pytest.mark.parametrize("most_scanned, opens_chroma", [(3, False), (2, True)])
def test_the_sidecar_opens_chroma_only_for_a_large_store(
    embeddings, notes, repo, home, monkeypatch, most_scanned, opens_chroma
):
    monkeypatch.setattr(vector_loader, "_MOST_SCANNED", most_scanned)
    settings = Settings.from_environment()
    wait([loading(load_embedder, settings.embeddings), loading(chroma.load)])
    with closing(EmbeddedStore(locate(repo, settings), settings, hurried=True)) as store:
        while store.index.upkeep():
            pass
        assert store.index.search(QUERY, 1, False)[0].memory.name == "release"
    assert bool(list(home.glob("projects/*/index/chroma"))) == opens_chroma
