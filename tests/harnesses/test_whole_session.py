"""Refusals, answers and rewinds, and who is speaking. Inline records are model-written."""

import json

import pytest

from tests.harnesses.samples import (
    CLIENTS,
    TIME,
    Chat,
    captured,
    hook,
    hook_events,
    kinds,
    lines,
    read,
    results,
    said,
    write,
)
from tests.harnesses.test_hooks import after, payload
from tests.harnesses.test_transcripts import codex_call

REFUSED = "The user doesn't want to proceed with this tool use. The tool use was rejected."
QUESTION = {
    "id": "db",
    "question": "Which database?",
    "options": [{"label": "SQLite", "description": "One file"}, {"label": "Postgres"}],
}
ASKED = "Which database?\n- SQLite: One file\n- Postgres"


@pytest.fixture
def events_of(tmp_path):
    return lambda records: list(read(write(tmp_path / "s.jsonl", records))[0].events)[1:]


def codex(*items):
    header = {"type": "session_meta", "payload": {"id": "s", "git": {"branch": "fix"}}}
    return [header, *({"type": "event_msg", "payload": item} for item in items)]


def gemini(*records):
    return [{"sessionId": "s", "projectHash": "h", "startTime": TIME}, *records]


def gemini_call(tool, arguments, status, **response):
    result = [{"functionResponse": {"response": response}}]
    call = {"name": tool, "args": arguments, "status": status, "result": result}
    return gemini({"id": "1", "type": "gemini", "toolCalls": [call]})


def copilot_call(tool, arguments, **result):
    return [
        {"type": "session.start", "data": {"sessionId": "s"}},
        {"type": "tool.execution_start", "data": {"toolName": tool, "arguments": arguments}},
        {"type": "tool.execution_complete", "data": result},
    ]


def claude_call(*arguments, version="2.1.80", **fields):
    chat = Chat(version=version)
    chat.tool(*arguments, **fields)
    return chat.records


def test_claudes_refusals_carry_the_call_and_then_the_reason(events_of):
    chat = Chat()
    chat.call("ExitPlanMode", {"plan": "Patch the HTML."}, "toolu_0007")
    chat.call("Bash", {"command": "npm install"}, "toolu_0010")
    events = events_of(chat.records + lines(captured("claude-code", "refusal", "results")))
    assert kinds(events) == ["plan", "task_failed", "task", "tool_call", "task_failed", "task"]
    refused = [(event.tool, event.command) for event in events if event.is_refusal]
    assert refused == [("plan", ""), ("shell", "npm install")]
    assert events[-1].text.startswith("Never run npm install") and events[-1].branch == "master"


def test_nothing_comes_between_a_refusal_and_the_next_prompt(events_of):
    chat = Chat()
    chat.tool("Write", {"file_path": "a", "content": "x"}, REFUSED, error=True)
    chat.add("user", "[Request interrupted by user for tool use]")
    chat.add("user", "Leave that file alone.")
    chat.add("user", "[Request interrupted by user]")
    call, refusal, reason, interruption = events_of(chat.records)
    assert (refusal.is_refusal, refusal.files, refusal.added, call.added) == (True, ("a",), "", "x")
    assert reason.text == "Leave that file alone."
    assert (interruption.kind, interruption.is_refusal) == ("task_failed", False)


MAKE = {"command": "make"}
WAIT = "Hold on, the logo has to be copied first"
DENIED = "[Operation Cancelled] Reason: User denied execution."
FEEDBACK = {"code": "denied", "message": f"The user rejected this tool call. User feedback: {WAIT}"}
PLAN_FEEDBACK = f"Plan rejected. User feedback: {WAIT}\n\nThe plan is stored at: p.md"


@pytest.mark.parametrize(
    ("records", "reasons"),
    [
        (claude_call("Bash", MAKE, WAIT, error=True, version="2.0.5"), [WAIT]),
        (
            claude_call(
                "Bash", MAKE, "No.", error=True, permissionDecision={"source": "user_reject"}
            ),
            [],
        ),
        (codex(*codex_call("c", "shell", MAKE, "exec command rejected by user")), []),
        (codex({"type": "CommandExecution", "status": "declined", **MAKE}), []),
        (gemini_call("run_shell_command", MAKE, "cancelled", error=DENIED), []),
        (gemini_call("exit_plan_mode", {}, "success", output=PLAN_FEEDBACK), [WAIT]),
        (copilot_call("bash", MAKE, success=False, error={"code": "rejected"}), []),
        (copilot_call("bash", MAKE, success=False, error=FEEDBACK), [WAIT]),
    ],
)
def test_every_clients_refusal(events_of, records, reasons):
    events = events_of(records)
    assert next(event.is_refusal for event in events if event.kind != "tool_call")
    assert said(events, "task") == reasons and not results(events)


@pytest.mark.parametrize(
    "records",
    [
        claude_call("Bash", MAKE, "Permission to use Bash has been denied.", error=True),
        claude_call("Bash", MAKE, "Needs approval.", error=True, toolDenialKind="user-rejected"),
        claude_call("Bash", MAKE, "The classifier is unavailable just now", error=True),
        claude_call("Bash", MAKE, "PreToolUse:Bash hook error: use just", error=True),
        claude_call("Bash", MAKE, "make: no rule to make it", error=True, version="2.0.5"),
        claude_call("Bash", MAKE, "one two three\nfour five six", error=True, version="2.0.5"),
        claude_call("Bash", MAKE, "Command timed out after 2m", error=True, version="2.0.5"),
        claude_call("Bash", MAKE, "Exit code 1\nNever do that", error=True, version="2.0.5"),
        codex({"type": "CommandExecution", "status": "declined", "stderr": "by policy", **MAKE}),
        copilot_call("bash", MAKE, success=False, error={"code": "denied", "message": "By rule"}),
    ],
)
def test_what_the_client_or_the_command_says_is_a_failure(events_of, records):
    events = events_of(records)
    assert kinds(events) == ["tool_call", "tool_failure"] and events[1].output


