"""The hook protocol that Claude Code introduced and most clients follow."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from oldhand.harnesses.base import Environment, Harness, HookCall, Recording
from oldhand.harnesses.shared.event_origin import EventOrigin
from oldhand.harnesses.shared.tools import Outcome, arguments_of, role_of, tool_events
from oldhand.models.event import Event
from oldhand.models.injection import without_angle_brackets
from oldhand.text.json_fields import Json, mapping, moment, string
from oldhand.text.secrets import redact_name
from oldhand.text.trim import clean

TIMEOUT_SECONDS = 5
HOLDABLE = ("shell", "edit")


@dataclass(frozen=True)
class ToolCall:
    origin: EventOrigin
    tool: str
    arguments: Json

    def events(self, outcome: Outcome | None) -> list[Event]:
        return tool_events(self.origin, self.tool, self.arguments, outcome)


class StandardHarness(Harness):
    """Reads the standard hooks and answers them. A client overrides only where it differs."""

    injecting: ClassVar[Sequence[str]]
    """The hooks whose reply can add to the context."""
    notifying: ClassVar[Sequence[str]] = ()
    """Those whose reply can show the user a line."""
    holding: ClassVar[Sequence[str]] = ("PreToolUse", "Stop")
    """Those whose reply can stop the tool, or send the agent back."""
    escapes_angle_brackets: ClassVar[bool] = False
    """Whether `<` in a hook's context would reach the model as `&lt;`."""

    @abstractmethod
    def after_tool(self, call: ToolCall, payload: Json) -> list[Event]:
        """`call.events(outcome)`, with the outcome read from the client's own kind of result."""

    def read_hook(self, payload: Json, name: str, environment: Environment) -> HookCall | None:
        name, origin = self.hook_name(mapping(payload), name), _origin_of(mapping(payload))
        if origin is None or (events := self.hook_events(name, payload, origin)) is None:
            return None
        return HookCall(
            name,
            origin.session,
            origin.cwd,
            events,
            can_inject=name in self.injecting,
            # The user does not watch a subagent's screen.
            can_notify=name in self.notifying and not origin.parent,
            can_hold=name in self.holding,
            recording=self.recording(payload, origin, environment),
        )

    def hook_name(self, payload: Json, from_command_line: str) -> str:
        return string(payload, "hook_event_name") or from_command_line

    def hook_events(self, name: str, payload: Json, origin: EventOrigin) -> list[Event] | None:
        """None for a hook that we do not follow."""
        match name:
            case "SessionStart":
                return _session_events(origin, string(payload, "source"))
            case "UserPromptSubmit":
                return origin.prompt(string(payload, "prompt"))
            case "PreToolUse":
                call = self.tool_call(payload, origin)
                # Only what may be held is followed: a command or an edit.
                return call.events(None) if role_of(call.tool) in HOLDABLE else None
            case "PostToolUse":
                return self.after_tool(self.tool_call(payload, origin), payload)
            case "SubagentStart" if origin.parent:
                return origin.start()
            case "Stop" | "SubagentStop" if origin.parent or name == "Stop":
                return origin.ending(string(payload, "last_assistant_message"))
            case "SessionEnd":
                return [origin.event("session_end")]
        return None

    def tool_call(self, payload: Json, origin: EventOrigin) -> ToolCall:
        arguments = arguments_of(payload.get("tool_input"))
        return ToolCall(origin, string(payload, "tool_name"), arguments)

    def recording(
        self, payload: Json, origin: EventOrigin, environment: Environment
    ) -> Recording | None:
        """None if the client keeps no transcript that can be followed."""
        return None

    def reply(self, call: HookCall, context: str, notice: str) -> Json | None:
        if self.escapes_angle_brackets:
            context = without_angle_brackets(context)
        return standard_reply(call, context, notice) or None

    def refusal(self, call: HookCall, reason: str, notice: str) -> Json | None:
        if call.name == "Stop":
            return {**standard_reply(call, "", notice), **verdict(call, reason)}
        output = {"hookEventName": call.name, **verdict(call, reason)}
        return {**standard_reply(call, "", notice), "hookSpecificOutput": output}


def _origin_of(payload: Json) -> EventOrigin | None:
    """Keyed by the call, the turn and the time, as far as the client gives them."""
    # Inside a subagent, Copilot CLI's session id is the subagent's own.
    session = string(payload, "parent_agent_id", "parentAgentId", "session_id", "sessionId")
    session = redact_name(clean(session))
    if not session:
        return None
    time = moment(payload.get("timestamp"))
    marks = string(payload, "tool_use_id"), string(payload, "prompt_id", "turn_id"), time
    key = " ".join(str(mark) for mark in marks if mark)
    origin = EventOrigin(session, string(payload, "cwd"), time, key)
    agent = redact_name(clean(string(payload, "agent_id", "agentId")))
    return origin if agent == session else origin.subagent(agent)


def recording_of(
    payload: Json, origin: EventOrigin, default: Path | None = None
) -> Recording | None:
    path = Path(string(payload, "transcript_path", "transcriptPath") or default or "")
    if not path.is_absolute():
        return None
    agent = origin.session.removeprefix(f"{origin.parent}/") if origin.parent else ""
    is_new = payload.get("source") in ("startup", "clear")
    return Recording(path, origin.parent or origin.session, agent, is_new)


def _session_events(origin: EventOrigin, source: str) -> list[Event]:
    """Injected text survives a resume, so a resume is no event."""
    if source in ("compact", "clear"):
        # One long turn can be compacted twice, so the turn's id does not tell them apart.
        return [origin.event("compact", **({} if origin.time else {"id": ""}))]
    return [] if source == "resume" else origin.start()


def standard_reply(call: HookCall, context: str, notice: str) -> dict[str, object]:
    reply: dict[str, object] = {}
    if context and call.can_inject:
        reply["hookSpecificOutput"] = {"hookEventName": call.name, "additionalContext": context}
    if notice and call.can_notify:
        reply["systemMessage"] = notice
    return reply


def verdict(call: HookCall, reason: str) -> dict[str, str]:
    """The fields that hold the call, or send the agent back."""
    if call.name == "Stop":
        return {"decision": "block", "reason": reason}
    return {"permissionDecision": "deny", "permissionDecisionReason": reason}


def looks_ours(command: str) -> bool:
    """The forwarder's path need not hold our name, since OLDHAND_HOME moves it."""
    return "oldhand" in command or "hook/forward.py" in command


def hook_group(command: str, timeout: int = TIMEOUT_SECONDS) -> Json:
    return {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}
