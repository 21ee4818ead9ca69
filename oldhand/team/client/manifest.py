"""`.server.json`: what a memory folder and the server last agreed on.

It is committed with the folder, so that any clone can tell an edit from a file that is only old.
"""

import functools
import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from oldhand.errors import OldhandError
from oldhand.store.disk import read_plain
from oldhand.store.files.folders import stamp_of

NAME = ".server.json"
_FORMAT = 1
_MAX_BYTES = 20_000_000


def read(folder: Path) -> dict[str, str]:
    """Each memory's key, with its file's digest. Do not change the result."""
    return _read(folder / NAME, stamp_of(f"{folder}/{NAME}"))


class Copies:
    """The keys of the files in these folders that were pushed or pulled."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders = folders

    def __contains__(self, key: object) -> bool:
        for folder in self._folders:
            with suppress(OldhandError):  # `push` and `pull` say what is wrong with it
                if key in read(folder):
                    return True
        return False


def render(digests: dict[str, str]) -> bytes:
    fields = {"format": _FORMAT, "memories": dict(sorted(digests.items()))}
    return f"{json.dumps(fields, indent=1, ensure_ascii=False)}\n".encode()


@functools.lru_cache(maxsize=16)
def _read(file: Path, stamp: str) -> dict[str, str]:
    if not stamp:
        return {}
    try:
        fields = json.loads(read_plain(file, _MAX_BYTES))
        if fields["format"] != _FORMAT:
            raise OldhandError(f"{file} has a format that needs a newer oldhand")
        digests = {key: str(digest) for key, digest in fields["memories"].items()}
        render(digests)
    except (AttributeError, KeyError, OSError, RecursionError, TypeError, ValueError) as error:
        raise OldhandError(
            f"{file} cannot be read ({error}). After a merge conflict take either side, or delete "
            "it: edits that can then not be placed go to review"
        ) from None
    return digests
