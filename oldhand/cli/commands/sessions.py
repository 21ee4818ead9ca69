"""`ingest` and `reflect`."""

import json
import logging
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from oldhand.cli.output import comparing, fields, print_json, with_progress
from oldhand.cli.projects import Router, opened, take_in_spool
from oldhand.errors import OldhandError
from oldhand.harnesses import stream
from oldhand.models.injection import Injection
from oldhand.models.reflection import Reflection
from oldhand.service import Service
from oldhand.text.counting import count

_CHANGES = {"new": "created", "revised": "revised", "retired": "retired"}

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
            service = router.service_for(item)
            injection = service.observe(item)
            # Before answering, so that a caller who has the answer also has the lessons.
            if reflect_at_end and item.kind == "session_end":
                due = [name for name in service.due() if name == item.session]
                # A model that fails has been warned of, and the local judge has stood in.
                status |= len(service.reflect(due, awaits_team=True).sessions) < len(due)
            _answer(_reply(injection))
        status |= not all([service.hand_in() for service in router.services])  # noqa: C419 - each one
    return status


def reflect(directory: Path | None, dry_run: bool, again: bool, yes: bool, as_json: bool) -> int:
    take_in_spool()
    with opened(directory) as service:
        if again and not _may_read_again(service, yes):
            return 1
        if again and not dry_run:
            service.store.journal.mark_unread_by_model()
            service.store.ledger.check_again()
        due = service.store.journal.latest(-1) if again else service.due()
        names = with_progress(due, "sessions", len(due))
        if dry_run:
            report = service.rehearse(names, again=again)
        else:
            report = service.reflect_and_check(names, comparing)
            if proposed := service.propose_rules():
                report = replace(report, proposed=(*report.proposed, *proposed))
        is_connected = service.link is not None
        unfinished = len(set(service.due(also_under_way=True)) - set(due))
    if as_json:
        changes = {name: list(map(fields, getattr(report, name))) for name in _CHANGES.values()}
        print_json({"dry_run": dry_run, **vars(report), **changes})
    else:
        _print_reflection(report, dry_run, unfinished)
        if is_connected:
            print("That is on this machine. For what the team's server learned: oldhand log")
    return 1 if report.problems else 0


def _may_read_again(service: Service, yes: bool) -> bool:
    from oldhand.cli.model import confirm_spend, estimate

    if service.settings.model is None:
        raise OldhandError("--again lets a model reread old sessions, and no model is set")
    journal = service.store.journal
    tokens = estimate(
        service.settings, service.engine.rules, map(journal.events, journal.latest(-1))
    )
    # Typing --again is consent; the question only guards against a surprising sum.
    return confirm_spend(service.settings, tokens, yes or not sys.stdin.isatty())


def _print_reflection(report: Reflection, dry_run: bool, unfinished: int) -> None:
    if report.diff:
        print(f"{report.diff}\n")
    changes = {label: getattr(report, name) for label, name in _CHANGES.items()}
    for label, memories in changes.items():
        for memory in memories:
            print(f"{label} {memory.type} {memory.name}: {memory.description}")
    for line in report.held_back:
        print(f"held back {line}")
    for line in report.proposed:
        print(f"for review: {line}")
    totals = ", ".join(f"{len(memories)} {label}" for label, memories in changes.items())
    print(f"Reflected on {count(len(report.sessions), 'session')}: {totals}.")
    if report.rules:
        print(f"Rules loaded: {', '.join(report.rules)}.")
    if unfinished:
        print(f"Left for later: {count(unfinished, 'session')} still under way.")
    if dry_run:
        print("This was a dry run: nothing was changed.")


def _reply(injection: Injection) -> dict[str, object]:
    memories = [
        {"name": m.name, "type": m.type, "file": m.file and str(m.file)} for m in injection.memories
    ]
    reply = {"session": injection.session, "memories": memories, "context": injection.context}
    seldom = {"hold": injection.hold, "checks": list(injection.checks)}
    return {**reply, **{name: value for name, value in seldom.items() if value}}


def _answer(reply: dict[str, object]) -> None:
    print(json.dumps(reply), flush=True)
