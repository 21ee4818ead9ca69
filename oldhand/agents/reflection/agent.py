"""Take sessions, the whole store, or a repository's own history through the reflection graph."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from oldhand.agents.asking import Asker
from oldhand.agents.reflection import graph
from oldhand.agents.reflection.batches import Batches
from oldhand.agents.reflection.drafts import lessons, seeding
from oldhand.agents.reflection.model import cueing
from oldhand.agents.reflection.reading import ReadingJob, instructions_of
from oldhand.agents.reflection.state import Anomalies, Edit, JobContext, ReflectionContext
from oldhand.agents.reflection.upkeep import anomalies
from oldhand.llm.errors import BadReply, ModelError
from oldhand.models.memory import Memory
from oldhand.rules.book import RuleBook
from oldhand.store.store import Store

_log = logging.getLogger(__name__)

Progress = Callable[[list[Memory]], Iterator[Memory]]


class ReflectionAgent:
    """Running it twice changes nothing. One is made for each command or job."""

    def __init__(self, store: Store, rules: RuleBook, asker: Asker | None, edit: Edit) -> None:
        self._store, self._asker = store, asker
        self._shared = JobContext(store, rules, edit)
        self.log, self.opened = self._shared.log, self._shared.opened

    def reflect(
        self,
        sessions: Iterable[str],
        *,
        may_go_on: bool = False,
        again: bool = False,
        is_dry: bool = False,
    ) -> None:
        """With `may_go_on`, the model waits until enough is unread to be worth a request."""
        has_model = bool(self._asker)
        batches = Batches(self._shared, iter(sessions), has_model, may_go_on, again, is_dry)
        while not batches.is_exhausted:
            job = ReadingJob(self._shared, self._asker, source=batches.next, rereads=again)
            failure = self._run(job)
            if isinstance(failure, BadReply):
                batches.give_up(job.digests, str(failure))

    def check_store(self, progress: Progress) -> None:
        self.compare(only_reports=False)
        with self.opened("check of the store") as context:
            anomalies.repair(self.survey(context, progress), context)
        self.log.problems += [*map(str, self._store.index.problems), *self._shared.rules.problems]

    def write_cues(self, requests: int | None = None) -> None:
        """For all the memories that lack them, or for as many as so many requests hold."""
        left = cueing.due(self._store) if self._asker else []
        for _ in range(len(left) if requests is None else requests):
            if not (left and self._asker):
                return
            job = cueing.CueJob(self._shared, self._asker, left)
            try:
                graph.run(job, self._shared.rules)
            except ModelError as error:
                self._report(error, "some memories still lack cues")
                return
            left = left[len(job.taken) :]

    def compare(self, *, only_reports: bool) -> None:
        """Has the model look at each memory that has changed since it last did."""
        if not self._asker:
            return
        instructions = instructions_of(self._store)
        with self.opened("a look at the store") as context:
            notes = [memory for memory in context.editor.memories if memory.type != "task"]
            left = self._store.ledger.unseen_by_model(notes, instructions)
        while left:
            job = ReadingJob(self._shared, self._asker, unchecked=left, only_reports=only_reports)
            if self._run(job) or job.suspects is None:
                return
            left = left[len(job.suspects.checked) :]

    def survey(self, context: ReflectionContext, progress: Progress) -> Anomalies:
        notes = [memory for memory in context.editor.memories if memory.type != "task"]
        anomalies.compare(progress(self._store.ledger.unchecked(notes)), context)
        pairs = anomalies.known_pairs(context)
        same_fix = lessons.with_same_fix(context)
        return Anomalies(same_fix, pairs, anomalies.stale(notes, context.store, context.rules))

    def seed(self, instructions: Sequence[Path]) -> None:
        with self.opened("seeding") as context:
            seeding.keep_pointers(context, instructions)
        if self._asker:
            source = partial(seeding.digests_of_repository, self._store, self._shared.rules)
            self._run(ReadingJob(self._shared, self._asker, source=source, occasion="seeding"))

    def _run(self, job: ReadingJob) -> ModelError | None:
        try:
            graph.run(job, self._shared.rules)
        except ModelError as error:
            is_read = job.commit_without_anomalies()
            left = "new memories are yet to be compared" if is_read else job.what_is_left
            self._report(error, left)
            return None if is_read else error
        return None

    def _report(self, error: ModelError, left: str) -> None:
        self.log.problems.append(f"{error}; {left}")
        _log.warning("%s", self.log.problems[-1])
        # A bad reply may be this job's fault. Anything else would meet the next one too.
        if not isinstance(error, BadReply):
            self._asker = None
