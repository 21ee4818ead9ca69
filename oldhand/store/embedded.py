"""The default back end: Markdown files, SQLite and embedded Chroma, all on this machine."""

import itertools
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from oldhand.hook import ready
from oldhand.models.memory import Memory, MemoryType
from oldhand.settings import Settings
from oldhand.store.database import transaction
from oldhand.store.disk import remove_drafts
from oldhand.store.files import contents
from oldhand.store.index.search import Index
from oldhand.store.journal import schema
from oldhand.store.journal.changelog import FORGOTTEN, Change, ChangeLog
from oldhand.store.journal.erasure import SqliteEraser
from oldhand.store.journal.origins import Origins
from oldhand.store.project import Project, every_project
from oldhand.store.store import Run, Store

_FEW = 300
_REST = 100
"""A long table of contents rests for so many times the work of writing it."""


class EmbeddedStore(Store):
    """A `hurried` store leaves slow work on the index to `index.upkeep`, for its owner to run."""

    is_shared, has_checkout = False, True

    def __init__(self, project: Project, settings: Settings, *, hurried: bool = False) -> None:
        self._settings = settings
        self._journal = schema.open_database(project.state / "journal.sqlite", schema.JOURNAL)
        self._evidence = schema.open_database(project.state / "evidence.sqlite", schema.EVIDENCE)
        super().__init__(project, self._journal, self._evidence)
        self.origins = Origins(self._journal, project)
        self._server_learns: bool | None = None
        self.eraser = SqliteEraser(project.state)
        self.changes = ChangeLog(self._evidence, project.state)
        self._last_change = self.changes.last_applied()
        self.index = Index(project, settings.embeddings, self.cues.of, hurried=hurried)
        self._write_lock = FileLock(project.state / "write.lock", thread_local=False)
        self._unlisted: list[Path] = []
        self._list_after = 0.0
        if self.changes.has_pending():
            with self._write_lock:
                self._apply()
        self._follow_renames()

    def refresh(self) -> None:
        self._last_change = self.changes.last_applied()
        self.index.rescan()
        self._follow_renames()
        self._follow_cues(erased=True)

    def glance(self, max_age: float = 0) -> None:
        self._last_change, written = self.changes.applied_since(self._last_change)
        if erased := any(file.name == FORGOTTEN for file in written):
            self.index.rescan()
        self.index.glance(written, max_age)
        self._follow_renames()
        self._follow_cues(erased=erased)

    @contextmanager
    def run(self, cause: str, *, dry: bool = False) -> Iterator[Run]:
        """The changes are logged with the evidence, and then made."""
        run = Run()
        with self._write_lock:
            if self.changes.has_pending():
                self._apply()
            self.glance()
            if not dry:
                self._withdraw_ready_notes()
            with transaction(self._evidence, keep=not dry):
                yield run
                self.changes.record(cause, [*run.changes, *self._in_own_tables(run.changes)])
            if dry:
                return
            if run.changes:
                self._apply()
            self._follow_cues(erased=any(change.action == "forget" for change in run.changes))
            if any(change.action == "forget" for change in run.changes):
                self.catch_up()
            for write in run.afterwards:
                write()

    def update_contents(self, changed: Sequence[Path] = ()) -> None:
        """In the repository, only where we were asked to write."""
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
        if self._unlisted:
            with self._write_lock:
                began = time.thread_time()
                self.glance(max_age=1)
                changed, self._unlisted = self._unlisted, []
                self.update_contents(changed)
                self._list_after = time.monotonic() + _REST * (time.thread_time() - began)

    def learns(self, kind: MemoryType) -> bool:
        if (server_learns := self._server_learns) is None:
            server_learns = self.project.is_connected and not self._settings.local
        return kind == "user" or not server_learns

    def note_origin(self, session: str, *, is_local: bool) -> None:
        self.origins.note(session, is_local=is_local)

    def in_like_groups(self, sessions: Iterable[str]) -> Iterator[Iterable[str]]:
        try:
            for are_sent, group in itertools.groupby(sessions, self.origins.goes_to_a_server):
                self._server_learns = are_sent
                yield group
        finally:
            self._server_learns = None

    def root_of(self, session: str) -> str:
        return self.origins.root_of(session)

    def whereabouts(self, memory: Memory) -> str:
        return f"more in {memory.file}"

    def siblings(self) -> Iterator[Store]:
        for state, project in {p.state: p for p in every_project(self._settings.home)}.items():
            if state != self.project.state:
                yield EmbeddedStore(project, self._settings)

    def close(self) -> None:
        try:
            self.catch_up()
        finally:
            self.index.close()
            self._journal.close()
            self._evidence.close()

    def _version(self) -> object:
        [by_others] = self._evidence.execute("PRAGMA data_version").fetchone()
        return by_others, self._evidence.total_changes

    def _in_own_tables(self, changes: Sequence[Change]) -> Iterator[Change]:
        """A person's `MEMORY.md` is changed as part of the run, so that `undo` restores it too."""
        final = {change.file: change for change in changes}
        for folder in () if any(c.action == "forget" for c in changes) else self.project.folders:
            own = [c for file, c in final.items() if c.memory and file.is_relative_to(folder)]
            table = folder / "MEMORY.md"
            if own and table not in final:
                kept = [c.memory for c in own if c.memory and c.after is not None]
                versions = contents.amended(folder, kept, [change.file for change in own])
                if versions and versions[0] != versions[1]:
                    yield Change("list", None, table, *versions)

    def _follow_renames(self) -> None:
        """Unless another process is writing, which a hook must not wait for."""
        if renamed := self.index.catalog.renamed:
            with suppress(Timeout, sqlite3.Error), self._write_lock.acquire(blocking=False):
                while renamed:
                    self.follow_rename(*renamed.pop(0))

    def _withdraw_ready_notes(self) -> None:
        """Before a run, which may hold back or forget one of them."""
        for file in self.project.state.glob(f"*{ready.PREFIX}*"):
            file.unlink(missing_ok=True)

    def _apply(self) -> None:
        changed = self.changes.apply_pending()
        self.index.glance(changed, max_age=1)
        self._follow_renames()
        self._unlisted += changed
        if len(self.index.catalog.documents) <= _FEW or time.monotonic() > self._list_after:
            self.catch_up()
