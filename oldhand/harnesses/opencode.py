"""OpenCode. It runs no commands as hooks, so a plugin reports to us in the standard words."""

import json
from collections.abc import Callable, Iterator
from importlib.resources import files
from pathlib import Path

from oldhand.harnesses.base import ChatSettings, Environment, Plugin, Server, Transcript
from oldhand.harnesses.shared import chat, config, hooks
from oldhand.harnesses.shared.event_origin import EventOrigin
from oldhand.harnesses.transcripts import opencode as transcripts
from oldhand.harnesses.transcripts import opencode_database as database
from oldhand.models.event import Event
from oldhand.text.json_fields import Json, mapping, mappings, string

_INJECTING = ("UserPromptSubmit", "PostToolUse")


class OpenCode(hooks.StandardHarness):
    name = "opencode"
    title = "OpenCode"
    program = "opencode"
    after_setup = "Restart OpenCode to load the plugin."
    injecting = _INJECTING
    notifying = (*_INJECTING, "Stop")

    def hook_events(self, name: str, payload: Json, origin: EventOrigin) -> list[Event] | None:
        match name:
            case "UserPromptSubmit":
                return origin.prompt(transcripts.prompt_of(mappings(payload.get("parts"))))
            case "PostToolUseFailure":
                return self.after_tool(self.tool_call(payload, origin), payload)
            case "Message":
                return origin.says("message", string(payload, "text"))
            case "StopFailure":
                return origin.ending(transcripts.cause_of(payload.get("error")), failed=True)
        return super().hook_events(name, payload, origin)

    def after_tool(self, call: hooks.ToolCall, payload: Json) -> list[Event]:
        return call.events(transcripts.outcome(call.tool, mapping(payload.get("state"))))

    def hook_settings(self, command: Callable[..., str], environment: Environment) -> Plugin:
        source = files("oldhand.harnesses").joinpath("opencode_plugin.js").read_text("utf-8")
        text = source.replace('"@COMMAND@"', json.dumps(command(self.name)))
        return Plugin(_folder(environment) / "plugins" / "oldhand.js", text)

    def chat_settings(self, server: Server, environment: Environment) -> ChatSettings:
        folder, words = _folder(environment), [server.program, *server.arguments]
        entry = {"type": "local", "command": words, "environment": dict(server.variables)}
        command, file = folder / "commands" / "oldhand.md", folder / "opencode.json"
        return ChatSettings(command, chat.markdown("$ARGUMENTS"), file, entry, "mcp")

    def loaded_files(self, root: Path, environment: Environment) -> list[Path]:
        """Of the user's and of the project's, the first that exists."""
        users = _folder(environment) / "AGENTS.md", config.home(environment) / ".claude/CLAUDE.md"
        projects = (root / name for name in ("AGENTS.md", "CLAUDE.md", "CONTEXT.md"))
        return config.confined(users, root)[:1] + config.confined(projects, root)[:1]

    def find_transcripts(self, environment: Environment) -> Iterator[tuple[Path, str]]:
        data = config.client_folder(environment, "XDG_DATA_HOME", ".local/share")
        return database.find(data / "opencode")

    def recognises(self, path: Path) -> bool:
        return database.recognises(path) or transcripts.is_export(path)

    def last_written(self, path: Path) -> float:
        return database.last_written(path) or super().last_written(path)

    def stamp(self, path: Path) -> str:
        return str(self.last_written(path))

    def read_transcript(self, path: Path) -> list[Transcript]:
        return transcripts.read(path)


def _folder(environment: Environment) -> Path:
    return config.client_folder(environment, "XDG_CONFIG_HOME", ".config") / "opencode"
