"""Ways to change memories. A judge only proposes; this checks each change and logs it."""

import hashlib
import itertools
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from oldhand.errors import OldhandError
from oldhand.models.memory import Memory
from oldhand.store import memory_file
from oldhand.store.changelog import Action, Change
from oldhand.store.store import Run, Store


def stable_id(*origin: object) -> str:
    """The same origin gives the same id, so a repeated run makes no second memory."""
    return hashlib.sha256(repr(origin).encode()).hexdigest()[:12]


@contextmanager
def editing(store: Store, cause: str, *, dry: bool = False) -> Iterator["Editor"]:
    """All that is done with the editor becomes one entry in the change log, or nothing does."""
    with store.run(cause, dry=dry) as run:
        yield Editor(store, run)


class Editor:
    def __init__(self, store: Store, run: Run) -> None:
        self._store = store
        self.changes = run.changes
        self.afterwards = run.afterwards

    @property
    def memories(self) -> list[Memory]:
        """As they will be once this run's changes are made."""
        by_file = {memory.file: memory for memory in self._store.memories}
        for change in self.changes:
            by_file.pop(change.file, None)
            if change.after is not None:
                by_file[change.file] = change.memory
        return list(by_file.values())

    def create(self, memory: Memory) -> Memory:
        project = self._store.project
        folder = project.user_folder if memory.type == "user" else project.private_folder
        if project.shares_by_default and not memory.why_private:
            folder = project.sharing_folder
        memories = self.memories
        names, files = {m.name for m in memories}, {m.file for m in memories}
        for number in itertools.count(1):
            name = memory.name if number == 1 else f"{memory.name}-{number}"
            file = folder / memory_file.file_name(memory.model_copy(update={"name": name}))
            if name not in names and file not in files and not file.exists():
                break
        return self._write("create", memory.model_copy(update={"name": name}), file)

    def is_ours(self, memory: Memory) -> bool:
        """Whether oldhand wrote the file as it is now, and nobody has edited or shared it."""
        file = _file_of(memory)
        if any(change.file == file for change in self.changes):
            return True
        is_private = file.is_relative_to(self._store.project.private_folder)
        return is_private and self._content(file) == self._store.changes.last_written(memory.key)

    def revise(self, old: Memory, new: Memory) -> Memory:
        """Keeps the name, which people and logs refer to. A person's text is never replaced."""
        new = new.model_copy(update={"name": old.name, "id": old.id, "source": old.source})
        if not self.is_ours(old) or memory_file.render(new) == self._content(_file_of(old)):
            return old
        return self._write("revise", new, _file_of(old))

    def merge(self, kept: Memory, absorbed: Memory) -> None:
        self._store.evidence.move(absorbed.key, kept.key)
        self.afterwards.append(lambda: self._store.injections.move(absorbed.key, kept.key))
        self._remove("retire", absorbed)

    def share(self, memory: Memory) -> Memory:
        """Move the file, byte for byte, into the checkout."""
        source = _file_of(memory)
        target = self._store.project.sharing_folder / source.name
        if target.exists() or any(change.file == target for change in self.changes):
            raise OldhandError(f"{target} already exists; rename one of the two")
        shared = memory.model_copy(update={"file": target})
        self.changes.append(Change("share", shared, target, None, self._content(source)))
        self._remove("share", memory)
        return shared

    def forget(self, memory: Memory, symptoms: Iterable[str]) -> None:
        """Neither it nor another lesson with one of these symptoms will be learned again."""
        self._store.evidence.erase(memory.key, [memory.key, *symptoms])
        self.afterwards.append(lambda: self._store.injections.erase(memory.key))
        self._remove("forget", memory)

    def _write(self, action: Action, memory: Memory, file: Path) -> Memory:
        # Reading it back redacts it, and proves that the file will say what was meant.
        checked = memory_file.parse(memory_file.render(memory), file)
        content = memory_file.render(checked)
        self.changes.append(Change(action, checked, file, self._content(file), content))
        return checked

    def _remove(self, action: Action, memory: Memory) -> None:
        file = _file_of(memory)
        self.changes.append(Change(action, memory, file, self._content(file), None))

    def _content(self, file: Path) -> bytes | None:
        for change in reversed(self.changes):
            if change.file == file:
                return change.after
        return file.read_bytes() if file.is_file() else None


def _file_of(memory: Memory) -> Path:
    assert memory.file, "only stored memories can be changed"
    return memory.file
