"""One project's memories, journal and index, as the agents see them on any back end."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path

from oldhand.models.memory import Memory, MemoryType
from oldhand.store.database import Database
from oldhand.store.index.search import Index
from oldhand.store.journal.changelog import Change, ChangeLog
from oldhand.store.journal.cues import CueTable
from oldhand.store.journal.erasure import Eraser
from oldhand.store.journal.events import Journal
from oldhand.store.journal.evidence import Evidence
from oldhand.store.journal.figures import Figures
from oldhand.store.journal.footprints import Footprints
from oldhand.store.journal.injections import Injections
from oldhand.store.journal.ledger import Ledger
from oldhand.store.journal.proposals import Proposals
from oldhand.store.journal.user_holds import UserHolds
from oldhand.store.project import Project


@dataclass
class Run:
    changes: list[Change] = field(default_factory=list)
    afterwards: list[Callable[[], None]] = field(default_factory=list)
    """Writes to the journal, made if the run is committed. Losing them only repeats work."""


class Store(ABC):
    """See `store.embedded` and `team.server.store`."""

    changes: ChangeLog
    index: Index
    eraser: Eraser
    is_shared: bool
    """Many people use it. It takes nothing personal, and others wait for its write lock."""
    has_checkout: bool
    """Whether the project's code and instruction files are there to be looked at."""
    kept_elsewhere: Container[str] = ()
    """The keys of memories that are only copies here. The store that owns them tells them."""

    def __init__(self, project: Project, journal: Database, evidence: Database) -> None:
        self.project = project
        self.journal_database, self.evidence_database = journal, evidence
        self.journal = Journal(journal)
        self.injections = Injections(journal)
        self.evidence = Evidence(evidence, self._version)
        self.footprints = Footprints(evidence)
        self.cues = CueTable(evidence)
        self._last_cues = self.cues.last_written()
        self.ledger = Ledger(evidence, UserHolds(project.user_folder.with_name("unproven.json")))
        self.proposals = Proposals(evidence)
        self.figures = Figures(journal, evidence)

    @property
    def memories(self) -> list[Memory]:
        return self.index.catalog.memories

    @abstractmethod
    def refresh(self) -> None:
        """Pick up all that others have changed."""

    @abstractmethod
    def glance(self, max_age: float = 0) -> None:
        """The same at a cost that does not grow with the store: see `Index.glance`."""

    @abstractmethod
    def run(self, cause: str, *, dry: bool = False) -> AbstractContextManager[Run]:
        """One transaction: the run's changes, and the evidence written meanwhile.

        A project's runs take turns, and each sees those before it. A dry run keeps nothing.
        """

    @abstractmethod
    def learns(self, kind: MemoryType) -> bool:
        """Whether reflection here keeps memories of this type."""

    @abstractmethod
    def root_of(self, session: str) -> str:
        """The checkout's path on the machine where the session ran."""

    @abstractmethod
    def whereabouts(self, memory: Memory) -> str:
        """Tells the coding agent how to read the rest of a long memory."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _version(self) -> object:
        """Changes with the evidence."""

    def follow_rename(self, old: str, new: str) -> None:
        """A memory without an id is known by its type and name, and its record goes with those."""
        if old not in self.index.catalog.by_key:
            self.evidence.move(old, new)
            self.cues.move(old, new)
            self.injections.move(old, new)

    def _follow_cues(self, *, erased: bool = False) -> None:
        self._last_cues, keys = self.cues.written_since(self._last_cues)
        self.index.renew_cues([m.key for m in self.memories if m.cues] + keys if erased else keys)

    def note_origin(self, session: str, *, is_local: bool) -> None:  # noqa: B027
        """Before one of its events is recorded on this machine."""

    def in_like_groups(self, sessions: Iterable[str]) -> Iterator[Iterable[str]]:
        """While each group is the current one, `learns` answers for its sessions."""
        yield sessions

    def reported_stacks(self) -> Mapping[str, int]:
        """On a server: how many of a checkout's files each stack has."""
        return {}

    def report_stacks(self, stacks: Mapping[str, int]) -> None:  # noqa: B027
        """Within a run."""

    def update_contents(self, changed: Sequence[Path] = ()) -> None:  # noqa: B027
        """Bring `MEMORY.md` up to date, where people can see one."""

    def catch_up(self) -> None:  # noqa: B027
        """Write the tables of contents that a large store put off."""

    def siblings(self) -> "Iterator[Store]":
        """The same user's other projects. The caller closes each."""
        return iter(())
