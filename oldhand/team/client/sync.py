"""Push memory files to the server, and pull its own into the repository.

Each side's change is taken if the other side has none. Otherwise nothing is overwritten, and the
checkout's version goes to the server for review. A file that is missing may only have been left out
of a commit, so it is a deletion only for a push that prunes.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from oldhand.errors import OldhandError
from oldhand.models.memory import Memory
from oldhand.rules.book import RuleBook
from oldhand.signals.personal import is_personal
from oldhand.store.files import memory_file
from oldhand.store.store import Store
from oldhand.team import served
from oldhand.team.client import manifest
from oldhand.team.client.http import Client
from oldhand.team.served import Claim, Offer, Receipt, digest_of
from oldhand.tools import transfer
from oldhand.tools.update import Editor, editing

_PAGE_BYTES = 2_000_000

T = TypeVar("T")


@dataclass
class Synced:
    """Files, by their paths on this machine."""

    changed: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    unchanged: int = 0
    other_way: list[str] = field(default_factory=list)
    """Changed on the side that was to be written to, and left alone."""
    kept_back: list[str] = field(default_factory=list)
    """About the user, one machine or a past task."""
    in_review: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    """The names of the server's memories whose files have gone from the folder."""
    problems: list[str] = field(default_factory=list)


def push(
    store: Store, client: Client, rules: RuleBook, *, everything: bool = False, prunes: bool = False
) -> Synced:
    done = Synced()
    for path in (*store.project.team_folders, store.project.private_folder):
        with editing(store, "push") as editor:
            folder = _Folder(path, store, editor, done)
            for key, memory in list(folder.memories.items()):
                is_local = folder.is_private and _is_of_this_machine(memory, rules)
                if memory.type == "user" or (is_local and not everything):
                    done.kept_back.append(folder.label(key))
                    folder.leave_out(key)
            names = _names_on_server(client) if folder.missing else {}
            if prunes:
                folder.claim_missing()
            else:
                done.missing += [names[key] for key in folder.missing if key in names]
            standings = folder.standings(client)
            wanted = [key for key, s in standings.items() if s in ("ahead", "conflict")]
            receipts = {key: Receipt(standing=s) for key, s in standings.items()}
            for key, receipt in (receipts | folder.offer(wanted, client)).items():
                if receipt.standing == "ahead" and key in folder.memories:
                    done.changed.append(folder.label(key))
                elif receipt.standing == "ahead":
                    done.removed.append(names.get(key, key))
                elif receipt.standing == "behind" and not folder.is_private:
                    done.other_way.append(folder.label(key))
                folder.settle(key, receipt)
            folder.save()
    return done


def _names_on_server(client: Client) -> dict[str, str]:
    return {held.key: held.name for held in client.call(served.holdings)}


def _is_of_this_machine(memory: Memory, rules: RuleBook) -> bool:
    if memory.type == "task":
        return is_personal(memory.body, rules)
    return bool(memory.why_private)


def pull(store: Store, client: Client, *, everything: bool = False) -> Synced:
    done, project = Synced(), store.project
    can_write = client.progress().can_write
    with editing(store, "pull") as editor:
        # A memory stays in the folder that has it, and a new one goes to the first.
        paths = dict.fromkeys([project.sharing_folder, *project.team_folders])
        folders = [_Folder(path, store, editor, done) for path in paths]
        wanted: dict[str, _Folder] = {}
        for folder in folders:
            for key in [key for key, memory in folder.memories.items() if memory.type == "user"]:
                folder.leave_out(key)
            wanted |= dict.fromkeys(folder.missing, folder)
            standings = folder.standings(client)
            receipts = {key: Receipt(standing=s) for key, s in standings.items()}
            clashes = [key for key, standing in standings.items() if standing == "conflict"]
            for key, receipt in (receipts | folder.offer(clashes * can_write, client)).items():
                if receipt.standing == "behind":
                    wanted[key] = folder
                elif receipt.standing == "ahead":
                    done.other_way.append(folder.label(key))
                else:
                    folder.settle(key, receipt)
        for holding in client.call(served.holdings):
            if not any(folder.knows(holding.key) for folder in folders):
                if holding.is_private and not everything:
                    done.kept_back.append(holding.key)
                else:
                    wanted[holding.key] = folders[0]
        private = _Folder(project.private_folder, store, editor, Synced())
        for page in _pages(list(wanted)):
            fetched = client.call(served.fetch, page)
            for key in page:
                try:
                    wanted[key].take(key, fetched.get(key))
                    private.give_up(key)
                except (OldhandError, ValueError) as error:
                    done.problems.append(f"{wanted[key].label(key)}: {error}")
        for folder in (*folders, private):
            folder.save()
    return done


