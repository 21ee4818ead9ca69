"""What Copilot CLI and Copilot in VS Code share: each runs the other's hook files."""

from collections.abc import Iterator
from pathlib import Path

from oldhand.harnesses.base import Environment, HookCall, Recording
from oldhand.harnesses.shared import config, hooks
from oldhand.harnesses.shared.event_origin import EventOrigin
from oldhand.harnesses.shared.records import last_records
from oldhand.harnesses.shared.tools import arguments_of
from oldhand.models.event import Event
from oldhand.text.json_fields import Json, mapping, string

_RENAMED = {"userPromptSubmitted": "UserPromptSubmit", "agentStop": "Stop"}


class Copilot(hooks.StandardHarness):
    injecting = (
        "SessionStart",
        "UserPromptSubmit",
        "PostToolUse",
        "PostToolUseFailure",
        "SubagentStart",
    )
    subagents_send_stop = False

    def hook_name(self, payload: Json, from_command_line: str) -> str:
        name = string(payload, "hook_event_name", "hookEventName") or from_command_line
        return _RENAMED.get(name, name[:1].upper() + name[1:])

    def hook_events(self, name: str, payload: Json, origin: EventOrigin) -> list[Event] | None:
        match name:
            # It comes with the first prompt, in some versions after it, and would then wipe what
            # that prompt was told. A new session knows nothing anyway.
            case "SessionStart":
                return []
            case "PostToolUseFailure":
                return self.after_tool(self.tool_call(payload, origin), payload)
            case "PreCompact":
                return [origin.event("compact")]
            case "SubagentStop" if self.subagents_send_stop:
                return None
            case "SubagentStop" if origin.parent:
                return origin.ending(string(payload, "response", "last_assistant_message"))
            case "Stop":
                # The transcript may grow between two deliveries, so its text is not in the id.
                return [origin.event("task_done", text=next(_last_answer(payload), ""))]
            case "SessionEnd" if payload.get("reason") in ("error", "abort", "timeout"):
                return [*origin.ending("", failed=True), origin.event("session_end")]
        return super().hook_events(name, payload, origin)

    def tool_call(self, payload: Json, origin: EventOrigin) -> hooks.ToolCall:
        tool = string(payload, "tool_name", "toolName")
        arguments = arguments_of(payload.get("tool_input", payload.get("toolArgs")))
        return hooks.ToolCall(origin.keyed(arguments), tool, arguments)

    def recording(
        self, payload: Json, origin: EventOrigin, environment: Environment
    ) -> Recording | None:
        return hooks.recording_of(payload, origin)

    def reply(self, call: HookCall, context: str, notice: str) -> Json | None:
        """Both clients' shapes, since some payloads do not show which of them sent it."""
        reply = hooks.standard_reply(call, context, notice)
        if "hookSpecificOutput" in reply:
            reply["additionalContext"] = context
        return reply or None

    def refusal(self, call: HookCall, reason: str, notice: str) -> Json | None:
        verdict = hooks.verdict(call, reason)
        output = {"hookEventName": call.name, **verdict}
        return {**hooks.standard_reply(call, "", notice), **verdict, "hookSpecificOutput": output}


def copilot_folder(environment: Environment) -> Path:
    return config.client_folder(environment, "COPILOT_HOME", ".copilot")


def instructions_for_all_files(folder: Path, root: Path) -> list[Path]:
    """The others are loaded only for the files that their `applyTo` names."""
    found = []
    for path in config.found_in(folder, "*.instructions.md", root):
        scope = config.frontmatter(path).partition("\napplyTo:")[2].partition("\n")[0]
        if scope.strip(" \"'") in ("**", "**/*"):
            found.append(path)
    return found


def _last_answer(payload: Json) -> Iterator[str]:
    """The stop hook carries no answer."""
    for record in last_records(string(payload, "transcript_path", "transcriptPath"), '.message"'):
        if string(record, "agentId") != string(payload, "agent_id", "agentId"):
            continue
        if record.get("type") == "user.message":
            return
        if record.get("type") == "assistant.message":
            yield string(mapping(record.get("data")), "content")
