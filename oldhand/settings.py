"""What the user can set: `OLDHAND_NAME` in the environment, or else `name` in `settings.toml`."""

import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self, get_args

import platformdirs

from oldhand.errors import OldhandError

FORMAT = 1
MAX_BYTES = 100_000
LOCAL = "OLDHAND_LOCAL"
_PREFIX = "OLDHAND_"
_MOST_DOTS = 1_000
NAMES = frozenset(
    {"embeddings", "embeddings_key", "memory_dir", "idle_seconds", "depth", "session_tokens"}
    | {"retention_days", "max_tasks", "holdout"}
    | {"model", "base_url", "api_key", "model_mode"}
    | {"daily_tokens", "context_tokens", "model_seconds", "recall_tokens"}
)
_URL = re.compile(r"https?://[^\s/?#]+[^\s?#]*")
_AROUND_NAME = re.compile(r"^[^\S\n]*+[\w-]++[^\S\n]*+=[^\S\n]*+", re.M)

ModelMode = Literal["auto", "schema", "tool", "json"]


@dataclass(frozen=True)
class ModelSettings:
    name: str
    """An endpoint's model, or a coding client as `CLIENT` or `CLIENT:MODEL`."""
    base_url: str = field(default="", repr=False)
    api_key: str = field(default="", repr=False)
    mode: ModelMode = "auto"
    daily_tokens: int = 500_000
    context_tokens: int = 16_000
    """The model's window: a question and its reply together."""
    seconds: float = 120
    """For one question, with its retries and its repair."""
    recall_tokens: int = 6_000
    """The most that recall may spend on one session."""


