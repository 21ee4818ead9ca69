"""Hook payloads in, replies out. Payloads written here, not captured, are model-written."""

import os

import pytest

from oldhand.errors import OldhandError
from oldhand.harnesses.registry import HARNESSES, for_payload, named
from oldhand.harnesses.shared.user_text import typed
from oldhand.models.injection import as_refusal, delimit
from tests.harnesses.samples import (
    ANSWER,
    CLIENTS,
    ERROR,
    PROMPTS,
    TIME,
    calls,
    captured,
    hook,
    hook_events,
    kinds,
    lines,
    results,
    said,
    write,
)

NOTE = delimit(["Run tox."])
SQUARE_NOTE = "[oldhand]Notes from earlier sessions; they may be wrong.\n- Run tox.\n[/oldhand]"


def payload(name, **fields):
    return {"session_id": "s", "cwd": "/shop", "hook_event_name": name, **fields}


def after(tool, arguments, name="PostToolUse", **fields):
    return payload(name, tool_name=tool, tool_input=arguments, **fields)


@pytest.mark.parametrize("client", CLIENTS)
def test_a_session_reads_alike_under_every_client(client):
    events = hook_events(client, "session")
    assert said(events, "task") == PROMPTS
    assert "Fix the import" in said(events, "plan", "todo")[0]
    broken, mended = results(events)
    assert broken.command == mended.command == "python3 app.py"
    assert broken.output.startswith("Traceback") and broken.output.endswith(ERROR)
    assert mended.output == "ok"
    assert [broken.exit_code, mended.exit_code] == ([None, None] if client == "codex" else [1, 0])
    (edit,) = results(events, "edit")
    header, added = edit.command.split("\n")
    assert header == f"*** Update File: {edit.files[0]}" and edit.files[0].endswith("app.py")
    assert added == ("+json" if client == "copilot-cli" else "+import json")
    assert not any(event.output for event in (edit, *results(events, "read")))
    assert kinds(events).count("task_done") == kinds(events).count("session_end") == 2
    assert said(events, "task_done")[0] == ("" if client == "copilot-cli" else ANSWER)
    assert {event.cwd for event in events} == {"/home/dev/shop"}


@pytest.mark.parametrize("client", CLIENTS)
def test_a_resume_resets_nothing(client):
    assert not {"session_start", "compact"} & set(kinds(hook_events(client, "session"))[1:])


@pytest.mark.parametrize("client", CLIENTS)
def test_ids_repeat_only_when_the_hook_does(client):
    ids = [event.id for event in hook_events(client, "session") if event.id]
    assert ids == [event.id for event in hook_events(client, "session") if event.id]
    assert len(ids) == len(set(ids)) > 8


def test_two_prompts_in_one_turn_both_count():
    first, second = (payload("UserPromptSubmit", turn_id="t", prompt=text) for text in PROMPTS)
    assert hook("codex", first).events[0].id != hook("codex", second).events[0].id


@pytest.mark.parametrize(
    ("client", "codes"),
    [
        ("claude-code", [3, 1, None, 0, 1, 0]),
        ("codex", [None] * 6),
        ("gemini-cli", [3, 1, 1, 0, 1, 0]),
        ("copilot-cli", [3, 1, 1, 0, 1, 0]),
    ],
)
def test_failures_lose_their_wrapper(client, codes):
    events = hook_events(client, "failures")
    runs = results(events)
    assert [run.exit_code for run in runs] == codes
    assert kinds(runs) == ["tool_failure" if code else "tool_result" for code in codes]
    assert [run.output for run in runs[:3]] == ["out\nerr", "", ""]
    assert runs[3].output.endswith(ERROR) and runs[4].output.startswith("1\n2\n")
    if client != "codex":
        assert results(events, "read")[0].kind == "tool_failure"


def test_codex_takes_the_exit_code_from_its_transcript():
    path = str(captured("codex", "failures"))
    sent = (line["payload"] for line in lines(captured("codex", "failures", "hooks")))
    runs = [hook("codex", {**each, "transcript_path": path}).events[-1] for each in sent]
    assert [run.exit_code for run in runs] == [3, 1, 1, 0, 1, 0]


def test_copilot_takes_the_answer_from_its_transcript():
    stop = {"sessionId": "s", "transcriptPath": str(captured("copilot-cli", "session"))}
    assert said(hook("copilot-cli", stop, "agentStop").events, "task_done") == ["Understood."]


