"""Let old events go in every project of the data folder, also one that is never opened again."""

import logging
import sqlite3
from collections.abc import Collection
from pathlib import Path

from oldhand.errors import OldhandError
from oldhand.settings import Settings
from oldhand.store.disk import explain
from oldhand.store.journal.erasure import SqliteEraser

_log = logging.getLogger(__name__)


def expire_everywhere(settings: Settings, besides: Collection[Path] = ()) -> None:
    """`besides` are the private folders of projects that are being reflected on."""
    for journal in sorted(settings.home.glob("projects/*/journal.sqlite")):
        try:
            if journal.parent not in besides:
                SqliteEraser(journal.parent).expire(settings.retention_days, also_unread=True)
        except (OldhandError, OSError, sqlite3.Error) as error:
            _log.warning("old events are still in %s: %s", journal, explain(error))
