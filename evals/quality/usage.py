"""What the model judge spent, and whether the local judge had to answer for it."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from oldhand.llm.spend import Spend

_FALLBACK = re.compile(r"without the model|\bmodel \S+: ")


@dataclass
class ModelUsage:
    requests: int = 0
    tokens: int = 0
    fallbacks: list[str] = field(default_factory=list)
    """The distinct causes. oldhand does not repeat a warning, so they cannot be counted."""

    def read_warnings(self, text: str) -> None:
        for line in filter(_FALLBACK.search, text.splitlines()):
            self._note(line)

    def read_ledger(self, home: Path) -> None:
        spend = Spend(home)
        for total in spend.totals():
            self.requests += total.requests
            self.tokens += total.tokens
        if failure := spend.last_error():
            self._note(failure.cause)

    def _note(self, cause: str) -> None:
        if not any(cause in known for known in self.fallbacks):
            self.fallbacks.append(cause)
