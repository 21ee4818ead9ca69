"""Read the folders of rule files into a book."""

import functools
import logging
from collections.abc import Mapping
from pathlib import Path

from oldhand.errors import OldhandError
from oldhand.rules import files
from oldhand.rules.book import RuleBook
from oldhand.rules.files import Origin
from oldhand.store.files.folders import stamp_of

_MAX_FILES = 100

_log = logging.getLogger(__name__)


def from_folders(folders: Mapping[Origin, Path]) -> RuleBook:
    """The same book for as long as no file in them changes."""
    found = (
        (path, origin, stamp_of(str(path)))
        for origin, folder in folders.items()
        if folder.is_dir()
        for path in sorted(folder.iterdir())[:_MAX_FILES]
        if path.suffix.lower() == ".md" and path.stem.lower() != "readme"
    )
    return _book_of(tuple(found))


@functools.lru_cache(maxsize=32)
def _book_of(found: tuple[tuple[Path, Origin, str], ...]) -> RuleBook:
    added, problems = [], []
    for path, origin, _ in found:
        try:
            added.append(files.read(path, origin))
        except OldhandError as error:
            problems.append(str(error))
    book = RuleBook(added, problems)
    for problem in (*book.problems, *book.warnings):
        _log.warning("%s (ignored)", problem)
    return book
