"""How an agent reaches the model."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext

from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.tools import BaseTool

from oldhand.agents.untraced import untraced
from oldhand.llm.chat import ChatModel
from oldhand.llm.model import Model
from oldhand.models.event import Event
from oldhand.text.trim import head_and_tail

_SPEAKERS = {"task": "USER", "message": "AGENT", "plan": "AGENT PLANS", "todo": "AGENT PLANS"}


class Asker:
    """`meanwhile` lets other threads use the store for as long as the model thinks."""

    def __init__(
        self, model: Model, meanwhile: Callable[[], AbstractContextManager[None]] = nullcontext
    ) -> None:
        self.model = model
        self._meanwhile = meanwhile

    def converse(
        self,
        messages: Sequence[BaseMessage],
        tools: Sequence[BaseTool],
        *,
        purpose: str,
        seconds: float | None = None,
    ) -> AIMessage:
        """Untrusted text belongs in `fenced`. Raises only `ModelError`.

        Before the next round, answer each call with a `ToolMessage`, the invalid ones too.
        """
        chat = ChatModel(model=self.model, purpose=purpose, seconds=seconds, cache=False)
        with self._meanwhile(), untraced():
            return chat.bind_tools(tools).invoke(list(messages))


def narrate(event: Event, limit: int) -> str:
    """One event for a model. Its later lines are indented, so that none passes for an event."""
    if event.kind.startswith("tool_"):
        outcome = {"tool_call": "ABOUT TO RUN", "tool_failure": "FAILED"}.get(event.kind, "RAN")
        what = head_and_tail(" ".join([event.command, *event.files[:5]]).strip(), limit // 2)
        text = f"{outcome} {event.tool}: {what}\n{head_and_tail(event.output, limit)}"
    else:
        speaker = _SPEAKERS.get(event.kind, event.kind.upper())
        text = f"{speaker}: {head_and_tail(event.text, limit)}"
    return text.strip().replace("\n", "\n    ")
