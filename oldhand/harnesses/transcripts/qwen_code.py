"""Qwen Code's chats: records like Claude Code's, around messages like Gemini CLI's."""

import re
from collections.abc import Iterator
from pathlib import Path

from oldhand.harnesses.base import Transcript
from oldhand.harnesses.shared.event_origin import EventOrigin
from oldhand.harnesses.shared.patches import Change, added_in
from oldhand.harnesses.shared.records import opening, records
from oldhand.harnesses.shared.results import error_outcome, refusal
from oldhand.harnesses.shared.tools import Outcome, arguments_of, role_of, tool_events
from oldhand.harnesses.shared.user_text import without_command
from oldhand.harnesses.transcripts.timeline import Reader, Timeline
from oldhand.models.injection import is_our_refusal, without_injections
from oldhand.text.json_fields import Json, mapping, mappings, string, text_of

_BEFORE_OUTPUT = re.compile(r"^Directory: .*\n(?:Output: (?:\(empty\))?)", re.M)
_AFTER_OUTPUT = re.compile(r"\nExit Code: (\S+)\nSignal: (.*)\nProcess Group PGID: ")
_TYPED = (None, "mid_turn_user_message")
"""The subtypes of user records that the user wrote. The others are timers and notifications."""


def find(projects: Path) -> Iterator[tuple[Path, str]]:
    found = [*projects.glob("*/chats/**/*.jsonl"), *projects.glob("*/subagents/*/*.jsonl")]
    for path in sorted(found):
        if cwd := next(filter(None, (string(record, "cwd") for record in opening(path))), ""):
            yield path, cwd


def recognises(path: Path) -> bool:
    talk = (record for record in opening(path) if "parentUuid" in record and "message" in record)
    return "parts" in mapping(next(talk, {}).get("message"))


def read(path: Path) -> list[Transcript]:
    problems: list[str] = []
    every = list(records(path, problems))
    session = next(filter(None, (string(record, "sessionId") for record in reversed(every))), "")
    return QwenReader(path, session).transcripts(every, problems)


def outcome(tool: str, text: str, display: Json, *, failed: bool) -> Outcome | None:
    """`text` is what the model got, and `display` what the user saw. Hooks carry both too."""
    role = role_of(tool)
    if role == "shell" and (ran := _ran(text)):
        return ran
    if failed or text.startswith("Command was cancelled by user"):
        return error_outcome(text)
    if role == "plan" and text.startswith("Plan execution was not approved"):
        return refusal("")
    if role == "question":
        answers = {string(a, "question"): a.get("answer") for a in mappings(display.get("answers"))}
        return Outcome(fields={"answers": answers})
    if tool == "edit" and (path := string(display, "filePath")):
        return Outcome(changes=[Change(path, added_in(string(display, "fileDiff")))])
    return Outcome(text)


def _ran(text: str) -> Outcome | None:
    """A command can print lines like the client's fields, so the last such lines count."""
    start = _BEFORE_OUTPUT.search(text)
    endings = list(_AFTER_OUTPUT.finditer(text, start.end())) if start else []
    if not (start and endings):
        return None
    code, signal = endings[-1].groups()
    output, _, error = text[start.end() : endings[-1].start()].rpartition("\nError: ")
    if re.fullmatch(r"-?\d{1,10}", code):
        return Outcome(output, int(code))
    return Outcome(output or error, failed=(error, signal) != ("(none)", "(none)"))


class QwenReader(Reader):
    def __init__(self, path: Path, session: str, cwd: str = "") -> None:
        super().__init__(path, session, cwd)
        self._calls: dict[str, Json] = {}
        self._places: dict[str, int] = {}
        """Where the talk stood after each record."""
        self._command = ""
        """The slash command whose expansion comes next."""

    def read(self, record: Json) -> None:
        timeline = self.timeline(string(record, "agentId") if record.get("isSidechain") else "")
        uuid, time = string(record, "uuid"), record.get("timestamp")
        cwd, branch = string(record, "cwd"), string(record, "gitBranch")
        origin = timeline.at(time, uuid or record, time, cwd=cwd, branch=branch)
        parts = mappings(mapping(record.get("message")).get("parts"))
        match record.get("type"):
            case "user" if record.get("subtype") in _TYPED:
                self._prompt(timeline, origin, record, text_of(parts))
            case "assistant":
                spoken = [part for part in parts if not part.get("thought")]
                timeline.add(origin.says("message", text_of(spoken)))
                for call in filter(None, (mapping(part.get("functionCall")) for part in parts)):
                    self._calls[string(call, "id")] = call
            case "tool_result":
                for part in parts:
                    self._result(timeline, origin, record, mapping(part.get("functionResponse")))
            case "system":
                self._bookkeeping(timeline, origin, record)
        self._places[uuid] = timeline.place

    def _prompt(self, timeline: Timeline, origin: EventOrigin, record: Json, text: str) -> None:
        shown = self._command or string(mapping(record.get("systemPayload")), "displayText")
        self._command = ""
        if shown.startswith("/"):
            text = without_command(shown)
        elif record.get("subtype"):  # typed in mid-turn, and sent with a preface
            text = shown
        timeline.prompt(origin, text)

    def _result(self, timeline: Timeline, origin: EventOrigin, record: Json, result: Json) -> None:
        if not (result and (call := self._calls.pop(string(result, "id"), None))):
            return
        tool, arguments = string(call, "name"), arguments_of(call.get("args"))
        if tool == "tool_call":  # the door to the tools that the model must look up first
            tool, arguments = string(arguments, "name"), arguments_of(arguments.get("arguments"))
        response = mapping(result.get("response"))
        display = mapping(mapping(record.get("toolCallResult")).get("resultDisplay"))
        text = string(response, "error", "output")
        text = text if is_our_refusal(text[:2_000]) else without_injections(text)
        ending = outcome(tool, text, display, failed="error" in response)
        timeline.add(tool_events(origin.keyed(call.get("id")), tool, arguments, ending))

    def _bookkeeping(self, timeline: Timeline, origin: EventOrigin, record: Json) -> None:
        details, parent = mapping(record.get("systemPayload")), string(record, "parentUuid")
        match record.get("subtype"):
            case "chat_compression":
                timeline.end_turn()
                timeline.add([origin.event("compact")])
            case "slash_command" if details.get("sentToModel"):
                self._command = string(details, "rawCommand")
            case "rewind" if not parent or parent in self._places:
                timeline.rewind(self._places.get(parent, 0))
