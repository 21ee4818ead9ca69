"""What the user has asked not to be recorded. The hook reads this too, so it imports little."""

import functools
import json
import os
import re
import time
from dataclasses import asdict, dataclass, field
from fnmatch import fnmatch, translate
from pathlib import Path
from typing import Self

FORMAT = 1
LONGEST_PATH = 4_096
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
            found = cls(**fields)
            found.pauses = [[float(start), float(end)] for start, end in found.pauses]
            found.paused_since = float(found.paused_since or 0) or None
            if not isinstance(found.ignored, list) or not all(
                path.strip() for path in found.ignored
            ):
                raise ValueError("`ignored` must be a list of paths")
            if any(len(path) > LONGEST_PATH for path in found.ignored):
                raise ValueError(f"a path is longer than {LONGEST_PATH:,} characters")
            return found
        except (FileNotFoundError, NotADirectoryError):
            return cls()
        except (
            AttributeError,
            KeyError,
            OverflowError,
            RecursionError,
            TypeError,
            ValueError,
        ) as error:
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

    def ignores_path(self, path: str, folder: str) -> bool:
        full = os.path.normpath(os.path.join(folder, os.path.expanduser(path)))  # noqa: PTH111, PTH118
        return bool(self.ignored and _as_one_pattern(tuple(self.ignored)).match(full))


def words_of(command: str) -> list[str]:
    return _WORD.findall(command.replace("\\", "/"))


@functools.lru_cache(maxsize=8)
def _as_one_pattern(ignored: tuple[str, ...]) -> re.Pattern[str]:
    """A search of a project tries it on every file."""
    forms = []
    for pattern in ignored:
        bare = pattern.removesuffix("/**").removesuffix("/*").rstrip("/")
        whole = bare if pattern.startswith("/") else f"*/{bare}"
        forms += [rf"{re.escape(whole)}(?:/|\Z)", translate(whole), translate(f"{whole}/*")]
    return re.compile("|".join(forms))


def _is_within(path: str, pattern: str) -> bool:
    is_below = f"{path}/".startswith(f"{pattern.rstrip('/')}/")
    return is_below or fnmatch(path, pattern) or fnmatch(path, f"{pattern}/*")
