"""Gemini CLI's chats: a log of updates to messages, or in older versions one JSON document."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from oldhand.harnesses.base import Transcript
from oldhand.harnesses.shared import config
from oldhand.harnesses.shared.records import ending, first_text, records
from oldhand.harnesses.shared.results import error_outcome, gemini_outcome
from oldhand.harnesses.shared.tools import arguments_of, tool_events
from oldhand.harnesses.transcripts.timeline import Reader, Timeline
from oldhand.text.json_fields import Json, decoded, mapping, mappings, string, text_of, texts

_HEADER = re.compile(r'\s*\{\s*"sessionId":\s*"[^"]*",\s*"projectHash"')
_ABSOLUTE_PATH = re.compile(r'(?<=[" ])/[^"\\\s]{1,300}')
_BARE_COMMAND = re.compile(r"/[\w:-]+(?: [\w.-]+)?")


def find(folder: Path) -> Iterator[tuple[Path, str]]:
    for chats in sorted(folder.glob("tmp/*/chats")):
        if cwd := _project(chats):
            found = sorted(chats.rglob("*.json*"))
            yield from ((path, cwd) for path in found if path.suffix in (".json", ".jsonl"))


def recognises(path: Path) -> bool:
    return bool(_HEADER.match(first_text(path)))


def read(path: Path) -> list[Transcript]:
    problems: list[str] = []
    if path.suffix == ".json" and (document := decoded(config.contents(path))):
        log = [document]
    elif path.suffix == ".json" and first_text(path).startswith("{\n"):
        log, problems = [], [f"{path}:1: not a whole JSON document"]
    else:
        log = list(records(path, problems))
    header = next((record for record in log if "sessionId" in record), {})
    session, agent = string(header, "sessionId"), ""
    if header.get("kind") == "subagent":
        # Its file lies in a folder named after the parent session.
        in_folder = path.parent.parent.name == "chats"
        session, agent = (path.parent.name, session) if in_folder else (session, "subagent")
    chats = next((up for up in path.parents[:2] if up.name == "chats"), None)
    reader = GeminiReader(path, session, _project(chats) if chats else "", agent)
    return reader.transcripts(log, problems)


class GeminiReader(Reader):
    """A message is written again as it grows, so it is told once the next one begins."""

    def __init__(self, path: Path, session: str, cwd: str = "", agent: str = "") -> None:
        super().__init__(path, session, cwd)
        self._timeline = self.timeline(agent)
        self._open: Json = {}
        self._places: dict[str, int] = {}

    def read(self, record: Json) -> None:
        if "sessionId" in record and not self._places:
            self._timeline.at(record.get("startTime"))
        for message in [record, *mappings(record.get("messages"))]:
            self._update(message)
        # A resume may put a summary or a stub in place of the words, or remove them. They stand.
        for message in mappings(mapping(record.get("$set")).get("messages")):
            if string(message, "id") not in self._places:
                self._update(message)
        if (name := string(record, "$rewindTo")) in self._places:
            self._tell_open()
            self._timeline.rewind(self._places[name])

    def finish(self) -> None:
        self._tell_open()
        super().finish()

    def _update(self, message: Json) -> None:
        if not (name := string(message, "id")):
            return
        if name == self._open.get("id"):
            self._open = {**self._open, **message}
        elif name in self._places:
            _tools(self._timeline, message)
        else:
            self._tell_open()
            self._open, self._places[name] = message, self._timeline.place

    def _tell_open(self) -> None:
        message, self._open = self._open, {}
        _tell(self._timeline, message)


def _tell(timeline: Timeline, message: Json) -> None:
    time, content = message.get("timestamp"), message.get("content")
    origin = timeline.at(time, message.get("id"), time)
    match message.get("type"):
        case "user" if not any("functionResponse" in part for part in mappings(content)):
            # `displayContent` is the prompt before commands and `@files` were expanded.
            text = text_of(message.get("displayContent") or content)
            if not _BARE_COMMAND.fullmatch(text.strip()):
                timeline.prompt(origin, text)
        case "gemini":
            spoken = [part for part in mappings(content) if not part.get("thought")]
            timeline.add(origin.says("message", text_of(spoken if mappings(content) else content)))
            _tools(timeline, message)
        case "error":
            timeline.add(origin.ending(text_of(content), failed=True))
        case "info" if texts(content)[:1] == ["Request cancelled."]:
            timeline.interrupt(origin)


def _tools(timeline: Timeline, message: Json) -> None:
    for number, call in enumerate(mappings(message.get("toolCalls"))):
        _tool(timeline, call, (message.get("id"), message.get("timestamp"), number))


def _tool(timeline: Timeline, call: Json, key: object) -> None:
    tool, status, outcome = string(call, "name"), call.get("status"), None
    origin, arguments = timeline.at(call.get("timestamp"), key), arguments_of(call.get("args"))
    if tool == "complete_task":
        answer = arguments.get("result")
        timeline.add(origin.ending(string(mapping(answer), "response") or text_of(answer)))
        return
    parts = (mapping(part.get("functionResponse")) for part in mappings(call.get("result")))
    response = next((mapping(part.get("response")) for part in parts if part), {})
    error = string(response, "error")
    if status == "cancelled" and (stopped := error_outcome(error)) and stopped.refused:
        outcome = stopped
    elif status in ("success", "error"):
        if status == "error":
            error = error or string(call, "resultDisplay") or "The tool failed."
        outcome = gemini_outcome(tool, string(response, "output") or error, error)
    timeline.add(tool_events(origin, tool, arguments, outcome))


def _project(chats: Path) -> str:
    """Older versions name the folder after a hash of the project's path, and leave no marker."""
    if root := config.contents(chats.parent / ".project_root").strip():
        return root
    home = chats.parent.parent.parent
    listed = mapping(config.settings(home / "projects.json").get("projects"))
    for root in (*listed, *config.settings(home / "trustedFolders.json"), *_mentioned(chats)):
        hashed = hashlib.sha256(root.encode(errors="replace")).hexdigest()
        if chats.parent.name in (hashed, listed.get(root)):
            return root
    return ""


def _mentioned(chats: Path) -> set[str]:
    """Folders that a few of the chats name; one of them is likely the project."""
    recent = (ending(path) for path in sorted(chats.glob("*.json*"))[-3:])
    paths = {PurePosixPath(path) for text in recent for path in _ABSOLUTE_PATH.findall(text)}
    return {str(folder) for path in paths for folder in (path, *path.parents)}
