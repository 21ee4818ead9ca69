"""What an endpoint and a client have in common."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol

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


class Backend(Protocol):
    def send(self, prompt: Prompt, allowance: Allowance) -> Reply:
        """Reserves tokens for every request that it makes. Raises `ModelError`."""
