"""Cursor. Written from its documents; it has not been run."""

from collections.abc import Callable
from pathlib import Path

from oldhand.harnesses.base import ChatSettings, Environment, HookCall, HookSettings, Server
from oldhand.harnesses.shared import chat, config, hooks
from oldhand.harnesses.shared.event_origin import EventOrigin
from oldhand.harnesses.shared.results import error_outcome
from oldhand.harnesses.shared.tools import Outcome, role_of
from oldhand.harnesses.shared.user_text import without_command
from oldhand.models.event import Event
from oldhand.text.json_fields import Json, decoded, integer, mapping, string, strings, text_of

# A prompt's hook is not documented to inject, so its notes come with the next tool's result.
_INJECTING = ("sessionStart", "postToolUse", "postToolUseFailure")
# Nothing before a tool: there, a reply that Cursor cannot parse blocks the call.
_INSTALLED = (
    *_INJECTING,
    *("beforeSubmitPrompt", "afterAgentResponse", "preCompact", "stop", "sessionEnd"),
)
_STANDARD_NAMES = {
    "sessionStart": "SessionStart",
    "postToolUse": "PostToolUse",
    "sessionEnd": "SessionEnd",
}


class Cursor(hooks.StandardHarness):
    name = "cursor"
    title = "Cursor"
    program = "cursor"
    after_setup = (
        "Restart Cursor. This support is written from Cursor's documents and has not been tried"
        " in the editor."
    )
    prompt_hook = "beforeSubmitPrompt"
    rule_folders = (".cursor/rules",)
    injecting = _INJECTING
    holding = ("stop",)

    def read_hook(self, payload: Json, name: str, environment: Environment) -> HookCall | None:
        sent = mapping(payload)
        standard = {
            "session_id": string(sent, "conversation_id", "session_id"),
            "turn_id": string(sent, "generation_id"),
            # The user's hooks run in ~/.cursor, and only some are told a folder.
            "cwd": string(sent, "cwd") or next(iter(strings(sent.get("workspace_roots"))), ""),
        }
        return super().read_hook({**sent, **standard}, name, environment)

    def hook_events(self, name: str, payload: Json, origin: EventOrigin) -> list[Event] | None:
        match name:
            case "beforeSubmitPrompt":
                return origin.prompt(without_command(string(payload, "prompt")))
            case "postToolUseFailure":
                # A denial may be the user's, a rule's or a hook's, so it proves nothing.
                is_denied = payload.get("failure_type") == "permission_denied"
                stopped = is_denied or payload.get("is_interrupt")
                outcome = None if stopped else error_outcome(string(payload, "error_message"))
                return self.tool_call(payload, origin).events(outcome)
            case "afterAgentResponse":
                return origin.says("message", string(payload, "text"))
            case "preCompact":
                return [origin.keyed(payload.get("context_tokens")).event("compact")]
            case "stop":
                failed = payload.get("status") in ("aborted", "error")
                return origin.keyed(payload.get("loop_count")).ending("", failed)
        return super().hook_events(_STANDARD_NAMES.get(name, ""), payload, origin)

    def after_tool(self, call: hooks.ToolCall, payload: Json) -> list[Event]:
        result = decoded(payload.get("tool_output"))
        if role_of(call.tool) != "shell" or not result:
            return call.events(Outcome(text_of(payload.get("tool_output"))))
        streams = string(result, "stdout", "output"), string(result, "stderr")
        output = "\n".join(filter(None, streams))
        return call.events(Outcome(output, integer(result.get("exitCode"))))

    def reply(self, call: HookCall, context: str, notice: str) -> Json | None:
        return {"additional_context": context} if context and call.can_inject else None

    def refusal(self, call: HookCall, reason: str, notice: str) -> Json | None:
        return {"followup_message": reason}

    def hook_settings(self, command: Callable[..., str], environment: Environment) -> HookSettings:
        entry = {"command": command(self.name), "timeout": hooks.TIMEOUT_SECONDS}
        file = config.home(environment) / ".cursor" / "hooks.json"
        return HookSettings(file, dict.fromkeys(_INSTALLED, entry), {"version": 1})

    def chat_settings(self, server: Server, environment: Environment) -> ChatSettings:
        folder = config.home(environment) / ".cursor"
        command, entry = folder / "commands" / "oldhand.md", server.entry(*chat.IN_WORKSPACE)
        return ChatSettings(command, chat.markdown(), folder / "mcp.json", entry)

    def loaded_files(self, root: Path, environment: Environment) -> list[Path]:
        rules = config.found_in(root / ".cursor" / "rules", "*.mdc", root)
        always = [rule for rule in rules if "\nalwaysApply: true" in config.frontmatter(rule)]
        return config.confined([root / "AGENTS.md", root / ".cursorrules", *always], root)
