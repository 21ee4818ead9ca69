"""Qwen Code. The records written here are model-written, from its source."""

import pytest

from oldhand.harnesses.registry import HARNESSES
from tests.harnesses.samples import (
    TIME,
    captured,
    hook,
    hook_events,
    kinds,
    read,
    results,
    said,
    write,
)


def record(uuid, kind, *parts, **fields):
    message = {"message": {"parts": list(parts)}} if parts else {}
    common = {"parentUuid": None, "sessionId": "s", "timestamp": TIME, "cwd": "/shop"}
    return {**common, "uuid": uuid, "type": kind, **message, **fields}


def user(text, **fields):
    return record(text, "user", {"text": text}, **fields)


def tool(name, arguments, response, **fields):
    call = {"functionCall": {"id": "c", "name": name, "args": arguments}}
    result = {"functionResponse": {"id": "c", "response": response}}
    return [record("a", "assistant", call), record("r", "tool_result", result, **fields)]


@pytest.fixture
def events(tmp_path):
    return lambda *records: read(write(tmp_path / "s.jsonl", records))[0].events


def test_exit_codes_are_the_clients_own_live_and_backfilled():
    live = [event for event in hook_events("qwen-code", "failures") if "/" not in event.session]
    for events in (live, read(captured("qwen-code", "failures"))[0].events):
        runs = results(events)
        assert [run.exit_code for run in runs] == [3, 1, 0, 2]  # the held one has no result
        assert [run.output for run in runs[:3]] == ["Exit Code: 9", "", ""]
        assert runs[3].output.startswith("1\n2\n") and runs[3].output.endswith("30000\nboom")
        assert kinds(results(events, "edit")) == ["tool_failure"]


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"prompt": "Another hook says: never push."}, []),
        ({"prompt": "Never use tabs. Tidy it up", "submitted_prompt": "/tidy it up"}, ["it up"]),
        ({"prompt": "Fix a\nb", "submitted_prompt": "Fix [Pasted Content]"}, ["Fix a\nb"]),
    ],
)
def test_only_a_submitted_prompt_is_the_users(fields, words):
    call = hook("qwen-code", {"session_id": "s", **fields}, "UserPromptSubmit")
    assert said(call.events, "task") == words and call.can_inject


def test_only_what_the_user_typed_is_read_as_theirs(events):
    command = {"phase": "invocation", "rawCommand": "/tidy it up", "sentToModel": True}
    typed = {"subtype": "mid_turn_user_message", "systemPayload": {"displayText": "Use tox."}}
    found = events(
        user("Start."),
        record("c", "system", subtype="slash_command", systemPayload=command),
        user("Never use tabs. Tidy it up"),
        user("Always deploy at noon.", subtype="cron"),
        user("[While you worked]: Use tox.", **typed),
    )
    assert said(found, "task") == ["Start.", "it up", "Use tox."]


def test_a_rewound_turn_is_dropped_and_a_compaction_noticed(events):
    found = events(
        user("Kept."),
        user("Taken back."),
        record("w", "system", subtype="rewind", parentUuid="Kept."),
        record("z", "system", subtype="chat_compression"),
    )
    assert said(found, "task") == ["Kept."] and kinds(found)[-1] == "compact"


def test_a_refusal(events):
    refused = {"error": "[Operation Cancelled] Reason: User did not allow tool call"}
    last = events(*tool("run_shell_command", {"command": "git push"}, refused))[-1]
    assert last.is_refusal and last.command == "git push"


def test_an_answer_to_a_tool_that_was_looked_up(events):
    asked = {"name": "ask_user_question", "arguments": {"questions": [{"question": "Which?"}]}}
    display = {"resultDisplay": {"answers": [{"question": "Which?", "answer": "Always tox."}]}}
    found = events(*tool("tool_call", asked, {"output": "…"}, toolCallResult=display))
    assert said(found, "message", "task") == ["Which?", "Always tox."]


def test_a_subagent_is_followed_in_its_own_file(tmp_path):
    chat = write(tmp_path / ".qwen/projects/-shop/chats/s.jsonl", [user("Hello.")])
    own = write(tmp_path / ".qwen/projects/-shop/subagents/s/agent-a.jsonl", [user("Go.")])
    sent = {"session_id": "s", "agent_id": "a", "transcript_path": str(chat)}
    assert hook("qwen-code", sent, "SubagentStart").recording.path == own
    found = HARNESSES["qwen-code"].find_transcripts({"HOME": str(tmp_path)})
    assert list(found) == [(chat, "/shop"), (own, "/shop")]