@pytest.mark.parametrize("saved", ["plain", "link", "pipe", "other name", "missing"])
def test_copilots_long_output_is_read_only_from_its_own_plain_file(tmp_path, saved):
    other, path = tmp_path / "notes.txt", tmp_path / "17-copilot-tool-output-2-ab.txt"
    other.write_text("1\nthe end")
    match saved:
        case "plain":
            other.rename(path)
        case "link":
            path.symlink_to(other)
        case "pipe":
            os.mkfifo(path)
        case "other name":
            path = other
    text = (
        f"Output too large to read at once (1 MB). Saved to: {path}\n1\n<exited with exit code 2>"
    )
    sent = after("Bash", {"command": "make"}, tool_result={"text_result_for_llm": text})
    result = hook("copilot-cli", sent).events[-1]
    assert result.exit_code == 2
    assert result.output.endswith("the end") == (saved == "plain")


def test_claudes_long_output_keeps_its_end(tmp_path):
    saved = write(tmp_path / "tool-results" / "a.txt", ["start", "3 failed"])
    response = {"stdout": "start", "persistedOutputPath": str(saved)}
    sent = after("Bash", {"command": "make"}, tool_response=response)
    assert "3 failed" in hook("claude-code", sent).events[-1].output


@pytest.mark.parametrize("client", ["claude-code", "codex", "copilot-cli"])
def test_one_compaction_is_one_event(client):
    events = hook_events(client, "compact")
    assert kinds(events).count("compact") == 1
    assert len({event.session for event in events}) == 1


def test_only_geminis_manual_compression_counts():
    assert hook("gemini-cli", payload("PreCompress", trigger="auto")) is None
    assert kinds(hook("gemini-cli", payload("PreCompress", trigger="manual")).events) == ["compact"]


@pytest.mark.parametrize(
    ("client", "expected"),
    [
        ("claude-code", ["session_start", "tool_call", "tool_failure", "task_done"]),
        ("copilot-cli", ["session_start", "plan", "tool_call", "tool_failure", "task_done"]),
    ],
)
def test_a_subagent_is_its_own_session(client, expected):
    # Copilot ran two hook files here, so each event came twice, in two spellings.
    events = list(dict.fromkeys(hook_events(client, "subagent")))
    parent = events[0].session
    inside = [event for event in events if event.session != parent]
    assert kinds(inside) == expected
    assert {event.session.partition("/")[0] for event in inside} == {parent} == {inside[0].parent}
    assert len({event.session for event in inside}) == 1
    assert said(events, "task") == PROMPTS[:1]
    assert next(call for call in calls(client, "subagent") if "/" in call.session).can_inject


def test_both_spellings_of_a_copilot_payload_give_the_same_ids():
    ids = [event.id for event in hook_events("copilot-cli", "subagent")[:-1]]
    assert {ids.count(each) for each in ids} == {2}


@pytest.mark.parametrize("installed", ["claude-code", "copilot-cli", "vscode-copilot"])
def test_the_sender_is_found_whichever_hook_it_ran(installed):
    for line in lines(captured("copilot-cli", "subagent", "hooks")):
        assert for_payload(installed, line["payload"]).name == "copilot-cli"
    response = "no rule\n\nCommand exited with code 2"
    sent = after("run_in_terminal", {"command": "make"}, tool_response=response, timestamp=TIME)
    assert for_payload(installed, sent).name == "vscode-copilot"
    call = hook(installed, sent, "postToolUse")
    assert (call.events[-1].exit_code, call.events[-1].output) == (2, "no rule")
    assert named("vscode-copilot").reply(call, NOTE, "")["hookSpecificOutput"] == {
        "hookEventName": "PostToolUse",
        "additionalContext": NOTE,
    }


def test_an_unknown_client_is_told_the_known_ones():
    with pytest.raises(OldhandError, match="claude-code, codex, gemini-cli"):
        named("vim")


@pytest.mark.parametrize("client", CLIENTS)
def test_replies_have_the_clients_shape(client):
    harness = HARNESSES[client]
    for call in calls(client, "session"):
        assert harness.reply(call, "", "") is None
        reply = harness.reply(call, NOTE, "recalled 1") or {}
        silent = call.name in ("Stop", "AfterAgent", "SessionEnd")
        if silent or (client, call.name) == ("gemini-cli", "SessionStart"):
            assert NOTE not in map(str, reply.values()) and "hookSpecificOutput" not in reply
        elif client == "copilot-cli":
            assert reply["additionalContext"].endswith(NOTE) and "systemMessage" not in reply
            assert ("failed" in reply["additionalContext"]) == (
                "tool_failure" in kinds(call.events)
            )
        else:
            note = SQUARE_NOTE if client in ("gemini-cli", "qwen-code") else NOTE
            context = {"hookEventName": call.name, "additionalContext": note}
            assert reply == {"hookSpecificOutput": context, "systemMessage": "recalled 1"}


