"""The event log of Copilot CLI. VS Code writes the same records, without the tools' output."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from oldhand.harnesses.base import Transcript
from oldhand.harnesses.shared import config
from oldhand.harnesses.shared.records import opening, records
from oldhand.harnesses.shared.results import copilot_error, copilot_outcome
from oldhand.harnesses.shared.tools import Outcome, arguments_of, tool_events
from oldhand.harnesses.transcripts.timeline import Reader
from oldhand.text.json_fields import Json, integer, mapping, string, text_of

_WORKSPACE_FILE = "workspace.yaml"


def find(paths: Iterable[Path]) -> Iterator[tuple[Path, str]]:
    for path in sorted(paths):
        if cwd := _folder(path, header(path)):
            yield path, cwd


def header(path: Path) -> Json:
    """Empty if the file is not such a log."""
    starts = (record for record in opening(path, 5) if record.get("type") == "session.start")
    return mapping(next(starts, {}).get("data"))


def read(path: Path) -> list[Transcript]:
    problems: list[str] = []
    start = header(path)
    reader = CopilotReader(path, string(start, "sessionId"), _folder(path, start))
    return reader.transcripts(records(path, problems), problems)


class CopilotReader(Reader):
    def __init__(self, path: Path, session: str, cwd: str = "") -> None:
        super().__init__(path, session, cwd)
        self._calls: dict[tuple[str, str], Json] = {}
        self._branch = ""

    def read(self, record: Json) -> None:
        data, time = mapping(record.get("data")), record.get("timestamp")
        # Older versions mark a subagent's records only with the call that started it.
        agent = string(record, "agentId") or string(data, "parentToolCallId")
        timeline = self.timeline(agent)
        is_move = record.get("type") == "session.context_changed"
        context = data if is_move else mapping(data.get("context"))
        self._branch = string(context, "branch") or self._branch
        key, cwd = record.get("id") or record, string(context, "cwd")
        origin = timeline.at(time, key, time, cwd=cwd, branch=self._branch)
        match record.get("type"):
            # A `source` is a skill, a hook, an agent or the autopilot.
            case "user.message" if agent or data.get("source", "user") == "user":
                if not data.get("isAutopilotContinuation"):
                    timeline.prompt(origin, text_of(data.get("content")))
            case "assistant.message":
                timeline.add(origin.says("message", text_of(data.get("content"))))
            case "tool.execution_start":
                self._calls[agent, string(data, "toolCallId")] = data
            case "tool.execution_complete":
                call = self._calls.pop((agent, string(data, "toolCallId")), {})
                arguments = arguments_of(call.get("arguments"))
                timeline.add(
                    tool_events(origin, string(call, "toolName"), arguments, _outcome(data))
                )
            case "session.compaction_complete" if data.get("success"):
                timeline.end_turn()
                timeline.add([origin.event("compact")])
            case "abort":
                timeline.interrupt(origin)
            case "session.error":
                timeline.add(origin.ending(string(data, "message"), failed=True))


def _outcome(data: Json) -> Outcome | None:
    if data.get("success") is False:
        error = mapping(data.get("error"))
        return copilot_error(string(error, "code"), string(error, "message"))
    exit_code = integer(mapping(data.get("shellExecution")).get("exitCode"))
    return copilot_outcome(string(mapping(data.get("result")), "content"), exit_code)


def _folder(path: Path, start: Json) -> str:
    if cwd := string(mapping(start.get("context")), "cwd"):
        return cwd
    lines = config.contents(path.with_name(_WORKSPACE_FILE)).splitlines()
    return next((line[4:].strip(" \"'") for line in lines if line.startswith("cwd:")), "")
