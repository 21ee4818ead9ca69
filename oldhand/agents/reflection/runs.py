"""One pass through the graph: what is read, what the model is given, and what is committed."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from langchain_core.tools import BaseTool

from oldhand.agents.asking import Asker
from oldhand.agents.reflection.account import Account
from oldhand.agents.reflection.batches import Open
from oldhand.agents.reflection.model import briefing, committing
from oldhand.agents.reflection.model.suspects import Suspects, suspects
from oldhand.agents.reflection.model.tool_loop import ToolLoop
from oldhand.audit.tree import Tree
from oldhand.harnesses.registry import instruction_files
from oldhand.models.memory import Memory
from oldhand.rules import loader
from oldhand.rules.loader import Condition
from oldhand.rules.schemas.reflection import ReflectionRule
from oldhand.signals.digest import Digest
from oldhand.signals.instructions import text_of
from oldhand.store.store import Store
from oldhand.tools.looking import LookingTools
from oldhand.tools.staging import Stage
from oldhand.tools.toolbox import recall_tools

# Shares of what a request may hold. The rest is for the rules, the tools and their answers.
_FOR_SESSIONS, _FOR_MEMORIES, _FOR_INSTRUCTIONS = 0.36, 0.1, 0.08

Source = Callable[[float], list[Digest]]
"""Gives digests of up to so many tokens."""


@dataclass
class Run:
    store: Store
    opened: Open
    asker: Asker | None
    account: Account
    source: Source = lambda _: []
    occasion: Condition | None = None
    """What the source is, if not sessions."""
    unchecked: Sequence[Memory] = ()
    """With no source, the memories to compare with their neighbours."""
    only_reports: bool = False
    """Record which memories clash or repeat, and change none."""

    def __post_init__(self) -> None:
        self.digests: list[Digest] = []
        self.suspects: Suspects | None = None
        self._stage = Stage([], {})
        self._listed: set[str] = set()
        self._staged_before, self._is_compared = 0, True

    def prepare(self) -> ToolLoop | None:
        room = min(_FOR_SESSIONS * self._window, loader.load(ReflectionRule).batch_tokens)
        self.digests = digests = self.source(room)
        if not self.asker or not (digests or self.unchecked):
            return None
        with self.opened("a look at the store") as context:
            memories = context.editor.memories
            waiting = [memory for memory, _ in committing.waiting_in(context).values()]
        names = {memory.name: memory for memory in (*reversed(waiting), *memories)}
        self._stage = Stage(
            digests, names, self.instructions, {m.key for m in waiting} - {m.key for m in memories}
        )
        if not digests:
            return None
        listing, self._listed = briefing.store_text(
            self.store, memories, digests, min(_FOR_MEMORIES * self._window, 4_000)
        )
        material = [
            briefing.instructions_text(
                self.instructions, min(_FOR_INSTRUCTIONS * self._window, 2_000)
            ),
            listing,
            briefing.waiting_text([m for m in waiting if names[m.name] is m], digests),
            briefing.recurred_text(self.store, digests),
            briefing.sessions_text(digests, memories),
        ]
        conditions = ["always", self.occasion] if self.occasion else briefing.conditions_of(digests)
        return self._tool_loop(conditions, "\n\n".join(filter(None, material)), "reflecting")

    def ask_about_anomalies(self) -> ToolLoop | None:
        """Once. It starts afresh, since the sessions would only be paid for again."""
        if not self.asker or self.suspects is not None:
            return None
        stage = self._stage
        self._staged_before = len(stage.changes)
        written = {c.new.name: c.new for c in stage.changes if c.new and c.new.type != "task"}
        self.suspects = suspects(
            self.store,
            self.unchecked or [stage.memories[name] for name in written if name in stage.memories],
            stage.memories,
            seen_together={*self._listed, *(memory.key for memory in written.values())},
            instructions=self.instructions if self.unchecked else None,
            room=_FOR_SESSIONS * min(self._window, 16_000) if self.unchecked else float("inf"),
        )
        return (
            self._tool_loop(["anomaly"], self.suspects.text, "relating") if self.suspects else None
        )

    def commit_without_anomalies(self) -> bool:
        """If the model failed only over those, what it made of the sessions is still good."""
        if not self.digests or self.suspects is None:
            return False
        del self._stage.changes[self._staged_before :]
        self.suspects, self._is_compared = Suspects(), False
        self.commit()
        return True

    def commit(self) -> None:
        if not self.asker or not (self.digests or self.unchecked):
            return
        journal, ledger, stage = self.store.journal, self.store.ledger, self._stage
        sessions = [] if self.occasion else self.digests
        names = ", ".join(digest.session.name for digest in sessions)
        with self.opened(
            self.occasion or (f"session {names}" if names else "check of the store")
        ) as context:
            if (
                sessions
                and not self.account.rereads
                and all((journal.read_by_model(d.session.name) or 0) >= d.end for d in sessions)
            ):
                return  # another process has read them meanwhile
            since = len(context.editor.changes)
            if not self.only_reports:
                committing.commit(stage, context)
            committing.hold_overruled(stage.changes, context)
            committing.note_relations(stage.changes, context, is_proposed=not self.only_reports)
            for memory in self._seen(
                context.editor.find, [c.memory for c in context.editor.changes[since:]]
            ):
                if self._is_compared:
                    ledger.mark_seen_by_model(memory, self.instructions)
            for digest in sessions:
                context.editor.afterwards += [
                    partial(journal.mark_read_by_model, digest.session.name, digest.end),
                    partial(journal.clear_attempts, digest.session.name),
                ]

    @property
    def what_is_left(self) -> str:
        """If the model fails."""
        if self.occasion or not self.digests:
            return f"{self.occasion or 'the check of the store'} went on without the model"
        first, *others = (digest.session.name for digest in self.digests)
        also = f" and {len(others)} more stay" if others else " stays"
        return f"session {first}{also} due for the model"

    @cached_property
    def instructions(self) -> dict[str, str]:
        root = self.store.project.root
        files = instruction_files(root) if self.store.has_checkout else []
        return {
            str(file.relative_to(root)): text
            for file in files
            if file.is_relative_to(root) and (text := text_of(file))
        }

    @property
    def _window(self) -> int:
        return self.asker.model.context_tokens - self.asker.model.reply_tokens if self.asker else 0

    def _seen(
        self, find: Callable[[str], Memory | None], written: Sequence[Memory | None]
    ) -> Iterator[Memory]:
        """What the model wrote or compared, and plain code's drafts that it saw beside the rest."""
        names = [digest.session.name for digest in self.digests]
        checked = self.suspects.checked if self.suspects is not None else []
        drafts = [
            m
            for m in map(find, self._listed)
            if m and m.is_learned and (m.is_triggered or any(name in m.source for name in names))
        ]
        yield from filter(
            None, (find(memory.key) for memory in (*written, *checked, *drafts) if memory)
        )

    def _tool_loop(self, conditions: Sequence[Condition], material: str, purpose: str) -> ToolLoop:
        assert self.asker
        rules = loader.for_model(conditions)
        self._stage.read = {
            memory.key
            for memory in self._stage.memories.values()
            if briefing.flat(memory).removesuffix(".") in material
        }
        self.account.rules += [name for name in rules if name not in self.account.rules]
        find = Tree(self.store.project.root).has if self.store.has_checkout else lambda _: None
        looking = LookingTools(self.digests, self.instructions, find, self.account.rules)
        tools: list[BaseTool] = [
            *self._stage.tools(),
            *looking.tools(),
            *recall_tools(self.store).values(),
        ]
        if purpose == "relating":
            tools = [
                tool
                for tool in tools
                if tool.name in ("merge", "retire", "recall_direct", "exists")
            ]
        return ToolLoop(
            self.asker,
            briefing.rules_text(rules, may_load=purpose != "relating"),
            material,
            tools,
            purpose,
        )
