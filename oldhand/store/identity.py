"""Which of the data folder's projects a checkout belongs to. `project.json` is each one's card.

A checkout is known by its git folder, wherever that moves. Another checkout joins it only as a
clone of the same remote: a path or a first commit proves nothing, as forks and starters share them.
"""

import hashlib
import json
import os
import re
import sqlite3
from contextlib import closing, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Annotated

from pydantic import Field, TypeAdapter

from oldhand.errors import OldhandError
from oldhand.store import git
from oldhand.store.disk import make_private_folder, write_atomically
from oldhand.text.terms import slug

CARD = "project.json"
_FORMAT = 2
_WORKTREES_KEPT = 50
_LAST_ACTIVE = {
    "journal.sqlite": "SELECT max(last_seen) FROM sessions",
    "evidence.sqlite": "SELECT max(time) FROM runs",
}
_MICROSECOND, _SECOND = 10**3, 10**9
_ADDRESS = re.compile(
    r"(?:\w[\w+]*://(?:[^/]*@)?([^/:]+)(?::\d*)?|(?:[^/@]*@)?([^/:]+):(?!//))(.*)"
)


@dataclass
class Checkout:
    anchor: str
    """The git folder that all its worktrees share; without git, the folder itself."""
    birth: Annotated[str, Field(pattern=r"^(\d+:-?\d+)?$")]
    root: str
    remote: str | None = None
    """None on a card of format 1, until the checkout is next opened."""
    label: str = ""
    """Tells a clone's connection and sessions from those of the project's first checkout."""
    worktrees: list[str] = field(default_factory=list)
    is_chosen: bool = False
    """The user put it in this project, whatever its remote."""

    @property
    def is_there(self) -> bool:
        is_same = self.remote is None or birth_of(Path(self.anchor)) == self.birth
        return is_same and Path(self.anchor).is_dir()

    @property
    def place(self) -> str:
        return self.anchor.removesuffix("/.git") if self.anchor.endswith("/.git") else self.root

    @property
    def folder(self) -> Path | None:
        """One in which it can be opened just now."""
        places = (self.place, *self.worktrees) if self.is_there else ()
        return next((Path(place) for place in places if Path(place).is_dir()), None)


_CHECKOUT = TypeAdapter(Checkout)


@dataclass
class Card:
    state: Path
    first_commit: str
    checkouts: list[Checkout]

    @classmethod
    def read(cls, state: Path) -> "Card":
        try:
            fields = json.loads((state / CARD).read_bytes())
            if (version := fields.pop("format", 1)) > _FORMAT:
                raise OldhandError(f"{state / CARD} has format {version} and needs a newer oldhand")
            first_commit, clones = str(fields.pop("first_commit")), fields.pop("clones", [])
            checkouts = [_CHECKOUT.validate_python(c) for c in (fields, *clones)]
            return cls(state, first_commit, checkouts)
        except (AttributeError, KeyError, RecursionError, TypeError, ValueError) as error:
            cause = f"{state / CARD} is damaged ({error}); restore it, or delete it"
            raise OldhandError(cause) from None

    def save(self) -> None:
        first, *clones = map(asdict, self.checkouts)
        fields = {"format": _FORMAT, "first_commit": self.first_commit, **first, "clones": clones}
        content, file = json.dumps(fields).encode(), self.state / CARD
        if not file.exists() or file.read_bytes() != content:
            write_atomically(file, content)

    @property
    def remote(self) -> str:
        first = self.checkouts[0]
        return _remote_of(Path(first.anchor)) if first.remote is None else first.remote

    def add(self, checkout: Checkout) -> None:
        checkout.label = os.urandom(4).hex()
        # One that is gone may only have moved, and would lose its connection.
        connected = {file.stem.removeprefix("server-") for file in self.state.glob("server-*.json")}
        kept = (each for each in self.checkouts[1:] if each.is_there or each.label in connected)
        self.checkouts[1:] = [*kept, checkout]

    def remove(self, checkout: Checkout) -> None:
        """A card always has a checkout, so the last stays as one that is never found."""
        if len(self.checkouts) > 1:
            self.checkouts.remove(checkout)
        else:
            self.checkouts = [Checkout(os.devnull, "", checkout.root, "")]
        self.save()


def cards(home: Path) -> list[Card]:
    """Without those that cannot be read."""
    found = []
    for file in sorted(home.glob(f"projects/*/{CARD}")):
        with suppress(OldhandError, OSError):
            found.append(Card.read(file.parent))
    return found


def identify(
    projects: Path, root: Path, anchor: Path, wanted: Card | None = None
) -> tuple[Path, str]:
    """The project's private folder, and the checkout's label. The caller holds the projects' lock.

    With `wanted`, the user has said which project it is.
    """
    known = [Card.read(file.parent) for file in sorted(projects.glob(f"*/{CARD}"))]
    now = Checkout(str(anchor), birth_of(anchor), str(root), _remote_of(anchor))
    card, old = _find(known, now)
    others = [each for each in known if each is not card]
    if card and old:
        now.label, now.worktrees, now.is_chosen = old.label, old.worktrees, old.is_chosen
        if old.anchor == now.anchor and Path(old.root).is_dir():
            now = replace(now, root=old.root)  # or two worktrees would rewrite the card in turn
        card.checkouts[card.checkouts.index(old)] = now
        moves = wanted and wanted.state != card.state
        if moves or _leaves(card, old, now, others):
            card.remove(now)
            card = None
    if card is None:
        named = (each for each in others if wanted and each.state == wanted.state)
        if card := next(named, None) or _cloned_with(now, others):
            card.add(now)
        else:
            now.label = ""
            digest = hashlib.sha256(os.fsencode(anchor) + os.urandom(8)).hexdigest()[:10]
            card = Card(projects / f"{slug(root.name)}-{digest}", "", [now])
            make_private_folder(card.state)
    now.is_chosen |= wanted is not None
    if root not in (anchor, anchor.parent) and str(root) not in now.worktrees:
        now.worktrees = [*now.worktrees, str(root)][-_WORKTREES_KEPT:]
    if not card.first_commit and root != anchor:
        card.first_commit = "".join(git.lines(root, "rev-list", "--max-parents=0", "HEAD")[-1:])
    card.save()
    return card.state, now.label


