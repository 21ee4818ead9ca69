"""`why`."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from oldhand.cli.output import print_json
from oldhand.cli.projects import opened, take_in_spool
from oldhand.errors import OldhandError
from oldhand.models.memory import Memory
from oldhand.models.trace import Trace


def run(directory: Path | None, subject: str, session: str | None, as_json: bool) -> None:
    take_in_spool()
    with opened(directory) as engine:
        store = engine.store
        found = store.journal.find(subject if session is None else session)
        if found is None and (session is not None or not subject):
            which = f"no session is called {session!r}" if session else "there are no sessions yet"
            raise OldhandError(f"{which}; to try a request: oldhand why REQUEST")
        traces = store.injections.traces(found) if found else engine.explain(subject)
        by_key = store.index.catalog.by_key
    if as_json:
        print_json({"session": found, "passes": [_fields(trace, by_key) for trace in traces]})
        return
    print(f"Session {found}" if found else "A new session with this request")
    print("\n".join(_lines(traces, by_key)) or "No event raised attention or met a trigger.")


def _fields(trace: Trace, by_key: Mapping[str, Memory]) -> dict[str, object]:
    memories = [
        {"name": _name(memory.key, by_key), **memory.model_dump(exclude={"key"})}
        for memory in trace.memories
    ]
    return {**trace.model_dump(), "memories": memories}


def _lines(traces: Sequence[Trace], by_key: Mapping[str, Memory]) -> Iterator[str]:
    for trace in traces:
        yield f"\n#{trace.number} {trace.kind}: {trace.about}  [{trace.judge}]"
        yield from (f"  attention  {item}" for item in trace.attention)
        yield from (f"  no search  {item} (known, or too low)" for item in trace.short_circuited)
        yield from (f"  tool       {search}" for search in trace.tools)
        for memory in sorted(trace.memories, key=lambda memory: not memory.injected):
            label = "INJECTED" if memory.injected else "left out"
            yield f"  {label}   {_name(memory.key, by_key)} ({memory.cue}): {memory.why}"


def _name(key: str, by_key: Mapping[str, Memory]) -> str:
    return by_key[key].name if key in by_key else "(a memory that is gone)"
