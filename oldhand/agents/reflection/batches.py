"""Take the sessions that are due through plain code, and gather their digests for the model."""

import logging
import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from oldhand.agents.reflection.drafts import drafting
from oldhand.agents.reflection.state import JobContext
from oldhand.signals.digest import Digest, digest_of

_MOST_SESSIONS = 40
_WORTH_A_REQUEST_TOKENS = 2_500

_log = logging.getLogger(__name__)


@dataclass
class Batches:
    shared: JobContext
    names: Iterator[str]
    has_model: bool
    may_go_on: bool = False
    """The model waits for a session under way, until enough is unread to be worth a request."""
    again: bool = False
    """The model starts each session over."""
    is_dry: bool = False
    """The journal is left as it is."""

    def __post_init__(self) -> None:
        self._store = self.shared.store
        self._unfinished: tuple[str, int] | None = None
        """A session that the last batch had no room for, and how far the model has it."""
        self._has_failed_before: set[str] = set()
        self.is_exhausted = False

    def next(self, room: float) -> list[Digest]:
        """Digests of up to `room` tokens in all. With no room, plain code reads every session."""
        batch: list[Digest] = []
        while len(batch) < _MOST_SESSIONS and (due := self._unfinished or self._draft_next()):
            self._unfinished = None
            digest = self._digest(*due, room) if room else None
            if digest is None:
                continue
            # One that may have made a run fail must not take others with it.
            is_alone = due[0] in self._has_failed_before
            if batch and (is_alone or digest.tokens + sum(d.tokens for d in batch) > room):
                self._unfinished = due
                break
            batch += [digest] * digest.has_substance
            if not digest.has_substance and not self.is_dry:
                self._store.journal.mark_read_by_model(due[0], digest.end)
            if self._store.journal.events(due[0], digest.end + 1, 1):
                self._unfinished = (due[0], digest.end)
            if digest.has_substance and (is_alone or self._unfinished):
                break
        return batch

    def give_up(self, batch: Iterable[Digest], cause: str) -> None:
        """They stay due, with one more attempt counted."""
        for name in (digest.session.name for digest in batch):
            if self._unfinished and self._unfinished[0] == name:
                self._unfinished = None
            if not self.is_dry:
                self._store.journal.mark_attempt(name)
                self._store.journal.mark_failed(name, cause)

    def _draft_next(self) -> tuple[str, int] | None:
        journal = self._store.journal
        for name in self.names:
            unread = next(iter(journal.unread(by_model=True, only=[name])), None)
            if unread and unread.attempts:
                self._has_failed_before.add(name)
            model_at = 0 if self.again else journal.read_by_model(name)
            if self.has_model and model_at is None:
                model_at = journal.recap(name).events
            if (unread and unread.only_for_model) or self._draft(name, model_at):
                self.shared.log.sessions.append(name)
                return name, model_at or 0
        self.is_exhausted = True
        return None

    def _draft(self, name: str, model_at: int | None) -> bool:
        journal = self._store.journal
        if not self.is_dry:
            journal.mark_attempt(name)
        try:
            parts = drafting.parts_after(self._store, name, journal.recap(name), self.shared.rules)
            for session, whole in parts:
                with self.shared.opened(f"session {name}") as context:
                    if journal.recap(name).events >= whole.events:
                        break  # another process has read it meanwhile
                    drafting.draft(session, whole, context)
                    context.editor.afterwards.append(
                        partial(journal.mark_reflected, name, whole, model_at)
                    )
        except (OSError, sqlite3.Error):
            journal.clear_attempts(name)
            raise  # the next session would fare no better
        except Exception as error:
            self.shared.log.problems.append(f"cannot reflect on session {name}: {error!r}")
            _log.warning("%s", self.shared.log.problems[-1])
            if not self.is_dry:
                journal.mark_failed(name, repr(error))
            return False
        if not self.is_dry:
            journal.clear_attempts(name)
        return True

    def _digest(self, name: str, start: int, room: float) -> Digest | None:
        store = self._store
        if not store.journal.events(name, start + 1, 1):
            return None
        earlier = store.journal.recap(name).model_copy(update={"events": start})
        session = drafting.part_after(store, name, earlier, self.shared.rules)
        told, by_key = drafting.told_in(store, session), store.index.catalog.by_key
        names = {k: by_key[k].name for k in told if k in by_key and by_key[k].type != "task"}
        digest = digest_of(session, told, names, room)
        is_whole = not store.journal.events(name, digest.end + 1, 1)
        may_go_on = self.may_go_on and is_whole and session.events[-1].kind != "session_end"
        return None if may_go_on and digest.tokens < _WORTH_A_REQUEST_TOKENS else digest
