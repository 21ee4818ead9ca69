"""One conversation with the model: its messages, its tools, and what it may still spend."""

from collections.abc import Callable, Sequence

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.tools import BaseTool, StructuredTool, ToolException
from pydantic import ValidationError

from oldhand.agents.asking import Asker
from oldhand.errors import OldhandError
from oldhand.llm.errors import BadReply
from oldhand.llm.fence import fenced
from oldhand.rules.schemas.reflection import ReflectionRule
from oldhand.text.trim import shorten

_MAX_CALLS = 150
_STAGED = "Staged."
_MAX_ANSWER = 7_000
_NO_CALL = "Answer only with tool calls. If there is nothing more to change, call `finish`."


def finish() -> str:
    """End the run and commit what is staged. Call it in the same reply as your last changes."""
    return "Not finished yet: see the other answers, then call `finish` again."


class ToolLoop:
    def __init__(
        self,
        asker: Asker,
        system: str,
        material: str,
        tools: Sequence[BaseTool],
        purpose: str,
        limits: ReflectionRule,
        on_shown: Callable[[str], None] = lambda _: None,
    ) -> None:
        """`on_shown` is given the tools' answers to each reply."""
        self._on_shown = on_shown
        self._asker, self._purpose, self._limits = asker, purpose, limits
        self._tools = {tool.name: tool for tool in (*tools, StructuredTool.from_function(finish))}
        self._messages: list[BaseMessage] = [SystemMessage(system), HumanMessage(material)]
        self._rounds = self._tokens = 0
        self.is_finished = False

    def ask(self) -> None:
        """Raises `ModelError`, so that a failure is never taken for nothing to learn."""
        if self._rounds >= self._limits.rounds or self._tokens >= self._limits.run_tokens:
            raise BadReply(
                f"it had not finished after {self._rounds} rounds and {self._tokens:,} tokens"
            )
        reply = self._asker.converse(
            self._messages, list(self._tools.values()), purpose=self._purpose
        )
        self._messages.append(reply)
        self._rounds += 1
        self._tokens += reply.usage_metadata["total_tokens"] if reply.usage_metadata else 0

    def answer_calls(self) -> None:
        reply = self._messages[-1]
        assert isinstance(reply, AIMessage)
        # What replaces a memory may be created further on in the same reply.
        calls = sorted(reply.tool_calls, key=lambda call: bool(call["args"].get("replaced_by")))
        texts = {call["id"]: self._call(call["name"], call["args"]) for call in calls[:_MAX_CALLS]}
        answers = [
            ToolMessage(texts.get(call["id"], "Too many calls."), tool_call_id=call["id"] or "")
            for call in reply.tool_calls
        ]
        answers += [
            ToolMessage("The arguments are not valid JSON.", tool_call_id=call["id"] or "")
            for call in reply.invalid_tool_calls
        ]
        self._on_shown("\n".join(texts.values()))
        self._messages += answers or [HumanMessage(_NO_CALL)]
        wants_to_finish = any(call["name"] == "finish" for call in reply.tool_calls)
        is_clean = all(answer.content in (_STAGED, finish()) for answer in answers)
        # One call that it cannot get right must not cost the changes that are sound.
        self.is_finished = wants_to_finish and (
            is_clean or self._rounds >= self._limits.corrections + 1
        )

    def _call(self, name: str, arguments: dict[str, object]) -> str:
        if name not in self._tools:
            return f"Error: there is no such tool. The tools are: {', '.join(self._tools)}."
        try:
            answer = str(
                self._tools[name].invoke({k: v for k, v in arguments.items() if v is not None})
            )
        except (ToolException, OldhandError) as error:
            return f"Error: {error}"
        except ValidationError as invalid:
            problems = (
                f"`{'.'.join(map(str, e['loc']))}`: {e['msg']}" for e in invalid.errors()[:4]
            )
            return f"Error: {'; '.join(problems)}."
        return (
            fenced("memories", shorten(answer, _MAX_ANSWER))
            if name.startswith("recall_")
            else answer
        )
