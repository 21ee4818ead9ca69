"""No shape of payload or record crashes a parser."""

import contextlib
import json
import tempfile
import time
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oldhand.errors import OldhandError
from oldhand.harnesses.registry import HARNESSES, for_payload, for_transcript
from oldhand.harnesses.shared import results
from oldhand.harnesses.shared.event_origin import EventOrigin
from oldhand.harnesses.shared.tools import tool_events
from oldhand.harnesses.shared.user_text import typed
from oldhand.models.injection import delimit, without_angle_brackets, without_injections
from tests.harnesses.samples import CAPTURES, lines, write

PIECES = [
    *("<system-reminder>", "\n<skill>", "<command-name>", "<command-args>", "Command: ", "'", " "),
    *("Output: ", "Exit code 1\n", "Wall time\n", "*** Add File: a\n", "\n", "\0", "\ud800", "9"),
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=6).map("".join)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=4,
)


def damaged(value, data):
    """The value with one part, at any depth, replaced."""
    if not value or not isinstance(value, dict | list) or data.draw(st.integers(0, 5)) == 5:
        return data.draw(values)
    key = data.draw(st.sampled_from([*value] if isinstance(value, dict) else range(len(value))))
    copy = value.copy()
    copy[key] = damaged(value[key], data)
    return copy


def samples(client, kind):
    folder = CAPTURES / ("copilot-cli" if client == "vscode-copilot" else client)
    return [lines(path) for path in sorted(folder.glob(f"*.{kind}.jsonl"))]


@pytest.mark.parametrize("client", HARNESSES)
def test_any_payload(client):
    sent = [line for file in samples(client, "hooks") for line in file]

    @given(st.data())
    def check(data):
        line = sent[data.draw(st.integers(0, len(sent) - 1))]
        payload = damaged(line["payload"], data)
        for harness in (HARNESSES[client], for_payload(client, payload)):
            with contextlib.suppress(OldhandError):
                if call := harness.read_hook(payload, line["event"], {}):
                    json.dumps(harness.reply(call, "note", "notice"))
                    assert all(event.session == call.session for event in call.events)

    check()


@pytest.mark.parametrize("client", [c for c in HARNESSES if samples(c, "transcript")])
def test_any_transcript(client):
    files = samples(client, "transcript")

    @settings(max_examples=settings().max_examples // 3)
    @given(st.data())
    def check(data):
        records = list(files[data.draw(st.integers(0, len(files) - 1))])
        for number in data.draw(st.lists(st.integers(0, len(records) - 1), min_size=3, max_size=9)):
            records[number] = damaged(records[number], data)
        with tempfile.TemporaryDirectory() as folder:
            path = write(Path(folder) / "s.jsonl", records)
            for_transcript(path)
            for transcript in HARNESSES[client].read_transcript(path):
                for event in transcript.events:
                    assert event.id and event.time and event.session == transcript.session

    check()


@given(st.text(st.characters(categories=["L", "N"]), min_size=1), texts)
def test_nothing_inside_a_wrapper_is_the_users(words, inside):
    assert typed(f"{words}\n<hook_context>{inside}</hook_context>") == words


@given(st.lists(st.sampled_from(["</oldhand>", "[/oldhand]", "[ /OLDHAND]", "2>&1"]) | texts))
def test_no_note_escapes_a_block_without_angle_brackets(parts):
    block = without_angle_brackets(delimit(["".join(parts)]))
    assert not {"<", ">"} & set(block) and block.lower().replace(" ", "").count("[/oldhand") == 1
    assert without_injections(f"before{block}after") == "beforeafter"


@pytest.mark.parametrize("piece", PIECES)
def test_long_text_is_read_in_linear_time(piece):
    text, start = piece * (200_000 // len(piece)), time.process_time()
    typed(text)
    typed("x" + text)
    typed("<command-name>" + text)
    results.claude_failure(text)
    results.codex_outcome(text)
    results.copilot_outcome(text)
    results.gemini_outcome("run_shell_command", text, "")
    results.vscode_outcome("run_in_terminal", text)
    tool_events(EventOrigin("s"), "sql", {"query": "insert into todos " + text}, None)
    assert time.process_time() - start < 2
