"""While nothing can be written, a running sidecar keeps the calls in memory."""

import json
import sqlite3
import time

import pytest

from oldhand.settings import Settings
from oldhand.sidecar import backlog
from oldhand.sidecar.calls import unpack
from oldhand.sidecar.dispatcher import STORE_FAULTS, Dispatcher
from oldhand.sidecar.paths import SidecarPaths
from oldhand.store.journal.events import Journal
from tests.sidecar.conftest import wait_for


class Counter:
    """A dispatcher in this process, with a disk that can be filled."""

    def __init__(self, home, repo):
        self.home, self.repo, self.is_full, self.heard = home, repo, False, []
        self.dispatcher = Dispatcher(
            SidecarPaths(home), lambda _, events: self.heard.extend(events)
        )

    def prompt(self, text):
        payload = {"session_id": "s", "hook_event_name": "UserPromptSubmit", "prompt": text}
        envelope = f"id={time.time_ns()}-1\0client=claude-code\0directory={self.repo}\0\0"
        message = (envelope + json.dumps(payload)).encode()
        error = self.dispatcher.answer(unpack(message, self.home))[1].exception()
        assert isinstance(error, STORE_FAULTS) if self.is_full else error is None
        return message

    def recorded(self):
        thread = self.dispatcher.thread_at(self.repo, Settings.from_environment(self.home, {}))
        return [e.text for e in thread.submit(lambda e: e.store.journal.events("s")).result()]


@pytest.fixture
def counter(home, repo, monkeypatch):
    home.mkdir()
    (home / "settings.toml").write_text('embeddings = "off"')
    made, append = Counter(home, repo), Journal.append

    def append_if_there_is_room(journal, event):
        if made.is_full:
            raise sqlite3.OperationalError("database or disk is full")
        if event.text == "poison":
            raise ValueError
        return append(journal, event)

    monkeypatch.setattr(Journal, "append", append_if_there_is_room)
    yield made
    made.dispatcher.close()


def test_kept_calls_are_recorded_before_the_next_and_once_though_also_spooled(counter, home):
    counter.prompt("one")
    counter.is_full = True
    messages = [counter.prompt(text) for text in ("two", "poison", "three")]
    counter.dispatcher.catch_up()
    assert counter.recorded() == ["one"] and counter.dispatcher.is_behind
    counter.is_full = False
    counter.prompt("four")
    (home / "spool").mkdir()
    (home / "spool" / "1-1").write_bytes(messages[0])
    counter.dispatcher.catch_up()
    assert (
        counter.recorded() == ["one", "two", "three", "four"] and not counter.dispatcher.is_behind
    )


def test_a_store_that_could_not_be_opened_catches_up_unasked(counter, home):
    (home / "projects").touch()
    counter.is_full = True
    counter.prompt("one")
    counter.is_full, counter.heard[:] = False, []
    (home / "projects").unlink()
    wait_for(lambda: counter.dispatcher.catch_up() or counter.heard)
    assert counter.recorded() == [event.text for event in counter.heard] == ["one"]


def test_past_the_limit_the_oldest_are_kept_and_room_comes_back(counter, monkeypatch, caplog):
    monkeypatch.setattr(backlog, "MAX_BYTES", 10_000)
    for texts in ("abcd", "efgh"):
        counter.is_full = True
        for text in texts:
            counter.prompt(text)
        counter.recorded()
        counter.is_full = False
        counter.dispatcher.close()
    assert counter.recorded() == list("abef") and caplog.text.count("no room to keep") == 2


def test_real_hooks_that_can_be_neither_recorded_nor_spooled(client, home):
    client.start()
    for blocked in ("projects", "spool"):
        if (home / blocked).is_dir():
            (home / blocked).rmdir()
        (home / blocked).touch()
    client.paths.socket.chmod(0o500)
    client.hit_the_trap()
    client.fire("SessionEnd")
    for blocked in ("projects", "spool"):
        (home / blocked).unlink()
    wait_for(lambda: client.settle() and list(home.glob("projects/*/memory/lesson_*")))
    calls = ["tool_call", "tool_failure", "tool_call", "tool_result"]
    assert client.kinds() == ["task", *calls, "session_end"]
