"""The fleet's back end. Postgres holds the journal, the evidence and each memory file's bytes.

A process keeps a copy of the files, and their index, in a scratch folder that it can lose.
"""

import json
import os
import shutil
import tempfile
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from cachetools import LRUCache

from oldhand.models.memory import Memory, MemoryType
from oldhand.models.trace import Trace
from oldhand.store.database import Database
from oldhand.store.index.search import Index
from oldhand.store.journal.changelog import FORGOTTEN, ChangeLog
from oldhand.store.journal.erasure import Eraser, SqliteEraser, outline
from oldhand.store.journal.events import Journal
from oldhand.store.journal.injections import Injections
from oldhand.store.project import Project
from oldhand.store.store import Run, Store
from oldhand.team.server import schema
from oldhand.team.server.postgres import Postgres, Schema
from oldhand.team.server.vectors import ServerBackend
from oldhand.team.wire import short

READERS = "read-only "
"""Begins the name of a session that a read-only token has sent."""


class FleetStore(Store):
    is_shared, has_checkout = True, False

    def __init__(
        self, postgres: Postgres, name: str, embeddings: str, chroma: str, scratch: Path
    ) -> None:
        self.database = schema.open_project(postgres, name)
        state = Path(tempfile.mkdtemp(prefix=f"{name}-", dir=scratch)).resolve()
        project = Project(state / "checkout", state, state / "user", team_folders=())
        super().__init__(project, self.database, self.database)
        self.changes = _ChangeLog(self.database, state)
        self.injections = _Injections(self.database)
        self.eraser = _Eraser(self.database)
        vectors = ServerBackend(self.database, chroma)
        self.index = Index(project, embeddings, self.cues.of, vectors=vectors)
        self._seen = self._last_change = -1
        self._stacks: dict[str, int] = {}
        self._roots: LRUCache[str, str] = LRUCache(5_000)
        self._owners: LRUCache[str, str] = LRUCache(5_000)
        try:
            self.glance()
        except BaseException:
            self.close()
            raise

    def refresh(self) -> None:
        self.glance()

    def glance(self, max_age: float = 0) -> None:
        [(version, stacks)] = self.database.execute("SELECT version, stacks FROM state")
        if version == self._seen:
            return
        query = "SELECT id, file, action FROM changes WHERE id > ? ORDER BY id"
        # A lower version is a database that was restored from a backup.
        is_new = not 0 <= self._seen < version
        changes = [] if is_new else self.database.execute(query, (self._last_change,)).fetchall()
        if is_new or any(action == "forget" or file == FORGOTTEN for _, file, action in changes):
            self._copy_all()
        elif changes:
            self._copy([file for _, file, _ in changes])
            self._last_change = changes[-1][0]
        self._follow_cues()
        self._seen, self._stacks = version, json.loads(stacks)

    @contextmanager
    def run(self, cause: str, *, dry: bool = False) -> Iterator[Run]:
        """The journal's marks are in the same transaction, so a session's part counts once."""
        run = Run()
        with self.database.transaction(keep=not dry):
            self.database.lock("run")
            self.glance()
            yield run
            if not dry:
                self.changes.record(cause, run.changes)
                self.changes.apply_pending()
                for write in run.afterwards:
                    write()
                self.database.execute("UPDATE state SET version = version + 1")
        self.index.catalog.renamed.clear()  # those were other runs'
        self.glance()
        while self.index.catalog.renamed:
            self.follow_rename(*self.index.catalog.renamed.pop(0))
            self.database.execute("UPDATE state SET version = version + 1")

    @contextmanager
    def turn_of(self, session: str) -> Iterator[None]:
        """Any replica may take the session's next events. All that they cause commits together."""
        try:
            with self.database.transaction():
                self.database.lock(f"session {session}")
                yield
        except BaseException:
            self._roots.pop(session, None)
            raise

    def name_for(self, session: str, origin: str) -> str:
        """The first machine to use a name keeps it, and another's session has its mark added."""
        if session not in self._owners:
            query = "INSERT INTO owners VALUES (?, ?) ON CONFLICT DO NOTHING"
            self.database.execute(query, (session, origin))
            query = "SELECT origin FROM owners WHERE session = ?"
            [(self._owners[session],)] = self.database.execute(query, (session,))
        return session if self._owners[session] == origin else short(f"{session}@{origin}")

    def note_root(self, session: str, root: str) -> None:
        if root and self._roots.get(session) != root:
            query = (
                "INSERT INTO roots VALUES (?1, ?2) ON CONFLICT (session) DO UPDATE SET root = ?2"
            )
            self.database.execute(query, (session, root))
            self._roots[session] = root

    def root_of(self, session: str) -> str:
        if session in self._roots:
            return self._roots[session]
        row = self.database.execute("SELECT root FROM roots WHERE session = ?", (session,))
        return str((row.fetchone() or [self.project.root])[0])

    def pass_over(self, session: str, first: int) -> None:
        """Nothing is to be learned from the session, and its events' words are not kept."""
        query = "SELECT number, event FROM events WHERE session = ? AND number >= ?"
        self.database.executemany(
            "UPDATE events SET event = ? WHERE session = ? AND number = ?",
            [(outline(e), session, n) for n, e in self.database.execute(query, (session, first))],
        )
        self.database.execute(
            """UPDATE sessions SET reflected = events,
                   attention = CASE last_kind WHEN 'session_end' THEN NULL ELSE attention END
               WHERE name = ?""",
            (session,),
        )

    def learns(self, kind: MemoryType) -> bool:
        return kind != "user"

    def whereabouts(self, memory: Memory) -> str:
        return f"more: oldhand show {memory.name}"

    def reported_stacks(self) -> Mapping[str, int]:
        return self._stacks

    def report_stacks(self, stacks: Mapping[str, int]) -> None:
        self.database.execute("UPDATE state SET stacks = ?", (json.dumps(stacks),))

    def drop_vectors(self, documents: Collection[int]) -> None:
        query = "DELETE FROM vectors WHERE document = ANY (?::bigint[])"
        self.database.execute(query, (list(documents),))

    def sweep_vectors(self) -> None:
        """Those of earlier wordings. A recent one may be of a memory that we have yet to see."""
        query = "SELECT document FROM vectors WHERE time < now() - interval '1 hour'"
        old = {document for (document,) in self.database.execute(query)}
        self.glance()
        self.drop_vectors(old - self.index.catalog.documents.keys())

    def close(self) -> None:
        self.index.close()
        shutil.rmtree(self.project.state, ignore_errors=True)

    def _version(self) -> object:
        return self._seen

    def _copy_all(self) -> None:
        state, is_first = self.project.state, self._seen < 0
        last = self.changes.last_applied()
        ours = {
            str(file.relative_to(state)) for file in state.rglob("*.[mM][dD]") if file.is_file()
        }
        self._copy([*ours, *(path for (path,) in self.database.execute("SELECT path FROM files"))])
        self._last_change = last
        if not is_first:
            self._follow_cues(erased=True)
            SqliteEraser(state).compact()

    def _copy(self, paths: Sequence[str]) -> None:
        query = "SELECT path, content, time FROM files WHERE path = ANY (?)"
        found = {path: rest for path, *rest in self.database.execute(query, (list(set(paths)),))}
        files = {path: self.project.state / path for path in paths}
        for path, file in sorted(files.items(), key=lambda item: item[0] in found):
            if path not in found:
                file.unlink(missing_ok=True)
            elif not file.is_file() or file.read_bytes() != found[path][0]:
                content, written = found[path]
                file.parent.mkdir(parents=True, exist_ok=True)
                draft = self.project.state / ".draft"
                draft.write_bytes(content)
                os.utime(draft, (written, written))  # it tells which of two memories is newer
                draft.replace(file)
        self.index.reread(list(files.values()))


class _ChangeLog(ChangeLog):
    def _write(self, file: Path, before: bytes | None, after: bytes | None) -> None:
        if after is None:
            self._database.execute("DELETE FROM files WHERE path = ?", (self._stored(file),))
        else:
            self._database.execute(
                """INSERT INTO files VALUES (?1, ?2, ?3)
                   ON CONFLICT (path) DO UPDATE SET content = ?2, time = ?3""",
                (self._stored(file), after, time.time()),
            )


class _Injections(Injections):
    def save_pass(self, session: str, attention: str, trace: Trace) -> None:
        if session.startswith(READERS):  # a trace quotes the session
            Journal(self._database).save_attention(session, attention)
        else:
            super().save_pass(session, attention, trace)


class _Eraser(Eraser):
    def __init__(self, database: Schema) -> None:
        self._database = database

    def compact(self) -> None:
        """Postgres overwrites dead rows in its own time, and a rewrite would stop every replica."""

    def _journal(self) -> AbstractContextManager[Database]:
        return nullcontext(self._database)

    def _evidence(self) -> AbstractContextManager[Database]:
        return nullcontext(self._database)