def birth_of(git_folder: Path) -> str:
    """Git writes this file only once, and a move keeps its time."""
    try:
        (git_folder / "HEAD").stat()  # or it is a plain folder
        status = (git_folder / "description").stat()
    except OSError:
        return ""
    return f"{status.st_ino}:{status.st_mtime_ns}"


def plain_address(url: str, root: Path) -> str:
    """The same for SSH and HTTPS, and without a password."""
    if found := _ADDRESS.fullmatch(url):
        address = f"{found[1] or found[2]}/{found[3].lstrip('/')}".lower()
    else:
        address = os.path.realpath(root / url.removeprefix("file://"))
    return address.rstrip("/").removesuffix(".git").rstrip("/")


def _find(known: list[Card], now: Checkout) -> tuple[Card | None, Checkout | None]:
    every = [(card, old) for card in known for old in card.checkouts]
    for is_same in (_is_unchanged, _has_moved, _is_of_the_first_release, _was_a_plain_folder):
        for card, old in every:
            if is_same(old, now, card):
                return card, old
    return None, None


def _is_unchanged(old: Checkout, now: Checkout, card: Card) -> bool:
    is_in_place = (old.anchor, old.birth) == (now.anchor, now.birth)
    is_plain = now.anchor == now.root
    return is_in_place and bool(
        now.birth or is_plain or not card.first_commit or _has_history(now, card)
    )


def _has_moved(old: Checkout, now: Checkout, card: Card) -> bool:
    """A copy is not the checkout while that is still there."""
    if not (old.birth and now.birth):
        is_left = old.birth == now.birth and not Path(old.anchor).exists()
        return is_left and _has_history(now, card)
    before, after = (int(checkout.birth.partition(":")[2]) for checkout in (old, now))
    # Another disk gives it a new inode, and an archive keeps less of its time.
    is_as_old = abs(before - after) < _MICROSECOND or after == before - before % _SECOND
    if not is_as_old or birth_of(Path(old.anchor)) == old.birth:
        return False
    is_uncommitted = before == after and not card.first_commit
    return old.birth == now.birth or is_uncommitted or _has_history(now, card)


def _is_of_the_first_release(old: Checkout, now: Checkout, card: Card) -> bool:
    """That release knew a checkout by its path, so its card may describe an earlier one."""
    if old.remote is not None or old.anchor != now.anchor:
        return False
    born = int(now.birth.partition(":")[2] or 0) / _SECOND
    return not card.first_commit or _has_history(now, card) or _last_active(card.state) > born


def _was_a_plain_folder(old: Checkout, now: Checkout, card: Card) -> bool:
    """In which `git init` was run. A clone needs an empty folder, so it is never that one."""
    if old.birth or f"{old.anchor}/.git" != now.anchor:
        return False
    began = git.lines(Path(now.root), "reflog", "--format=%gs", "HEAD")[-1:]
    return not "".join(began).startswith("clone: ")


def _leaves(card: Card, old: Checkout, now: Checkout, others: list[Card]) -> bool:
    """A checkout keeps its memory under a new remote, unless that is an earlier checkout's too."""
    if now.is_chosen:
        return False
    if now is not card.checkouts[0] and now.remote != card.remote:
        if any(each is not now and each.is_there for each in card.checkouts):
            return True
        card.checkouts = [now]
    is_new = old.remote != now.remote and len(card.checkouts) == 1
    return is_new and _is_empty(card.state) and _cloned_with(now, others) is not None


def _cloned_with(now: Checkout, known: list[Card]) -> Card | None:
    same = [card for card in known if now.remote and card.remote == now.remote]
    is_shallow = Path(now.anchor, "shallow").exists()
    related = [c for c in same if is_shallow or not c.first_commit or _has_history(now, c)]
    return min(related, key=lambda card: _is_empty(card.state), default=None)


def _has_history(now: Checkout, card: Card) -> bool:
    commit = card.first_commit
    return (
        commit.isalnum()
        and now.root != now.anchor
        and git.ask(Path(now.root), "cat-file", "-e", commit).whole
    )


def _is_empty(state: Path) -> bool:
    if any(state.glob("memory/*")) or any(state.glob("server*.json")) or any(state.glob("rules/*")):
        return False
    return not _last_active(state)


def _last_active(state: Path) -> float:
    """0 if it has had no session and no change."""
    last = 0.0
    for name, query in _LAST_ACTIVE.items():
        if (state / name).exists():
            with suppress(sqlite3.Error), closing(sqlite3.connect(state / name)) as database:
                last = max(last, database.execute(query).fetchone()[0] or 0)
    return last


def _remote_of(anchor: Path) -> str:
    """`origin`, or else the first."""
    if not (anchor / "HEAD").exists():
        return ""
    asked = ("config", "--file", "config", "--get-regexp", r"^remote\..*\.url$")
    urls = dict(line.partition(" ")[::2] for line in git.lines(anchor, *asked))
    url = urls.get("remote.origin.url") or next(iter(urls.values()), "")
    return url and plain_address(url, anchor.parent)
