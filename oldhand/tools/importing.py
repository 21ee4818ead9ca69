"""Keep copies of other tools' memories in step with their originals."""

import os
import re
from collections.abc import Mapping

from oldhand.models.memory import IMPORTED, IMPORTED_FROM, Memory
from oldhand.store.store import Store
from oldhand.text.terms import slug
from oldhand.tools.update import Editor, editing, stable_id

_CAUSE = "import"


def follow(
    store: Store, originals: Mapping[str, Memory | None]
) -> tuple[list[Memory], list[Memory]]:
    """Each original is under a lasting key; None stands for one that was withdrawn.

    Returns the copies that are new or changed, and those retired. A copy follows its original
    until anything else changes it.
    """
    wanted = {_identity(key): memory for key, memory in originals.items()}
    imported, retired = [], []
    with editing(store, _CAUSE) as editor:
        for copy in [m for m in editor.memories if m.is_imported]:
            is_gone = wanted[copy.id] is None if copy.id in wanted else _was_deleted(copy, store)
            if not (is_gone or copy.id in wanted) or not _is_untouched(copy, editor, store):
                continue
            if is_gone:
                editor.retire(copy)
                retired.append(copy)
            elif (new := wanted[copy.id]) and (revised := editor.revise(copy, new)) is not copy:
                imported.append(revised)
        present = editor.memories
        known, ids = {_substance(memory) for memory in present}, {memory.id for memory in present}
        twins: dict[object, list[Memory]] = {}
        for identity, new in wanted.items():
            if new and _substance(new) not in known:
                copy = new.model_copy(update={"id": identity})
                twins.setdefault(_substance(new), []).append(copy)
        for same in twins.values():
            if not any(m.id in ids or _was_removed_by_others(m.id, store) for m in same):
                imported.append(editor.create(_as_one(same)))
    return imported, retired


def as_name(words: str) -> str:
    return re.sub(r"\W+", "-", words.lower()).strip("-")[:56]


def _identity(key: str) -> str:
    return IMPORTED + stable_id("import", key)


def _substance(memory: Memory) -> object:
    return memory.body or memory.description, memory.triggers, memory.always


def _as_one(same: list[Memory]) -> Memory:
    """A team often keeps one rule in several clients' formats."""
    origins = dict.fromkeys(origin for memory in same for origin in memory.origins)
    name = as_name(same[0].name) or slug(same[0].description)
    return same[0].model_copy(update={"name": name, "source": IMPORTED_FROM + ", ".join(origins)})


def _was_deleted(copy: Memory, store: Store) -> bool:
    """Known only of a file of the project, whose key is its path."""
    paths = (path for path in copy.origins if _identity(path) == copy.id)
    return any(not os.path.lexists(store.project.root / path) for path in paths)


def _is_untouched(copy: Memory, editor: Editor, store: Store) -> bool:
    return editor.is_ours(copy) and _last_cause(copy.id, store) == _CAUSE


def _was_removed_by_others(identity: str, store: Store) -> bool:
    """Forgotten, retired, merged or deleted by hand. An import that was undone may be repeated."""
    if store.evidence.was_forgotten(identity) or store.changes.last_written(identity):
        return True
    return _last_cause(identity, store).partition(" ")[0] not in ("", _CAUSE, "undo")


def _last_cause(identity: str, store: Store) -> str:
    return next((run.cause for run in store.changes.runs(1, identity)), "")
