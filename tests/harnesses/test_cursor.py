"""Cursor has not been run: these payloads are model-written from its documents."""

import pytest

from oldhand.harnesses.registry import HARNESSES, for_payload
from oldhand.models.injection import as_refusal, delimit
from tests.harnesses.samples import ANSWER, ERROR, PROMPTS, calls, captured, gist, hook, lines

CURSOR = HARNESSES["cursor"]
NOTE = delimit(["Run tox."])
CALLS = {call.name: call for call in calls("cursor", "documented")}
SENT = {line["event"]: line["payload"] for line in lines(captured("cursor", "documented", "hooks"))}


def test_a_session():
    events = [event for call in calls("cursor", "documented") for event in call.events]
    assert [kind for kind, *_ in gist(events)] == [
        *("task", "tool_call", "tool_failure", "tool_call", "tool_result"),
        *("tool_call", "tool_failure", "compact", "message", "task_done"),
    ]
    assert (events[1].text, events[-3].text) == (PROMPTS[0], ANSWER)
    assert (events[3].command, events[3].exit_code, events[3].output) == (
        "python3 app.py",
        1,
        ERROR,
    )
    assert events[5].added == "import json"
    assert {(event.session, event.cwd) for event in events} == {("c1", "/home/dev/shop")}
    assert not any("example.com" in event.model_dump_json() for event in events)


def test_notes_go_only_where_the_documents_promise_them():
    replies = {name: CURSOR.reply(call, NOTE, "recalled 1") for name, call in CALLS.items()}
    assert {name: reply for name, reply in replies.items() if reply} == {
        name: {"additional_context": NOTE}
        for name in ("sessionStart", "postToolUse", "postToolUseFailure")
    }


def test_the_prompt_that_sends_the_agent_back_is_not_the_users():
    assert [name for name, call in CALLS.items() if call.can_hold] == ["stop"]
    prompt = CURSOR.refusal(CALLS["stop"], as_refusal(NOTE, by_check=True), "")["followup_message"]
    assert NOTE in prompt
    assert not hook("cursor", {**SENT["beforeSubmitPrompt"], "prompt": prompt}).events


@pytest.mark.parametrize("cause", [{"is_interrupt": True}, {"failure_type": "permission_denied"}])
def test_a_call_that_was_stopped_did_not_fail(cause):
    events = hook("cursor", {**SENT["postToolUseFailure"], **cause}).events
    assert [event.kind for event in events] == ["tool_call"]


def test_it_is_known_when_it_runs_claude_codes_hook():
    assert all(for_payload("claude-code", payload) is CURSOR for payload in SENT.values())
