"""What `--remove` cannot tell from the files themselves.

It holds no copy of anyone's settings, because those often hold keys.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from oldhand.errors import OldhandError
from oldhand.store.disk import make_private_folder, write_atomically

_FORMAT = 1
_log = logging.getLogger(__name__)


class Original(BaseModel):
    """A file before oldhand's first change to it."""

    existed: bool = False
    blank: str | None = None
    """Its text, if that was only white space."""
    empty: dict[str, str] = {}
    """The containers that we were the first to fill, as they were written."""
    added_fields: list[str] = []
    digest: str = ""
    """Of the text that we wrote, to recognise it after an upgrade has changed the template."""


class _Versioned(BaseModel):
    format: int = _FORMAT


class SetupRecord(_Versioned):
    files: dict[str, Original] = {}
    made_folders: list[str] = []


@contextmanager
def opened(home: Path) -> Iterator[SetupRecord]:
    """One `setup` at a time."""
    make_private_folder(home)
    path = home / "setup.json"
    with FileLock(home / "setup.lock"):
        record = _read(path)
        try:
            yield record
        finally:
            if record.files or record.made_folders:
                write_atomically(path, record.model_dump_json(indent=2).encode())
            else:
                path.unlink(missing_ok=True)


def _read(path: Path) -> SetupRecord:
    try:
        content = path.read_bytes()
        if _Versioned.model_validate_json(content).format > _FORMAT:
            raise OldhandError(f"{path} was written by a newer oldhand; upgrade this one")
        return SetupRecord.model_validate_json(content)
    except FileNotFoundError:
        return SetupRecord()
    except ValidationError:
        _log.warning("%s is damaged; going by the settings alone", path)
        return SetupRecord()
