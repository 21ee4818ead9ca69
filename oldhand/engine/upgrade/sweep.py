"""Take out of what oldhand stored the secrets that an earlier release let through.

It reads everything once to learn the values, and only if there are any, again to rewrite. Each
record is replaced by itself, so no event waits for more than one.
"""

import logging
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from oldhand.audit import leaks
from oldhand.engine.upgrade.scrubber import Scrubber
from oldhand.models.memory import Memory
from oldhand.store.database import Database
from oldhand.store.disk import connect, write_atomically
from oldhand.store.index.chroma import EmbeddedBackend
from oldhand.store.journal.changelog import FORGOTTEN, SWEEP
from oldhand.store.store import Store
from oldhand.text.secrets import redact
from oldhand.text.seen_secrets import SeenSecrets
from oldhand.tools.update import Editor, editing

_PAGE = 200

_log = logging.getLogger(__name__)


class _Table(NamedTuple):
    name: str
    key: str
    columns: Mapping[str, Literal["text", "json", "file"]]


# A memory without an id is known by its name, which is made of its words.
_EVIDENCE = (
    _Table("findings", "session, number", {"finding": "json"}),
    _Table("sayings", "memory, session, number", {"saying": "json", "memory": "text"}),
    _Table("verdicts", "memory, session", {"verdict": "json", "memory": "text"}),
    _Table("outcomes", "memory, session", {"memory": "text"}),
    _Table("shares", "memory", {"memory": "text"}),
    _Table("proposals", "id", {"proposal": "json"}),
    _Table("reactions", "memory", {"example": "text", "memory": "text"}),
    _Table("holds", "memory, kind", {"why": "text", "terms": "json", "memory": "text"}),
    _Table("checks", "memory", {"citations": "json", "memory": "text"}),
    _Table("relations", "one, other", {"relation": "json", "one": "text", "other": "text"}),
    _Table("runs", "id", {"cause": "text"}),
    _Table("changes", "id", {"before": "file", "after": "file", "file": "text", "memory": "text"}),
)
_OUTBOX = (
    _Table("told", "key", {"memory": "json", "key": "text"}),
    _Table("unheard", "session, memory", {"memory": "text"}),
)
# The events come last: after an interruption, the values are learned from them again.
_JOURNAL = (
    _Table("injections", "rowid", {"why": "text", "note": "text", "memory": "text"}),
    _Table("traces", "session, rowid", {"trace": "json"}),
    _Table(
        "sessions",
        "name",
        {"attention": "json", "area": "json", "recap": "json", "problem": "text"},
    ),
    _Table("events", "session, number", {"event": "json"}),
)


def sweep(store: Store) -> None:
    copies = SeenSecrets()
    _rewrite_records(store, Scrubber(copies.learn))
    if copies.has_seen_any:
        scrubber = Scrubber(lambda text: copies.remove(redact(text)))
        _rewrite_own_files(store, scrubber)
        _rewrite_records(store, scrubber)
        EmbeddedBackend(store.project.state / "index").discard()
        _log.warning(
            "what looked like secrets was taken out of the records in %s. If a real key was ever "
            "typed or shown in a session, rotate it",
            store.project.state,
        )
    store.eraser.compact()  # even if none is left: what was deleted earlier lingers
    for leak in leaks.leaks(store):
        _log.warning("%s, and was left as it is. %s", leak.detail, leaks.ADVICE)


def _rewrite_own_files(store: Store, scrubber: Scrubber) -> None:
    with editing(store, SWEEP) as editor:
        stored = [(m, m.file) for m in editor.memories if m.file and m.file.is_file()]
        for memory, file in sorted(stored, key=lambda pair: pair[1].stat().st_mtime):  # keeps order
            content = editor.content_of(memory) or b""
            if (safe := scrubber.file(content)) == content:
                continue
            is_ours = content == store.changes.last_written(memory.key)
            new = memory
            if is_ours and not store.project.is_teams(file):
                new = _replace(editor, file, file.with_name(scrubber.text(file.name)), safe)
            _carry_over(store, memory, new)
        editor.afterwards.append(lambda: _erase_old_names(store.evidence_database))
    store.update_contents()


