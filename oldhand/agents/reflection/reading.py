"""The main job of the reflection graph: what the model reads, and what is committed after it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from oldhand.agents.asking import Asker
from oldhand.agents.reflection.model import briefing, committing
from oldhand.agents.reflection.model.suspects import Suspects, suspects
from oldhand.agents.reflection.model.tool_loop import ToolLoop
from oldhand.agents.reflection.state import JobContext
from oldhand.audit.tree import Tree
from oldhand.harnesses.registry import instruction_files
from oldhand.models.memory import Memory
from oldhand.rules.files import Condition
from oldhand.signals.digest import Digest
from oldhand.signals.instructions import text_of
from oldhand.store.store import Store
from oldhand.tools.looking import LookingTools
from oldhand.tools.staging import Stage
from oldhand.tools.toolbox import recall_tools
from oldhand.tools.update import Editor

# Shares of what a request may hold. The rest is for the rules, the tools and their answers.
_FOR_SESSIONS, _FOR_MEMORIES, _FOR_INSTRUCTIONS = 0.36, 0.1, 0.08
_TOOLS_FOR_ANOMALIES = ("merge", "retire", "recall_direct", "exists")

Source = Callable[[float], list[Digest]]
"""Gives digests of up to so many tokens."""


@dataclass
class ReadingJob:
    """Reads a batch of sessions, a repository's history, or memories yet to be compared."""

    shared: JobContext
    asker: Asker | None
    source: Source = lambda _: []
    occasion: Condition | None = None
    """What the source is, if not sessions."""
    rereads: bool = False
    """Commit even if the model has read these sessions before."""
    unchecked: Sequence[Memory] = ()
    """With no source, the memories to compare with their neighbours."""
    only_reports: bool = False
    """Record which memories clash or repeat, and change none."""

    def __post_init__(self) -> None:
        self.digests: list[Digest] = []
        self.suspects: Suspects | None = None
        self._store, self._rules = self.shared.store, self.shared.rules
        self._stage = Stage([], {}, self._rules)
        self._listed: set[str] = set()
        self._staged_before, self._is_compared = 0, True

    def prepare(self) -> ToolLoop | None:
        room = min(_FOR_SESSIONS * self._window, self._rules.reflecting.batch_tokens)
        self.digests = digests = self.source(room)
        if not self.asker or not (digests or self.unchecked):
            return None
        with self.shared.opened("a look at the store") as context:
            memories = context.editor.memories
            waiting = [memory for memory, _ in committing.waiting_in(context).values()]
        names = {memory.name: memory for memory in (*reversed(waiting), *memories)}
        only_waiting = {m.key for m in waiting} - {m.key for m in memories}
        self._stage = Stage(digests, names, self._rules, self._instructions, only_waiting)
        if not digests:
            return None
        material = self._material(memories, [m for m in waiting if names[m.name] is m])
        conditions = ["always", self.occasion] if self.occasion else briefing.conditions_of(digests)
        return self._tool_loop(conditions, material, "reflecting")

    def ask_about_anomalies(self) -> ToolLoop | None:
        """Once. It starts afresh, since the sessions would only be paid for again."""
        if not self.asker or self.suspects is not None:
            return None
        stage = self._stage
        self._staged_before = len(stage.changes)
        written = {c.new.name: c.new for c in stage.changes if c.new and c.new.type != "task"}
        self.suspects = found = suspects(
            self._store,
            self.unchecked or [stage.memories[name] for name in written if name in stage.memories],
            stage.memories,
            self._rules,
            seen_together={*self._listed, *(memory.key for memory in written.values())},
            instructions=self._instructions if self.unchecked else None,
            room=_FOR_SESSIONS * min(self._window, 16_000) if self.unchecked else float("inf"),
        )
        return self._tool_loop(["anomaly"], found.text, "relating") if found else None

    def commit(self) -> None:
        if not self.asker or not (self.digests or self.unchecked):
            return
        journal, stage = self._store.journal, self._stage
        sessions = [] if self.occasion else self.digests
        names = ", ".join(digest.session.name for digest in sessions)
        cause = self.occasion or (f"session {names}" if names else "check of the store")
        with self.shared.opened(cause) as context:
            is_read = ((journal.read_by_model(d.session.name) or 0) >= d.end for d in sessions)
            if sessions and not self.rereads and all(is_read):
                return  # another process has read them meanwhile
            since = len(context.editor.changes)
            if not self.only_reports:
                committing.commit(stage, context)
            committing.hold_overruled(stage.changes, context)
            committing.note_relations(stage.changes, context, is_proposed=not self.only_reports)
            if self._is_compared:
                self._mark_seen(context.editor, since)
            for digest in sessions:
                context.editor.afterwards += [
                    partial(journal.mark_read_by_model, digest.session.name, digest.end),
                    partial(journal.clear_attempts, digest.session.name),
                ]

    def commit_without_anomalies(self) -> bool:
        """If the model failed only over those, what it made of the sessions is still good."""
        if not self.digests or self.suspects is None:
            return False
        del self._stage.changes[self._staged_before :]
        self.suspects, self._is_compared = Suspects(), False
        self.commit()
        return True

    @property
    def what_is_left(self) -> str:
        """If the model fails."""
        if self.occasion or not self.digests:
            return f"{self.occasion or 'the check of the store'} went on without the model"
        first, *others = (digest.session.name for digest in self.digests)
        also = f" and {len(others)} more stay" if others else " stays"
        return f"session {first}{also} due for the model"

    @cached_property
    def _instructions(self) -> dict[str, str]:
        return instructions_of(self._store)

    @property
    def _window(self) -> int:
        return self.asker.model.context_tokens - self.asker.model.reply_tokens if self.asker else 0

    def _material(self, memories: Sequence[Memory], waiting: Sequence[Memory]) -> str:
        store, digests = self._store, self.digests
        for_memories = min(_FOR_MEMORIES * self._window, 4_000)
        for_instructions = min(_FOR_INSTRUCTIONS * self._window, 2_000)
        listing, self._listed = briefing.store_text(store, memories, digests, for_memories)
        parts = [
            briefing.instructions_text(self._instructions, for_instructions),
            listing,
            briefing.waiting_text(waiting, digests),
            briefing.recurred_text(store, digests),
            briefing.sessions_text(digests, memories),
        ]
        return "\n\n".join(filter(None, parts))

    def _tool_loop(self, conditions: Sequence[Condition], material: str, purpose: str) -> ToolLoop:
        assert self.asker
        store, rules, log = self._store, self._rules, self.shared.log
        self._stage.read = {
            memory.key
            for memory in self._stage.memories.values()
            if briefing.flat(memory).removesuffix(".") in material
        }
        names = rules.for_model(conditions)
        log.note_rules(names)
        find = Tree(store.project.root, rules).has if store.has_checkout else lambda _: None
        looking = LookingTools(self.digests, self._instructions, find, rules, log.rules)
        tools = [*self._stage.tools(), *looking.tools(), *recall_tools(store).values()]
        if purpose == "relating":
            tools = [tool for tool in tools if tool.name in _TOOLS_FOR_ANOMALIES]
        system = briefing.rules_text(names, rules, may_load=purpose != "relating")
        limits, on_shown = rules.reflecting, self._stage.note_shown
        return ToolLoop(self.asker, system, material, tools, purpose, limits, on_shown)

    def _mark_seen(self, editor: Editor, since: int) -> None:
        """What the model wrote or compared, and plain code's drafts that it saw beside the rest."""
        names = [digest.session.name for digest in self.digests]
        written = [change.memory for change in editor.changes[since:] if change.memory]
        checked = self.suspects.checked if self.suspects is not None else []
        drafts = [
            m
            for m in map(editor.find, self._listed)
            if m and m.is_learned and (m.is_triggered or any(name in m.source for name in names))
        ]
        for memory in (*written, *checked, *drafts):
            if present := editor.find(memory.key):
                self._store.ledger.mark_seen_by_model(present, self._instructions)


def instructions_of(store: Store) -> dict[str, str]:
    """The text of each of the repository's instruction files, by its path from the top."""
    root = store.project.root
    files = instruction_files(root) if store.has_checkout else []
    return {
        str(file.relative_to(root)): text
        for file in files
        if file.is_relative_to(root) and (text := text_of(file))
    }
