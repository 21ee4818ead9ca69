"""Live sessions, heard through hooks and transcript at once. Inline records are model-written."""

import json
import os
import random
import time
from datetime import UTC, datetime

import pytest

from oldhand.engine.backfill import named_history
from oldhand.harnesses.transcripts import tail
from oldhand.models.injection import as_refusal
from oldhand.privacy import Privacy
from oldhand.settings import Settings
from oldhand.sidecar import transcript_follower
from oldhand.sidecar.branch import branch_at
from oldhand.sidecar.calls import unpack
from oldhand.sidecar.dispatcher import Dispatcher
from oldhand.sidecar.paths import SidecarPaths
from tests.harnesses.samples import Chat, captured, gist, kinds, lines, read, said, write
from tests.sessions import git

REFUSED = "The user doesn't want to proceed with this tool use. To tell you how, the user said:\n"
REASON = "Never run npm install here."


class Live(Chat):
    """A dispatcher in this process, and a Claude Code that fires hooks and keeps a transcript."""

    def __init__(self, home, repo, path):
        super().__init__(cwd=str(repo))
        self.home, self.repo, self.path = home, repo, path
        self.dispatcher, self.written = Dispatcher(SidecarPaths(home)), 0

    def add(self, *record, **fields):
        return super().add(*record, **{"timestamp": datetime.now(UTC).isoformat(), **fields})

    def message(self, payload, client="claude-code", hook=""):
        fields = f"client={client}\0hook={hook}\0project={self.repo}\0$HOME={self.path.parent}"
        return f"id={time.time_ns()}-1\0{fields}\0\0{json.dumps(payload)}".encode()

    def send(self, message):
        if call := unpack(message, self.home):
            self.dispatcher.answer(call)[1].result()

    def hook(self, name, **fields):
        common = {"session_id": "s", "cwd": str(self.repo), "transcript_path": str(self.path)}
        return self.message({**common, "hook_event_name": name, **fields})

    def fire(self, name, **fields):
        self.send(self.hook(name, **fields))

    def prompt(self, text, **fields):
        self.fire("UserPromptSubmit", prompt=text, prompt_id=f"p{len(self.records)}")
        return self.add("user", text, **fields)

    def shell(self, command, refusal=""):
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        call["tool_use_id"] = f"t{len(self.records)}"
        self.fire("PreToolUse", **call)
        if not refusal:
            self.fire("PostToolUse", tool_response={"stdout": "ok"}, **call)
        self.tool("Bash", call["tool_input"], refusal or "ok", error=bool(refusal))

    def edit(self, error=""):
        change = {"file_path": "a.py", "old_string": "a", "new_string": "b"}
        call = {"tool_name": "Edit", "tool_input": change, "tool_use_id": f"t{len(self.records)}"}
        if not error.startswith("<tool_use_error>"):  # the client checks that before any hook
            self.fire("PreToolUse", **call)
        if not error:
            self.fire("PostToolUse", **call)
        self.tool("Edit", change, error, error=bool(error))

    def stop(self, text):
        self.add("assistant", text)
        self.fire("Stop", last_assistant_message=text, prompt_id=f"p{len(self.records)}")
        return self.add("system", None, subtype="stop_hook_summary")

    def write(self, share=1.0):
        """It may stop in the middle of a line."""
        rest = "".join(json.dumps(r) + "\n" for r in self.records).encode()[self.written :]
        with self.path.open("ab") as file:
            self.written += file.write(rest[: int(len(rest) * share)])

    def flush(self, share=1.0):
        self.write(share)
        return self.events()

    def end(self):
        self.write()
        self.fire("SessionEnd")
        return self.events(catch_up=False)

    def on_thread(self, work):
        return self.thread.submit(work).result()

    @property
    def thread(self):
        return self.dispatcher.thread_at(self.repo, Settings.from_environment(self.home, {}))

    def events(self, session="s", catch_up=True):
        if catch_up:
            self.on_thread(self.thread.transcripts.catch_up)
        return self.on_thread(lambda service: service.store.journal.events(session))

    def restart(self):
        self.dispatcher.close()
        self.dispatcher = Dispatcher(SidecarPaths(self.home))

    def reflect(self):
        self.on_thread(lambda service: service.reflect(["s"]))

    def backfill(self):
        return self.on_thread(lambda s: s.backfill(named_history([self.path]), [self.path])).events

    def recorded(self):
        return gist(read(self.path)[0].events)


