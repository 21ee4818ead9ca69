"""`ingest` and `reflect`."""

import json
import logging
import sys
from contextlib import closing
from pathlib import Path

from oldhand import stream
from oldhand.cli.output import count, fields, print_json, with_progress
from oldhand.cli.projects import Router, opened, take_in_spool
from oldhand.models.injection import Injection
from oldhand.models.reflection import Reflection

_log = logging.getLogger(__name__)


def ingest(directory: Path | None, paths: list[Path], reflect_at_end: bool) -> int:
    items = (item for file in stream.event_files(paths) for item in stream.read_file(file))
    status = 0
    with closing(Router(directory)) as router:
        for item in with_progress(items, "events", live=not sys.stdout.isatty()):
            if isinstance(item, stream.BadLine):
                _log.warning("%s", item)
                _answer({"error": item.cause, "line": item.line, "file": item.source})
                status = 1
                continue
            engine = router.engine_for(item)
            injection = engine.observe(item)
            # Before answering, so that a caller who has the answer also has the lessons.
            if reflect_at_end and item.kind == "session_end":
                due = [name for name in engine.due() if name == item.session]
                status |= bool(engine.reflect(due).problems)
            _answer(_reply(injection))
    return status


def reflect(directory: Path | None, dry_run: bool, as_json: bool) -> int:
    take_in_spool()
    with opened(directory) as engine:
        due = engine.due()
        names = with_progress(due, "sessions", len(due))
        report = engine.rehearse(names) if dry_run else engine.reflect(names, check_store=True)
        unfinished = len(set(engine.due(also_under_way=True)) - set(due))
    if as_json:
        print_json(
            {
                "dry_run": dry_run,
                "sessions": report.sessions,
                "created": list(map(fields, report.created)),
                "revised": list(map(fields, report.revised)),
                "retired": list(map(fields, report.retired)),
                "rules": report.rules,
                "problems": report.problems,
            }
        )
    else:
        _print_reflection(report, dry_run, unfinished)
    return 1 if report.problems else 0


def _print_reflection(report: Reflection, dry_run: bool, unfinished: int) -> None:
    changes = {"new": report.created, "revised": report.revised, "retired": report.retired}
    for label, memories in changes.items():
        for memory in memories:
            print(f"{label} {memory.type} {memory.name}: {memory.description}")
    totals = ", ".join(f"{len(memories)} {label}" for label, memories in changes.items())
    print(f"Reflected on {count(len(report.sessions), 'session')}: {totals}.")
    if unfinished:
        print(f"Left for later: {count(unfinished, 'session')} still under way.")
    if dry_run:
        print("This was a dry run: nothing was changed.")


def _reply(injection: Injection) -> dict[str, object]:
    memories = [{"name": m.name, "type": m.type, "file": str(m.file)} for m in injection.memories]
    reply = {"session": injection.session, "memories": memories, "context": injection.context}
    return {**reply, "hold": True} if injection.hold else dict(reply)


def _answer(reply: dict[str, object]) -> None:
    print(json.dumps(reply), flush=True)
