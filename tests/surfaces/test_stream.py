import gzip
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oldhand import Event
from oldhand.harnesses.stream import MAX_LINE_CHARACTERS, BadLine, read
from oldhand.models.event import MAX_TEXT_CHARACTERS

GOOD = '{"session": "s", "kind": "task", "text": "é 迁移"}\n'
EVENT = Event(session="s", kind="task", text="é 迁移")


def items(content):
    return list(read(io.BufferedReader(io.BytesIO(content)), "events.jsonl"))


@pytest.mark.parametrize(
    "content",
    [
        (GOOD * 2).encode(),
        GOOD.encode("utf-8-sig") * 2,
        (GOOD * 2).encode("utf-16"),
        (GOOD * 2).replace("\n", "\r\n").encode(),
        f"\n{GOOD}  \n{GOOD.strip()}".encode(),
        (GOOD * 2).replace("task", "Task").encode(),
        (GOOD * 2).replace("{", '{"new": {"a": 1}, "output": null, ').encode(),
        gzip.compress((GOOD * 2).encode(), mtime=0),
    ],
    ids=["plain", "bom", "utf-16", "crlf", "blank lines", "case", "other fields", "gzip"],
)
def test_streams_are_read_as_people_save_them(content):
    assert items(content) == [EVENT, EVENT]


BAD_LINES = {
    "not JSON": b"{oops",
    "write each event on one line": b"[",
    "must be a JSON object": b"[1]",
    "`session` is required": b'{"kind": "task"}',
    "unknown kind 'chat'; the kinds are session_start": b'{"session": "s", "kind": "chat"}',
    "invalid UTF-8 at column 14": b'{"session": "\xff", "kind": "task"}',
    "`exit_code`": b'{"session": "s", "kind": "task", "exit_code": "bad"}',
    "`time` must be ISO 8601": b'{"session": "s", "kind": "task", "time": "01/02/2026"}',
    "nested deeper than 100": b'{"a":' * 101 + b"1" + b"}" * 101,
    "nested deeper": b"[" * 100_000,
    "longer than 16,777,216": b"x" * (MAX_LINE_CHARACTERS * 2 + 5),
}


@pytest.mark.parametrize("cause", BAD_LINES)
def test_a_bad_line_is_named_and_the_rest_are_read(cause):
    first, bad, last = items(GOOD.encode() + BAD_LINES[cause] + b"\n" + GOOD.encode())
    assert first == last == EVENT
    assert str(bad).startswith("events.jsonl:2: ") and cause in bad.cause


def test_a_file_of_another_kind_is_given_up_but_not_a_stream_with_noise():
    noise = b"---\n" * 10_000
    assert items((noise + GOOD.encode()) * 2).count(EVENT) == 2
    *_, last = items(noise * 20 + GOOD.encode())
    assert last.line == 10_001 and "the rest is not read" in last.cause


def test_a_cut_archive_gives_what_it_holds():
    *events, bad = items(gzip.compress(GOOD.encode() * 5000)[:-8])
    assert len(events) > 4000 and "cut short" in bad.cause


def test_long_output_keeps_its_head_and_tail():
    fields = {"session": "s", "kind": "tool_result", "output": "head" + "x " * 2_000_000 + "tail"}
    [event] = items(json.dumps(fields).encode())
    assert len(event.output) <= MAX_TEXT_CHARACTERS
    assert event.output.startswith("head") and event.output.endswith("tail")


any_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=5,
)


@given(st.dictionaries(st.sampled_from(list(Event.model_fields)), any_json, max_size=3))
def test_any_fields_give_a_cause_or_an_event_that_can_be_stored(fields):
    [item] = items(json.dumps({"session": "s", "kind": "task", **fields}).encode())
    if not isinstance(item, BadLine):
        assert Event.model_validate_json(item.model_dump_json()) == item


@given(st.binary())
def test_no_bytes_spoil_the_next_line(junk):
    assert items(b"x" + junk + b"\n" + GOOD.encode())[-1] == EVENT


@pytest.mark.parametrize("time", ["0001-01-01T00:00:00Z", "9999-12-31T23:59:59Z"])
def test_a_placeholder_time_is_no_time(cli, time):
    task = {"kind": "task", "text": "The freeze is tomorrow, not yesterday"}
    cli(
        "ingest",
        input=[{"session": "a", "time": time, **e} for e in (task, {"kind": "session_end"})],
    )
    assert time[:10] not in cli("list", "--json").stdout