@pytest.fixture
def live(home, repo, tmp_path, monkeypatch):
    home.mkdir()
    (home / "settings.toml").write_text('embeddings = "off"')
    monkeypatch.setattr(transcript_follower, "QUIET_SECONDS", float("inf"))
    made = Live(home, repo, tmp_path / "s.jsonl")
    yield made
    made.dispatcher.close()


def a_turn_with_a_refusal(live, prompt="Add a chart."):
    live.prompt(prompt)
    live.add("assistant", "I need a library.")
    live.shell("npm install", REFUSED + REASON)
    live.shell("ls")
    return live.stop("Done without it.")


@pytest.mark.parametrize("seed", range(12))
def test_any_lag_gives_the_events_of_a_backfill(live, seed):
    chance = random.Random(seed)
    live.fire("SessionStart", source="startup")
    steps = [
        lambda: live.shell(chance.choice(["make", "ls"])),
        lambda: live.shell("make", REFUSED + REASON),
        lambda: (live.add("assistant", f"Step {len(live.records)}."), live.edit()),
        lambda: (live.edit("<tool_use_error>Read it first.</tool_use_error>"), live.edit()),
        lambda: (live.edit(REFUSED + REASON), live.edit()),
        lambda: (live.edit("Permission to edit a.py has been denied."), live.edit()),
        lambda: (live.edit(f"hook error: {as_refusal('')}"), live.edit()),
    ]
    for _ in range(3):
        live.prompt("Go on.")
        for step in chance.choices(steps, k=5):
            step()
            live.flush(chance.choice([0, 0, chance.random(), 1]))
            if chance.random() < 0.15:
                live.restart()
        if chance.random() < 0.5:
            live.stop("Done.")
        else:
            live.add("user", "[Request interrupted by user]")
    events = live.end()
    assert gist(events) == live.recorded() and events[-1].kind == "session_end"
    assert live.backfill() == 0


@pytest.mark.parametrize(
    ("client", "scenario"),
    [
        *((client, "session") for client in ("claude-code", "codex", "gemini-cli", "copilot-cli")),
        *(("claude-code", "compact"), ("codex", "compact"), ("copilot-cli", "subagent")),
    ],
)
def test_the_captures_read_the_same_live(live, client, scenario, monkeypatch):
    transcripts = read(captured(client, scenario))
    path = live.path.parent / ".copilot/session-state" / transcripts[0].session / "events.jsonl"
    sent = lines(captured(client, scenario, "hooks"))
    for number, line in enumerate(sent, 1):
        if number == len(sent):
            write(path, lines(captured(client, scenario)))
        named = {key: str(path) for key in line["payload"] if key.startswith("transcript")}
        live.send(live.message({**line["payload"], **named}, client, line["event"]))
    monkeypatch.setattr(transcript_follower, "QUIET_SECONDS", 0)
    for transcript in transcripts:
        heard, told = gist(live.events(transcript.session)), gist(transcript.events)
        # Without the file, these hooks have no exit code or no answer.
        assert [(k.replace("failure", "result"), tool) for k, tool, *_ in heard] == [
            (k.replace("failure", "result"), tool) for k, tool, *_ in told
        ]
        if (client, scenario) == ("copilot-cli", "session"):  # the answer is filled in afterwards
            assert [e for e in heard if e[0] == "task_done"] == [
                e for e in told if e[0] == "task_done"
            ]


