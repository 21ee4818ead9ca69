"""Where a user's sidecar keeps its files. The forwarder knows the same names."""

import os
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class SidecarPaths:
    home: Path

    @property
    def run(self) -> Path:
        return self.home / "run"

    @property
    def socket(self) -> Path:
        return self.run / "sidecar.sock"

    @property
    def lock(self) -> Path:
        """Held by the one sidecar, whose process id is in it."""
        return self.run / "sidecar.lock"

    @property
    def starting_lock(self) -> Path:
        return self.run / "starting.lock"

    @property
    def log(self) -> Path:
        return self.run / "sidecar.log"

    @property
    def token(self) -> Path:
        return self.run / "token"

    @property
    def spool(self) -> Path:
        return self.home / "spool"

    def spooled(self) -> list[Path]:
        """Oldest first."""
        try:
            names = os.listdir(f"{self.home}/spool")  # noqa: PTH208 - every hook pays for this
        except OSError:
            return []
        return [self.spool / name for name in sorted(names) if not name.startswith(".")]
