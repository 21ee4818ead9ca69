"""Codex's rollouts: with completed items, with events, and the oldest, with bare model items."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from oldhand.harnesses.base import Transcript
from oldhand.harnesses.shared.event_origin import EventOrigin
from oldhand.harnesses.shared.records import opening, records
from oldhand.harnesses.shared.user_text import typed_in
from oldhand.harnesses.transcripts.codex_tools import ToolLog
from oldhand.harnesses.transcripts.timeline import Reader
from oldhand.text.json_fields import Json, integer, mapping, string, text_of, texts

_PROMPTS = ("user_message", "UserMessage")
_SHORTEST_UNIQUE_ID = 16


def find(folder: Path) -> Iterator[tuple[Path, str]]:
    for name in ("sessions", "archived_sessions"):
        for path in sorted((folder / name).rglob("rollout-*.jsonl")):
            folders = (_folder(_unwrap(record)[1]) for record in opening(path, 10))
            if cwd := next(filter(None, folders), ""):
                yield path, cwd


def recognises(path: Path) -> bool:
    kinds = ("session_meta", "response_item", "event_msg")
    return any(
        (record.get("type") in kinds and "payload" in record) or _is_bare_header(record)
        for record in opening(path, 5)
    )


def read(path: Path) -> list[Transcript]:
    problems: list[str] = []
    # Two passes, so that a rollout of hundreds of megabytes is never in memory whole.
    lists_prompts = any(_unwrap(record)[0] in _PROMPTS for record in records(path, []))
    meta = next(
        (item for kind, item in map(_unwrap, opening(path, 5)) if kind == "session_meta"), {}
    )
    session, agent = _names(meta)
    reader = CodexReader(path, session, agent=agent, lists_prompts=lists_prompts)
    return reader.transcripts(records(path, problems), problems)


class CodexReader(Reader):
    def __init__(
        self, path: Path, session: str, cwd: str = "", agent: str = "", lists_prompts: bool = True
    ) -> None:
        super().__init__(path, session, cwd)
        self._timeline = self.timeline(agent)
        self._turns: list[int] = []
        self._lists_prompts = lists_prompts
        self._tools = ToolLog()
        # A fork copies its history with new timestamps, but with the old session and turn ids.
        self._scope = ""
        self._said: Counter[tuple[str, str, str]] = Counter()

    def read(self, record: Json) -> None:
        kind, item = _unwrap(record)
        if kind == "session_meta":
            self._scope = string(item, "id")
        elif kind in ("task_started", "turn_context"):
            turn = string(item, "turn_id")
            self._scope = turn if len(turn) >= _SHORTEST_UNIQUE_ID else self._scope
        cwd = _folder(item) if kind in ("session_meta", "turn_context", "message") else ""
        time = record.get("timestamp")
        branch = string(mapping(item.get("git")), "branch")
        origin = self._timeline.at(time, self._scope or time, cwd=cwd, branch=branch)
        match kind, item.get("role"):
            case (("user_message" | "UserMessage"), _):
                if item.get("kind", "plain") == "plain":
                    self._prompt(origin, kind, item.get("message") or item.get("content"))
            case "message", "user" if not self._lists_prompts:
                self._prompt(origin, kind, item.get("content"))
            case "message", "assistant":
                text = text_of(item.get("content"))
                self._timeline.add(self._nth(origin, kind, text).says("message", text))
            case "compacted", _:
                if item.get("message"):
                    self._timeline.drop_last_words()  # they were the summary
                self._timeline.add([self._nth(origin, kind, "").event("compact")])
            case "task_complete", _ if not item.get("error"):
                self._tools.end_turn(self._timeline)
                self._timeline.end_turn()
            case (("turn_aborted" | "task_complete"), _):
                self._tools.end_turn(self._timeline)
                reason = string(mapping(item.get("error")), "message")
                self._timeline.add(self._nth(origin, kind, "").ending(reason, failed=True))
            case "thread_rolled_back", _ if (count := integer(item.get("num_turns")) or 0) > 0:
                self._timeline.rewind(min(self._turns[-count:], default=self._timeline.place))
                del self._turns[-count:]
            case _:
                self._timeline.add(self._tools.read(origin, kind, item))

    def _prompt(self, origin: EventOrigin, kind: str, content: object) -> None:
        text = typed_in(texts(content))
        if text or kind in _PROMPTS:
            self._turns.append(self._timeline.place)
        self._timeline.prompt(self._nth(origin, kind, text), text)

    def _nth(self, origin: EventOrigin, kind: str, text: str) -> EventOrigin:
        """Counted by kind of record, so that a prompt written in two forms gets one id."""
        self._said[self._scope, kind, text] += 1
        return origin.keyed(self._said[self._scope, kind, text])


def _unwrap(record: Json) -> tuple[str, Json]:
    if _is_bare_header(record):
        return "session_meta", record
    item = mapping(record.get("payload")) or record
    if item.get("type") == "item_completed":
        item = mapping(item.get("item"))
    return string(item, "type") or string(record, "type"), item


def _is_bare_header(record: Json) -> bool:
    return "type" not in record and all(
        key in record for key in ("id", "timestamp", "instructions")
    )


def _folder(item: Json) -> str:
    context = text_of(item.get("content")) if item.get("role") == "user" else ""
    if context.startswith("<environment_context>"):
        return context.partition("<cwd>")[2].partition("</cwd>")[0]
    return string(item, "cwd")


def _names(meta: Json) -> tuple[str, str]:
    """Of the session, and of the subagent if it is one."""
    session, source = string(meta, "id"), mapping(meta.get("source"))
    spawn = mapping(mapping(source.get("subagent")).get("thread_spawn"))
    if parent := string(meta, "parent_thread_id") or string(spawn, "parent_thread_id"):
        return parent, session or "subagent"
    return session, "subagent" if "subagent" in source else ""