def test_a_refusal_that_no_hook_follows_is_heard_once_all_is_quiet(live, monkeypatch):
    live.prompt("Add a chart.")
    live.shell("npm install", REFUSED + REASON)
    assert kinds(live.flush()) == ["task", "tool_call"]
    monkeypatch.setattr(transcript_follower, "QUIET_SECONDS", 0)
    *_, refusal, reason = live.events()
    assert (refusal.is_refusal, refusal.command, reason.text) == (True, "npm install", REASON)


def test_edits_side_by_side_count_once_each(live):
    live.prompt("Rename it.")
    changes = [{"file_path": name, "old_string": "a", "new_string": "b"} for name in "aab"]
    for name in ("PreToolUse", "PostToolUse"):
        for number, change in enumerate(changes):
            live.fire(name, tool_name="Edit", tool_input=change, tool_use_id=f"e{number}")
    for change in changes:
        live.tool("Edit", change)
    assert kinds(live.end())[1:-1] == ["tool_call"] * 3 + ["tool_result"] * 3


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [("run_shell_command", {"command": "ls"}), ("write_file", {"file_path": "a", "content": "x"})],
)
def test_a_call_that_two_hooks_tell_of_counts_once(live, tool, arguments):
    call = {"session_id": "s", "tool_name": tool, "tool_input": arguments}
    for second in (1, 3):
        for name, later in (("BeforeTool", 0), ("AfterTool", 1), ("AfterTool", 1)):
            sent = {**call, "hook_event_name": name, "timestamp": 1_000 * (second + later)}
            live.send(live.message(sent, "gemini-cli"))
    assert kinds(live.events()) == ["tool_call", "tool_result"] * 2


def test_a_hook_that_the_transcript_overtook_counts_once(live, monkeypatch):
    monkeypatch.setattr(transcript_follower, "QUIET_SECONDS", 0)
    live.prompt("List it.")
    call = {"tool_name": "Bash", "tool_input": {"command": "ls"}, "tool_use_id": "t"}
    held_up = [live.hook(name, **call) for name in ("PreToolUse", "PostToolUse")]
    live.tool("Bash", call["tool_input"], "ok")
    live.flush()
    for message in held_up:
        live.send(message)
    live.shell("ls")
    assert gist(live.end()) == live.recorded()


@pytest.mark.parametrize("read_meanwhile", [False, True])
def test_a_turn_that_the_hook_recorded_can_be_rewound(live, read_meanwhile):
    fork = a_turn_with_a_refusal(live)
    live.prompt("Always squash the migrations.")
    live.stop("Understood.")
    if read_meanwhile:
        live.flush()
    live.prompt("Fix the footer.", parentUuid=fork)
    live.flush()
    events = live.end()
    assert gist(events) == live.recorded()
    assert said(events, "task") == ["Add a chart.", REASON, "Fix the footer."]


def test_a_rule_that_was_learned_and_then_rewound_is_retired(live):
    def rules():
        memories = live.on_thread(lambda service: service.store.glance() or service.store.memories)
        return [memory for memory in memories if "squash" in memory.body and memory.type != "task"]

    fork = a_turn_with_a_refusal(live)
    live.prompt("Always squash the migrations before a release.")
    live.stop("Understood.")
    live.flush()
    live.reflect()
    assert rules()
    live.prompt("Fix the footer.", parentUuid=fork)
    live.end()
    live.reflect()
    assert not rules()


def test_what_reflection_has_read_keeps_its_numbers(live):
    a_turn_with_a_refusal(live)
    live.reflect()
    before = live.events()
    events = live.end()
    assert events[: len(before)] == before
    assert kinds(events[len(before) :]) == ["message", "task_failed", "task", "session_end"]


@pytest.mark.parametrize("past", ["never seen", "backfilled", "heard by hooks alone"])
def test_a_resumed_session_costs_only_its_new_part(live, past, monkeypatch):
    if past == "heard by hooks alone":
        a_turn_with_a_refusal(live, "Long ago.")
        live.fire("SessionEnd")
        live.reflect()
    else:
        for number in range(300):
            live.add("user" if number % 2 == 0 else "assistant", f"Long ago, {number}.")
    live.restart()
    live.flush()
    if past == "backfilled":
        live.backfill()
    known, old_records, parsed = len(live.events()), len(live.records), []
    monkeypatch.setattr(tail, "record_in", lambda x, f=tail.record_in: parsed.append(x) or f(x))
    a_turn_with_a_refusal(live)
    assert gist(live.end()[known:]) == live.recorded()[-8:]
    assert len(parsed) < 3 * (len(live.records) - old_records) + 30


