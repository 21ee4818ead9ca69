"""What every trial is given, and what it returns."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

Result = dict[str, Any]


@dataclass(frozen=True)
class Options:
    seconds: float = 600
    jobs: int = 1
    seed: int = 0
    scale: float = 1
    only: str = ""
    keep: Path | None = None

    def scaled(self, full: int) -> int:
        return max(round(full * self.scale), 1)

    def wants(self, name: str) -> bool:
        return not self.only or name in self.only.split(",")
