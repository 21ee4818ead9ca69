"""The event log of Copilot CLI. VS Code writes the same records, without the tools' output."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from oldhand.harnesses.base import Json, Transcript
from oldhand.harnesses.shared import config
from oldhand.harnesses.shared.fields import integer, mapping, string, text_of
from oldhand.harnesses.shared.records import opening, records
from oldhand.harnesses.shared.results import copilot_outcome, error_outcome
from oldhand.harnesses.shared.tools import Outcome, arguments_of, tool_events
from oldhand.harnesses.transcripts.story import Story, transcripts_of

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
    session, cwd = string(start, "sessionId"), _folder(path, start)
    stories: dict[str, Story] = {}
    calls: dict[tuple[str, str], Json] = {}
    for record in records(path, problems):
        data, time = mapping(record.get("data")), record.get("timestamp")
        # Older versions mark a subagent's records only with the call that started it.
        agent = string(record, "agentId") or string(data, "parentToolCallId")
        for name in {"", agent} - stories.keys():
            stories[name] = Story(path, session, name, cwd)
        story = stories[agent]
        moved = data if record.get("type") == "session.context_changed" else data.get("context")
        origin = story.at(time, record.get("id") or record, time, cwd=string(mapping(moved), "cwd"))
        match record.get("type"):
            # A `source` is a skill, a hook, an agent or the autopilot.
            case "user.message" if agent or data.get("source", "user") == "user":
                if not data.get("isAutopilotContinuation"):
                    story.prompt(origin, text_of(data.get("content")))
            case "assistant.message":
                story.add(origin.says("message", text_of(data.get("content"))))
            case "tool.execution_start":
                calls[agent, string(data, "toolCallId")] = data
            case "tool.execution_complete":
                call = calls.pop((agent, string(data, "toolCallId")), {})
                arguments = arguments_of(call.get("arguments"))
                story.add(tool_events(origin, string(call, "toolName"), arguments, _outcome(data)))
            case "session.compaction_complete" if data.get("success"):
                story.end_turn()
                story.add([origin.event("compact")])
            case "abort" | "session.error":
                story.add(origin.ending(string(data, "message"), failed=True))
    return transcripts_of((stories[name] for name in sorted(stories)), problems, path)


def _outcome(data: Json) -> Outcome | None:
    if data.get("success") is False:
        error = mapping(data.get("error"))
        refused = error.get("code") in ("rejected", "denied")
        return None if refused else error_outcome(string(error, "message"))
    exit_code = integer(mapping(data.get("shellExecution")).get("exitCode"))
    return copilot_outcome(string(mapping(data.get("result")), "content"), exit_code)


def _folder(path: Path, start: Json) -> str:
    if cwd := string(mapping(start.get("context")), "cwd"):
        return cwd
    lines = config.contents(path.with_name(_WORKSPACE_FILE)).splitlines()
    return next((line[4:].strip(" \"'") for line in lines if line.startswith("cwd:")), "")
