"""Claude Code's transcripts. Only listed record types are read: the others echo our own text."""

import re
from collections.abc import Iterator
from pathlib import Path

from oldhand.harnesses.base import Transcript
from oldhand.harnesses.shared.event_origin import EventOrigin
from oldhand.harnesses.shared.records import opening, records
from oldhand.harnesses.shared.results import claude_failure, claude_success, refusal
from oldhand.harnesses.shared.tools import Outcome, arguments_of, role_of, tool_events
from oldhand.harnesses.shared.user_text import typed_in
from oldhand.harnesses.transcripts.timeline import Reader, Timeline
from oldhand.text.json_fields import Json, mapping, mappings, string, text_of, texts

_NOT_TYPED = ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly", "sourceToolUseID")
_TURN_ENDS = ("turn_duration", "stop_hook_summary")
_NEED_PERMISSION = ("shell", "edit", "plan")
_VERSIONS_WITH_BARE_REASONS = "2.0."
_TYPED_LINE = re.compile(r"(?!.*\S: )(?=\w)\S+(?: +\S+){2,} *")
"""One line of several words, without the `program: cause` of a diagnostic."""
_CLIENTS_OWN_ERRORS = (
    *("Command ", "File ", "String ", "Permission ", "Claude ", "This command ", "This Bash "),
)


def find(folder: Path) -> Iterator[tuple[Path, str]]:
    projects = folder / "projects"
    for path in sorted([*projects.glob("*/*.jsonl"), *projects.glob("*/*/subagents/**/*.jsonl")]):
        if cwd := next(filter(None, (string(record, "cwd") for record in opening(path))), ""):
            yield path, cwd


def recognises(path: Path) -> bool:
    """Qwen Code's records look the same, but their messages have `parts`."""
    linked = [record for record in opening(path) if {"parentUuid", "sessionId"} <= record.keys()]
    return bool(linked) and not any("parts" in mapping(record.get("message")) for record in linked)


def read(path: Path) -> list[Transcript]:
    problems: list[str] = []
    every = list(records(path, problems))
    # A resumed or forked copy opens with records that carry the id of the original.
    names = (string(record, "sessionId") for record in reversed(every) if _is_talk(record))
    return ClaudeReader(path, next(filter(None, names), "")).transcripts(every, problems)


class ClaudeReader(Reader):
    def __init__(self, path: Path, session: str, cwd: str = "") -> None:
        super().__init__(path, session, cwd)
        self._agents: dict[str, str] = {}
        self._calls: dict[tuple[str, str], Json] = {}
        self._turns = _Turns()

    def read(self, record: Json) -> None:
        uuid, agent = string(record, "uuid"), ""
        if record.get("isSidechain"):
            # Older versions give a subagent no id: it is the chain from its first record.
            chain = self._agents.get(string(record, "parentUuid")) or uuid or "sidechain"
            agent = self._agents[uuid] = string(record, "agentId") or chain
        elif uuid:
            self._turns.follow(record, self.timeline())
        if not _is_talk(record):
            return
        timeline, time = self.timeline(agent), record.get("timestamp")
        cwd, branch = string(record, "cwd"), string(record, "gitBranch")
        origin = timeline.at(time, uuid or record, time, cwd=cwd, branch=branch)
        content = _content(record)
        for block in mappings(content):
            if block.get("type") == "tool_use":
                self._calls[agent, string(block, "id")] = block
            elif call := self._calls.pop((agent, string(block, "tool_use_id")), None):
                _result(timeline, origin.keyed(call.get("id")), call, block, record)
        _words(timeline, origin, record, content)


