"""`pause`, `resume`, `ignore`, `export` and `import`."""

import copy
import logging
import os
import sys
from collections.abc import Iterable
from pathlib import Path

from oldhand.cli.projects import opened, take_in_spool
from oldhand.engine.screening import choices
from oldhand.errors import OldhandError
from oldhand.privacy import LONGEST_PATH, Privacy
from oldhand.settings import find_home
from oldhand.text.counting import count

_log = logging.getLogger(__name__)


def set_paused(is_paused: bool) -> None:
    privacy = _choices()
    if is_paused:
        privacy.pause()
    else:
        privacy.resume()
    privacy.save(find_home())
    print("Paused until `oldhand resume`." if is_paused else "Recording and recalling again.")


def ignore(directory: Path | None, paths: list[str], remove: bool) -> None:
    privacy = _choices()
    for path in paths:
        if len(path) > LONGEST_PATH:
            raise OldhandError(f"a path may have at most {LONGEST_PATH:,} characters")
        there = (directory or Path()) / Path(path).expanduser()
        is_place = there.exists() or path.startswith(("/", "~", "./", "../"))
        pattern = str(there.resolve()) if is_place else path
        listed = [entry for entry in privacy.ignored if entry in (path, pattern)]
        if remove and not listed:
            raise OldhandError(f"{path} is not ignored; `oldhand ignore` lists what is")
        if remove:
            privacy.ignored.remove(listed[0])
        elif not listed and path.strip():
            privacy.ignored.append(pattern)
    if paths:
        privacy.save(find_home())
    print("\n".join(f"ignored: {entry}" for entry in privacy.ignored) or "Nothing is ignored.")


def export(directory: Path | None, file: Path | None, events: bool) -> None:
    take_in_spool()
    with opened(directory) as service:
        journal = service.store.journal
        if events:
            every = (event for name in journal.latest(-1) for event in journal.events(name))
            _write((event.model_dump_json(exclude_defaults=True) for event in every), file)
        else:
            bundle = service.export()
            _write([bundle.model_dump_json(indent=1)], file)
            _log.info("exported %s", count(len(bundle.memories), "memory", "memories"))


def import_memories(directory: Path | None, file: Path) -> int:
    content = sys.stdin.buffer.read() if file == Path("-") else file.read_bytes()
    with opened(directory) as service:
        added, problems = service.import_bundle(content, file)
    for problem in problems:
        _log.warning("%s", problem)
    print(f"Imported {count(len(added), 'memory', 'memories')}.")
    return 1 if problems else 0


def _choices() -> Privacy:
    logging.getLogger("oldhand.engine.screening").setLevel(logging.ERROR)  # we are about to say so
    return copy.deepcopy(choices(find_home()))


def _write(lines: Iterable[str], file: Path | None) -> None:
    encoded = (f"{line}\n".encode() for line in lines)
    if file is None or file == Path("-"):
        sys.stdout.buffer.writelines(encoded)
        return
    with os.fdopen(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as written:
        written.writelines(encoded)
