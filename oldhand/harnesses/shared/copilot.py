"""What Copilot CLI and Copilot in VS Code share: each runs the other's hook files."""

from abc import abstractmethod
from collections.abc import Iterator
from pathlib import Path

from oldhand.harnesses.base import Environment, Harness, HookCall, Json
from oldhand.harnesses.shared import config, hooks
from oldhand.harnesses.shared.fields import mapping, string
from oldhand.harnesses.shared.origin import Origin
from oldhand.harnesses.shared.records import last_records
from oldhand.harnesses.shared.tools import Outcome, arguments_of, tool_events
from oldhand.models.event import Event

_RENAMED = {"userPromptSubmitted": "UserPromptSubmit", "agentStop": "Stop"}
_INJECTING = (
    "SessionStart",
    "UserPromptSubmit",
    "PostToolUse",
    "PostToolUseFailure",
    "SubagentStart",
)


class Copilot(Harness):
    shows_notices = False
    subagents_send_stop = False

    @abstractmethod
    def outcome(self, tool: str, payload: Json) -> Outcome | None:
        """How the call in a tool hook's payload ended."""

    def read_hook(self, payload: Json, name: str, environment: Environment) -> HookCall | None:
        name = string(mapping(payload), "hook_event_name", "hookEventName") or name
        name = _RENAMED.get(name, name[:1].upper() + name[1:])
        origin = hooks.origin_of(payload)
        if origin is None or (events := self._events(name, payload, origin)) is None:
            return None
        inject = name in _INJECTING
        notify = self.shows_notices and (inject or name == "Stop")
        recording = hooks.recording_of(payload, origin, self.usual_transcript(origin, environment))
        hold = name in hooks.HOLDING
        return hooks.call_of(
            name, origin, events, recording, inject=inject, notify=notify, hold=hold
        )

    def usual_transcript(self, origin: Origin, environment: Environment) -> Path | None:
        """For a hook that does not name it."""
        return None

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

    def _events(self, name: str, payload: Json, origin: Origin) -> list[Event] | None:
        tool = string(payload, "tool_name", "toolName")
        arguments = arguments_of(payload.get("tool_input", payload.get("toolArgs")))
        match name:
            # It comes with the first prompt, in some versions after it, and would then wipe what
            # that prompt was told. A new session knows nothing anyway.
            case "SessionStart":
                return []
            case "UserPromptSubmit":
                return origin.prompt(string(payload, "prompt"))
            case "PreToolUse":
                return hooks.before_tool(origin.keyed(arguments), tool, arguments)
            case "PostToolUse" | "PostToolUseFailure":
                outcome = self.outcome(tool, payload)
                return tool_events(origin.keyed(arguments), tool, arguments, outcome)
            case "PreCompact":
                return [origin.event("compact")]
            case "SubagentStart" if origin.parent:
                return origin.start()
            case "SubagentStop" if origin.parent and not self.subagents_send_stop:
                return origin.ending(string(payload, "response", "last_assistant_message"))
            case "Stop":
                # The transcript may grow between two deliveries, so its text is not in the id.
                return [origin.event("task_done", text=next(_last_answer(payload), ""))]
            case "SessionEnd":
                reason = string(payload, "reason")
                gave_up = (
                    origin.ending("", failed=True)
                    if reason in ("error", "abort", "timeout")
                    else []
                )
                return [*gave_up, origin.event("session_end")]
        return None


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
