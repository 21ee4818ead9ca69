"""Codex records a tool call in up to three forms, and a slow command in many pieces."""

import json
import re
from dataclasses import dataclass, replace

from oldhand.harnesses.shared.event_origin import EventOrigin
from oldhand.harnesses.shared.patches import Change, added_in
from oldhand.harnesses.shared.results import codex_declined, codex_outcome, folder_of
from oldhand.harnesses.shared.tools import Outcome, arguments_of, tool_events
from oldhand.harnesses.transcripts.timeline import Timeline
from oldhand.models.event import Event
from oldhand.text.json_fields import Json, decoded, integer, mapping, string, text_of, texts

_RUNNING = re.compile(r"^Process running with session ID (\d+)$", re.M)
_LITERAL = r'("(?:[^"\\\n]|\\.)*+")'
_STEP = re.compile(rf'\bstep"?: ?{_LITERAL}(?!, ?"?status"?: ?"completed")')
_COMMAND = re.compile(rf'\bcmd"?: ?{_LITERAL}')
_PATCH = re.compile(rf'(?="\*\*\* Begin Patch){_LITERAL}')


@dataclass
class _Call:
    id: str
    origin: EventOrigin
    tool: str
    arguments: Json
    finished_before: int
    output: str = ""


class ToolLog:
    def __init__(self) -> None:
        self._calls: dict[str, _Call] = {}
        self._running: dict[str, _Call] = {}
        self._finished = 0

    def read(self, origin: EventOrigin, kind: str, item: Json) -> list[Event]:
        name = string(item, "call_id", "id")
        match kind:
            case "function_call" | "custom_tool_call" | "local_shell_call":
                given = item.get("arguments") or item.get("input") or item.get("action")
                tool = string(item, "name") or "shell"
                call = _Call(name, origin.keyed(name), tool, arguments_of(given), self._finished)
                self._calls[name] = call
            case "function_call_output" | "custom_tool_call_output" if name in self._calls:
                return self._output(self._calls[name], origin, item.get("output"))
            case "CommandExecution" | "exec_command_end":
                if item.get("source") in ("user_shell", "unified_exec_interaction"):
                    return []
                output = string(item, "aggregated_output", "formatted_output", "stdout", "stderr")
                origin = replace(origin, cwd=folder_of(item) or origin.cwd)
                outcome = Outcome(output, integer(item.get("exit_code")))
                return self._completed(origin, "shell", item, outcome)
            case "FileChange" | "patch_apply_end":
                changes = [_change(*entry) for entry in mapping(item.get("changes")).items()]
                failed = item.get("status") == "failed" or item.get("success") is False
                outcome = Outcome(string(item, "stderr"), None if failed else 0, failed, changes)
                return self._completed(origin, "edit", item, outcome)
            case "Plan":
                return origin.keyed(name).says("plan", string(item, "text"))
        return []

    def end_turn(self, timeline: Timeline) -> None:
        """Commands that still run have no exit code, but what they printed counts."""
        for call in self._running.values():
            timeline.add(self._finish(call, Outcome(call.output)))
        self._running.clear()

    def _completed(
        self, origin: EventOrigin, tool: str, item: Json, outcome: Outcome
    ) -> list[Event]:
        name = string(item, "call_id", "id")
        self._calls.pop(name, None)
        self._finished += 1
        declined = item.get("status") == "declined"
        ended = codex_declined(outcome.output) if declined else outcome
        arguments = {"command": item.get("command")}
        return tool_events(origin.keyed(name), tool, arguments, ended)

    def _output(self, call: _Call, origin: EventOrigin, response: object) -> list[Event]:
        if call.tool == "exec":
            del self._calls[call.id]
            return _script(call, response, recorded=self._finished > call.finished_before)
        outcome = codex_outcome(response)
        running = _RUNNING.search(text_of(response).partition("\nOutput:")[0])
        if call.tool == "write_stdin":
            del self._calls[call.id]
            process = str(call.arguments.get("session_id"))
            if process not in self._running or outcome is None or outcome.failed:
                return []
            call = self._running.pop(process)
        call.origin = replace(call.origin, time=origin.time)
        if outcome and running:
            call.output += outcome.output
            self._running[running[1]] = call
            return []
        if outcome and not outcome.refused:
            outcome = replace(outcome, output=call.output + outcome.output)
        return self._finish(call, outcome)

    def _finish(self, call: _Call, outcome: Outcome | None) -> list[Event]:
        if self._calls.pop(call.id, None) is None:
            return []  # a completed item has told of it
        return tool_events(call.origin, call.tool, call.arguments, outcome)


def _script(call: _Call, response: object, recorded: bool) -> list[Event]:
    """Newer models call tools from JavaScript. Plans and failed patches show only in its source."""
    source, origin = string(call.arguments, "input"), call.origin
    events = []
    if "tools.update_plan(" in source:
        events += origin.says("plan", "\n".join(_literals(_STEP, source)))
    _, marker, error = text_of(response).partition("Script error:\napply_patch")
    for patch in _literals(_PATCH, source)[-1:] if marker else ():
        failure = Outcome(f"apply_patch{error}", failed=True)
        events += tool_events(origin.keyed("patch"), "edit", {"patch": patch}, failure)
    commands = [] if recorded else _literals(_COMMAND, source)
    results = [result for result in map(decoded, texts(response)) if "exit_code" in result]
    if len(commands) == len(results) == 1:
        outcome = Outcome(string(results[0], "output"), integer(results[0]["exit_code"]))
        events += tool_events(origin, "shell", {"command": commands[0]}, outcome)
    return events


def _literals(pattern: re.Pattern[str], source: str) -> list[str]:
    found = []
    for literal in pattern.findall(source):
        try:
            found.append(json.loads(literal))
        except ValueError:  # an escape that only JavaScript has
            found.append(literal[1:-1])
    return found


def _change(path: str, change: object) -> Change:
    fields = mapping(change)
    if fields.get("type") == "add":
        return Change(path, string(fields, "content").splitlines(), "Add")
    verb = "Delete" if fields.get("type") == "delete" else "Update"
    return Change(path, added_in(string(fields, "unified_diff")), verb)
