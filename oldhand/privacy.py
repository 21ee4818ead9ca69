"""What the user has asked not to be recorded. The hook reads this too, so it imports little."""

import json
import os
import re
import time
from dataclasses import asdict, dataclass, field
from fnmatch import fnmatch
from pathlib import Path
from typing import Self

FORMAT = 1
_FILE = "privacy.json"
_WORD = re.compile(r"""[^\s"'`;|&<>()=,:]{1,500}""")


@dataclass
class Privacy:
    paused_since: float | None = None
    pauses: list[list[float]] = field(default_factory=list)
    """Earlier ones, which `backfill` leaves out too."""
    ignored: list[str] = field(default_factory=list)
    """Full paths of folders and files, and globs that hold in any project."""

    @classmethod
    def load(cls, home: str | Path) -> Self:
        """Raises ValueError for a damaged file: to go on would record what it forbids."""
        file = Path(home, _FILE)
        try:
            fields = json.loads(file.read_bytes())
            if fields.pop("format") != FORMAT:
                raise ValueError("its format needs a newer oldhand")
            return cls(**fields)
        except (FileNotFoundError, NotADirectoryError):
            return cls()
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{file} cannot be read ({error}); mend or delete it") from None

    def save(self, home: Path) -> None:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = home / f".{_FILE}.{os.getpid()}"
        draft.write_text(json.dumps({"format": FORMAT, **asdict(self)}, indent=2))
        draft.replace(home / _FILE)

    def pause(self) -> None:
        self.paused_since = self.paused_since or time.time()

    def resume(self) -> None:
        if self.paused_since:
            self.pauses.append([self.paused_since, time.time()])
        self.paused_since = None

    def was_paused_at(self, moment: float) -> bool:
        spans = [*self.pauses, [self.paused_since or float("inf"), float("inf")]]
        return any(start <= moment <= end for start, end in spans)

    def ignores_folder(self, folder: str | Path) -> bool:
        named = [path for path in self.ignored if path.startswith("/")]
        if not named or not str(folder).startswith("/") or "\0" in str(folder):
            return False
        return any(_is_within(os.path.realpath(folder), path) for path in named)

    def ignores_text(self, text: str, folder: str) -> bool:
        """Whether any word of a command, or a list of files, is an ignored path."""
        words = _WORD.findall(text.replace("\\", "/")) if self.ignored else []
        return any(self.ignores_path(word, folder) for word in dict.fromkeys(words))

    def ignores_path(self, path: str, folder: str) -> bool:
        full = os.path.normpath(os.path.join(folder, os.path.expanduser(path)))  # noqa: PTH111, PTH118
        for pattern in self.ignored:
            bare = pattern.removesuffix("/**").removesuffix("/*").rstrip("/")
            if _is_within(full, bare if pattern.startswith("/") else f"*/{bare}"):
                return True
        return False


def _is_within(path: str, pattern: str) -> bool:
    is_below = f"{path}/".startswith(f"{pattern.rstrip('/')}/")
    return is_below or fnmatch(path, pattern) or fnmatch(path, f"{pattern}/*")
