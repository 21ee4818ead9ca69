"""The end of `setup`: offer to learn from the project's past, and show the best of it."""

import shutil
import textwrap
from pathlib import Path

from oldhand.cli.asking import ask, say
from oldhand.cli.commands import history
from oldhand.cli.projects import opened, take_in_spool
from oldhand.engine import backfill as past
from oldhand.models.chat import advice_of
from oldhand.service import Service
from oldhand.store.project import find_checkout
from oldhand.text.counting import count

_SHOWN = 5
_LONGEST = 240


def offer(directory: Path) -> bool:
    """False if there may be a past that is still to be read."""
    root, git_folder = find_checkout(directory)
    if root == git_folder:  # perhaps the home folder, which is no project
        return False
    found = history.own(root)
    if not (found.transcripts or found.memory_files):
        print(f"\n{root.name} has no earlier sessions. oldhand will learn from the next one.")
        return not found.problems
    take_in_spool()
    with opened(root) as service:
        if not _has_news(service, found):
            print(f"\nThe earlier sessions of {root.name} have all been read.")
            return True
        say(f"\nFound {history.amount(found)} of {root.name}.")
        if service.link:
            say("This project is connected, so its sessions would go to the team's server.")
        try:
            if not ask("Learn from them now?", default=not service.link):
                return False
            result = history.learn(service, found, yes=False)
        except KeyboardInterrupt:
            say("\nStopped. The hooks are in place, and `oldhand backfill` goes on from here.")
            raise
        _print_best(service, result)
    return True


def _has_news(service: Service, found: past.History) -> bool:
    has_imported = any(memory.id and not memory.is_learned for memory in service.store.memories)
    is_to_import = bool(found.memory_files) and not has_imported
    return is_to_import or any(past.unread_sessions(service.engine, found))


def _print_best(service: Service, result: past.Backfill) -> None:
    """Those that most sessions back. One that is held back is no advice yet."""
    held, backing = service.held_back(), service.store.evidence.backing
    new = [m for m in (*result.learned, *result.imported) if m.type != "task" and m.key not in held]
    read = f"\nRead {count(result.sessions, 'session')}"
    if not new:
        print(f"{read}." if service.link else f"{read}, and found nothing certain enough to keep.")
        return
    new.sort(key=lambda memory: (-backing(memory.key), not memory.is_rule, memory.name))
    best = f". The {_SHOWN} with the most evidence" if len(new) > _SHOWN else ""
    print(f"{read}, and kept {count(len(new), 'memory', 'memories')}{best}:")
    width = min(shutil.get_terminal_size().columns, 100)
    for memory in new[:_SHOWN]:
        sessions = backing(memory.key)
        origin = count(sessions, "session") if sessions else "imported"
        lines = textwrap.wrap(
            advice_of(memory, _LONGEST), max(width - 4, 20), break_on_hyphens=False
        )
        print("  - " + "\n    ".join([*lines, f"[{memory.type} {memory.name}, {origin}]"]))