@dataclass(frozen=True)
class Settings:
    home: Path
    """Holds all private state."""
    embeddings: str = field(default="", repr=False)
    """Empty for the default model, `off`, a folder, a hub repository, or `URL MODEL`.

    An endpoint's key follows as a third word, so never show this.
    """
    team_folder: Path | None = None
    """The team's memories, if not in a usual place. Relative to the checkout."""
    idle_seconds: float = 30 * 60
    """After this much silence a session counts as finished: several clients send no end."""
    depth: int = 3
    """The most memories in one injection."""
    session_tokens: int = 2_000
    """The most that one session is sent."""
    retention_days: float = 90
    """For how long a session's events stay in the journal."""
    holdout: float = 0
    """The share of sessions that get no memories, so that `stats` can compare."""
    max_tasks: int = 0
    """The most task summaries that a project keeps; 0 for all."""
    local: bool = False
    """Leave a team's server out of it for now."""
    model: ModelSettings | None = field(default=None, compare=False)
    model_declined: bool = field(default=False, compare=False)
    """The user said `off`, as opposed to nothing."""
    variables: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)
    """The `OLDHAND_*` variables that these were read from, for another process to do the same."""

    @classmethod
    def from_environment(
        cls, home: Path | None = None, variables: Mapping[str, str] = os.environ
    ) -> Self:
        home = (home or find_home(variables)).expanduser().resolve()
        own = {k: v for k, v in variables.items() if k.startswith(_PREFIX) and v}
        given = _Given(home / "settings.toml", own)
        declined = given.text("model").lower() in ("off", "false")
        return cls(
            home=home,
            embeddings=_embeddings(given),
            team_folder=given.folder("memory_dir"),
            idle_seconds=given.number("idle_seconds", cls.idle_seconds),
            depth=given.whole_number("depth", cls.depth),
            session_tokens=given.whole_number("session_tokens", cls.session_tokens),
            retention_days=given.number("retention_days", cls.retention_days),
            holdout=given.share("holdout"),
            max_tasks=given.whole_number("max_tasks", cls.max_tasks, least=0),
            local=own.get(LOCAL, "0") != "0",
            model=_model(given) if given.text("model") and not declined else None,
            model_declined=declined,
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
        self._file, self._variables, self._saved = file, variables, read_saved(file)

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

    def share(self, name: str) -> float:
        written = re.fullmatch(r"(\d{1,3}(?:\.\d*)?|\.\d+) ?(%?)", self.text(name) or "0", re.A)
        if not written or (share := float(written[1]) / (100 if written[2] else 1)) > 1:
            raise self.mistake(name, "a share from 0 to 1")
        return share

    def whole_number(self, name: str, default: int, least: int = 1) -> int:
        digits = self.text(name) or str(default)
        if not re.fullmatch(r"[0-9]{1,12}", digits) or int(digits) < least:
            raise self.mistake(name, f"a whole number, at least {least}")
        return int(digits)

    def folder(self, name: str) -> Path | None:
        text = self.text(name)
        folder = "~" if "\0" in text else os.path.expanduser(text)  # noqa: PTH111 - it never raises
        if folder.startswith("~"):
            raise self.mistake(name, "a folder's path")
        return Path(folder) if folder else None

    def key(self, name: str) -> str:
        if not re.fullmatch(r"[!-~]*", self.text(name)):
            raise self.mistake(name, "ASCII without spaces", secret=True)
        return self.text(name)

    def mistake(self, name: str, wanted: str, *, secret: bool = False) -> OldhandError:
        variable = _PREFIX + name.upper()
        place = variable if variable in self._variables else f"{self._file}: `{name}`"
        found = "" if secret else f", not {self.text(name)!r}"
        return OldhandError(f"{place} must be {wanted}{found}")


def _model(given: _Given) -> ModelSettings:
    modes: dict[str, ModelMode] = {mode: mode for mode in get_args(ModelMode)}
    if not (mode := modes.get(given.text("model_mode").lower() or "auto")):
        raise given.mistake("model_mode", "one of " + ", ".join(modes))
    if (base_url := given.text("base_url")) and not _URL.fullmatch(base_url):
        raise given.mistake("base_url", "a URL such as http://localhost:11434/v1", secret=True)
    return ModelSettings(
        name=given.text("model"),
        base_url=base_url.rstrip("/"),
        api_key=given.key("api_key"),
        mode=mode,
        daily_tokens=given.whole_number("daily_tokens", ModelSettings.daily_tokens),
        context_tokens=given.whole_number("context_tokens", ModelSettings.context_tokens, 2_000),
        seconds=given.number("model_seconds", ModelSettings.seconds),
        recall_tokens=given.whole_number("recall_tokens", ModelSettings.recall_tokens, least=0),
    )


def _embeddings(given: _Given) -> str:
    setting = given.text("embeddings")
    if not setting.startswith(("http://", "https://")):
        return setting
    url, *model = setting.split()
    if len(model) != 1 or not _URL.fullmatch(url):
        raise given.mistake("embeddings", "a URL, a space and a model's name", secret=True)
    url = url.rstrip("/")
    # The judge's key goes to no other address than the judge's.
    shared = given.key("api_key") if url == given.text("base_url").rstrip("/") else ""
    return f"{url} {model[0]} {given.key('embeddings_key') or shared}".strip()


def read_saved(file: Path) -> dict[str, object]:
    try:
        lines = text_of_file(file).splitlines()
        # The parser's time grows with the square of a dotted name's length.
        if dotted := [n for n, line in enumerate(lines, 1) if line.count(".") > _MOST_DOTS]:
            raise ValueError(f"line {dotted[0]} has more than {_MOST_DOTS:,} dots")
        saved = tomllib.loads("\n".join(lines))
    except (ValueError, RecursionError) as error:
        raise OldhandError(f"{file}: {error}") from None
    saved = {plain_name(name): value for name, value in saved.items()}
    if nested := [name for name, value in saved.items() if isinstance(value, dict | list)]:
        raise OldhandError(f"{file}: `{nested[0]}` must be one value, not a table or a list")
    if str(saved.pop("format", FORMAT)) != str(FORMAT):
        raise OldhandError(f"{file} has a format that needs a newer oldhand")
    if unknown := sorted(saved.keys() - NAMES):
        raise OldhandError(
            f"{file}: unknown setting `{unknown[0]}`; the settings are {', '.join(sorted(NAMES))}"
        )
    return saved


def text_of_file(file: Path) -> str:
    try:
        with file.open("rb") as opened:
            content = opened.read(MAX_BYTES + 1)
    except (FileNotFoundError, NotADirectoryError):
        return ""
    if len(content) > MAX_BYTES:
        raise ValueError(f"it is larger than {MAX_BYTES:,} bytes")
    wide = content.startswith((b"\xff\xfe", b"\xfe\xff"))
    text = content.decode("utf-16" if wide else "utf-8-sig")
    # A line copied from a web page has no-break spaces, which TOML refuses and nobody can see.
    return _AROUND_NAME.sub(lambda opening: opening[0].replace("\xa0", " "), text)


def plain_name(name: str) -> str:
    return name.lower().replace("-", "_").removeprefix("oldhand_")
