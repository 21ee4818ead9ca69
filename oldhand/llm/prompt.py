"""What is sent to a model that is asked in plain text."""

import json
from dataclasses import dataclass, replace
from typing import Self

from oldhand.llm.fence import fenced
from oldhand.text.trim import head_and_tail

_BYTES_PER_TOKEN = 3
"""Low on purpose: code, paths and non-Latin scripts take more tokens than English prose."""
_FRAMING_TOKENS = 50
_QUOTED_CHARACTERS = 1_500


@dataclass(frozen=True)
class Prompt:
    system: str
    user: str
    reply_tokens: int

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


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)
