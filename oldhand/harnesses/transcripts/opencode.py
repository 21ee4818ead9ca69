"""OpenCode's sessions, in the form that `opencode export` prints: messages, each with its parts."""

import re
from collections.abc import Sequence
from pathlib import Path

from oldhand.errors import OldhandError
from oldhand.harnesses.base import Transcript
from oldhand.harnesses.shared.patches import Change, added_in
from oldhand.harnesses.shared.records import first_text
from oldhand.harnesses.shared.results import error_outcome
from oldhand.harnesses.shared.tools import Outcome, arguments_of, role_of, tool_events
from oldhand.harnesses.shared.user_text import without_command
from oldhand.harnesses.transcripts import opencode_database as database
from oldhand.harnesses.transcripts.timeline import Reader, Timeline
from oldhand.models.injection import without_injections
from oldhand.text.json_fields import Json, decoded, integer, mapping, mappings, string, text_of

_EXPORT = re.compile(r'\s*\{\s*"info":\s*\{\s*"id":\s*"ses_')
_QUOTED = re.compile(r'"((?:\\"(?!\Z)|[^"])*+)"')
_CUT = re.compile(r"\A\.\.\.output truncated\.\.\.\n\nFull output saved to: .*\n\n")
_FEEDBACK = " with the following feedback: "


def is_export(path: Path) -> bool:
    return bool(_EXPORT.match(first_text(path)))


def read(path: Path) -> list[Transcript]:
    file, _ = database.split(path)
    if database.recognises(file):
        return [each for session in database.sessions(path) for each in _read(file, session)]
    try:
        session = decoded(path.read_bytes())
    except OSError as error:
        raise OldhandError(f"cannot read {path}: {error.strerror}") from None
    if not session:
        return [Transcript(path.stem, "", (), [f"{path}:1: not a whole JSON document"])]
    return _read(path, session)


def prompt_of(parts: Sequence[Json]) -> str:
    """Synthetic parts are attached files, reminders and our own notes."""
    typed = [p for p in parts if p.get("type") == "text" and not p.get("synthetic")]
    text = text_of(typed)
    # `opencode run` puts quotes around an argument with spaces.
    if quoted := _QUOTED.fullmatch(text):
        text = quoted[1].replace('\\"', '"')
    return without_command(text)


def cause_of(error: object) -> str:
    """Empty if the user stopped the turn."""
    fields = mapping(error)
    if fields.get("name") == "MessageAbortedError":
        return ""
    return string(mapping(fields.get("data")), "message") or string(fields, "name")


def outcome(tool: str, state: Json) -> Outcome | None:
    """From a tool part's `state`, which the plugin passes on too."""
    details, error = mapping(state.get("metadata")), string(state, "error")
    if state.get("status") == "error":
        if details.get("interrupted") or error == "Tool execution aborted":
            return None
        if error.startswith(("The user rejected permission", "The user dismissed")):
            return Outcome(error.partition(_FEEDBACK)[2], refused=True)
        return error_outcome(error)
    if state.get("status") != "completed":
        return None
    output = without_injections(string(state, "output"))
    match role_of(tool):
        case "shell":
            return _ran(output, integer(details.get("exit")))
        case "question":
            answers = details.get("answers")
            numbered = enumerate(answers if isinstance(answers, list) else [])
            return Outcome(fields={"answers": {str(number): a for number, a in numbered}})
        case "edit" if path := string(mapping(details.get("filediff")), "file"):
            return Outcome(changes=[Change(path, added_in(string(details, "diff")))])
    return Outcome(output)


def _ran(output: str, code: int | None) -> Outcome | None:
    """Without an exit code, the client's last lines say what ended the command."""
    ending = output.rpartition("<shell_metadata>")[2] if code is None else ""
    if "User aborted the command" in ending:
        return None
    printed = _CUT.sub("", output).removeprefix("(no output)")
    return Outcome(printed, code, failed="exceeding timeout" in ending)


def _read(file: Path, session: Json) -> list[Transcript]:
    info = mapping(session.get("info"))
    return OpenCodeReader(file, info).transcripts(mappings(session.get("messages")), ())


class OpenCodeReader(Reader):
    """A fork gives its copies new ids, so events are keyed by their times."""

    def __init__(self, path: Path, session: Json) -> None:
        own, parent = string(session, "id"), string(session, "parentID")
        super().__init__(path, parent or own, string(session, "directory"))
        self._timeline = self.timeline(own if parent else "")
        self._undone_from = string(mapping(session.get("revert")), "messageID")
        self._undone_place: int | None = None

    def read(self, record: Json) -> None:
        info, parts = mapping(record.get("info")), mappings(record.get("parts"))
        timeline, time = self._timeline, mapping(info.get("time")).get("created")
        if self._undone_from and info.get("id") == self._undone_from:
            self._undone_place = timeline.place
        origin = timeline.at(time, time)
        if info.get("role") == "user":
            timeline.prompt(origin, prompt_of(parts))
        elif info.get("summary") is True:
            timeline.end_turn()
            timeline.add([] if info.get("error") else [origin.event("compact")])
        else:
            for number, part in enumerate(parts):
                _tell(timeline, part, (time, number))
            if info.get("error"):
                timeline.add(timeline.at(None, time).ending(cause_of(info["error"]), failed=True))

    def finish(self) -> None:
        super().finish()
        if self._undone_place is not None:
            self._timeline.rewind(self._undone_place)


def _tell(timeline: Timeline, part: Json, key: object) -> None:
    state, tool = mapping(part.get("state")), string(part, "tool")
    origin = timeline.at(mapping(state.get("time") or part.get("time")).get("start"), key)
    if part.get("type") == "text" and not part.get("synthetic"):
        timeline.add(origin.says("message", string(part, "text")))
    elif part.get("type") == "tool" and state.get("status") != "pending":
        arguments = arguments_of(state.get("input"))
        timeline.add(tool_events(origin, tool, arguments, outcome(tool, state)))
