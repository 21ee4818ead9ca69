"""What oldhand needs to know about a coding client: its hooks, its transcripts, its set-up."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from oldhand.models.event import Event
from oldhand.store.files.folders import stamp_of
from oldhand.text.json_fields import Json

if TYPE_CHECKING:
    from oldhand.harnesses.transcripts.timeline import Reader

Environment = Mapping[str, str]
"""The client's own `HOME`, and its variables that end in `_HOME` or `_DIR`."""


@dataclass(frozen=True)
class Recording:
    """Where a client is writing a live session down."""

    path: Path
    session: str
    agent: str = ""
    """Whose records to read, if a subagent's."""
    is_new: bool = False
    """The file begins with this context, so it holds no resumed or copied past."""


@dataclass(frozen=True)
class HookCall:
    """One hook's payload, understood."""

    name: str
    """The client's name for the hook."""
    session: str
    """Whose context a reply would enter. A subagent's is `<parent>/<agent>`."""
    directory: str
    """A folder of the project; empty if the client did not say."""
    events: Sequence[Event] = ()
    can_inject: bool = False
    can_notify: bool = False
    """Whether a reply can show the user a line that the model does not see."""
    can_hold: bool = False
    """Whether a reply can stop the tool, or send the agent back at its stop."""
    recording: Recording | None = None


@dataclass(frozen=True)
class Transcript:
    """One recorded session. Every event has an `id` that is the same in any copy of it."""

    session: str
    directory: str
    events: Sequence[Event]
    problems: Sequence[str] = ()
    """Lines that could not be read, as `file:line: cause`."""


@dataclass(frozen=True)
class HookSettings:
    """What to add to a client's JSON settings file."""

    file: Path
    hooks: Mapping[str, Json]
    """For each of the client's hooks, the item to append to its list under `hooks`."""
    fields: Json
    """Top-level fields that the file needs, such as a version."""


@dataclass(frozen=True)
class Plugin:
    """A whole file of ours, for a client whose settings cannot name a command."""

    file: Path
    text: str
    """It holds the hook's command, by which it is known as ours."""


@dataclass(frozen=True)
class Server:
    """How to start oldhand's MCP server."""

    program: str
    arguments: Sequence[str]
    variables: Mapping[str, str]

    def entry(self, *more_arguments: str) -> Json:
        """As most clients want it."""
        arguments = [*self.arguments, *more_arguments]
        return {"command": self.program, "args": arguments, "env": dict(self.variables)}


@dataclass(frozen=True)
class ChatSettings:
    """What gives a client the `/oldhand` command, and the tools behind it."""

    command_file: Path
    command_text: str
    file: Path
    """JSON or TOML, with the MCP servers by name under `key`."""
    server: Json
    key: str = "mcpServers"
    typed: str = "/oldhand"


@dataclass(frozen=True)
class Question:
    """One question for the client's own model. The material comes on standard input."""

    instructions: Path
    model: str
    """Empty for a mid-priced one."""
    reply_tokens: int


@dataclass(frozen=True)
class Answer:
    text: str = ""
    tokens: int | None = None
    """Read and written, if the client says."""
    error: str = ""
    retry_after: float = 0
    """The seconds until its usage limit is reset, if that is the error."""


@dataclass(frozen=True)
class HeadlessRun:
    """How to have a client answer once, with no hooks, transcript or tools that act."""

    arguments: Sequence[str]
    read: Callable[[str], Answer]
    """Understands what it printed."""
    added_tokens: int
    """About how much the client adds to a question."""
    variables: Mapping[str, str] = field(default_factory=dict)


class Harness(ABC):
    name: ClassVar[str]
    """As on the command line."""
    title: ClassVar[str]
    program: ClassVar[str]
    """Its executable, by which `setup` finds it."""
    after_setup: ClassVar[str] = ""
    """What the user must still do or know."""
    prompt_hook: ClassVar[str] = "UserPromptSubmit"
    """The installed hook that brings the user's words."""
    rule_folders: ClassVar[Sequence[str]] = ()
    """The checkout's folders of rules that it loads by itself, each when it applies."""
    login_check: ClassVar[Sequence[str]] = ()
    """For a client with `headless`: arguments with which it exits 0 only if logged in."""

    @abstractmethod
    def read_hook(self, payload: Json, name: str, environment: Environment) -> HookCall | None:
        """`name` is the hook's name if the command line gave it. None for what we do not follow."""

    @abstractmethod
    def reply(self, call: HookCall, context: str, notice: str) -> Json | None:
        """What the hook prints. Each text is empty unless the call can carry it."""

    @abstractmethod
    def hook_settings(
        self, command: Callable[..., str], environment: Environment
    ) -> HookSettings | Plugin:
        """`command(client)` or `command(client, hook)` gives the shell command to install."""

    @abstractmethod
    def chat_settings(self, server: Server, environment: Environment) -> ChatSettings: ...

    @abstractmethod
    def loaded_files(self, root: Path, environment: Environment) -> list[Path]:
        """The existing files that the client puts in every context by itself."""

    def loaded_places(self, root: Path, environment: Environment) -> list[Path]:
        return [*self.loaded_files(root, environment), *(root / f for f in self.rule_folders)]

    def refusal(self, call: HookCall, reason: str, notice: str) -> Json | None:
        """What a hook that `can_hold` prints to do so. No reply ever approves a tool."""
        return self.reply(call, reason, notice)

    def hook_problems(self, environment: Environment) -> list[str]:
        """Why installed hooks would not run, each with how to mend it."""
        return []

    def headless(self, question: Question, environment: Environment) -> HeadlessRun | None:
        """None if it cannot serve as the model."""
        return None

    def own_memory(self, root: Path, environment: Environment) -> list[Path]:
        """Folders of Markdown memories that the client keeps for this checkout."""
        return []

    def find_transcripts(self, environment: Environment) -> Iterator[tuple[Path, str]]:
        """Every transcript that it keeps, with the folder where it was recorded. Reads little."""
        return iter(())

    def recognises(self, path: Path) -> bool:
        """Whether this client wrote the file, judging by its opening."""
        return False

    def last_written(self, path: Path) -> float:
        """To be overridden, with `stamp`, where a transcript is not a file of its own."""
        return path.stat().st_mtime

    def stamp(self, path: Path) -> str:
        """Changes whenever the transcript does."""
        return stamp_of(str(path))

    def reader(self, recording: Recording, directory: str) -> "Reader":
        """Needed by a client whose hook calls name a `recording`."""
        raise NotImplementedError

    def read_transcript(self, path: Path) -> list[Transcript]:
        """The session, then any subagents that are recorded in the same file."""
        return []
