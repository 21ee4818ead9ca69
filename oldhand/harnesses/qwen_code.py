"""Qwen Code."""

from collections.abc import Callable, Iterator
from pathlib import Path

from oldhand.harnesses.base import (
    ChatSettings,
    Environment,
    HookSettings,
    Recording,
    Server,
    Transcript,
)
from oldhand.harnesses.shared import chat, config, hooks
from oldhand.harnesses.shared.event_origin import EventOrigin
from oldhand.harnesses.shared.user_text import without_command
from oldhand.harnesses.transcripts import qwen_code as transcripts
from oldhand.harnesses.transcripts.timeline import Reader
from oldhand.models.event import Event
from oldhand.text.json_fields import Json, mapping, string, text_of

# Text given at SessionStart joins the system prompt, which a resume builds anew. Text given at
# PreToolUse or SubagentStart never reaches the model.
_INJECTING = ("UserPromptSubmit", "PostToolUse", "PostToolUseFailure")
_INSTALLED = (
    *_INJECTING,
    *("SessionStart", "PreToolUse", "SubagentStart", "SubagentStop", "PostCompact"),
    *("Stop", "StopFailure", "SessionEnd"),
)


class QwenCode(hooks.StandardHarness):
    name = "qwen-code"
    title = "Qwen Code"
    program = "qwen"
    after_setup = "Start a new Qwen Code session to load the hooks."
    injecting = _INJECTING
    notifying = (*_INJECTING, "Stop")
    escapes_angle_brackets = True

    def hook_events(self, name: str, payload: Json, origin: EventOrigin) -> list[Event] | None:
        match name:
            # It fires before every request, and `prompt` may then hold another hook's words.
            case "UserPromptSubmit":
                words = string(payload, "submitted_prompt")
                is_command = words.startswith("/")
                whole = string(payload, "prompt") if words else ""  # with what was pasted
                return origin.prompt(without_command(words) if is_command else whole)
            case "PostToolUseFailure":
                call, error = self.tool_call(payload, origin), string(payload, "error")
                outcome = transcripts.outcome(call.tool, error, {}, failed=True)
                return call.events(None if payload.get("is_interrupt") else outcome)
            case "SessionStart" if payload.get("source") == "compact":
                return []
            case "PostCompact":
                return [origin.event("compact")]
            case "StopFailure":
                return origin.ending(string(payload, "error_details", "error"), failed=True)
        return super().hook_events(name, payload, origin)

    def after_tool(self, call: hooks.ToolCall, payload: Json) -> list[Event]:
        response = mapping(payload.get("tool_response"))
        text, display = text_of(response.get("llmContent")), mapping(response.get("returnDisplay"))
        return call.events(transcripts.outcome(call.tool, text, display, failed=False))

    def hook_settings(self, command: Callable[..., str], environment: Environment) -> HookSettings:
        # Older versions count milliseconds, and newer ones take a number this large for them too.
        group = hooks.hook_group(command(self.name), hooks.TIMEOUT_SECONDS * 1000)
        groups = dict.fromkeys(_INSTALLED, group)
        groups["PreToolUse"] = {"matcher": "run_shell_command|write_file|edit", **group}
        return HookSettings(_folder(environment) / "settings.json", groups, {})

    def hook_problems(self, environment: Environment) -> list[str]:
        return config.switched_off(_folder(environment) / "settings.json")

    def chat_settings(self, server: Server, environment: Environment) -> ChatSettings:
        folder = _folder(environment)
        command, file = folder / "commands" / "oldhand.md", folder / "settings.json"
        return ChatSettings(command, chat.markdown("{{args}}"), file, server.entry())

    def loaded_files(self, root: Path, environment: Environment) -> list[Path]:
        user, own = _folder(environment), root / ".qwen"
        names = config.context_file_names((user, own), root) or ["QWEN.md", "AGENTS.md"]
        files = [folder / name for folder in (user, root) for name in names]
        files += [own / "QWEN.local.md", *config.general_rules((user, own), root)]
        indexes = (folder / "MEMORY.md" for folder in self.own_memory(root, environment))
        return config.with_imports(files, root, environment) + config.existing(indexes)

    def own_memory(self, root: Path, environment: Environment) -> list[Path]:
        folder = _projects(environment) / config.folder_name_for(root) / "memory"
        return [folder] if folder.is_dir() else []

    def find_transcripts(self, environment: Environment) -> Iterator[tuple[Path, str]]:
        return transcripts.find(_projects(environment))

    def recognises(self, path: Path) -> bool:
        return transcripts.recognises(path)

    def recording(
        self, payload: Json, origin: EventOrigin, environment: Environment
    ) -> Recording | None:
        found = hooks.recording_of(payload, origin)
        if not (found and found.agent):
            return found
        own = found.path.parent.parent / "subagents" / found.session / f"agent-{found.agent}.jsonl"
        return Recording(own, found.session, found.agent, is_new=True)

    def reader(self, recording: Recording, directory: str) -> Reader:
        return transcripts.QwenReader(recording.path, recording.session, directory)

    def read_transcript(self, path: Path) -> list[Transcript]:
        return transcripts.read(path)


def _folder(environment: Environment) -> Path:
    return config.client_folder(environment, "QWEN_HOME", ".qwen")


def _projects(environment: Environment) -> Path:
    return Path(environment.get("QWEN_RUNTIME_DIR") or _folder(environment)) / "projects"