def _replace(editor: Editor, old: Path, new: Path, content: bytes) -> Memory:
    if new == old or new.exists():
        return editor.write("revise", old, content)
    written = editor.write("revise", new, content)
    editor.write_other("retire", old, None)
    return written


def _erase_old_names(evidence: Database) -> None:
    """Other processes then look through the whole folder, as after `forget`."""
    evidence.execute(
        """UPDATE changes SET file = ?, before = NULL
           WHERE after IS NULL AND applied AND run IN (SELECT id FROM runs WHERE cause = ?)""",
        (FORGOTTEN, SWEEP),
    )


def _carry_over(store: Store, old: Memory, new: Memory) -> None:
    """Holds and proposals lapse when their memory reads differently, as it does once redacted."""
    store.ledger.follow_revision(old, new)
    query = "UPDATE holds SET digest = ? WHERE memory = ? AND digest IS NOT NULL"
    store.evidence_database.execute(query, (new.digest, old.key))
    store.evidence_database.executemany(
        "UPDATE proposals SET proposal = replace(proposal, ?, ?) WHERE id = ?",
        [
            (step.digest, new.digest, proposal.id)
            for proposal in store.proposals.in_state("open")
            for step in proposal.steps
            if step.target == old.key and step.digest
        ],
    )


def _rewrite_records(store: Store, scrubber: Scrubber) -> None:
    for table in _EVIDENCE:
        _rewrite_table(store.evidence_database, table, scrubber)
    if (file := store.project.state / "outbox.sqlite").exists():
        with closing(connect(file)) as database:
            for table in _OUTBOX:
                _rewrite_table(database, table, scrubber)
    if not store.is_shared:
        _rewrite_spool(store.project.user_folder.parent / "spool", scrubber)
    for table in _JOURNAL:
        _rewrite_table(store.journal_database, table, scrubber)


def _rewrite_table(database: Database, table: _Table, scrubber: Scrubber) -> None:
    for key, values in _rows(database, table):
        old = dict(zip(table.columns, values, strict=True))
        new = {c: v and getattr(scrubber, table.columns[c])(v) for c, v in old.items()}
        if changed := [column for column in old if new[column] != old[column]]:
            settings = [f"{column} = ?" for column in changed]
            # Unless someone has written it since, with today's redaction.
            database.execute(
                f"""UPDATE {table.name} SET {", ".join(settings)}
                    WHERE ({table.key}) = ({_marks(key)}) AND {" AND ".join(settings)}""",
                [*(new[c] for c in changed), *key, *(old[c] for c in changed)],
            )


def _rows(database: Database, table: _Table) -> Iterator[tuple[tuple[Any, ...], tuple[Any, ...]]]:
    """Each row's key, and its columns."""
    width, last = table.key.count(",") + 1, tuple[Any, ...]()
    while rows := database.execute(
        f"""SELECT {table.key}, {", ".join(table.columns)} FROM {table.name}
            {f"WHERE ({table.key}) > ({_marks(last)})" if last else ""}
            ORDER BY {table.key} LIMIT {_PAGE}""",
        last,
    ).fetchall():
        yield from ((row[:width], row[width:]) for row in rows)
        last = rows[-1][:width]


def _marks(values: tuple[Any, ...]) -> str:
    return ", ".join("?" * len(values))


def _rewrite_spool(folder: Path, scrubber: Scrubber) -> None:
    for file in folder.glob("[!.]*"):
        with suppress(FileNotFoundError, UnicodeError):  # a sidecar may take it meanwhile
            envelope, end, payload = file.read_bytes().rpartition(b"\0")
            if (safe := scrubber.json(payload.decode()).encode()) != payload and file.exists():
                write_atomically(file, envelope + end + safe)
