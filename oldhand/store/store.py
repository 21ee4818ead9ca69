"""One project's memories, journal and index, opened together."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from oldhand.models.memory import Memory
from oldhand.settings import Settings
from oldhand.store import contents
from oldhand.store.changelog import Change, ChangeLog
from oldhand.store.disk import transaction
from oldhand.store.evidence import Evidence
from oldhand.store.index import Index
from oldhand.store.journal import Journal
from oldhand.store.project import Project
from oldhand.store.schema import open_journal


class Store:
    def __init__(self, project: Project, settings: Settings) -> None:
        self.project = project
        self._database = open_journal(project.state / "journal.sqlite")
        self.journal = Journal(self._database)
        self.evidence = Evidence(self._database)
        self.changes = ChangeLog(self._database, project.state)
        self.index = Index(project, settings.embeddings)
        self._write_lock = FileLock(project.state / "write.lock", thread_local=False)
        self._scanned = time.monotonic()
        if self.changes.has_pending():
            with self._write_lock:
                self._apply()

    @property
    def memories(self) -> list[Memory]:
        return self.index.memories

    def refresh(self, max_age: float = 0) -> None:
        """Pick up hand edits and `git pull`, unless we looked within `max_age` seconds."""
        if time.monotonic() - self._scanned >= max_age:
            self.index.rescan()
            self._scanned = time.monotonic()

    @contextmanager
    def run(self, cause: str, *, dry: bool = False) -> Iterator[list[Change]]:
        """One transaction: the changes added to the list, and the evidence written meanwhile.

        They are logged together, then made. A dry run keeps neither.
        """
        changes: list[Change] = []
        with self._write_lock:
            if self.changes.has_pending():
                self._apply()
            self.refresh()
            with transaction(self._database):
                yield changes
                self.changes.record(cause, changes)
                if dry:
                    self._database.rollback()
            if changes and not dry:
                self._apply()

    def update_contents(self, changed: Sequence[Path] = ()) -> None:
        """Bring `MEMORY.md` up to date; in the repository, only where we were asked to write."""
        project = self.project
        for folder in project.folders:
            own = [file for file in changed if file.is_relative_to(folder)]
            if folder.is_dir() and (own or folder not in project.team_folders):
                # All of a user's projects write to the user's folder.
                with FileLock(project.user_folder / ".lock"):
                    if folder == project.user_folder:
                        self.refresh()
                    inside = f"{folder}/"
                    memories = [m for m in self.memories if str(m.file).startswith(inside)]
                    if memories or (folder / "MEMORY.md").exists():
                        contents.update(folder, memories, own)

    def close(self) -> None:
        self.index.close()
        self._database.close()

    def _apply(self) -> None:
        changed = self.changes.apply_pending()
        self.refresh()
        self.update_contents(changed)
