"""What the server does for a checkout: take its reports, and trade memory files with it."""

import base64
import hashlib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from oldhand.engine.core import Engine
from oldhand.engine.registry import operation
from oldhand.errors import BadMemoryFile, OldhandError
from oldhand.models.event import Event
from oldhand.models.memory import Memory
from oldhand.models.review import Proposal, Step, retiring, revising
from oldhand.rules import files as rule_files
from oldhand.rules.book import RuleBook
from oldhand.store.files import memory_file
from oldhand.store.files.folders import is_passed_over
from oldhand.store.store import Store
from oldhand.team.wire import MAX_NAME_BYTES
from oldhand.text.secrets import REDACTED, redact
from oldhand.text.trim import one_line, sentences, visible
from oldhand.tools import transfer
from oldhand.tools.update import Editor, editing, stable_id

PAGE = 200
_MAX_DEPTH = 20
_SHORTEST_QUOTE, _QUOTED_CHARACTERS = 15, 50

Standing = Literal["same", "ahead", "behind", "conflict"]
"""Of a checkout's file, beside the server's."""


class Rename(BaseModel):
    old: Memory
    new: Memory
    why: str


class Claim(BaseModel):
    """What a folder has of a memory, as digests; empty where it has nothing."""

    key: str
    base: str = ""
    """When the two last agreed."""
    digest: str = ""


class Offer(BaseModel):
    key: str
    base: str = ""
    packed: transfer.Packed | None = None
    """None if the file was deleted."""


class Receipt(BaseModel):
    standing: Standing | Literal["refused"]
    """As it was before. What was ahead has been taken, and a conflict waits for review."""
    why: str = ""


class Holding(BaseModel):
    key: str
    name: str
    is_private: bool


def digest_of(content: bytes | None) -> str:
    """Git may change line endings on the way from one checkout to another."""
    plain = (content or b"").replace(b"\r\n", b"\n")
    return "" if content is None else hashlib.sha256(plain).hexdigest()[:16]


def pieces_of(text: str) -> dict[str, str]:
    """Its sentences, also divided where something was redacted, each with its digest."""
    pieces = (piece.strip() for sentence in sentences(text) for piece in sentence.split(REDACTED))
    return {piece: digest_of(piece.encode()) for piece in pieces if piece}


def place_in(folder: Path, name: str) -> Path:
    """Each side names the files that the other writes, so neither name is trusted."""
    parts = name.split("/")
    is_odd = any(not p or is_passed_over(p) or len(p.encode()) > 240 for p in parts)
    is_odd |= visible(name) != name or "\n" in name or "\\" in name or len(parts) > _MAX_DEPTH
    if is_odd or not name.lower().endswith(".md"):
        raise OldhandError(f"{name[:100]!r} is not a memory's file name")
    if any(folder.joinpath(*parts[: n + 1]).is_symlink() for n in range(len(parts))):
        raise OldhandError(f"{folder / name} is behind a link")
    return folder / name


@operation()
def notes(store: Store, keys: Sequence[str] | None = None) -> list[Memory]:
    """Those with these keys, or all but the task summaries."""
    by_key = store.index.catalog.by_key
    if keys is None:
        return [memory for memory in store.memories if memory.type != "task"]
    return [by_key[key] for key in dict.fromkeys(keys) if key in by_key]


@operation(writes=True)
def report_checkout(
    store: Store, renames: list[Rename], stacks: Annotated[dict[str, int], Field(max_length=200)]
) -> None:
    with editing(store, "report of a checkout") as editor:
        for rename in renames:
            if (old := editor.find(rename.old.key)) and old.digest == rename.old.digest:
                summary = f"Update {old.name}: in one checkout, {one_line(redact(rename.why), 500)}"
                editor.suggest(
                    "stale", summary, [revising(old, rename.new)], sure=False, most_retired=0
                )
        if stacks:
            store.report_stacks(stacks)


@operation()
def holdings(store: Store) -> list[Holding]:
    return [Holding(key=m.key, name=m.name, is_private=bool(m.why_private)) for m in store.memories]


@operation()
def standings(store: Store, claims: list[Claim]) -> list[Standing]:
    return [_standing(store, claim) for claim in claims]


@operation()
def fetch(
    store: Store, keys: Annotated[list[str], Field(max_length=PAGE)]
) -> dict[str, transfer.Packed]:
    folder = store.project.private_folder
    return {
        m.key: transfer.Packed.of(m.file.relative_to(folder).as_posix(), m.file.read_bytes())
        for m in notes(store, keys)
        if m.file
    }


@operation(writes=True)
def offer(engine: Engine, offers: Annotated[list[Offer], Field(max_length=PAGE)]) -> list[Receipt]:
    store, receipts = engine.store, []
    with editing(store, "push") as editor:
        for one in offers:
            try:
                receipts.append(_take(one, store, editor, engine.rules))
            except (OldhandError, ValueError) as error:
                receipts.append(Receipt(standing="refused", why=str(error)))
    return receipts


