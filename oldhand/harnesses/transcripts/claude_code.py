"""Claude Code's transcripts. Only listed record types are read: the others echo our own text."""

from collections.abc import Iterator
from pathlib import Path

from oldhand.harnesses.base import Json, Transcript
from oldhand.harnesses.shared.fields import mapping, mappings, string, text_of, texts
from oldhand.harnesses.shared.origin import Origin
from oldhand.harnesses.shared.records import opening, records
from oldhand.harnesses.shared.results import claude_failure, claude_success
from oldhand.harnesses.shared.tools import arguments_of, tool_events
from oldhand.harnesses.shared.words import typed
from oldhand.harnesses.transcripts.story import Story, transcripts_of

_NOT_TYPED = ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly", "sourceToolUseID")
_BEFORE_THE_USERS_REASON = "the user said:\n"


def find(folder: Path) -> Iterator[tuple[Path, str]]:
    projects = folder / "projects"
    for path in sorted([*projects.glob("*/*.jsonl"), *projects.glob("*/*/subagents/**/*.jsonl")]):
        if cwd := next(filter(None, (string(record, "cwd") for record in opening(path))), ""):
            yield path, cwd


def recognises(path: Path) -> bool:
    return any("parentUuid" in record and "sessionId" in record for record in opening(path))


def read(path: Path) -> list[Transcript]:
    problems: list[str] = []
    conversation = [
        record
        for record in records(path, problems)
        if record.get("type") in ("user", "assistant", "system") or _queued_prompt(record)
    ]
    # A resumed or forked copy opens with records that carry the id of the original.
    session = next(filter(None, (string(r, "sessionId") for r in reversed(conversation))), "")
    stories = {"": Story(path, session)}
    agents: dict[str, str] = {}
    calls: dict[tuple[str, str], Json] = {}
    for record in conversation:
        uuid, agent = string(record, "uuid"), ""
        if record.get("isSidechain"):
            # Older versions give a subagent no id: it is the chain from its first record.
            chain = agents.get(string(record, "parentUuid")) or uuid or "sidechain"
            agent = agents[uuid] = string(record, "agentId") or chain
        if agent not in stories:
            stories[agent] = Story(path, session, agent)
        story, time = stories[agent], record.get("timestamp")
        origin = story.at(time, uuid or record, time, cwd=string(record, "cwd"))
        content = mapping(record.get("message")).get("content")
        for block in mappings(content):
            if block.get("type") == "tool_use":
                calls[agent, string(block, "id")] = block
            elif call := calls.pop((agent, string(block, "tool_use_id")), None):
                _result(story, origin.keyed(call.get("id")), call, block, record)
        _words(story, origin, record, content)
    return transcripts_of(stories.values(), problems, path)


def _words(story: Story, origin: Origin, record: Json, content: object) -> None:
    if record.get("subtype") == "compact_boundary":
        story.end_turn()
        story.add([origin.event("compact")])
    elif record.get("isApiErrorMessage"):
        story.add(origin.ending(text_of(content), failed=True))
    elif record["type"] == "assistant":
        if mapping(record.get("message")).get("model") != "<synthetic>":
            story.add(origin.says("message", text_of(content)))
    elif text_of(content).startswith("[Request interrupted by user"):
        story.add(origin.ending("", failed=True))
    elif queued := _queued_prompt(record):
        story.prompt(origin, queued)
    elif record["type"] == "user" and _is_typed(record) and not _holds_results(content):
        story.prompt(origin, "\n".join(filter(None, map(typed, texts(content)))))


def _result(story: Story, origin: Origin, call: Json, block: Json, record: Json) -> None:
    tool, shown = string(call, "name"), text_of(block.get("content"))
    if block.get("is_error"):
        outcome = claude_failure(shown)
    else:
        outcome = claude_success(tool, record.get("toolUseResult"), shown)
    story.add(tool_events(origin, tool, arguments_of(call.get("input")), outcome))
    if outcome is None and shown.startswith("The user doesn't want") and not origin.parent:
        reason = shown.partition(_BEFORE_THE_USERS_REASON)[2]
        story.prompt(origin, reason.partition("\n\nNote: The user's next message")[0])


def _holds_results(content: object) -> bool:
    return any(block.get("type") == "tool_result" for block in mappings(content))


def _is_typed(record: Json) -> bool:
    sender = mapping(record.get("origin")).get("kind", "human")
    return sender == "human" and not any(record.get(flag) for flag in _NOT_TYPED)


def _queued_prompt(record: Json) -> str:
    """What the user typed while the agent was working."""
    queued = mapping(record.get("attachment")) if record.get("type") == "attachment" else {}
    if queued.get("type") != "queued_command" or queued.get("commandMode", "prompt") != "prompt":
        return ""
    return text_of(queued.get("prompt")) if _is_typed(queued) else ""