def test_a_past_that_is_copied_in_after_the_first_hook_is_not_news(live):
    live.flush()
    live.add("user", "Long ago.")
    live.prompt("Go on.")
    live.events()
    assert said(live.end(), "task") == ["Go on."]


@pytest.mark.parametrize("fault", ["missing", "pipe", "replaced", "cut", "damaged", "long line"])
def test_a_fault_in_the_file_loses_nothing(live, fault, monkeypatch):
    a_turn_with_a_refusal(live)
    if fault == "pipe":
        os.mkfifo(live.path)
        live.events()
        live.path.unlink()
    elif fault != "missing":
        live.flush()
    if fault == "replaced":
        live.records.insert(0, {"type": "summary"})
        live.written = write(live.path, live.records).stat().st_size
    elif fault == "cut":
        live.written = live.path.write_bytes(b"")
        live.events()
    elif fault == "damaged":
        live.records += [[1], "\0"]
        live.records.append({"uuid": "mended"})
    elif fault == "long line":
        monkeypatch.setattr(tail, "MAX_LINE_BYTES", 100_000)
        live.add("attachment", "x" * 300_000)
    a_turn_with_a_refusal(live, "And a table.")
    assert gist(live.end()) == live.recorded()


def test_a_pause_and_an_ignored_file_hold_for_the_transcript(live):
    privacy = Privacy(ignored=["payroll.csv"])
    privacy.save(live.home)
    live.prompt("Tidy up.")
    live.shell("cat payroll.csv", REFUSED)
    live.flush()
    privacy.pause()
    privacy.save(live.home)
    a_turn_with_a_refusal(live, "In private.")
    live.flush()
    privacy.resume()
    privacy.save(live.home)
    live.prompt("Go on.")
    assert gist(live.end()) == [("task", "", "Tidy up.", ""), ("task", "", "Go on.", "")]


def test_a_subagents_own_file_is_heard(live):
    live.prompt("Find it.")
    live.fire("SubagentStart", agent_id="a")
    chat = Chat(isSidechain=True, agentId="a")
    chat.add("user", "Never guess.")
    chat.tool("Bash", {"command": "rm x"}, REFUSED + REASON, error=True)
    write(live.path.parent / "s/subagents/agent-a.jsonl", chat.records)
    live.end()
    assert kinds(live.events("s/a")) == [
        "session_start",
        "plan",
        "tool_call",
        "task_failed",
        "task",
    ]


def test_a_second_backfill_adds_only_what_came_after_the_first(live):
    live.add("user", "Add a chart.")
    live.tool("Bash", {"command": "npm install"}, REFUSED + REASON, error=True)
    live.add("assistant", "Done.")
    events = read(write(live.path, live.records))[0].events
    as_released = [event for event in events if not event.is_refusal]
    live.on_thread(lambda service: service.store.journal.append_past(as_released))
    live.add("assistant", "And tested.")
    write(live.path, live.records)
    assert live.backfill() == 1


def test_live_events_know_their_branch(live, repo, tmp_path):
    git(repo, "checkout", "-qb", "feature/charts")
    a_turn_with_a_refusal(live)
    assert {event.branch for event in live.end()} == {"feature/charts"}
    git(repo, "commit", "--allow-empty", "-m", "Start")
    git(repo, "worktree", "add", "-b", "other", tmp_path / "tree")
    git(repo, "checkout", "--detach")
    folders = (tmp_path / "tree" / "src", repo, "/", "relative")
    assert [branch_at(str(folder)) for folder in folders] == ["other", "", "", ""]
