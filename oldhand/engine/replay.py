"""Run recorded sessions through a scratch store, and measure what oldhand would have done."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from oldhand.engine.core import Engine
from oldhand.models.event import Event
from oldhand.models.memory import Memory
from oldhand.rules import loader
from oldhand.rules.book import RuleBook
from oldhand.settings import Settings
from oldhand.signals.session import Session
from oldhand.signals.triggers import TriggerTable
from oldhand.store.store import Store
from oldhand.text.trim import count_tokens


@dataclass
class LessonScore:
    """A repeat is a session that hit the trap after an earlier one had taught it."""

    lesson: Memory
    warned_before: int = 0
    told_at_failure: int = 0
    missed: int = 0
    sessions_told: int = 0

    @property
    def repeats(self) -> int:
        return self.warned_before + self.told_at_failure + self.missed


@dataclass
class Replay:
    sessions: int = 0
    events: int = 0
    tokens: float = 0
    task_summaries: int = 0
    lessons: list[LessonScore] = field(default_factory=list)
    notes: list[Memory] = field(default_factory=list)
    """What was learned besides lessons and task summaries."""
    first_injection: str = ""
    problems: list[str] = field(default_factory=list)


def replay(events: Iterable[Event], settings: Settings) -> Replay:
    with scratch_engine(settings, loader.from_folders({"user": settings.home / "rules"})) as engine:
        return _run(events, engine)


@contextmanager
def scratch_engine(settings: Settings, rules: RuleBook) -> Iterator[Engine]:
    """An empty store that is thrown away. It asks no model."""
    with tempfile.TemporaryDirectory(prefix="oldhand-replay-") as scratch:
        project = Path(scratch, "project")
        project.mkdir()
        # A `.git` file that leads nowhere keeps git from finding a repository further up.
        (project / ".git").touch()
        apart = replace(settings, home=Path(scratch, "home"), team_folder=None, model=None)
        with closing(Engine(project, apart, waits=True, rules=rules)) as engine:
            yield engine


def _run(events: Iterable[Event], engine: Engine) -> Replay:
    result = Replay()
    names: dict[str, None] = {}
    failed: set[str] = set()

    def reflect(due: list[str]) -> None:
        report = engine.reflect(name for name in due if name not in failed)
        failed.update(set(due) - set(report.sessions))
        result.problems += report.problems

    for event in events:
        if event.session not in names:
            names[event.session] = None
            reflect(engine.due())
        injection = engine.observe(event)
        result.events += 1
        result.tokens += count_tokens(injection.context)
        result.first_injection = result.first_injection or injection.context
    reflect(engine.due(also_under_way=True))
    result.sessions = len(names)
    result.task_summaries = sum(memory.type == "task" for memory in engine.store.memories)
    result.notes = [m for m in engine.store.memories if m.type not in ("task", "lesson")]
    scores = _score(names, engine.store, engine.rules)
    result.lessons = sorted(scores, key=lambda score: -score.repeats)
    return result


def _score(names: Iterable[str], store: Store, rules: RuleBook) -> list[LessonScore]:
    table = TriggerTable(store.memories)
    scores = {
        m.key: LessonScore(m, sessions_told=store.injections.sessions_told(m.key))
        for m in table.lessons
    }
    # Where each session that is evidence for a lesson hit its trap.
    cited = {
        key: {said.session: said.events[0] for said in store.evidence.sayings(key)}
        | {found.session: found.events[0] for found in store.evidence.findings(key, -1)[::-1]}
        for key in scores
    }
    taught: set[str] = set()
    for name in names:
        session = Session(name, store.journal.events(name), "", rules)
        solved = {key: places[name] for key, places in cited.items() if name in places}
        hits = dict(solved)
        for step in dict.fromkeys(act.step for act in session.acts if act.step.failed):
            for lesson in table.by_output(step.event.output):
                hits[lesson.key] = min(step.number, hits.get(lesson.key, step.number))
        told = store.injections.told(name)
        for key in hits.keys() & taught:
            failure = hits[key]
            if told.get(key, failure + 1) > failure:
                scores[key].missed += 1
            elif told[key] < _chosen_at(session, failure):
                scores[key].warned_before += 1
            else:
                scores[key].told_at_failure += 1
        taught |= solved.keys()
    return list(scores.values())


def _chosen_at(session: Session, failure: int) -> int:
    """The number of the failing call: a note that rides on it is read only after it has run."""
    command = session.events[failure - 1].command
    calls = (
        number
        for number in range(failure - 1, 0, -1)
        if (event := session.events[number - 1]).kind == "tool_call" and event.command == command
    )
    return next(calls, failure)
