"""Gemini CLI."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from oldhand.harnesses.base import (
    ChatSettings,
    Environment,
    HookCall,
    HookSettings,
    Recording,
    Server,
    Transcript,
)
from oldhand.harnesses.shared import chat, config, hooks
from oldhand.harnesses.shared.event_origin import EventOrigin
from oldhand.harnesses.shared.results import gemini_outcome
from oldhand.harnesses.transcripts import gemini_cli as transcripts
from oldhand.harnesses.transcripts.timeline import Reader
from oldhand.models.event import Event
from oldhand.text.json_fields import Json, mapping, string, strings, text_of

# Text given at SessionStart joins the user's first prompt, and a resume then deletes both.
_INJECTING = ("BeforeAgent", "AfterTool")
_NOTIFYING = ("SessionStart", *_INJECTING, "AfterAgent")
_STANDARD_NAMES = {
    "SessionStart": "SessionStart",
    "BeforeAgent": "UserPromptSubmit",
    "BeforeTool": "PreToolUse",
    "AfterTool": "PostToolUse",
    "SessionEnd": "SessionEnd",
}


class GeminiCli(hooks.StandardHarness):
    name = "gemini-cli"
    title = "Gemini CLI"
    program = "gemini"
    after_setup = "Start a new Gemini CLI session, in a folder that it trusts, to load the hooks."
    prompt_hook = "BeforeAgent"
    injecting = _INJECTING
    notifying = _NOTIFYING
    holding = ("BeforeTool", "AfterAgent")
    escapes_angle_brackets = True

    def hook_events(self, name: str, payload: Json, origin: EventOrigin) -> list[Event] | None:
        match name:
            # A subagent's last call: no model reads its result.
            case "AfterTool" if payload.get("tool_name") == "complete_task":
                return None
            # With the trigger `auto` it fires before every model call, compressing or not.
            case "PreCompress" if payload.get("trigger") == "manual":
                return [origin.event("compact")]
            case "AfterAgent":
                return origin.ending(string(payload, "prompt_response"))
        return super().hook_events(_STANDARD_NAMES.get(name, ""), payload, origin)

    def tool_call(self, payload: Json, origin: EventOrigin) -> hooks.ToolCall:
        """Its calls have no ids, so they are told apart by what they say."""
        call = super().tool_call(payload, origin)
        return replace(call, origin=origin.keyed(call.tool, call.arguments))

    def after_tool(self, call: hooks.ToolCall, payload: Json) -> list[Event]:
        response = mapping(payload.get("tool_response"))
        error = string(mapping(response.get("error")), "message", "type")
        return call.events(gemini_outcome(call.tool, text_of(response.get("llmContent")), error))

    def recording(
        self, payload: Json, origin: EventOrigin, environment: Environment
    ) -> Recording | None:
        return hooks.recording_of(payload, origin)

    def refusal(self, call: HookCall, reason: str, notice: str) -> Json | None:
        return {**hooks.standard_reply(call, "", notice), "decision": "deny", "reason": reason}

    def hook_settings(self, command: Callable[..., str], environment: Environment) -> HookSettings:
        group = hooks.hook_group(command(self.name), hooks.TIMEOUT_SECONDS * 1000)
        groups = dict.fromkeys((*_NOTIFYING, "SessionEnd"), group)
        groups["BeforeTool"] = {"matcher": "run_shell_command|write_file|replace", **group}
        groups["PreCompress"] = {"matcher": "manual", **group}
        return HookSettings(_folder(environment) / "settings.json", groups, {})

    def hook_problems(self, environment: Environment) -> list[str]:
        file = _folder(environment) / "settings.json"
        switches = mapping(config.settings(file).get("hooksConfig"))
        if switches.get("enabled") is False:
            return [f"hooks are switched off: set `hooksConfig.enabled` to true in {file}"]
        if any(map(hooks.looks_ours, strings(switches.get("disabled")))):
            return [
                f"oldhand's hook is switched off: remove it from `hooksConfig.disabled` in {file}"
            ]
        return config.strictness_problems(file, comments=True, bom=False)

    def chat_settings(self, server: Server, environment: Environment) -> ChatSettings:
        folder = _folder(environment)
        command, file = folder / "commands" / "oldhand.toml", folder / "settings.json"
        return ChatSettings(command, chat.toml("{{args}}"), file, server.entry())

    def loaded_files(self, root: Path, environment: Environment) -> list[Path]:
        user = _folder(environment)
        names = config.context_file_names((user, root / ".gemini"), root) or ["GEMINI.md"]
        files = (folder / name for folder in (user, root) for name in names)
        return config.with_imports(files, root, environment)

    def find_transcripts(self, environment: Environment) -> Iterator[tuple[Path, str]]:
        return transcripts.find(_folder(environment))

    def recognises(self, path: Path) -> bool:
        return transcripts.recognises(path)

    def reader(self, recording: Recording, directory: str) -> Reader:
        return transcripts.GeminiReader(recording.path, recording.session, directory)

    def read_transcript(self, path: Path) -> list[Transcript]:
        return transcripts.read(path)


def _folder(environment: Environment) -> Path:
    # The variable stands in for the home folder, not for `.gemini` itself.
    return config.client_folder(environment, "GEMINI_CLI_HOME", "") / ".gemini"
