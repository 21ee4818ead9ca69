"""The user's model as a langchain-core chat model."""

from collections.abc import Callable, Sequence
from typing import Any

from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, BaseMessage, SystemMessage, ToolMessage
from langchain_core.messages.tool import invalid_tool_call, tool_call
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool

from oldhand.llm.backend import Reply
from oldhand.llm.conversation import Conversation
from oldhand.llm.fence import FENCE_RULE
from oldhand.llm.model import Model
from oldhand.llm.prompt import compact
from oldhand.llm.schemas import brief_schema
from oldhand.text.json_fields import json_object

_ECHO, _CALL_ECHOES = "echo", "call_echoes"


class ChatModel(BaseChatModel):
    """Within the budget, and redacted. Raises only `ModelError`."""

    model: Model
    purpose: str
    """What the tokens are counted under."""
    seconds: float | None = None

    @property
    def _llm_type(self) -> str:
        return "oldhand"

    def bind_tools(
        self,
        tools: Sequence[dict[str, Any] | type | Callable[..., Any] | BaseTool],
        *,
        tool_choice: str | None = None,
        **kwargs: Any,
    ) -> Runnable[LanguageModelInput, AIMessage]:
        """`tool_choice` is ignored: too few servers take it."""
        return self.bind(tools=[_offered(tool) for tool in tools])

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: object = None,
        **kwargs: Any,
    ) -> ChatResult:
        # Several servers take only one system message, and only at the start.
        opening = next((n for n, m in enumerate(messages) if not isinstance(m, SystemMessage)), 0)
        system = "\n\n".join([*(self.model.safe(m.text) for m in messages[:opening]), FENCE_RULE])
        sent = [{"role": "system", "content": system}, *map(self._sent, messages[opening:])]
        conversation = Conversation(sent, kwargs.get("tools", ()), self.model.reply_tokens)
        reply = self.model.converse(conversation, purpose=self.purpose, seconds=self.seconds)
        return ChatResult(generations=[ChatGeneration(message=_received(reply, len(messages)))])

    def _sent(self, message: BaseMessage) -> dict[str, Any]:
        text = self.model.safe(message.text)
        if isinstance(message, ToolMessage):
            return {"role": "tool", "tool_call_id": message.tool_call_id, "content": text}
        if not isinstance(message, AIMessage):
            return {"role": "user", "content": text}
        # Servers refuse a history that holds broken arguments.
        made = [(c["id"], c["name"], c["args"]) for c in message.tool_calls]
        made += [(c["id"], c["name"] or "unnamed", {}) for c in message.invalid_tool_calls]
        echoes = message.additional_kwargs.get(_CALL_ECHOES, {})
        calls = [
            {"id": key, "type": "function", **echoes.get(key, {})}
            | {"function": {"name": name, "arguments": compact(self._safe(arguments))}}
            for key, name, arguments in made
        ]
        if not calls:
            return {"role": "assistant", "content": text}
        echo = message.additional_kwargs.get(_ECHO, {})
        return {"role": "assistant", "content": text or None, "tool_calls": calls, **echo}

    def _safe(self, value: object) -> object:
        if isinstance(value, dict):
            return {self.model.safe(key): self._safe(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [self._safe(inner) for inner in value]
        return self.model.safe(value) if isinstance(value, str) else value


def _offered(tool: dict[str, Any] | type | Callable[..., Any] | BaseTool) -> dict[str, Any]:
    function = convert_to_openai_tool(tool)["function"]
    return {
        "name": function["name"],
        "description": " ".join(function.get("description", "").split()),
        "parameters": brief_schema(function.get("parameters", {})),
    }


def _received(reply: Reply, turn: int) -> AIMessage:
    valid, invalid, echoes = [], [], dict[str, Any]()
    for number, call in enumerate(reply.calls):
        # Nine letters and digits, which the strictest servers ask for; the same in every run.
        key = call.id if call.id and call.id not in echoes else f"c{turn:04}{number:04}"
        echoes[key] = dict(call.echo)
        arguments = json_object(call.arguments.strip() or "{}", strict=False)
        if call.name and arguments is not None:
            valid.append(tool_call(name=call.name, args=arguments, id=key))
        else:
            error = "a call needs a tool's name, and its arguments as one JSON object"
            invalid.append(
                invalid_tool_call(name=call.name, args=call.arguments, id=key, error=error)
            )
    return AIMessage(
        reply.text,
        tool_calls=valid,
        invalid_tool_calls=invalid,
        additional_kwargs={_ECHO: dict(reply.echo), _CALL_ECHOES: echoes},
        usage_metadata={
            "input_tokens": reply.tokens - reply.written,
            "output_tokens": reply.written,
            "total_tokens": reply.tokens,
        },
    )
