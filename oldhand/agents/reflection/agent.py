"""Take a session through the reflection graph, part by part: first its commands, then its talk."""

import logging
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial

from oldhand.agents.judges.local.reflection import LocalReflectionJudge
from oldhand.agents.judges.model.asking import Asker
from oldhand.agents.judges.model.reflection import ModelReflectionJudge, tokens_of
from oldhand.agents.reflection import anomalies, graph, lessons
from oldhand.agents.reflection.account import Account
from oldhand.agents.reflection.state import Anomalies, ReflectionContext, ReflectionState
from oldhand.llm.errors import BadReply, ModelError
from oldhand.models.evidence import Recap
from oldhand.models.memory import Memory
from oldhand.rules import loader
from oldhand.rules.loader import Condition
from oldhand.signals.recap import recap
from oldhand.signals.session import Session
from oldhand.store.store import Store
from oldhand.tools.update import Editor

_PART = 1_000
_OVERLAP = 80
"""Events read again before the new ones: a failure's fix may come in the next turn."""
_MODEL_OVERLAP_TOKENS = 400
_WORTH_A_QUESTION_TOKENS = 5_000
_TRIES = 4
_COMMANDS, _TALK, _BOTH = (True, False), (False, True), (True, True)

_log = logging.getLogger(__name__)

Edit = Callable[[str], AbstractContextManager[Editor]]
"""Opens a run with this cause."""
Progress = Callable[[list[Memory]], Iterator[Memory]]


class _Unanswered(Exception):
    pass


