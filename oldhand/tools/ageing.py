"""Keep a project's task summaries to a number, since every session adds one."""

from oldhand.store.store import Store
from oldhand.tools.update import editing

_IN_A_RUN = 200
"""Others wait while a run holds the project."""


def retire_oldest_tasks(store: Store, keep: int) -> None:
    """One that a person has edited or shared stays."""
    written = {m.key: m.file.stat().st_mtime for m in store.memories if m.type == "task" and m.file}
    old = sorted(written, key=written.__getitem__)[:-keep]
    for first in range(0, len(old), _IN_A_RUN):
        with editing(store, "max_tasks") as editor:
            found = filter(None, map(editor.find, old[first : first + _IN_A_RUN]))
            for memory in [memory for memory in found if editor.is_ours(memory)]:
                editor.retire(memory)