def test_hooks_tell_of_refusals_too():
    sent = after("Bash", MAKE, tool_response="The user chose to skip the tool call")
    assert hook("vscode-copilot", sent).events[-1].is_refusal


ASK = {"questions": [QUESTION]}
ANSWERS = {"answers": {"Which database?": "Postgres"}}
CODEX_ANSWERS = json.dumps({"answers": {"db": {"answers": ["user_note: Postgres"]}}})


@pytest.mark.parametrize(
    "records",
    [
        claude_call("AskUserQuestion", ASK, toolUseResult=ANSWERS),
        claude_call("AskUserQuestion", ASK, 'Answered: "Which database?"="Postgres". You can now'),
        claude_call("AskUserQuestion", ASK, f"{REFUSED} the user said:\nPostgres", error=True),
        claude_call("mcp__desk__AskUserQuestion", ASK, "User responses:\n1. Postgres"),
        codex(*codex_call("c", "request_user_input", ASK, CODEX_ANSWERS)),
        gemini_call("ask_user", ASK, "success", output='{"answers":{"0":"Postgres"}}'),
        copilot_call("ask_user", QUESTION, result={"content": "User selected: Postgres"}),
    ],
)
def test_an_answer_follows_its_question(events_of, records):
    told = [(event.kind, event.text) for event in events_of(records)]
    assert told == [("message", ASKED), ("task", "Postgres")]


def test_a_hook_hears_an_answer():
    events = hook("claude-code", after("AskUserQuestion", ASK, tool_response=ANSWERS)).events
    assert said(events, "message", "task") == [ASKED, "Postgres"]


def test_words_typed_with_an_approval_are_the_users(events_of):
    chat = Chat()
    chat.tool("ExitPlanMode", {"plan": "Port it."}, beside=[{"text": "Take screenshots."}])
    chat.tool("ToolSearch", {}, beside=[{"text": "Tool loaded."}])
    assert said(events_of(chat.records), "task") == ["Take screenshots."]


@pytest.mark.parametrize("first", [False, True])
def test_a_rewound_turn_keeps_only_what_its_tools_did(events_of, first):
    chat, fork = Chat(), None
    if not first:
        chat.add("user", "Tidy the changelog.")
        chat.add("assistant", "Done.")
        fork = chat.add("attachment", None)
    for prompt in ("Always squash the migrations.", "And rebase."):
        chat.add("user", prompt)
        chat.tool("Bash", MAKE, "Exit code 2\nno rule", error=True)
        chat.add("assistant", "Understood.")
    chat.add("user", "Fix the footer.", parentUuid=fork)
    events = events_of(chat.records)
    kept = ["Tidy the changelog.", "Done."] * (not first) + ["Fix the footer."]
    assert [event.text for event in events if event.text] == kept
    assert len(results(events)) == 2


def test_other_forks_rewind_nothing(events_of):
    chat = Chat()
    chat.add("user", "One.")
    fork = chat.add("assistant", "Done.")
    chat.add("user", "<command-name>/context</command-name>")
    chat.add("user", "Two.", parentUuid=fork)
    chat.add("system", None, subtype="compact_boundary", parentUuid=None)
    chat.add("user", "Three.", parentUuid="not in this file")
    chat.add("user", "<command-name>/clear</command-name>")
    chat.add("user", "Four.", parentUuid=None)
    assert said(events_of(chat.records), "task") == ["One.", "Two.", "Three.", "Four."]


def test_codex_and_gemini_say_when_they_rewind(events_of):
    one, two, three = ({"type": "user_message", "message": text} for text in "abc")
    rolled = codex(one, two, {"type": "thread_rolled_back", "num_turns": 1}, three)
    one, two, three = ({"id": text, "type": "user", "content": text} for text in "abc")
    for records in (rolled, gemini(one, two, {"$rewindTo": "b"}, three)):
        assert said(events_of(records), "task") == ["a", "c"]
    assert events_of(rolled)[0].branch == "fix"


def test_a_notification_opens_a_turn_that_nobody_asked_for(events_of):
    chat = Chat()
    chat.add("user", "Rebuild the index.")
    chat.add("assistant", "Started.")
    chat.add("user", "<task-notification>b7</task-notification>\nRead the output file: b7.output")
    chat.add("assistant", "Rebuilt.")
    assert kinds(events_of(chat.records)) == ["task", "task_done", "task_done"]


@pytest.mark.parametrize(
    ("prompt", "words"),
    [("/fix the footer", ["the footer"]), ("/review 12", []), ("/a/b is", ["/a/b is"])],
)
def test_a_hook_reads_a_slash_command_as_the_transcript_does(prompt, words):
    sent = payload("UserPromptSubmit", prompt=prompt)
    assert said(hook("claude-code", sent).events, "task") == words


@pytest.mark.parametrize("client", CLIENTS)
def test_an_edit_says_what_it_added(client):
    for events in (hook_events(client, "session"), read(captured(client, "session"))[0].events):
        assert results(events, "edit")[0].added.endswith("json")


def test_a_search_keeps_its_pattern():
    event = hook("claude-code", after("Grep", {"pattern": "def (a|b)", "path": "src"})).events[-1]
    assert (event.tool, event.command, event.files) == ("search", "def (a|b)", ("src",))
