"""The steps, in order. Add one at the end of its list, and never rename one.

A step imports what it needs when it runs: every command reads these lists.
"""

from collections.abc import Callable

from oldhand.rules.book import RuleBook
from oldhand.store.store import Store
from oldhand.tools.update import Editor


def _sweep_secrets(store: Store, rules: RuleBook) -> None:
    from oldhand.engine.upgrade.sweep import sweep

    sweep(store)


def _hold_unproven(store: Store, editor: Editor, rules: RuleBook) -> None:
    from oldhand.engine.upgrade.unproven import hold_in_project

    hold_in_project(store, editor, rules)


def _prove_lessons(store: Store, rules: RuleBook) -> None:
    from oldhand.engine.upgrade.unproven_lessons import prove_again

    prove_again(store, rules)


def for_all_projects(store: Store, editor: Editor, rules: RuleBook) -> None:
    """Urgent, and taken once for a data folder by whichever project opens first, even a new one."""
    from oldhand.engine.upgrade.unproven import hold_for_user

    hold_for_user(store, editor, rules)


URGENT: dict[str, Callable[[Store, Editor, RuleBook], None]] = {"unproven": _hold_unproven}
"""Taken before anything is told or listed. Each is one run, which commits with the record that it
was taken. A hook may be waiting, so it asks no model."""

SLOW: dict[str, Callable[[Store, RuleBook], None]] = {
    "secrets": _sweep_secrets,
    "lessons": _prove_lessons,
}
"""Taken by the next command or worker, never on a hook's path. One that was interrupted starts
over, so it must bear being repeated."""
