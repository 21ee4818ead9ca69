"""One project's memories, journal and index, opened together."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock

from oldhand.models.memory import Memory
from oldhand.settings import Settings
from oldhand.store import contents, schema
from oldhand.store.changelog import FORGOTTEN, Change, ChangeLog
from oldhand.store.disk import remove_drafts, transaction
from oldhand.store.evidence import Evidence
from oldhand.store.figures import Figures
from oldhand.store.index import Index
from oldhand.store.injections import Injections
from oldhand.store.journal import Journal
from oldhand.store.ledger import Ledger
from oldhand.store.project import Project, locate
from oldhand.store.proposals import Proposals

_FEW = 300
_REST = 100
"""A long table of contents rests for so many times the work of writing it."""


@dataclass
class Run:
    changes: list[Change] = field(default_factory=list)
    afterwards: list[Callable[[], None]] = field(default_factory=list)
    """Writes to the journal, made once the run is committed. Losing them only repeats work."""


class Store:
    """A `hurried` store leaves slow work on the index to `index.upkeep`, for its owner to run."""

    def __init__(self, project: Project, settings: Settings, *, hurried: bool = False) -> None:
        self.project, self._settings = project, settings
        self._journal = schema.open_database(project.state / "journal.sqlite", schema.JOURNAL)
        self._evidence = schema.open_database(project.state / "evidence.sqlite", schema.EVIDENCE)
        self.journal = Journal(self._journal)
        self.injections = Injections(self._journal)
        self.evidence = Evidence(self._evidence)
        self.ledger = Ledger(self._evidence)
        self.proposals = Proposals(self._evidence)
        self.figures = Figures(self._journal, self._evidence)
        self.changes = ChangeLog(self._evidence, project.state)
        self._last_change = self.changes.last_applied()
        self.index = Index(project, settings.embeddings, hurried=hurried)
        self._write_lock = FileLock(project.state / "write.lock", thread_local=False)
        self._unlisted: list[Path] = []
        self._list_after = 0.0
        if self.changes.has_pending():
            with self._write_lock:
                self._apply()

    @property
    def memories(self) -> list[Memory]:
        return self.index.catalog.memories

    def refresh(self) -> None:
        """Pick up hand edits and `git pull`."""
        self._last_change = self.changes.last_applied()
        self.index.rescan()

    def glance(self, max_age: float = 0) -> None:
        """The same at a cost that does not grow with the store: see `Index.glance`."""
        self._last_change, written = self.changes.applied_since(self._last_change)
        if any(file.name == FORGOTTEN for file in written):
            self.index.rescan()
        self.index.glance(written, max_age)

    @contextmanager
    def run(self, cause: str, *, dry: bool = False) -> Iterator[Run]:
        """One transaction: the run's changes, and the evidence written meanwhile.

        They are logged together, then made. A dry run keeps neither.
        """
        run = Run()
        with self._write_lock:
            if self.changes.has_pending():
                self._apply()
            self.glance()
            with transaction(self._evidence):
                yield run
                self.changes.record(cause, run.changes)
                if dry:
                    self._evidence.rollback()
                    return
            if run.changes:
                self._apply()
            if any(change.action == "forget" for change in run.changes):
                self.catch_up()
            for write in run.afterwards:
                write()

    def update_contents(self, changed: Sequence[Path] = ()) -> None:
        """Bring `MEMORY.md` up to date; in the repository, only where we were asked to write."""
        project = self.project
        for folder in () if changed else (project.state, *project.folders):
            remove_drafts(folder)
        for folder in project.folders:
            own = [file for file in changed if file.is_relative_to(folder)]
            own = [file for file in own if not contents.is_contents(file.name)]
            if folder.is_dir() and (own or not (changed or folder in project.team_folders)):
                # All of a user's projects write to the user's folder.
                with FileLock(project.user_folder / ".lock"):
                    if folder == project.user_folder:
                        self.refresh()
                    inside = f"{folder}/"
                    memories = [m for m in self.memories if str(m.file).startswith(inside)]
                    if memories or (folder / "MEMORY.md").exists():
                        contents.update(folder, memories, own)

    def catch_up(self) -> None:
        """Write the tables of contents that a large store put off."""
        if self._unlisted:
            with self._write_lock:
                began = time.thread_time()
                self.glance(max_age=1)
                changed, self._unlisted = self._unlisted, []
                self.update_contents(changed)
                self._list_after = time.monotonic() + _REST * (time.thread_time() - began)

    def sibling(self, directory: Path) -> "Store":
        """Another project of the same user's."""
        return Store(locate(directory, self._settings), self._settings)

    def close(self) -> None:
        try:
            self.catch_up()
        finally:
            self.index.close()
            self._journal.close()
            self._evidence.close()

    def _apply(self) -> None:
        changed = self.changes.apply_pending()
        self.index.glance(changed, max_age=1)
        self._unlisted += changed
        if len(self.index.catalog.documents) <= _FEW or time.monotonic() > self._list_after:
            self.catch_up()
