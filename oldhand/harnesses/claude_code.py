"""Claude Code."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from oldhand.harnesses.base import (
    Answer,
    ChatSettings,
    Environment,
    HeadlessRun,
    HookSettings,
    Question,
    Recording,
    Server,
    Transcript,
)
from oldhand.harnesses.shared import chat, config, hooks
from oldhand.harnesses.shared.event_origin import EventOrigin
from oldhand.harnesses.shared.results import claude_failure, claude_success
from oldhand.harnesses.shared.usage_limits import seconds_to_reset
from oldhand.harnesses.shared.user_text import without_command
from oldhand.harnesses.transcripts import claude_code as transcripts
from oldhand.harnesses.transcripts.timeline import Reader
from oldhand.models.event import Event
from oldhand.text.json_fields import Json, decoded, integer, mapping, mappings, string

_INJECTING = (
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "SubagentStart",
)
# Before 2.1.101 one unknown name voids the whole settings file, so the newer StopFailure is
# understood but not installed.
_INSTALLED = (*_INJECTING, "SubagentStop", "Stop", "SessionEnd")
_HOLDABLE = "Bash|Edit|Write|MultiEdit|NotebookEdit"
_THINKING_TOKENS = 8_000


class ClaudeCode(hooks.StandardHarness):
    name = "claude-code"
    title = "Claude Code"
    program = "claude"
    after_setup = "Start a new Claude Code session to load the hooks."
    login_check = ("auth", "status")
    injecting = _INJECTING
    notifying = (*_INJECTING, "Stop")

    def hook_events(self, name: str, payload: Json, origin: EventOrigin) -> list[Event] | None:
        match name:
            case "UserPromptSubmit":
                return origin.prompt(without_command(string(payload, "prompt")))
            case "PostToolUseFailure":
                stopped = payload.get("is_interrupt")
                outcome = None if stopped else claude_failure(string(payload, "error"))
                return self.tool_call(payload, origin).events(outcome)
            # The call that writes a compaction's summary ends as a subagent without a type.
            case "SubagentStop" if payload.get("agent_type") == "":
                return None
            case "StopFailure":
                cause = string(payload, "last_assistant_message", "error_details", "error")
                return origin.ending(cause, failed=True)
        return super().hook_events(name, payload, origin)

    def after_tool(self, call: hooks.ToolCall, payload: Json) -> list[Event]:
        response = payload.get("tool_response")
        if plan := string(mapping(response), "plan"):
            call = replace(call, arguments={**call.arguments, "plan": plan})
        return call.events(claude_success(call.tool, response))

    def hook_settings(self, command: Callable[..., str], environment: Environment) -> HookSettings:
        groups = {hook: hooks.hook_group(command(self.name)) for hook in _INSTALLED}
        groups["PreToolUse"] = {"matcher": _HOLDABLE, **groups["PreToolUse"]}
        return HookSettings(_folder(environment) / "settings.json", groups, {})

    def hook_problems(self, environment: Environment) -> list[str]:
        file = _folder(environment) / "settings.json"
        return config.switched_off(file) or config.strictness_problems(
            file, comments=False, bom=True
        )

    def chat_settings(self, server: Server, environment: Environment) -> ChatSettings:
        command = _folder(environment) / "commands" / "oldhand.md"
        file = config.client_folder(environment, "CLAUDE_CONFIG_DIR", "") / ".claude.json"
        return ChatSettings(command, chat.markdown("$ARGUMENTS"), file, server.entry())

    def loaded_files(self, root: Path, environment: Environment) -> list[Path]:
        user = _folder(environment)
        names = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
        files = [user / "CLAUDE.md", *(up / name for up in (root, *root.parents) for name in names)]
        if not config.existing(root / name for name in names):
            files.append(root / "AGENTS.md")
        files += config.general_rules((user, root / ".claude"), root)
        indexes = (folder / "MEMORY.md" for folder in self.own_memory(root, environment))
        return config.with_imports(files, root, environment) + config.existing(indexes)

    def headless(self, question: Question, environment: Environment) -> HeadlessRun:
        # Unlike --bare, --safe-mode keeps the login.
        arguments = [
            *("-p", "--safe-mode", "--no-session-persistence", "--tools", "", "--max-turns", "3"),
            *("--system-prompt-file", str(question.instructions), "--output-format", "json"),
            # Only then does it say when a usage limit ends. The user may have it on in any case.
            "--verbose",
            f"--model={question.model or 'sonnet'}",
        ]
        variables = {
            "CLAUDE_CODE_EFFORT_LEVEL": "low",
            "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(question.reply_tokens + _THINKING_TOKENS),
        }
        return HeadlessRun(arguments, _answer, added_tokens=1_000, variables=variables)

    def own_memory(self, root: Path, environment: Environment) -> list[Path]:
        user = _folder(environment)
        if moved := string(config.settings(user / "settings.json"), "autoMemoryDirectory"):
            folders = [config.home(environment) / moved.removeprefix("~/")]
        else:
            names = map(config.folder_name_for, (root, _main_tree(root)))
            folders = [user / "projects" / name / "memory" for name in dict.fromkeys(names)]
        return [folder for folder in folders if folder.is_dir()]

    def find_transcripts(self, environment: Environment) -> Iterator[tuple[Path, str]]:
        return transcripts.find(_folder(environment))

    def recognises(self, path: Path) -> bool:
        return transcripts.recognises(path)

    def recording(
        self, payload: Json, origin: EventOrigin, environment: Environment
    ) -> Recording | None:
        found = hooks.recording_of(payload, origin)
        if not (found and found.agent):
            return found
        own = found.path.parent / found.path.stem / "subagents" / f"agent-{found.agent}.jsonl"
        return replace(found, path=own, is_new=True)

    def reader(self, recording: Recording, directory: str) -> Reader:
        return transcripts.ClaudeReader(recording.path, recording.session, directory)

    def read_transcript(self, path: Path) -> list[Transcript]:
        return transcripts.read(path)


def _folder(environment: Environment) -> Path:
    return config.client_folder(environment, "CLAUDE_CONFIG_DIR", ".claude")


def _answer(output: str) -> Answer:
    # An array of messages that ends with the result; without `verbose`, the result alone.
    last = output.strip().rpartition("\n")[2]
    printed = decoded(f'{{"all": {last}}}').get("all")
    messages = mappings(printed) if isinstance(printed, list) else [mapping(printed)]
    result = next((m for m in reversed(messages) if m.get("type", "result") == "result"), {})
    usage = mapping(result.get("usage"))
    counts = [integer(count) or 0 for name, count in usage.items() if name.endswith("_tokens")]
    tokens = sum(counts) if counts else None
    if result.get("is_error"):
        error = string(result, "result", "subtype") or "it failed"
        return Answer(tokens=tokens, error=error, retry_after=_wait(messages, error))
    return Answer(string(result, "result"), tokens)


def _wait(messages: Sequence[Json], error: str) -> float:
    for limit in (mapping(message.get("rate_limit_info")) for message in reversed(messages)):
        is_hit = limit.get("status") == "rejected" and not limit.get("isUsingOverage")
        if is_hit and (reset := integer(limit.get("resetsAt"))):
            return max(reset - time.time(), 0)
    return seconds_to_reset(error, time.time())


def _main_tree(root: Path) -> Path:
    """Linked worktrees share the memory of the main one."""
    link = re.match(r"gitdir: (.+)/\.git/worktrees/", config.contents(root / ".git"))
    return (root / link[1]).resolve() if link else root