class _Turns:
    """The records form a tree. A rewind leaves no mark but a prompt that grows from further up."""

    def __init__(self) -> None:
        self._starts: list[int] = []
        """Each standing turn's place in the timeline."""
        self._depths: dict[str, int] = {}
        """How many turns had begun on the way to each record."""
        self._root_has_child = False

    def follow(self, record: Json, timeline: Timeline) -> None:
        uuid, parent = string(record, "uuid"), string(record, "parentUuid")
        if uuid in self._depths:
            return
        depth = min(self._depths.get(parent, len(self._starts)), len(self._starts))
        self._root_has_child |= parent in self._depths
        if record.get("type") == "user" and not _holds_results(_content(record)):
            is_prompt = bool(_prompt(record))
            if is_prompt and not parent and self._root_has_child:
                depth = 0
            if depth < len(self._starts):
                timeline.rewind(self._starts[depth])
                del self._starts[depth:]
            if is_prompt:
                self._starts.append(timeline.place)
                depth += 1
        is_cleared = text_of(_content(record)).startswith("<command-name>/clear<")
        if is_cleared or record.get("subtype") == "compact_boundary":  # a new tree begins
            self._starts, self._depths, depth = [], {}, 0
        self._depths[uuid] = depth


def _words(timeline: Timeline, origin: EventOrigin, record: Json, content: object) -> None:
    if record.get("subtype") == "compact_boundary":
        timeline.end_turn()
        timeline.add([origin.event("compact")])
    elif record.get("subtype") in _TURN_ENDS:
        timeline.end_turn()
    elif record.get("isApiErrorMessage"):
        timeline.add(origin.ending(text_of(content), failed=True))
    elif record["type"] == "assistant":
        if mapping(record.get("message")).get("model") != "<synthetic>":
            timeline.add(origin.says("message", text_of(content)))
    elif text_of(content).startswith("[Request interrupted by user"):
        timeline.interrupt(origin)
    elif queued := _queued_prompt(record):
        timeline.prompt(origin, queued)
    elif record["type"] == "user" and not _holds_results(content):
        if not record.get("isMeta"):
            timeline.end_turn()  # a notification opens a turn too
        timeline.prompt(origin, _prompt(record))


def _result(timeline: Timeline, origin: EventOrigin, call: Json, block: Json, record: Json) -> None:
    tool, shown = string(call, "name"), text_of(block.get("content"))
    if block.get("is_error"):
        outcome = _error(tool, shown, record)
    else:
        outcome = claude_success(tool, record.get("toolUseResult"), shown)
    timeline.add(tool_events(origin, tool, arguments_of(call.get("input")), outcome))
    if role_of(tool) in _NEED_PERMISSION and not block.get("is_error"):
        timeline.add(origin.answer(_prompt(record)))  # typed with the approval


def _error(tool: str, shown: str, record: Json) -> Outcome | None:
    # Not `toolDenialKind`, which says "user-rejected" also when there was no user to ask.
    if mapping(record.get("permissionDecision")).get("source") == "user_reject":
        return Outcome(string(record, "userFeedback") or refusal(shown).output, refused=True)
    outcome = claude_failure(shown)
    # A command's failure has an exit code, and the client's objection a wrapper.
    is_bare = outcome == Outcome(shown, failed=True) and role_of(tool) in _NEED_PERMISSION
    if is_bare and string(record, "version").startswith(_VERSIONS_WITH_BARE_REASONS):
        is_typed = len(shown) < 2_000 and _TYPED_LINE.fullmatch(shown)
        if is_typed and not shown.startswith(_CLIENTS_OWN_ERRORS):
            return Outcome(shown, refused=True)
    return outcome


def _is_talk(record: Json) -> bool:
    return record.get("type") in ("user", "assistant", "system") or bool(_queued_prompt(record))


def _content(record: Json) -> object:
    return mapping(record.get("message")).get("content")


def _prompt(record: Json) -> str:
    return typed_in(texts(_content(record))) if _is_typed(record) else ""


def _holds_results(content: object) -> bool:
    return any(block.get("type") == "tool_result" for block in mappings(content))


def _is_typed(record: Json) -> bool:
    sender = mapping(record.get("origin")).get("kind", "human")
    is_human = sender == "human" and record.get("promptSource") != "system"
    return is_human and not any(record.get(flag) for flag in _NOT_TYPED)


def _queued_prompt(record: Json) -> str:
    """What the user typed while the agent was working."""
    queued = mapping(record.get("attachment")) if record.get("type") == "attachment" else {}
    if queued.get("type") != "queued_command" or queued.get("commandMode", "prompt") != "prompt":
        return ""
    return text_of(queued.get("prompt")) if _is_typed(queued) else ""
