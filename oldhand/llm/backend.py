"""What an endpoint and a client have in common."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from oldhand.llm.conversation import Call, Conversation
from oldhand.llm.errors import Unreachable
from oldhand.llm.prompt import Prompt
from oldhand.llm.spend import Charge


@dataclass(frozen=True)
class Allowance:
    """The time and the tokens that one question may use."""

    deadline: float
    reserve: Callable[[int], AbstractContextManager[Charge]]

    def seconds_left(self) -> float:
        if (left := self.deadline - time.monotonic()) <= 0:
            raise Unreachable("no answer in the time allowed")
        return left


@dataclass(frozen=True)
class Reply:
    text: str
    cut_off: bool = False
    has_reasoned: bool = False
    calls: Sequence[Call] = ()
    echo: Mapping[str, Any] = field(default_factory=dict)
    """What the server wants back with this reply in the next round."""
    tokens: int = 0
    """Read and written."""
    written: int = 0

    def after(self, vain: "Reply") -> "Reply":
        """With the cost of an earlier try."""
        return replace(self, tokens=self.tokens + vain.tokens, written=self.written + vain.written)


class Backend(Protocol):
    def send(self, prompt: Prompt, allowance: Allowance) -> Reply:
        """Reserves tokens for every request that it makes. Raises `ModelError`."""

    def converse(self, conversation: Conversation, allowance: Allowance) -> Reply | None:
        """The same with native tool calls. None if it has none: `send` it as text."""
