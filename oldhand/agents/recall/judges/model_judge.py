"""The model's part in recall: one conversation, in which it searches and hands in what applies."""

import logging
import time
from collections.abc import Mapping, Sequence
from typing import get_args

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.messages.tool import ToolCall
from langchain_core.tools import BaseTool, tool
from pydantic import ValidationError

from oldhand.agents.asking import Asker, narrate
from oldhand.agents.recall.judges.questions import Attention, Candidate, Search, Situation
from oldhand.llm.errors import BadReply, ModelError
from oldhand.llm.fence import fenced
from oldhand.rules.book import RuleBook
from oldhand.store.store import Store
from oldhand.text.trim import count_tokens, one_line, without_emphasis
from oldhand.tools.recall import Depth, overview

_RECENT_EVENTS, _EVENTS_SHOWN = 8, 2
_TOLD_SHOWN, _HITS_SHOWN, _SEARCHES_A_ROUND = 4, 4, 3
_EXCERPT_CHARACTERS = (300, 300, 150)
"""By rank. Later memories show only their description."""
_READ_CHARACTERS = 900

_log = logging.getLogger(__name__)


class ModelRecallJudge:
    """For one pass. Unless it ends with `chosen` set, the local judge's verdicts stand."""

    def __init__(
        self,
        store: Store,
        rules: RuleBook,
        asker: Asker,
        tools: Mapping[str, BaseTool],
        seconds: float,
        tokens: int,
    ) -> None:
        self._store, self._rules, self._asker, self._most_tokens = store, rules, asker, tokens
        self._deadline = time.monotonic() + seconds
        self._depths: dict[str, Depth] = {tools[depth].name: depth for depth in get_args(Depth)}
        self._tools = {each.name: each for each in (*tools.values(), self._hand_in())}
        self._messages: list[BaseMessage] = []
        self._rounds = self._last_tokens = 0
        self.problem = ""
        self.tokens = 0
        self.tried: list[Search] = []
        self.seen: dict[str, Candidate] = {}
        """By key."""
        self.chosen: list[str] | None = None
        self.why = ""

    @property
    def name(self) -> str:
        model = self._asker.model.name
        return f"local judge, since {self.problem}" if self.chosen is None else f"model {model}"

    def open(
        self, situation: Situation, attention: Sequence[Attention], shortlist: Sequence[Candidate]
    ) -> None:
        """What changes least comes first, for the provider's cache."""
        event, first = situation.event, max(situation.number - _RECENT_EVENTS, 1)
        earlier = self._store.journal.events(event.session, first, situation.number - first)
        before = [narrate(e, 200) for e in earlier if e.kind not in ("tool_call", "session_start")]
        material = {
            "store": overview(self._store),
            "already told": "\n".join(one_line(d, 80) for d in situation.known[:_TOLD_SHOWN]),
            "request": "" if event.kind == "task" else situation.request,
            "before": "\n".join(before[-_EVENTS_SHOWN:]),
            "attention": "\n".join(f"{i.score:.1f} {i.use_case}" for i in attention),
            "now": narrate(event, 1_000),
            "candidates": self._show(shortlist, _EXCERPT_CHARACTERS),
        }
        prose = map(self._rules.prose, self._rules.for_model(["recall"]))
        blocks = (fenced(label, text) for label, text in material.items() if text)
        self._messages = [SystemMessage("\n\n".join(prose)), HumanMessage("\n".join(blocks))]

    def think(self) -> bool:
        """One request. Whether it called for a tool."""
        seconds, tools = self._deadline - time.monotonic(), list(self._tools.values())
        if seconds <= 0 or not self._can_afford(1):
            return self._give_up("the pass has used its rounds, time or tokens")
        self._rounds += 1
        try:
            reply = self._asker.converse(self._messages, tools, purpose="recall", seconds=seconds)
        except ModelError as error:
            if isinstance(error, BadReply):  # which was paid for all the same
                self.tokens += int(sum(count_tokens(message.text) for message in self._messages))
            return self._give_up(str(error))
        self._last_tokens = reply.usage_metadata["total_tokens"] if reply.usage_metadata else 0
        self.tokens += self._last_tokens
        self._messages.append(reply)
        has_calls = bool(reply.tool_calls or reply.invalid_tool_calls)
        return has_calls or self._give_up("the model handed nothing in")

    def act(self) -> bool:
        """Answers the calls. Whether the model must go on."""
        reply = self._messages[-1]
        assert isinstance(reply, AIMessage)
        allowed = len(self.tried) + _SEARCHES_A_ROUND
        answers = [(call["id"], self._answer(call, allowed)) for call in reply.tool_calls]
        answers += [(call["id"], f"Error: {call['error']}") for call in reply.invalid_tool_calls]
        if not self._can_afford(2):
            answers[-1] = answers[-1][0], f"{answers[-1][1]}\nNo more searches: hand in now."
        self._messages += [ToolMessage(text, tool_call_id=key) for key, text in answers]
        return self.chosen is None

    def _answer(self, call: ToolCall, most_searches: int) -> str:
        if not (called := self._tools.get(call["name"])):
            return f"Error: the tools are {', '.join(self._tools)}."
        depth = self._depths.get(called.name)
        if depth and len(self.tried) >= most_searches:
            return f"Error: at most {_SEARCHES_A_ROUND} searches at a time."
        try:
            result = called.invoke(call)
        except ValidationError as error:
            first = error.errors()[0]
            return f"Error: `{'.'.join(map(str, first['loc']))}`: {first['msg']}"
        if not depth:
            return str(result.text)
        self.tried.append(search := Search(tool=depth, query=str(call["args"].get("query", ""))))
        found = [Candidate(**vars(hit), cue="search", search=search) for hit in result.artifact]
        topics = result.text.split("\n")[0] if result.text.startswith("Topics: ") else ""
        lengths = [_READ_CHARACTERS] if depth == "direct" else _EXCERPT_CHARACTERS
        shown = f"{topics}\n{self._show(found[:_HITS_SHOWN], lengths)}".strip()
        return fenced("found", shown or result.text)

    def _hand_in(self) -> BaseTool:
        @tool
        def hand_in(names: list[str], why: str = "") -> str:
            """End with the memories that apply now, the best first, or with none."""
            seen = self.seen.values()
            keys = {handle: c.memory.key for c in reversed(seen) for handle in c.memory.handles}
            if unseen := [name for name in names if name.casefold() not in keys]:
                return f"Error: you have not seen {one_line(unseen[0], 80)!r}. Fetch it first."
            self.chosen = list(dict.fromkeys(keys[name.casefold()] for name in names))
            self.why = one_line(why, 200) or "the model chose it"
            return "Done."

        return hand_in

    def _show(self, candidates: Sequence[Candidate], lengths: Sequence[int]) -> str:
        lines = []
        for rank, candidate in enumerate(candidates):
            memory = candidate.memory
            self.seen.setdefault(memory.key, candidate)
            dated = f", {memory.updated}" if memory.updated else ""
            lines.append(
                f"{memory.name} ({memory.type}{dated}): {one_line(memory.description, 200)}"
            )
            # A memory states its rule first, so its opening says more than the passage that fits.
            if rank < len(lengths) and memory.body.strip() != memory.description:
                lines.append(f"  {one_line(without_emphasis(memory.body[:2_000]), lengths[rank])}")
        return "\n".join(lines)

    def _can_afford(self, requests: int) -> bool:
        """Each request costs at least what the last one did."""
        fits = self.tokens + requests * self._last_tokens < self._most_tokens
        return fits and self._rounds + requests <= self._rules.recall.rounds

    def _give_up(self, problem: str) -> bool:
        self.problem = problem
        _log.warning("recalling without the model: %s", problem)
        return False
