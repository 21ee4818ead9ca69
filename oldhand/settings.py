"""What the user can set: `OLDHAND_NAME` in the environment, or else `name` in `settings.toml`."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import platformdirs

from oldhand.errors import OldhandError

FORMAT = 1
_PREFIX = "OLDHAND_"
_NAMES = frozenset({"embeddings", "memory_dir", "idle_seconds"})


@dataclass(frozen=True)
class Settings:
    home: Path
    """Holds all private state."""
    embeddings: str = ""
    """Empty for the default model, `off`, or a folder that holds an ONNX model."""
    team_folder: Path | None = None
    """The team's memories, if not in a usual place. Relative to the checkout."""
    idle_seconds: float = 30 * 60
    """After this much silence a session counts as finished: several clients send no end."""
    variables: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)
    """The `OLDHAND_*` variables that these were read from, for another process to do the same."""

    @classmethod
    def from_environment(
        cls, home: Path | None = None, variables: Mapping[str, str] = os.environ
    ) -> Self:
        home = (home or find_home(variables)).expanduser().resolve()
        own = {k: v for k, v in variables.items() if k.startswith(_PREFIX) and v}
        given = _Given(home / "settings.toml", own)
        team_folder = given.text("memory_dir")
        return cls(
            home=home,
            embeddings=given.text("embeddings"),
            team_folder=Path(team_folder).expanduser() if team_folder else None,
            idle_seconds=given.number("idle_seconds", cls.idle_seconds),
            variables=own,
        )


def find_home(variables: Mapping[str, str] = os.environ) -> Path:
    named = variables.get("OLDHAND_HOME") or platformdirs.user_data_dir("oldhand", appauthor=False)
    return Path(named).expanduser().resolve()


def require_posix() -> None:
    if os.name != "posix":
        raise OldhandError(
            "hooks and the sidecar need Linux or macOS; on Windows, run the client and oldhand "
            "in WSL"
        )


class _Given:
    def __init__(self, file: Path, variables: Mapping[str, str]) -> None:
        self._file, self._variables, self._saved = file, variables, _read(file)

    def text(self, name: str) -> str:
        return str(self._variables.get(_PREFIX + name.upper(), self._saved.get(name, ""))).strip()

    def number(self, name: str, default: float) -> float:
        try:
            number = float(self.text(name) or default)
        except ValueError:
            number = 0
        if not 0 < number < 1e12:
            raise self.mistake(name, "a positive number")
        return number

    def mistake(self, name: str, wanted: str) -> OldhandError:
        variable = _PREFIX + name.upper()
        place = variable if variable in self._variables else f"{self._file}: `{name}`"
        return OldhandError(f"{place} must be {wanted}, not {self.text(name)!r}")


def _read(file: Path) -> dict[str, object]:
    try:
        content = file.read_bytes()
        wide = content.startswith((b"\xff\xfe", b"\xfe\xff"))
        text = content.decode("utf-16" if wide else "utf-8-sig")
        saved = tomllib.loads("\n".join(text.splitlines()))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except ValueError as error:
        raise OldhandError(f"{file}: {error}") from None
    saved = {k.lower().replace("-", "_").removeprefix("oldhand_"): v for k, v in saved.items()}
    if str(saved.pop("format", FORMAT)) != str(FORMAT):
        raise OldhandError(f"{file} has a format that needs a newer oldhand")
    if unknown := sorted(saved.keys() - _NAMES):
        raise OldhandError(f"{file}: unknown setting `{unknown[0]}`; see docs/settings.md")
    return saved
