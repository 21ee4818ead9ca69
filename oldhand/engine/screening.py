"""Apply the user's privacy choices to events, before they are recorded."""

import functools
import logging
from pathlib import Path

from oldhand.errors import OldhandError
from oldhand.ignored_files import IgnoredFiles
from oldhand.models.event import Event
from oldhand.privacy import Privacy
from oldhand.store.files.folders import stamp_of

_log = logging.getLogger(__name__)


def choices(home: Path) -> Privacy:
    return _load(home, stamp_of(f"{home}/privacy.json"))


def is_off(home: Path, root: Path) -> bool:
    """Whether nothing is to be recorded or recalled in this project just now."""
    privacy = choices(home)
    return bool(privacy.paused_since) or privacy.ignores_folder(root)


def screened(event: Event, home: Path, root: Path) -> Event | None:
    """None if it is not to be recorded. Otherwise it loses the lines of ignored files."""
    privacy, folder = choices(home), event.cwd or str(root)
    if event.time and privacy.was_paused_at(event.time.timestamp()):
        return None
    if not privacy.ignored:
        return event
    if privacy.ignores_folder(root) or privacy.ignores_folder(event.cwd):
        return None
    files = _ignored_files(home, stamp_of(f"{home}/privacy.json"), root)
    is_named = files.are_named_by(event.command, event.files, folder)
    files.look(folder)
    if is_named:
        return None
    return event.model_copy(
        update={
            "output": files.screened_output(event.output, folder),
            "text": files.screened_words(event.text),
            "added": files.screened_words(event.added),
            "command": files.screened_command(event.command),
        }
    )


@functools.lru_cache(maxsize=16)
def _ignored_files(home: Path, _stamp: str, root: Path) -> IgnoredFiles:
    return IgnoredFiles(choices(home), str(root))


@functools.lru_cache(maxsize=8)
def _load(home: Path, _stamp: str) -> Privacy:
    try:
        privacy = Privacy.load(home)
    except ValueError as error:
        raise OldhandError(str(error)) from None
    if privacy.paused_since:
        _log.warning("paused: nothing is recorded or recalled until `oldhand resume`")
    return privacy
