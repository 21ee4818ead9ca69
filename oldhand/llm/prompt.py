"""What is sent for one question."""

import json
from dataclasses import dataclass, replace
from typing import Any, Self

from pydantic import BaseModel

from oldhand.llm.fence import FENCE_RULE, fenced
from oldhand.text.trim import head_and_tail

_BYTES_PER_TOKEN = 3
"""Low on purpose: code, paths and non-Latin scripts take more tokens than English prose."""
_FRAMING_TOKENS = 50
_QUOTED_CHARACTERS = 1_500
_UNWANTED = ("title", "default", "$defs", "discriminator")


@dataclass(frozen=True)
class Prompt:
    system: str
    user: str
    schema: dict[str, Any]
    """Empty if nothing is to be enforced."""
    reply_tokens: int

    @classmethod
    def of(
        cls, instructions: str, material: str, answer: type[BaseModel], reply_tokens: int
    ) -> Self:
        schema = strict_schema(answer)
        # Said in words too: some servers enforce the schema without showing it, others ignore it.
        form = f"Answer with one JSON object, and nothing else, that fits:\n{compact(schema)}"
        return cls(f"{instructions}\n\n{FENCE_RULE}\n{form}", material, schema, reply_tokens)

    @property
    def text(self) -> str:
        return self.system + self.user

    def repair(self, reply: str, problem: str) -> Self:
        quoted = fenced("your last reply", head_and_tail(reply, _QUOTED_CHARACTERS))
        plea = f"Your last reply was of no use: {problem}. Answer again, briefly, in JSON alone."
        return replace(self, user=f"{self.user}\n\n{quoted}\n{plea}")


def most_tokens(sent: str, reply_tokens: int) -> int:
    """What a request may cost, its reply included."""
    return len(sent.encode()) // _BYTES_PER_TOKEN + _FRAMING_TOKENS + reply_tokens


def strict_schema(answer: type[BaseModel]) -> dict[str, Any]:
    """No `$ref`, which local servers mishandle; all keys required, as strict servers demand."""
    whole = answer.model_json_schema()

    def inlined(node: Any) -> Any:
        if isinstance(node, list):
            return [inlined(item) for item in node]
        if not isinstance(node, dict):
            return node
        if "$ref" in node:
            beside = {key: value for key, value in node.items() if key != "$ref"}
            return inlined(whole["$defs"][node["$ref"].rpartition("/")[2]] | beside)
        kept = {k: inlined(v) for k, v in node.items() if k not in (*_UNWANTED, "properties")}
        if "properties" in node:
            fields = {name: inlined(field) for name, field in node["properties"].items()}
            kept |= {"properties": fields, "required": list(fields), "additionalProperties": False}
        return kept

    return dict(inlined(whole))


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)
