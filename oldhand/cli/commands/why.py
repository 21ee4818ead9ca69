"""`why`."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from oldhand.cli.output import print_json
from oldhand.cli.projects import opened, take_in_spool
from oldhand.models.trace import Trace


def run(directory: Path | None, subject: str, session: str | None, as_json: bool) -> None:
    take_in_spool()
    with opened(directory) as service:
        reasons = service.reasons(subject, session)
    found, traces, names = reasons.session, reasons.passes, reasons.names
    if as_json:
        print_json({"session": found, "passes": [_fields(trace, names) for trace in traces]})
        return
    print(f"Session {found}" if found else "A new session with this request")
    print("\n".join(_lines(traces, names)) or "No event raised attention or met a trigger.")


def _fields(trace: Trace, names: Mapping[str, str]) -> dict[str, object]:
    memories = [
        {"name": _name(memory.key, names), **memory.model_dump(exclude={"key"})}
        for memory in trace.memories
    ]
    return {**trace.model_dump(), "memories": memories}


def _lines(traces: Sequence[Trace], names: Mapping[str, str]) -> Iterator[str]:
    for trace in traces:
        yield f"\n#{trace.number} {trace.kind}: {trace.about}  [{trace.judge}]"
        yield from (f"  attention  {item}" for item in trace.attention)
        yield from (f"  no search  {item}" for item in trace.short_circuited)
        yield from (f"  tool       {search}" for search in trace.tools)
        for memory in sorted(trace.memories, key=lambda memory: not memory.injected):
            label = "INJECTED" if memory.injected else "left out"
            yield f"  {label}   {_name(memory.key, names)} ({memory.cue}): {memory.why}"


def _name(key: str, names: Mapping[str, str]) -> str:
    return names.get(key, "(a memory that is gone)")