@operation(writes=True)
def take_rules(
    store: Store,
    rules: Annotated[dict[str, str], Field(max_length=100)],
    prunes: bool,
    bases: dict[str, list[str]] | None = None,
    forces: bool = False,
) -> dict[str, bool | None]:
    """The repository's rule files, by name, and the digests of the versions that they grew from.

    Returns those that changed; False if removed. With `bases`, None if ours is newer, and stays.
    """
    folder = store.project.rule_folders["repository"]
    wanted: dict[Path, bytes | None] = dict.fromkeys(folder.glob("*.md") if prunes else ())
    for name, text in rules.items():
        if not re.fullmatch(r"[\w-][\w. -]{0,100}\.md", name):
            raise OldhandError(f"{name[:100]!r} is not a rule's file name")
        rule_files.parse(text, Path(name), "repository")
        wanted[folder / name] = text.encode()
    done: dict[str, bool | None] = {}
    with editing(store, "push of rules") as editor:
        for file, content in wanted.items():
            own, theirs = (
                digest_of(file.read_bytes() if file.exists() else None),
                digest_of(content),
            )
            is_old = bool(theirs) and theirs in map(digest_of, store.changes.versions_of(file))
            is_seen = bases is None or not own or own in bases.get(file.name, ())
            if own != theirs and (forces or (is_seen and not is_old)):
                editor.write_other("rule", file, content)
                done[file.name] = content is not None
            elif own != theirs and bases is not None:
                done[file.name] = None
    return done


@operation(writes=True)
def strike_turn(store: Store, session: str, name: str, kept: list[str]) -> None:
    """Redact the turn with this id, but for the pieces with these digests, and what quotes it.

    Only digests are sent, since the server may never have had the turn.
    """
    number = store.journal.number_of(Event(session=session, kind="task", id=name))
    if not number:
        return
    [turn] = store.journal.events(session, number, 1)
    gone = [piece for piece, digest in pieces_of(turn.text).items() if digest not in kept]
    if not gone:
        return
    text = turn.text
    for piece in gone:
        text = text.replace(piece, REDACTED) if kept and piece in text else REDACTED
    store.journal.take_back(turn.model_copy(update={"text": text}))
    phrases = [piece[:_QUOTED_CHARACTERS] for piece in gone if len(piece) > _SHORTEST_QUOTE]
    store.eraser.erase_echoes(session, [*gone, *phrases])
    with editing(store, "forget") as editor:
        own = [stable_id("task", session), *store.evidence.said_in(session)]
        for memory in filter(None, map(editor.find, own)):
            quotes = [saying.quote for saying in store.evidence.sayings(memory.key)]
            said = "\n".join([memory.description, memory.body, *quotes])
            if any(phrase in said for phrase in phrases) and store.evidence.backing(memory.key) < 2:
                editor.forget(memory, ())
    keys = [change.memory.key for change in editor.changes if change.memory]
    for key in keys or [stable_id("no memory")]:
        store.eraser.erase_mentions(key, phrases, store.index.catalog.by_key)


def _standing(store: Store, claim: Claim) -> Standing:
    memory = store.index.catalog.by_key.get(claim.key)
    own = digest_of(memory.file.read_bytes() if memory and memory.file else None)
    if own == claim.digest:
        return "same"
    if memory is None and store.evidence.was_forgotten(claim.key):
        return "behind"
    history = list(map(digest_of, store.changes.versions(claim.key)))
    if not history or (own and own == claim.base):
        return "ahead"
    # A base that we never had is from another server, or from after our backup, and proves nothing.
    since = max((at for at, d in enumerate(history) if d and d == claim.base), default=None)
    if not claim.digest:
        return "behind" if since is None else "conflict"
    return "behind" if claim.digest in history[since or 0 :] else "conflict"


def _take(one: Offer, store: Store, editor: Editor, rules: RuleBook) -> Receipt:
    folder, present = store.project.private_folder, editor.find(one.key)
    content = one.packed.content if one.packed else None
    if one.packed and content is not None:
        file = place_in(folder, one.packed.file)
        memory = _checked(memory_file.parse(content, file), one.key)
    standing = _standing(store, Claim(key=one.key, base=one.base, digest=digest_of(content)))
    if standing == "ahead" and one.packed and content is not None and not present:
        editor.create_as(file, content, is_edited=one.packed.is_edited)
        transfer.add_evidence(one.packed, memory, store, rules)
    elif standing in ("ahead", "conflict"):
        if content is None:
            assert present
            step, what = retiring(present), f"Retire {present.name}: a checkout deleted it"
        else:
            step = Step(
                action="write",
                target=one.key,
                digest=present.digest if present else "",
                memory=memory.model_copy(update={"file": Path(file.name)}),
                text=base64.b64encode(content).decode(),
            )
            what = f"Take a checkout's version of {memory.name}: it differs"
        summary = f"{what}, and the server has {'changed' if present else 'retired'} it meanwhile"
        proposal = Proposal(kind="edit", summary=summary, steps=[step])
        if standing == "ahead":
            editor.carry_out(proposal)
        else:
            store.proposals.add(proposal)
            made = store.proposals.like(proposal)
            if made and made.state == "rejected":
                return Receipt(standing="behind")
            if made and made.state != "open":  # it has come to the same clash again
                store.proposals.settle(made, "open")
            return Receipt(standing="conflict", why=f"proposal {made.id if made else ''}")
    return Receipt(standing=standing)


def _checked(memory: Memory, key: str) -> Memory:
    if memory.type == "user":
        raise BadMemoryFile("a memory about a user stays on that user's machine")
    if memory.key != key or len(key.encode()) > 2 * MAX_NAME_BYTES:
        raise BadMemoryFile("its name is too long, or is not the one that was announced")
    return memory
