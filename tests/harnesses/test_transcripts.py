"""Histories in, events out. Records written here, not captured, are model-written."""

import hashlib
import json
import shutil
from pathlib import Path

import pytest

from oldhand.errors import OldhandError
from oldhand.harnesses.registry import HARNESSES, for_transcript
from tests.harnesses.samples import (
    ANSWER,
    CAPTURES,
    CLIENTS,
    ERROR,
    PROMPTS,
    TIME,
    captured,
    hook_events,
    kinds,
    lines,
    read,
    results,
    said,
    write,
)

REAL = Path(__file__).parents[3] / "shared" / "data" / "transcripts"
EVERY_CAPTURE = sorted(CAPTURES.glob("*/*.transcript.jsonl"))


@pytest.mark.parametrize("client", CLIENTS)
def test_a_session_reads_as_it_did_through_hooks(client):
    (transcript,) = read(captured(client, "session"))
    events = transcript.events
    assert transcript.session == hook_events(client, "session")[0].session
    assert events[0].kind == "session_start" and not transcript.problems
    assert said(events, "task") == PROMPTS
    assert said(events, "task_done") == [ANSWER, "Understood."]
    assert "Fix the import" in said(events, "plan", "todo")[0]
    broken, mended = results(events)
    assert (broken.command, broken.exit_code) == ("python3 app.py", 1)
    assert broken.output.startswith("Traceback") and broken.output.endswith(ERROR)
    assert (mended.output, mended.exit_code) == ("ok", 0)
    assert results(events, "edit")[0].command.endswith("json")


def test_every_capture_has_its_client_unique_ids_and_no_injected_text():
    events = []
    for path in EVERY_CAPTURE:
        assert for_transcript(path).name == path.parent.name
        events += [event for transcript in read(path) for event in transcript.events]
    assert len({event.id for event in events}) == len(events)
    assert all(event.time and "MARK-" not in event.model_dump_json() for event in events)


@pytest.mark.parametrize("client", ["codex", "gemini-cli"])
def test_hidden_failures(client):
    events = read(captured(client, "failures"))[0].events
    assert [run.exit_code for run in results(events)] == [3, 1, 1, 0, 1, 0]
    assert kinds(results(events, "edit")) == ["tool_failure"]


@pytest.mark.parametrize("client", ["claude-code", "codex"])
def test_a_summary_is_nobodys_words(client):
    events = read(captured(client, "compact"))[0].events
    assert kinds(events)[-4:] == ["task_done", "compact", "task", "task_done"]
    assert said(events, "task") == PROMPTS


@pytest.mark.parametrize("client", ["claude-code", "copilot-cli", "gemini-cli"])
def test_a_subagent_is_its_own_session(client):
    transcript = read(captured(client, "subagent"))[-1]
    events = transcript.events
    assert kinds(events) == ["session_start", "plan", "tool_call", "tool_failure", "task_done"]
    assert transcript.session.startswith(f"{events[0].parent}/")
    assert events[-1].text == "It fails on an import."


@pytest.mark.parametrize("client", CLIENTS)
def test_a_growing_or_damaged_file_keeps_its_ids(client, tmp_path):
    path, whole = tmp_path / "copy.jsonl", captured(client, "session").read_bytes().splitlines(True)
    ids = [event.id for event in read(captured(client, "session"))[0].events]
    for length in range(1, len(whole)):
        path.write_bytes(b"".join(whole[:length]) + whole[length][:20])
        for transcript in HARNESSES[client].read_transcript(path):
            assert not transcript.problems
            assert {event.id for event in transcript.events if event.kind != "tool_call"} <= {*ids}
    path.write_bytes(b"".join([*whole[:2], b'{"cut \xff\n', *whole[2:]]))
    (transcript,) = read(path)
    assert transcript.problems == (f"{path}:3: not a JSON object",)
    assert [event.id for event in transcript.events] == ids


def test_a_codex_fork_has_the_ids_of_its_original(tmp_path):
    original = lines(captured("codex", "session"))
    header = {"type": "session_meta", "payload": {"id": "fork", "cwd": "/shop"}}
    (fork,) = read(
        write(tmp_path / "f.jsonl", [{**r, "timestamp": TIME} for r in [header, *original]])
    )
    assert fork.session == "fork"
    assert [e.id for e in fork.events] == [
        e.id for e in read(captured("codex", "session"))[0].events
    ]


