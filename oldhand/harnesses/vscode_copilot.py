"""Copilot's local agent in VS Code. Written from its documents; it has not been run."""

import sys
from collections.abc import Callable
from pathlib import Path

from oldhand.harnesses.base import (
    ChatSettings,
    Environment,
    HookSettings,
    Recording,
    Server,
    Transcript,
)
from oldhand.harnesses.shared import chat, config
from oldhand.harnesses.shared.copilot import Copilot, instructions_for_all_files
from oldhand.harnesses.shared.hooks import TIMEOUT_SECONDS, ToolCall
from oldhand.harnesses.shared.results import vscode_outcome
from oldhand.harnesses.transcripts import copilot as transcripts
from oldhand.harnesses.transcripts.timeline import Reader
from oldhand.models.event import Event
from oldhand.text.json_fields import Json

_INSTALLED = (
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PreCompact",
    "SubagentStart",
    "SubagentStop",
    "Stop",
)
_USER_SETTINGS = (".config/Code/User", "Library/Application Support/Code/User")


class VsCodeCopilot(Copilot):
    name = "vscode-copilot"
    title = "Copilot in VS Code"
    program = "code"
    rule_folders = (".github/instructions",)
    after_setup = (
        "Reload the VS Code window. This support is written from VS Code's documents and has not"
        " been tried in the editor. Its hooks are a preview that an organisation can switch off."
    )
    notifying = (*Copilot.injecting, "Stop")

    def after_tool(self, call: ToolCall, payload: Json) -> list[Event]:
        return call.events(vscode_outcome(call.tool, payload.get("tool_response")))

    def hook_settings(self, command: Callable[..., str], environment: Environment) -> HookSettings:
        entry = {"type": "command", "timeout": TIMEOUT_SECONDS}
        # The CLI leaves the hook's name out of some payloads.
        entries = {hook: {**entry, "command": command(self.name, hook)} for hook in _INSTALLED}
        # The editor does not follow COPILOT_HOME. The CLI reads this file too and wants `version`.
        file = config.home(environment) / ".copilot" / "hooks" / "oldhand-vscode.json"
        return HookSettings(file, entries, {"version": 1})

    def hook_problems(self, environment: Environment) -> list[str]:
        files = (config.home(environment) / folder / "settings.json" for folder in _USER_SETTINGS)
        return [
            f"hooks are switched off: set `chat.useHooks` to true in {file}"
            for file in files
            if config.settings(file).get("chat.useHooks") is False
        ]

    def chat_settings(self, server: Server, environment: Environment) -> ChatSettings:
        folder = config.home(environment) / _USER_SETTINGS[sys.platform == "darwin"]
        command, entry = folder / "prompts" / "oldhand.prompt.md", server.entry(*chat.IN_WORKSPACE)
        return ChatSettings(command, chat.markdown(), folder / "mcp.json", entry, "servers")

    def loaded_files(self, root: Path, environment: Environment) -> list[Path]:
        names = (".github/copilot-instructions.md", "AGENTS.md", "CLAUDE.md")
        general = instructions_for_all_files(root / ".github" / "instructions", root)
        return config.confined([*(root / name for name in names), *general], root)

    def recognises(self, path: Path) -> bool:
        return "vscodeVersion" in transcripts.header(path)

    def reader(self, recording: Recording, directory: str) -> Reader:
        return transcripts.CopilotReader(recording.path, recording.session, directory)

    def read_transcript(self, path: Path) -> list[Transcript]:
        return transcripts.read(path)