class ReflectionAgent:
    """Running it twice changes nothing. One is made for each batch of sessions."""

    def __init__(self, store: Store, asker: Asker | None, edit: Edit) -> None:
        self.account = Account()
        self._store, self._edit = store, edit
        self._local = LocalReflectionJudge(store)
        self._model = ModelReflectionJudge(store, asker) if asker else None
        self._outage: ModelError | None = None

    def try_to_reflect(self, name: str, *, may_go_on: bool = False, again: bool = False) -> bool:
        """With `may_go_on`, the model waits until enough is unread to be worth a question."""
        try:
            self._reflect(name, may_go_on, again)
        except (OSError, sqlite3.Error):
            self._store.journal.clear_attempts(name)
            raise  # the next session would fare no better
        except Exception as error:
            self.account.failed[name] = repr(error)
            self.account.problems.append(f"cannot reflect on session {name}: {error!r}")
            _log.warning("%s", self.account.problems[-1])
            return False
        return True

    def _reflect(self, name: str, may_go_on: bool, again: bool) -> None:
        journal = self._store.journal
        earlier, model_at = journal.recap(name), 0 if again else journal.read_by_model(name)
        if self._model and model_at is None:
            model_at = earlier.events
        for session, whole in self._parts(name, earlier):
            with self.run(f"session {name}") as editor:
                if journal.recap(name).events >= whole.events:
                    return  # another process has read it meanwhile
                self._invoke(
                    session, whole, editor, self._local, _COMMANDS if self._model else _BOTH
                )
                editor.afterwards.append(partial(journal.mark_reflected, name, whole, model_at))
            earlier = whole
        if self._model and model_at is not None:
            self._with_model(
                name, earlier.model_copy(update={"events": model_at}), may_go_on, again
            )

    def check_store(self, progress: Progress) -> None:
        def check(editor: Editor) -> None:
            found = self.survey(editor, progress)
            anomalies.repair(found, self.context(editor))
            self.account.rules.update(loader.applicable(["anomaly"]) if any(found) else ())

        self._commit("check of the store", check)
        self.account.problems += [
            *map(str, self._store.index.problems),
            *loader.in_force().problems,
        ]

    def survey(self, editor: Editor, progress: Progress) -> Anomalies:
        context = self.context(editor)
        notes = [memory for memory in editor.memories if memory.type != "task"]
        changed = self._store.ledger.unchecked(notes)
        anomalies.compare(progress(changed), context)
        if self._model and self._model.problem and not self._outage:
            self.account.problems.append(self._model.problem)
        pairs = anomalies.known_pairs(context)
        return Anomalies(lessons.with_same_fix(context), pairs, anomalies.stale(notes, self._store))

    def context(self, editor: Editor) -> ReflectionContext:
        return ReflectionContext(self._store, editor, self._model or self._local)

    def _with_model(self, name: str, earlier: Recap, may_go_on: bool, again: bool) -> None:
        judge, journal = self._model, self._store.journal
        assert judge
        unread = journal.events(name, earlier.events + 1, _PART)
        if may_go_on and len(unread) < _PART and tokens_of(unread) < _WORTH_A_QUESTION_TOKENS:
            return
        failure = self._outage
        for session in self._model_parts(name, earlier, judge.part_tokens):
            told = self._told(session)
            added = loader.added_for(_conditions(session, told))
            try:
                if failure is None:
                    judge.read(session, told, ["extracting", *["verdicts"] * bool(told), *added])
            except ModelError as error:
                failure = error
                self.account.problems.append(f"{error}; session {name} stays due for the model")
                _log.warning("%s", self.account.problems[-1])
            talk = partial(self._keep_talk, session, earlier, None if failure else judge, again)
            self._commit(f"session {name}", talk)
        # A bad reply may be this session's fault. Anything else would meet the next one too.
        if isinstance(failure, BadReply):
            self.account.failed[name] = str(failure)
        elif failure:
            self._outage, judge.problem = failure, str(failure)

    def _keep_talk(
        self,
        session: Session,
        earlier: Recap,
        judge: ModelReflectionJudge | None,
        again: bool,
        editor: Editor,
    ) -> None:
        journal = self._store.journal
        if not again and (journal.read_by_model(session.name) or 0) >= session.last:
            return  # another process has read it meanwhile
        self._invoke(session, earlier, editor, judge or self._local, _TALK)
        if judge:
            editor.afterwards.append(
                partial(journal.mark_read_by_model, session.name, session.last)
            )

    def _commit(self, cause: str, work: Callable[[Editor], None]) -> None:
        """On a server no run waits for the model, since all the project's workers would.

        A run that has questions is rolled back, and tried again once they are answered.
        """
        if not (self._store.is_on_server and (judge := self._model)):
            with self.run(cause) as editor:
                return work(editor)
        for tries_left in reversed(range(_TRIES)):
            with suppress(_Unanswered), self.run(cause) as editor, judge.putting_off() as questions:
                work(editor)
                if questions and tries_left:
                    raise _Unanswered
                break
            for question in questions:
                judge.relate(*question)
        return None

    def _model_parts(self, name: str, earlier: Recap, room: float) -> Iterator[Session]:
        """As much as fits a question, opening with a little of what came before."""
        root, journal = self._store.root_of(name), self._store.journal
        while new := journal.events(name, earlier.events + 1, _PART):
            before = journal.events(name, max(earlier.events - 3, 1), min(earlier.events, 4))
            while before and tokens_of(before) > _MODEL_OVERLAP_TOKENS:
                before.pop(0)
            used, taken = tokens_of(before), 0
            while taken < len(new) and (not taken or used + tokens_of([new[taken]]) <= room):
                used, taken = used + tokens_of([new[taken]]), taken + 1
            first = earlier.events + 1 - len(before)
            yield Session(name, before + new[:taken], root, first, earlier)
            earlier = earlier.model_copy(update={"events": earlier.events + taken})

    def _parts(self, name: str, earlier: Recap) -> Iterator[tuple[Session, Recap]]:
        root, journal = self._store.root_of(name), self._store.journal
        while journal.events(name, earlier.events + 1, 1):
            first = max(earlier.events + 1 - _OVERLAP, 1)
            session = Session(name, journal.events(name, first, _PART), root, first, earlier)
            earlier = recap(session, for_team=self._store.is_on_server)
            yield session, earlier

    def _invoke(
        self,
        session: Session,
        whole: Recap,
        editor: Editor,
        judge: LocalReflectionJudge,
        duties: tuple[bool, bool],
    ) -> None:
        told = self._told(session)
        rules = loader.applicable(_conditions(session, told))
        state: ReflectionState = {"session": session, "recap": whole, "told": told, "rules": rules}
        context = ReflectionContext(self._store, editor, judge, len(editor.changes), *duties)
        self.account.rules.update(graph.run(state, context))

    def _told(self, session: Session) -> dict[str, int]:
        told = self._store.injections.told(session.name)
        return {key: number for key, number in told.items() if number <= session.last}

    @contextmanager
    def run(self, cause: str) -> Iterator[Editor]:
        with self._edit(cause) as editor:
            yield editor
        if editor not in self.account.editors[-1:]:
            self.account.editors.append(editor)


def _conditions(session: Session, told: Mapping[str, int]) -> list[Condition]:
    holding: dict[Condition, object] = {
        "always": True,
        "task": session.request,
        "failure": any(act.step.failed for act in session.acts),
        "injection": told,
    }
    return [condition for condition, holds in holding.items() if holds]
