"""`backfill` and `init`."""

import logging
import os
from dataclasses import replace
from pathlib import Path

from oldhand.cli.asking import ask, on_terminal
from oldhand.cli.model import confirm_spend, estimate
from oldhand.cli.output import fields, print_json, with_progress
from oldhand.cli.projects import (
    client_environment,
    opened,
    take_in_spool,
)
from oldhand.engine import backfill as past
from oldhand.service import Service
from oldhand.store.files import contents
from oldhand.text.counting import count

_NICENESS = 10
_MEMORY_LISTS = ("learned", "imported")

_log = logging.getLogger(__name__)


def backfill(directory: Path | None, paths: list[Path], yes: bool, as_json: bool) -> int:
    found = past.named_history(paths) if paths else own(directory)
    return _learn_and_report(directory, found, yes, as_json)


def init(
    directory: Path | None, share: bool | None, wants_backfill: bool | None, seed: bool
) -> int:
    with opened(directory) as service:
        project = service.project
        folder = project.sharing_folder
        if folder.is_dir():
            inside = [m for m in service.store.memories if m.file and folder in m.file.parents]
            print(f"Using {folder}, which holds {count(len(inside), 'memory', 'memories')}.")
        else:
            contents.update(folder, [])
            print(f"Created {folder} for the team's memories.")
        if share is not None:
            project.set_shares_by_default(share)
        if project.shares_by_default:
            print("New memories are written there, except those about you or this machine.")
        else:
            print("What oldhand learns stays private until you `oldhand share` it.")
        for memory in service.seed() if seed else ():
            print(f"learned {memory.type} {memory.name}: {memory.description}")
    found = past.History() if wants_backfill is False else own(directory)
    if not (found.transcripts or found.memory_files):
        return 0
    print(f"Found {amount(found)} from earlier sessions in this project.")
    if wants_backfill or (on_terminal() and ask("Learn from them now?", default=True)):
        return _learn_and_report(directory, found, yes=False, as_json=False)
    print("To learn from them: oldhand backfill")
    return 0


def own(directory: Path | None) -> past.History:
    return past.find_history(directory or Path(), client_environment())


def learn(service: Service, found: past.History, yes: bool) -> past.Backfill:
    """A model is used only if the user agrees to its cost."""
    if hasattr(os, "nice"):
        os.nice(_NICENESS)  # a live session's hooks come first
    if service.settings.model:
        unread = past.unread_sessions(service.engine, found)
        if not confirm_spend(
            service.settings, estimate(service.settings, service.engine.rules, unread), yes
        ):
            service.settings = replace(service.settings, model=None)
    files = with_progress(found.oldest_first(), "transcripts", len(found.transcripts))
    result = service.backfill(found, files)
    if service.link and service.hand_in():
        _log.info("the team's server has the sessions; `oldhand log` shows what it learns")
    return result


def _learn_and_report(directory: Path | None, found: past.History, yes: bool, as_json: bool) -> int:
    take_in_spool()
    with opened(directory) as service:
        result = learn(service, found, yes)
    if as_json:
        memories = {name: list(map(fields, getattr(result, name))) for name in _MEMORY_LISTS}
        print_json({"transcripts": len(found.transcripts), **vars(result), **memories})
    elif found.transcripts or found.memory_files:
        _print_backfill(found, result)
    elif not found.problems:
        print("Found no transcripts of this project. To name some: oldhand backfill PATH")
    return 1 if result.problems else 0


def _print_backfill(found: past.History, result: past.Backfill) -> None:
    notes = [memory for memory in result.learned if memory.type != "task"]
    for label, memories in (("learned", notes), ("imported", result.imported)):
        for memory in memories:
            print(f"{label} {memory.type} {memory.name}: {memory.description}")
    again = f"; {result.already_read:,} held nothing new" if result.already_read else ""
    print(f"Looked at {amount(found)}{again}.")
    tasks = count(len(result.learned) - len(notes), "task summary", "task summaries")
    print(
        f"Read {count(result.sessions, 'session')} ({count(result.events, 'event')}): "
        f"{count(len(notes), 'memory', 'memories')} and {tasks}."
    )


def amount(found: past.History) -> str:
    sizes = {"transcript": len(found.transcripts), "memory file": len(found.memory_files)}
    return " and ".join(count(size, unit) for unit, size in sizes.items() if size)
