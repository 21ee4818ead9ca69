"""What the user can set, read from `OLDHAND_*` variables."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import platformdirs

from oldhand.errors import OldhandError


@dataclass(frozen=True)
class Settings:
    home: Path
    """Holds all private state."""
    embeddings: str = ""
    """Empty for the default model, `off`, or a folder that holds an ONNX model."""
    team_folder: Path | None = None
    """The team's memories, if not in a usual place. Relative to the checkout."""

    @classmethod
    def from_environment(
        cls, home: Path | None = None, variables: Mapping[str, str] = os.environ
    ) -> Self:
        home = home or Path(
            variables.get("OLDHAND_HOME") or platformdirs.user_data_dir("oldhand", appauthor=False)
        )
        team_folder = variables.get("OLDHAND_MEMORY_DIR")
        return cls(
            home=home.expanduser().resolve(),
            embeddings=variables.get("OLDHAND_EMBEDDINGS", ""),
            team_folder=Path(team_folder).expanduser() if team_folder else None,
        )


def require_posix() -> None:
    if os.name != "posix":
        raise OldhandError(
            "hooks and the sidecar need Linux or macOS; on Windows, run the client and oldhand "
            "in WSL"
        )
