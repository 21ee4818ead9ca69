"""What the page shows and does, as operations: for a connected project, the server answers."""

from dataclasses import asdict
from typing import Any

from oldhand.engine.core import Engine
from oldhand.engine.operations import Count
from oldhand.engine.registry import operation
from oldhand.engine.stats.waiting import waiting
from oldhand.ui import changes, editing, memories, sessions


@operation()
def page_open_proposals(engine: Engine) -> int:
    return len(engine.store.proposals.in_state("open"))


@operation()
def page_memories(engine: Engine, query: str, topic: str, limit: Count) -> Any:
    return memories.listing(engine.store, query, topic, limit)


@operation()
def page_topics(engine: Engine, topic: str) -> Any:
    return memories.subtopics(engine.store, topic)


@operation()
def page_memory(engine: Engine, ref: str) -> Any:
    return memories.details(engine.store, ref, engine.rules)


@operation(writes=True)
def page_save(engine: Engine, ref: str, version: str, text: str) -> Any:
    return editing.save(engine.store, ref, version, text)


@operation(writes=True)
def page_retire(engine: Engine, ref: str, version: str) -> Any:
    return editing.retire(engine.store, ref, version)


# A session's words are for those who may add sessions, so a read-only token is refused.
@operation(writes=True)
def page_sessions(engine: Engine, limit: Count, query: str = "") -> Any:
    return sessions.listing(engine.store, limit, query)


@operation(writes=True)
def page_timeline(engine: Engine, name: str, start: Count, only_injections: bool) -> Any:
    return sessions.timeline(engine.store, name, start, only_injections=only_injections)


@operation(writes=True)
def page_event(engine: Engine, name: str, number: Count) -> Any:
    return engine.store.figures.event(name, number)


@operation()
def page_review(engine: Engine, limit: Count) -> Any:
    return {**changes.to_review(engine.store, limit), "for_a_model": asdict(waiting(engine))}


@operation()
def page_review_stamp(engine: Engine) -> list[int]:
    return [*changes.stamp(engine.store), *engine.store.figures.unread_by_model()]


@operation()
def page_run(engine: Engine, number: Count) -> str:
    return changes.diff_of(engine.store, number)
