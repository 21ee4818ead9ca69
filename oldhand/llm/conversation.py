"""A conversation with tools, in the form of OpenAI's chat API, and the same as plain text."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel

from oldhand.llm.errors import BadReply
from oldhand.llm.fence import fenced
from oldhand.llm.json_reply import parse
from oldhand.llm.prompt import Prompt, compact

_HOW_TO_CALL = """\
You act only by calling the tools below. Answer with one JSON object and nothing else:
{"calls":[{"name":TOOL,"arguments":{...}},...]}
You are then shown the results. When nothing is left to call, answer {"calls":[],"text":"..."}."""


@dataclass(frozen=True)
class Call:
    name: str
    arguments: str
    """JSON, if the model got it right."""
    id: str = ""
    echo: Mapping[str, Any] = field(default_factory=dict)
    """What the server wants back with this call, such as a signature of the reasoning."""


@dataclass(frozen=True)
class Conversation:
    messages: Sequence[Mapping[str, Any]]
    tools: Sequence[Mapping[str, Any]]
    """Each with a `name`, a `description` and `parameters`."""
    reply_tokens: int

    @property
    def text(self) -> str:
        """All that takes room in the window."""
        calls = [c["function"] for m in self.messages for c in m.get("tool_calls", ())]
        return "".join(m["content"] or "" for m in self.messages) + compact([*self.tools, *calls])

    def as_prompt(self) -> Prompt:
        """For a model without tool calls. Each round's text begins with the round before."""
        system = [m["content"] for m in self.messages if m["role"] == "system"]
        if self.tools:
            system.append("\n".join([_HOW_TO_CALL, *map(compact, self.tools)]))
        names: dict[str, str] = {}
        turns = []
        for message in self.messages:
            if message["role"] == "user":
                turns.append(message["content"])
            elif message["role"] == "tool":
                name = names.get(message["tool_call_id"], "a tool")
                turns.append(fenced(f"result of {name}", message["content"]))
            elif message["role"] == "assistant":
                names |= {c["id"]: c["function"]["name"] for c in message.get("tool_calls", ())}
                turns.append(f"You answered: {_written(message)}")
        return Prompt("\n\n".join(system), "\n\n".join(turns), self.reply_tokens)


class _WrittenCall(BaseModel):
    name: str
    arguments: Any = {}


class _WrittenCalls(BaseModel):
    calls: list[_WrittenCall]
    text: str | None = None


def read_calls(text: str) -> tuple[str, list[Call]]:
    """The words and the calls in a reply to `Conversation.as_prompt`."""
    found = parse(text, _WrittenCalls)
    if not found.calls and not (found.text or "").strip():
        raise BadReply("the reply has neither calls nor text")
    return found.text or "", [Call(call.name, as_json(call.arguments)) for call in found.calls]


def as_json(arguments: object) -> str:
    """Some send a call's arguments as JSON text, some as an object."""
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def _written(message: Mapping[str, Any]) -> str:
    functions = (call["function"] for call in message.get("tool_calls", ()))
    calls = [{"name": f["name"], "arguments": json.loads(f["arguments"])} for f in functions]
    return compact({"calls": calls, **({"text": message["content"]} if message["content"] else {})})
