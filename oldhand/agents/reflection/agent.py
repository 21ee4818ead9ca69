"""Take sessions, the whole store, or a repository's own history through the reflection graph."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from oldhand.agents.asking import Asker
from oldhand.agents.reflection import graph
from oldhand.agents.reflection.account import Account
from oldhand.agents.reflection.batches import Batches
from oldhand.agents.reflection.drafts import lessons, seeding
from oldhand.agents.reflection.model import cueing
from oldhand.agents.reflection.runs import Run
from oldhand.agents.reflection.state import Anomalies, ReflectionContext
from oldhand.agents.reflection.upkeep import anomalies
from oldhand.llm.errors import BadReply, ModelError
from oldhand.models.memory import Memory
from oldhand.rules import loader
from oldhand.store.store import Store
from oldhand.tools.update import Editor

_log = logging.getLogger(__name__)

Edit = Callable[[str], AbstractContextManager[Editor]]
"""Opens a run with this cause."""
Progress = Callable[[list[Memory]], Iterator[Memory]]


class ReflectionAgent:
    """Running it twice changes nothing. One is made for each command or job."""

    def __init__(self, store: Store, asker: Asker | None, edit: Edit) -> None:
        self.account = Account()
        self._store, self._edit, self._asker = store, edit, asker

    def reflect(
        self,
        sessions: Iterable[str],
        *,
        may_go_on: bool = False,
        again: bool = False,
        is_dry: bool = False,
    ) -> None:
        """With `may_go_on`, the model waits until enough is unread to be worth a request."""
        self.account.rereads = again
        batches = Batches(
            self._store,
            self.opened,
            self.account,
            sessions,
            has_model=bool(self._asker),
            may_go_on=may_go_on,
            again=again,
            is_dry=is_dry,
        )
        while not batches.is_exhausted:
            run = Run(self._store, self.opened, self._asker, self.account, source=batches.next)
            failure = self._take(run)
            if isinstance(failure, BadReply):
                batches.give_up(run.digests, str(failure))

    def check_store(self, progress: Progress) -> None:
        self.compare(only_reports=False)
        with self.opened("check of the store") as context:
            anomalies.repair(self.survey(context, progress), context)
        self.account.problems += [
            *map(str, self._store.index.problems),
            *loader.in_force().problems,
        ]

    def write_cues(self, requests: int | None = None) -> None:
        """For all the memories that lack them, or for as many as so many requests hold."""
        left = cueing.due(self._store) if self._asker else []
        for _ in range(len(left) if requests is None else requests):
            if not (left and self._asker):
                return
            run = cueing.CueRun(self._store, self.opened, self._asker, self.account, left)
            try:
                graph.take(run)
            except ModelError as error:
                self._report(error, "some memories still lack cues")
                return
            left = left[len(run.taken) :]

    def compare(self, *, only_reports: bool) -> None:
        """Has the model look at each memory that has changed since it last did."""
        if not self._asker:
            return
        instructions = Run(self._store, self.opened, None, self.account).instructions
        with self.opened("a look at the store") as context:
            notes = [memory for memory in context.editor.memories if memory.type != "task"]
            left = self._store.ledger.unseen_by_model(notes, instructions)
        while left:
            run = Run(
                self._store,
                self.opened,
                self._asker,
                self.account,
                unchecked=left,
                only_reports=only_reports,
            )
            if self._take(run) or run.suspects is None:
                return
            left = left[len(run.suspects.checked) :]

    def survey(self, context: ReflectionContext, progress: Progress) -> Anomalies:
        notes = [memory for memory in context.editor.memories if memory.type != "task"]
        anomalies.compare(progress(self._store.ledger.unchecked(notes)), context)
        pairs = anomalies.known_pairs(context)
        return Anomalies(lessons.with_same_fix(context), pairs, anomalies.stale(notes, self._store))

    def seed(self, instructions: Sequence[Path]) -> None:
        with self.opened("seeding") as context:
            seeding.keep_pointers(context, instructions)
        if self._asker:
            source = seeding.Source(self._store)
            run = Run(
                self._store,
                self.opened,
                self._asker,
                self.account,
                source=source,
                occasion="seeding",
            )
            self._take(run)

    @contextmanager
    def opened(self, cause: str) -> Iterator[ReflectionContext]:
        with self._edit(cause) as editor:
            yield ReflectionContext(self._store, editor)
        if editor not in self.account.editors[-1:]:
            self.account.editors.append(editor)

    def _take(self, run: Run) -> ModelError | None:
        try:
            graph.take(run)
        except ModelError as error:
            is_read = run.commit_without_anomalies()
            left = "new memories are yet to be compared" if is_read else run.what_is_left
            self._report(error, left)
            return None if is_read else error
        return None

    def _report(self, error: ModelError, left: str) -> None:
        self.account.problems.append(f"{error}; {left}")
        _log.warning("%s", self.account.problems[-1])
        # A bad reply may be this run's fault. Anything else would meet the next one too.
        if not isinstance(error, BadReply):
            self._asker = None