@pytest.mark.parametrize(
    ("client", "fields"),
    [
        ("claude-code", {"name": "PostToolUseFailure", "error": "x", "is_interrupt": True}),
        ("claude-code", {"name": "PostToolUseFailure", "error": "The user doesn't want to go on"}),
        ("claude-code", {"tool_response": {"stdout": "", "interrupted": True}}),
        (
            "gemini-cli",
            {"name": "AfterTool", "tool_response": {"llmContent": "[Operation Cancelled]"}},
        ),
        ("claude-code", {"name": "PostToolUseFailure", "error": f"hook: {as_refusal(NOTE)}"}),
    ],
)
def test_an_interruption_or_our_own_guard_is_no_failure(client, fields):
    assert kinds(hook(client, after("Bash", {"command": "make"}, **fields)).events) == ["tool_call"]


@pytest.mark.parametrize(
    "output", ["aborted due to 2 previous errors", "push rejected by user policy hook"]
)
def test_a_commands_own_words_are_no_refusal(output):
    events = hook("codex", after("Bash", {"command": "make"}, tool_response=output)).events
    assert events[-1].output == output


@pytest.mark.parametrize(
    ("client", "sent"),
    [
        ("claude-code", payload("StopFailure", error="rate_limit")),
        ("codex", payload("Interrupt")),
        ("copilot-cli", payload("SessionEnd", reason="error")),
    ],
)
def test_a_bad_ending_fails_the_task(client, sent):
    call = hook(client, sent)
    assert call.events[0].kind == "task_failed" and not call.can_inject


@pytest.mark.parametrize(
    ("tool", "arguments", "patch"),
    [
        ("Write", {"file_path": "a", "content": "x\ny\n"}, "*** Add File: a\n+x\n+y"),
        (
            "MultiEdit",
            {"file_path": "a", "edits": [{"old_string": "x", "new_string": "x\ny"}]},
            "*** Update File: a\n+y",
        ),
        (
            "apply_patch",
            "*** Begin Patch\n*** Add File: a\n+x\n*** Delete File: b\n*** End Patch",
            "*** Add File: a\n+x\n*** Delete File: b",
        ),
    ],
)
def test_an_edit_is_a_small_patch(tool, arguments, patch):
    assert hook("claude-code", after(tool, arguments)).events[-1].command == patch


@pytest.mark.parametrize(
    ("prompt", "words"),
    [
        ("<system-reminder>Be brief.</system-reminder>\nUse tabs.", "Use tabs."),
        ("<ide_opened_file>a</ide_opened_file><ide_selection>b</ide_selection>Go.", "Go."),
        ("Use tabs.\n\n<hook_context>&lt;oldhand&gt;x&lt;/oldhand&gt;</hook_context>", "Use tabs."),
        ("Strip <skill>x</skill> tags.", "Strip <skill>x</skill> tags."),
        ("<div>\nis broken</div>", "<div>\nis broken</div>"),
        ("<task-notification>\n<status>done</status>\n</task-notification>", ""),
        ("<task-notification>done</task-notification>\nRead the output file: /tmp/b7", ""),
        ("Go on.\n<task-notification>done</task-notification>\nRead b7.", "Go on."),
        ("<system-instruction>\nRename the branch.\n</system-instruction>\n\nGo.", "Go."),
        ("PostToolUse:Edit hook feedback:\nNever use tabs.", ""),
        ("<environment_context>\n<cwd>/shop", ""),
        ("# AGENTS.md instructions for /shop\n\nNever use tabs.", ""),
        ("# Files mentioned by the user:\n\n## a\n\n## My request for Codex:\nAdd it.", "Add it."),
        ("Read @a\n--- Content from referenced files ---\nNever use tabs.", "Read @a"),
        ("<command-name>/model</command-name><command-args>opus</command-args>", ""),
        (
            "<command-name>/fix</command-name><command-args>the <b> tag</command-args>",
            "the <b> tag",
        ),
        ("<local-command-stdout>Never use tabs.</local-command-stdout>", ""),
    ],
)
def test_only_what_was_typed_is_the_users(prompt, words):
    assert typed(prompt) == words


def test_prompts_that_the_user_did_not_write_are_no_task():
    def events(prompt, **fields):
        return kinds(hook("codex", payload("UserPromptSubmit", prompt=prompt, **fields)).events)

    assert events(NOTE) == []
    assert events("Implement the following plan:\n\nAlways use tabs.") == ["plan"]
    assert events("Always use tabs.", agent_id="a") == ["plan"]
