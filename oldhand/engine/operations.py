"""What the commands ask of one store. Each runs where that store is: see `Service.ask`."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Self, get_args

from pydantic import Field

from oldhand.engine.core import Engine
from oldhand.engine.registry import operation
from oldhand.engine.stats.report import MAX_DAYS, Report, report
from oldhand.errors import OldhandError
from oldhand.models.cues import Cues
from oldhand.models.evidence import Assessment, Finding, Record, Saying
from oldhand.models.memory import Memory
from oldhand.models.reflection import Reflection
from oldhand.models.review import Proposal, State
from oldhand.models.trace import Trace
from oldhand.store.index.ranking import Hit
from oldhand.store.journal.changelog import LoggedRun
from oldhand.store.journal.ledger import HoldKind
from oldhand.tools import curate, recall, review, transfer
from oldhand.tools.forget import Forgotten

Count = Annotated[int, Field(ge=0, le=2**53)]


@dataclass(frozen=True)
class Details:
    memory: Memory
    findings: list[Finding]
    sayings: list[Saying]
    verdicts: list[Assessment]
    record: Record
    sessions_told: int
    held: str
    cues: Cues | None = None


@dataclass(frozen=True)
class Branch:
    sizes: dict[str, int]
    memories: list[Memory]


@dataclass(frozen=True)
class Reasons:
    session: str | None
    passes: list[Trace]
    names: dict[str, str]
    """Of the memories that the passes mention, by key."""


@dataclass(frozen=True)
class RunSummary:
    id: int
    time: datetime
    cause: str
    changes: list[tuple[str, str]]
    """Each file once: what was first done to it, and its name."""
    diff: str


@dataclass(frozen=True)
class Audit:
    problems: list[tuple[str, list[str], str]]
    changed: int
    proposals: int

    @classmethod
    def of(
        cls, engine: Engine, problems: Sequence[tuple[str, list[str], str]], done: Reflection
    ) -> Self:
        changed = len(done.created) + len(done.revised) + len(done.retired)
        plain = [(kind, names, detail) for kind, names, detail in problems]
        return cls(plain, changed, len(engine.store.proposals.in_state("open")))


@operation()
def memories(engine: Engine) -> list[Memory]:
    return list(engine.store.memories)


@operation()
def holds(engine: Engine) -> dict[str, dict[str, str]]:
    """For the key of each memory that is held back: why, by the kind of hold."""
    ledger, by_key = engine.store.ledger, engine.store.index.catalog.by_key
    keys = {key for kind in get_args(HoldKind) for key in ledger.held(kind) if key in by_key}
    return {
        key: {kind: why for kind, (why, _) in found.items()}
        for key in keys
        if (found := ledger.holds(by_key[key]))
    }


@operation()
def search(engine: Engine, query: str, limit: Count, depth: recall.Depth) -> list[Hit]:
    return recall.at_depth(depth, engine.store, query, limit)


@operation()
def use_tool(engine: Engine, depth: recall.Depth, query: str, limit: Count) -> str:
    return found_by_tool(engine, depth, query, limit)[0]


@operation()
def found_by_tool(
    engine: Engine, depth: recall.Depth, query: str, limit: Count
) -> tuple[str, list[Memory]]:
    """Its answer, and the memories in that."""
    from oldhand.tools import toolbox

    text, hits = toolbox.call(toolbox.recall_tools(engine.store)[depth], query, limit)
    return text, [hit.memory for hit in hits]


@operation()
def branch(engine: Engine, topic: str) -> Branch:
    found = engine.store.index.topics.find(topic)
    if found is None:
        raise OldhandError(f"there is no topic {topic!r}; `oldhand topics` lists the top ones")
    return Branch({child.name: len(child.members) for child in found.children}, found.memories)


@operation()
def details(engine: Engine, name: str) -> Details:
    store, memory = engine.store, recall.named(engine.store, name)
    return Details(
        memory,
        store.evidence.findings(memory.key),
        store.evidence.sayings(memory.key),
        store.evidence.assessments(memory.key),
        store.evidence.record(memory.key),
        store.injections.sessions_told(memory.key),
        store.ledger.why_held(memory),
        memory.cues,
    )


@operation(writes=True)
def remember(engine: Engine, text: str, kind: str, wishes: curate.Wishes) -> Memory:
    return curate.remember(engine.store, text, kind, wishes)


@operation(writes=True)
def forget(engine: Engine, names: Sequence[str], everywhere: bool) -> Forgotten:
    return engine.forget(names, everywhere=everywhere)


@operation(writes=True)
def forget_sessions(engine: Engine, sessions: Sequence[str]) -> Forgotten:
    """Their events, and their summaries."""
    return engine.forget((), sessions=sessions)


@operation(writes=True)
def check_store(engine: Engine) -> list[str]:
    """Returns the names of the memories that were merged into others or replaced."""
    return [memory.name for memory in engine.check_store().retired]


@operation(writes=True)  # it quotes sessions, which a read-only token may not see
def reasons(engine: Engine, subject: str, session: str | None) -> Reasons:
    """`subject` is a session's name, or else a request to try."""
    store, by_key = engine.store, engine.store.index.catalog.by_key
    found = store.journal.find(subject if session is None else session)
    if found is None and (session is not None or not subject):
        which = f"no session is called {session!r}" if session else "there are no sessions yet"
        raise OldhandError(f"{which}; to try a request: oldhand why REQUEST")
    passes = store.injections.traces(found) if found else engine.explain(subject)
    keys = {memory.key for trace in passes for memory in trace.memories}
    return Reasons(found, passes, {key: by_key[key].name for key in keys if key in by_key})


@operation()
def proposals(engine: Engine, state: State) -> list[tuple[Proposal, str]]:
    return review.pending(engine.store, state)


@operation(writes=True)
def decide(engine: Engine, number: Count, accepts: bool) -> Proposal:
    return (review.accept if accepts else review.reject)(engine.store, number)


@operation()
def runs(engine: Engine, number: Count | None, limit: Count) -> list[RunSummary]:
    """The latest, or one with its diff."""
    if number is None:
        return [_summary(run, "") for run in engine.store.changes.runs(limit)]
    if (run := engine.store.changes.run(number)) is None:
        raise OldhandError(f"there is no run {number}")
    return [_summary(run, review.diff(run.changes))]


@operation(writes=True)
def undo(engine: Engine, number: Count | None) -> RunSummary:
    return _summary(review.undo(engine.store, number), "")


@operation(writes=True)
def audit(engine: Engine, fix: bool) -> Audit:
    return Audit.of(engine, *engine.audit((), fix=fix))


@operation()
def figures(engine: Engine, days: Annotated[int, Field(ge=1, le=MAX_DAYS)] | None) -> Report:
    return report(engine, days)


@operation()
def bundle(engine: Engine) -> transfer.Bundle:
    return transfer.pack(engine.store)


def _summary(run: LoggedRun, diff: str) -> RunSummary:
    first = {
        change.file: change.action for change in reversed(run.changes) if change.action != "list"
    }
    changes: list[tuple[str, str]] = [(a, file.name) for file, a in reversed(first.items())]
    return RunSummary(run.id, run.time, run.cause, changes, diff)
