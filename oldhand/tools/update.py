"""Ways to change memories. This checks each change and logs it."""

import base64
import hashlib
import itertools
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from oldhand.errors import OldhandError
from oldhand.models.memory import Memory
from oldhand.models.review import Proposal, Step
from oldhand.signals.instructions import file_for_lines, line_for, with_line
from oldhand.store.files import memory_file
from oldhand.store.journal.changelog import Action, Change
from oldhand.store.journal.ledger import HoldKind
from oldhand.store.store import Run, Store

_PENDING_COMPARED = 30


def stable_id(*origin: object) -> str:
    """The same origin gives the same id, so a repeated run makes no second memory."""
    return hashlib.sha256(repr(origin).encode()).hexdigest()[:12]


@contextmanager
def editing(store: Store, cause: str, *, dry: bool = False) -> Iterator["Editor"]:
    """All that is done with the editor becomes one entry in the change log, or nothing does."""
    with store.run(cause, dry=dry) as run:
        yield Editor(store, run)


class Editor:
    """It shows the store as it will be once this run's changes are made."""

    def __init__(self, store: Store, run: Run) -> None:
        self._store = store
        self.changes = run.changes
        self.afterwards = run.afterwards
        self.proposed: list[str] = []
        self.held_back: list[str] = []
        self._retired_unasked = 0

    @property
    def memories(self) -> list[Memory]:
        return self._with_changes(self._store.memories)

    @property
    def lessons(self) -> list[Memory]:
        """Those with triggers."""
        cued = self._with_changes(self._store.index.catalog.cued)
        return [m for m in cued if m.type == "lesson" and (m.is_learned or m.triggers)]

    def find(self, key: str) -> Memory | None:
        stored = self._store.index.catalog.by_key.get(key)
        return next(
            (m for m in self._with_changes([stored] if stored else []) if m.key == key), None
        )

    def near(self, text: str, limit: int) -> list[Memory]:
        """Notes like this text, and those just written, which the index has yet to see."""
        found = [hit.memory for hit in self._store.index.search(text, limit, tasks=False)]
        return [m for m in self._with_changes(found) if m.type != "task"][
            : limit + _PENDING_COMPARED
        ]

    def is_ours(self, memory: Memory) -> bool:
        """Whether oldhand wrote the file as it is now, and nobody has edited or shared it."""
        file = _file_of(memory)
        if not memory.id:
            return False
        if any(change.file == file for change in self.changes):
            return True
        is_private = self._store.project.folder_of(file) not in self._store.project.team_folders
        return is_private and self._content(file) == self._store.changes.last_written(memory.key)

    def is_unproven(self, key: str) -> bool:
        memory = self.find(key)
        return memory is not None and "unproven" in self._store.ledger.holds(memory)

    def content_of(self, memory: Memory) -> bytes | None:
        return self._content(_file_of(memory))

    def create(self, memory: Memory) -> Memory:
        project = self._store.project
        folder = project.user_folder if memory.type == "user" else project.private_folder
        if project.shares_by_default and not (memory.why_private or memory.is_imported):
            folder = project.sharing_folder
        stored, final = self._store.index.catalog.names, self._final()
        gone = Counter(c.memory.name for c in final.values() if c.memory and c.after is None)
        written = {c.memory.name for c in final.values() if c.memory and c.after is not None}
        for number in itertools.count(1):
            name = memory.name if number == 1 else f"{memory.name}-{number}"
            if name in written or stored[name] > gone[name]:
                continue
            file = folder / memory_file.file_name(memory.model_copy(update={"name": name}))
            if self._is_free(file):
                break
        # Reading it back redacts it, and proves that the file will say what was meant.
        draft = memory_file.render(memory.model_copy(update={"name": name}))
        return self.write("create", file, memory_file.render(memory_file.parse(draft, file)))

    def create_as(self, file: Path, content: bytes, *, is_edited: bool) -> Memory:
        """Byte for byte; under a longer file name if this one is taken."""
        if not self._is_free(file):
            key = memory_file.parse(content, file).key
            taken, file = file, file.with_stem(f"{file.stem}_{stable_id(content)[:6]}")
            if not self._is_free(file) or memory_file.parse(content, file).key != key:
                raise OldhandError(f"{taken} is another memory; rename one of the two")
        return self.write("amend" if is_edited else "create", file, content)

    def revise(self, old: Memory, new: Memory, *, approved: bool = False) -> Memory:
        """Keeps the name, which people and logs refer to. A person's file needs approval, and
        keeps the fields and comments that the change does not touch."""
        file, is_ours = _file_of(old), self.is_ours(old)
        new = new.model_copy(update={"name": old.name, "id": old.id, "source": old.source})
        new, present = memory_file.parse(memory_file.render(new), file), self._content(file)
        if present is None or not (is_ours or approved):
            return old
        content = memory_file.render(new) if is_ours else memory_file.amend(present, old, new)
        if content == present:
            return old
        revised = self.write("revise" if is_ours else "amend", file, content)
        self._store.ledger.follow_revision(old, revised)
        return revised

    def retire(self, memory: Memory) -> None:
        self._remove("retire", memory)

    def merge(self, kept: Memory, absorbed: Memory) -> None:
        self._store.evidence.move(absorbed.key, kept.key)
        self.afterwards.append(lambda: self._store.injections.move(absorbed.key, kept.key))
        self.retire(absorbed)

    def hold(self, memory: Memory, kind: HoldKind, why: str, terms: Iterable[str] = ()) -> None:
        if self._store.ledger.hold(memory, kind, why, set(terms)) and memory.type != "task":
            self.held_back.append(f"{memory.name}: {why}")

    def suggest(
        self, kind: str, summary: str, steps: Sequence[Step], *, sure: bool, most_retired: float
    ) -> bool:
        """Take the steps if they are sure and the files are ours; else propose them.

        They are also proposed if this run would otherwise retire more than `most_retired` unasked.
        """
        proposal = Proposal(kind=kind, summary=summary, steps=list(steps))
        targets = [self.find(step.target) for step in steps if step.action != "create"]
        retired = self._retired_unasked + sum(step.action == "retire" for step in steps)
        may_act = sure and retired <= most_retired
        # A merge would tell an unproven memory's words, or hide a sound one's.
        merged = (key for step in steps if step.into for key in (step.target, step.into))
        if self._store.proposals.was_made(proposal) or any(map(self.is_unproven, merged)):
            return False
        if may_act and all(target and self.is_ours(target) for target in targets):
            self._retired_unasked = retired
            self.carry_out(proposal)
            return True
        self._store.proposals.add(proposal)
        self.proposed.append(summary)
        return False

    def can_carry_out(self, proposal: Proposal) -> bool:
        """False once a memory that it is about has changed or gone."""
        if proposal.kind == "unproven":
            return self.is_unproven(proposal.steps[0].target)
        if proposal.kind == "instruction":
            memory = self.find(proposal.steps[0].target)
            return memory is not None and line_for(memory) == proposal.steps[0].text
        for step in (step for step in proposal.steps if step.action not in ("create", "rule")):
            target = self.find(step.target)
            if (target.digest if target else "") != step.digest:
                return False
            if step.into and not self.find(step.into):
                return False
        return True

    def carry_out(self, proposal: Proposal) -> None:
        for step in proposal.steps:
            target, into = self.find(step.target), self.find(step.into)
            if step.action == "create" and step.memory:
                created = self.find(step.memory.key) or self.create(step.memory)
                if proposal.saying:
                    self._store.evidence.add_saying(created.key, proposal.saying)
            elif step.action == "rule":
                file = self._store.project.rule_folders["project"] / f"{step.target}.md"
                self.write_other("rule", file, step.text.encode())
            elif step.action == "instruct":
                self._instruct(step.text)
            elif step.action == "write" and target:
                self.write("amend", _file_of(target), base64.b64decode(step.text))
            elif step.action == "write" and step.memory:
                file = self._store.project.private_folder / _file_of(step.memory).name
                self.create_as(file, base64.b64decode(step.text), is_edited=True)
            elif target and step.memory:
                self.revise(target, step.memory, approved=True)
            elif target and into:
                self.merge(into, target)
            elif target:
                self.retire(target)

    def share(self, memory: Memory) -> Memory:
        """Move the file, byte for byte, into the checkout."""
        source = _file_of(memory)
        target, content = self._store.project.sharing_folder / source.name, self._content(source)
        if content is None or not self._is_free(target):
            raise OldhandError(f"{target} already exists; rename one of the two")
        shared = self.write("share", target, content)
        self._remove("share", memory)
        self._store.ledger.release(memory.key, "unproven")
        return shared

    def forget(self, memory: Memory, marks: Iterable[str]) -> None:
        """Neither it nor anything with one of these marks will be learned again."""
        store = self._store
        if sayings := store.evidence.sayings(memory.key):
            store.proposals.react(memory.key, sayings[0].signs, liked=False)
        store.evidence.erase(memory.key, [memory.key, *marks])
        store.ledger.erase(memory.key)
        store.cues.erase(memory.key)
        store.proposals.erase(memory.key)
        self.afterwards.append(lambda: store.injections.erase(memory.key))
        self._remove("forget", memory)

    def write(self, action: Action, file: Path, content: bytes) -> Memory:
        memory = memory_file.parse(content, file)
        if memory.type == "user" and self._store.is_shared:
            raise OldhandError("a memory about a user stays on that user's machine")
        self.changes.append(Change(action, memory, file, self._content(file), content))
        return memory

    def write_other(self, action: Action, file: Path, content: bytes | None) -> None:
        """A rule or a table of contents."""
        self.changes.append(Change(action, None, file, self._content(file), content))

    def _instruct(self, line: str) -> None:
        if file := file_for_lines(self._store.project.root):
            self.write_other("amend", file, with_line(self._content(file) or b"", line))

    def _remove(self, action: Action, memory: Memory) -> None:
        file = _file_of(memory)
        self.changes.append(Change(action, memory, file, self._content(file), None))

    def _with_changes(self, memories: Sequence[Memory]) -> list[Memory]:
        if not self.changes:
            return list(memories)
        final = self._final()
        written = [c.memory for c in final.values() if c.memory and c.after is not None]
        return [*(m for m in memories if m.file not in final), *reversed(written)]

    def _final(self) -> dict[Path, Change]:
        return {change.file: change for change in self.changes}

    def _is_free(self, file: Path) -> bool:
        change = self._final().get(file)
        return change.after is None if change else not os.path.lexists(file)

    def _content(self, file: Path) -> bytes | None:
        for change in reversed(self.changes):
            if change.file == file:
                return change.after
        return file.read_bytes() if file.is_file() else None


def _file_of(memory: Memory) -> Path:
    assert memory.file, "only stored memories can be changed"
    return memory.file