class _Folder:
    def __init__(self, path: Path, store: Store, editor: Editor, done: Synced) -> None:
        self._path, self._store, self._editor, self._done = path, store, editor, done
        self.is_private = path == store.project.private_folder
        self._bases = dict(manifest.read(path))
        self.memories: dict[str, Memory] = {}
        for memory in (m for m in store.memories if m.file and m.file.is_relative_to(path)):
            if self.memories.setdefault(memory.key, memory) is not memory:
                twin = self.memories[memory.key].file
                done.problems.append(f"{memory.file} has the name of {twin}, and is left out")
        unreadable = [str(p) for p in store.index.problems if p.file.is_relative_to(path)]
        done.problems += unreadable
        # A file that cannot be read is not one that was deleted. In the private folder oldhand
        # itself removes files.
        gone = [] if unreadable or self.is_private else self._bases
        self.missing = [key for key in gone if key not in self.memories]
        self._sendable = {
            key: transfer.redacted(content)
            for key, memory in self.memories.items()
            if (content := editor.content_of(memory)) is not None
        }
        self.claims = {key: self._claim(key) for key in self.memories}

    def label(self, key: str) -> str:
        return str(self.memories[key].file) if key in self.memories else key

    def knows(self, key: str) -> bool:
        """Also if its file cannot be read just now."""
        return key in self.claims or key in self._bases

    def claim_missing(self) -> None:
        self.claims |= {key: self._claim(key) for key in self.missing}

    def leave_out(self, key: str) -> None:
        del self.claims[key]

    def standings(self, client: Client) -> dict[str, served.Standing]:
        pages = _pages(list(self.claims.values()))
        found = [standing for page in pages for standing in client.call(served.standings, page)]
        return dict(zip(self.claims, found, strict=True))

    def offer(self, keys: Sequence[str], client: Client) -> dict[str, Receipt]:
        offers = [
            Offer(key=key, base=self.claims[key].base, packed=self._packed(key)) for key in keys
        ]
        pages = _pages(offers, lambda offer: len(offer.model_dump_json().encode()))
        receipts = [receipt for page in pages for receipt in client.call(served.offer, page)]
        return dict(zip(keys, receipts, strict=True))

    def settle(self, key: str, receipt: Receipt) -> None:
        if receipt.standing == "refused":
            self._done.problems.append(f"{self.label(key)}: {receipt.why}")
        elif receipt.standing == "conflict":
            self._done.in_review.append(f"{self.label(key)} ({receipt.why or 'not sent'})")
        elif receipt.standing != "behind" or key not in self._bases:
            self._bases[key] = self.claims[key].digest
            self._done.unchanged += receipt.standing == "same" and key in self.memories

    def take(self, key: str, packed: transfer.Packed | None) -> None:
        present, editor = self.memories.get(key), self._editor
        content = packed.content if packed else None
        if packed and content is not None:
            file = (
                present.file
                if present and present.file
                else served.place_in(self._path, packed.file)
            )
            if memory_file.parse(content, file).key != key:
                raise OldhandError(
                    "the server's file would be another memory under this file's name"
                )
            if self._has_more(key):
                raise OldhandError(
                    "it has private text or a secret, which the server's newer version lacks; "
                    "move that elsewhere, and pull again"
                )
            if present:
                written = editor.write("amend", file, content)
            else:
                written = editor.create_as(file, content, is_edited=True)
            self._done.changed.append(str(written.file))
        elif present:
            editor.retire(present)
            self._done.removed.append(self.label(key))
        self._bases[key] = digest_of(content)

    def give_up(self, key: str) -> None:
        """A copy that was pushed, and is now in the repository, has moved there."""
        is_copy = key in self.memories and self.claims[key].digest == self.claims[key].base
        if is_copy and not self._has_more(key):
            self._editor.retire(self.memories[key])
            del self._bases[key]

    def save(self) -> None:
        bases = {key: digest for key, digest in self._bases.items() if digest}
        if bases != manifest.read(self._path):
            self._editor.write_other("amend", self._path / manifest.NAME, manifest.render(bases))

    def _claim(self, key: str) -> Claim:
        digest = digest_of(self._sendable.get(key))
        return Claim(key=key, base=self._bases.get(key, ""), digest=digest)

    def _has_more(self, key: str) -> bool:
        """Than may leave the machine."""
        present = self.memories.get(key)
        return present is not None and self._editor.content_of(present) != self._sendable.get(key)

    def _packed(self, key: str) -> transfer.Packed | None:
        memory = self.memories.get(key)
        if memory is None or memory.file is None:
            return None
        name = memory.file.relative_to(self._path).as_posix()
        plain = transfer.Packed.of(name, self._sendable.get(key) or b"")
        return transfer.with_evidence(plain, memory, self._store, self._editor, served.PAGE)


def _pages(items: Sequence[T], size: Callable[[T], int] = lambda _: 0) -> Iterator[list[T]]:
    page, used = list[T](), 0
    for item in items:
        if page and (len(page) == served.PAGE or used + size(item) > _PAGE_BYTES):
            yield page
            page, used = [], 0
        page.append(item)
        used += size(item)
    if page:
        yield page
