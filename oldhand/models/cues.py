"""What calls a memory up, and what shows that its rule was broken."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, model_validator

from oldhand.text.patterns import compiled


def _linear(pattern: str) -> str:
    if pattern and compiled(pattern).match(""):
        raise ValueError("it matches anything")
    return pattern


Pattern = Annotated[str, AfterValidator(_linear)]

ActName = Literal["commit", "push", "release", "migrate"]
When = Literal["start", "cued", ActName]


class Triggers(BaseModel):
    """Exact cues, cheap enough to check on every event."""

    model_config = ConfigDict(frozen=True)

    commands: tuple[str, ...] = ()
    """Commands, by their opening words."""
    errors: tuple[str, ...] = ()
    """Lines of output; `<anything>` stands for a part that varies."""
    paths: tuple[str, ...] = ()
    """Globs of files that are read or edited."""
    unless: tuple[str, ...] = ()
    """Signs that the advice is being followed: a command, `--flag`, `NAME=`, `cd dir`, or code."""

    def __bool__(self) -> bool:
        return bool(self.commands or self.errors or self.paths)

    def __or__(self, other: "Triggers") -> "Triggers":
        both = {name: tuple(dict.fromkeys(own + getattr(other, name))) for name, own in self}
        return Triggers(**both)


class Check(BaseModel):
    """Spots a rule being broken, in one of three ways: see `docs/checks.md`."""

    model_config = ConfigDict(frozen=True)

    command: Pattern = ""
    """From a command's first word. With `needs`, the command before which that must have run."""
    paths: tuple[str, ...] = ()
    """Globs of edited files. One that begins with `!` excepts files."""
    added: Pattern = ""
    """In the text that an edit puts in."""
    needs: Pattern = ""
    """A command that must follow the last edit of `paths`, before `command` or the finish."""
    unless: Pattern = ""
    """Excepts a shell line, or an added line."""
    enforced: bool = False
    """The user wants the call held, or the agent sent back at its stop."""

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if self.command and not self.needs and (self.paths or self.added):
            raise ValueError("`command` goes with `paths` or `added` only beside `needs`")
        if not (self.command or self.added or self.needs or self.globs):
            raise ValueError("it needs `command`, `paths`, `added` or `needs`")
        return self

    @property
    def globs(self) -> list[str]:
        return [glob for glob in self.paths if not glob.startswith("!")]


class Cues(BaseModel):
    """What a model foresaw for one wording of a memory. It is kept beside the store."""

    model_config = ConfigDict(frozen=True)

    of: str
    """See `Memory.wording`."""
    brief: str = ""
    moments: tuple[str, ...] = ()
    """Requests and steps at which someone who does not know it would go wrong."""
    lookalikes: tuple[str, ...] = ()
    """Requests that share its words, and do not need it."""
    when: When = "cued"
    triggers: Triggers = Triggers()
    check: Check | None = None