def test_older_claude_with_inline_sidechains_and_a_refusal(tmp_path):
    def record(uuid, kind, content, **fields):
        common = {"parentUuid": None, "sessionId": "s", "timestamp": TIME, "cwd": "/shop"}
        return {**common, "uuid": uuid, "type": kind, "message": {"content": content}, **fields}

    call = {"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "npm i"}}
    refusal = "The user doesn't want to proceed. To tell you how, the user said:\nUse pnpm."
    refused = {"type": "tool_result", "tool_use_id": "t", "is_error": True, "content": refusal}
    queued = {"type": "queued_command", "commandMode": "prompt", "prompt": "And lint."}
    records = [
        record("1", "user", "Install it.", sessionId="resumed-from"),
        record("2", "user", "Always run every test.", isMeta=True),
        record("3", "user", "Find the manifest.", isSidechain=True),
        record("4", "assistant", "It is at the top.", isSidechain=True, parentUuid="3"),
        record("5", "assistant", [{"type": "text", "text": "Installing."}, call]),
        record("6", "user", [refused]),
        record("7", "attachment", None, attachment=queued),
        record("8", "user", "A job ended.", origin={"kind": "task-notification"}),
        record("9", "user", [{"type": "text", "text": "[Request interrupted by user]"}]),
    ]
    main, agent = read(write(tmp_path / "s.jsonl", records))
    assert (main.session, agent.session, main.directory) == ("s", "s/3", "/shop")
    assert kinds(main.events)[3:] == ["tool_call", "task_failed", "task", "task", "task_failed"]
    assert said(main.events, "task") == ["Install it.", "Use pnpm.", "And lint."]
    assert kinds(agent.events) == ["session_start", "plan", "task_done"]


def codex_call(name, tool, arguments, output):
    call = {"type": "function_call", "call_id": name, "name": tool}
    result = {"type": "function_call_output", "call_id": name, "output": output}
    return [{**call, "arguments": json.dumps(arguments)}, result]


def test_the_oldest_codex_format(tmp_path):
    def user(text):
        return {"type": "message", "role": "user", "content": [{"text": text}]}

    output = json.dumps({"output": "no rule", "metadata": {"exit_code": 2}})
    records = [
        {"id": "s", "timestamp": TIME, "instructions": None},
        user("<environment_context>\n<cwd>/shop</cwd>\n</environment_context>"),
        user("again"),
        *codex_call("c", "shell", {"command": ["bash", "-lc", "make"]}, output),
        user("again"),
    ]
    (transcript,) = read(write(tmp_path / "r.jsonl", records))
    assert (transcript.session, transcript.directory) == ("s", "/shop")
    assert said(transcript.events, "task") == ["again", "again"]
    (run,) = results(transcript.events)
    assert (run.command, run.output, run.exit_code) == ("make", "no rule", 2)


def test_a_slow_codex_command_is_one_result(tmp_path):
    running = "Chunk ID: a\nProcess running with session ID 7\nOutput:\none\n"
    items = [
        *codex_call("a", "exec_command", {"cmd": "make", "workdir": "api"}, running),
        *codex_call(
            "b", "write_stdin", {"session_id": 7}, "Process exited with code 2\nOutput:\ntwo"
        ),
        {"type": "turn_aborted"},
    ]
    header = {"type": "session_meta", "payload": {"id": "s", "cwd": "/shop"}}
    records = [header, *({"type": "response_item", "payload": item} for item in items)]
    events = read(write(tmp_path / "r.jsonl", records))[0].events
    (run,) = results(events)
    assert (run.command, run.output, run.exit_code, run.cwd) == ("make", "one\ntwo", 2, "/shop/api")
    assert events[-1].kind == "task_failed"


def test_older_gemini_is_one_document_in_a_folder_named_by_hash(tmp_path):
    output = (
        "Command: make\nDirectory: (root)\nOutput: no rule\nError: (none)\nExit Code: 2\n"
        "Signal: (none)\nBackground PIDs: (none)\nProcess Group PGID: 9"
    )
    result = [{"functionResponse": {"response": {"output": output}}}]
    tools = [
        {"name": "read_file", "args": {"absolute_path": "/shop/Makefile"}, "status": "cancelled"},
        {
            "name": "run_shell_command",
            "args": {"command": "make"},
            "status": "success",
            "result": result,
        },
    ]
    messages = [
        {
            "id": "1",
            "type": "user",
            "content": "Always build twice.",
            "displayContent": "/b the api now",
        },
        {"id": "2", "type": "gemini", "content": "Building.", "toolCalls": tools},
    ]
    hashed = hashlib.sha256(b"/shop").hexdigest()
    path = write(tmp_path / ".gemini" / "tmp" / hashed / "chats" / "session-1.json", [])
    document = {"sessionId": "s", "projectHash": hashed, "startTime": TIME, "messages": messages}
    path.write_text(json.dumps(document, indent=2))
    assert [*HARNESSES["gemini-cli"].find_transcripts({"HOME": str(tmp_path)})] == [(path, "/shop")]
    events = read(path)[0].events
    assert said(events, "task", "message") == ["/b the api now", "Building."]
    assert [(run.output, run.exit_code) for run in results(events)] == [("no rule", 2)]
    assert not results(events, "read")
    path.write_text(path.read_text()[:-30])
    assert len(read(path)[0].problems) == 1


def test_copilots_skills_are_not_the_user_and_vs_code_is_told_apart(tmp_path):
    records = [
        {"type": "session.start", "data": {"sessionId": "s", "vscodeVersion": "1.120"}},
        {"type": "user.message", "data": {"content": "Use tabs."}},
        {"type": "user.message", "data": {"content": "Never use tabs.", "source": "skill-style"}},
    ]
    path = write(tmp_path / "s.jsonl", records)
    assert for_transcript(path).name == "vscode-copilot"
    assert said(read(path)[0].events, "task") == ["Use tabs."]


@pytest.mark.parametrize("moved", [False, True])
@pytest.mark.parametrize(
    ("client", "variable", "folder", "place"),
    [
        ("claude-code", "CLAUDE_CONFIG_DIR", ".claude", "projects/-shop/s.jsonl"),
        ("claude-code", "CLAUDE_CONFIG_DIR", ".claude", "projects/-shop/s/subagents/agent-a.jsonl"),
        ("codex", "CODEX_HOME", ".codex", "sessions/2026/03/01/rollout-s.jsonl"),
        ("gemini-cli", "GEMINI_CLI_HOME", "", ".gemini/tmp/shop/chats/session-s.jsonl"),
        ("copilot-cli", "COPILOT_HOME", ".copilot", "session-state/s/events.jsonl"),
    ],
)
def test_transcripts_are_found_where_kept(tmp_path, client, variable, folder, place, moved):
    top = tmp_path / ("elsewhere" if moved else folder)
    environment = {"HOME": str(tmp_path)} | ({variable: str(top)} if moved else {})
    assert not list(HARNESSES[client].find_transcripts(environment))
    path = shutil.copy(captured(client, "session"), write(top / place, []))
    (path.parent.parent / ".project_root").write_text("/home/dev/shop")
    assert list(HARNESSES[client].find_transcripts(environment)) == [(path, "/home/dev/shop")]
    assert read(path)[0].directory == "/home/dev/shop"


def test_other_files_are_nobodys(tmp_path):
    events = write(tmp_path / "events.jsonl", [{"session": "s", "kind": "task"}])
    assert [for_transcript(path) for path in (events, tmp_path, tmp_path / "gone")] == [None] * 3
    for harness in (h for h in HARNESSES.values() if h.name != "cursor"):  # it has no reader
        with pytest.raises(OldhandError, match="cannot read"):
            harness.read_transcript(tmp_path / "gone")


@pytest.mark.skipif(not REAL.is_dir(), reason="the real transcripts in ../shared are not here")
def test_real_histories():
    transcripts = [each for path in sorted(REAL.glob("*/*.jsonl")) for each in read(path)]
    events = [event for transcript in transcripts for event in transcript.events]
    assert [len(said(t.events, "task")) for t in transcripts] == [5, 7, 3, 1, 4, 6, 1, 2, 1, 12, 0]
    assert not any(text.startswith(("<", "# ")) for text in said(events, "task"))
    assert all(transcript.directory and not transcript.problems for transcript in transcripts)
    assert len({event.id for event in events}) == len(events)
    assert not any(run.output.startswith(("Chunk ID", "Exit code")) for run in results(events))
