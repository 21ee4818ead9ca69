"""The steps, in order. Add one at the end of its list, and never rename one.

A step imports what it needs when it runs: every command reads these lists.
"""

from collections.abc import Callable

from oldhand.store.store import Store
from oldhand.tools.update import Editor


def _sweep_secrets(store: Store) -> None:
    from oldhand.upgrade.sweep import sweep

    sweep(store)


URGENT: dict[str, Callable[[Store, Editor], None]] = {}
"""Taken before anything is told or listed, with the project's rules in force. Each is one run,
which commits with the record that it was taken. A hook may be waiting, so it asks no model."""

SLOW: dict[str, Callable[[Store], None]] = {"secrets": _sweep_secrets}
"""Taken by the next command or worker, never on a hook's path. One that was interrupted starts
over, so it must bear being repeated."""
