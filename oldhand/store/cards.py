"""`project.json`: a project's card, which lists its checkouts."""

import json
import os
import re
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Annotated

from pydantic import Field, TypeAdapter

from oldhand.errors import OldhandError
from oldhand.store import git
from oldhand.store.disk import is_folder, write_atomically

CARD = "project.json"
_FORMAT = 2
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
        return is_same and is_folder(self.anchor)

    @property
    def place(self) -> str:
        return self.anchor.removesuffix("/.git") if self.anchor.endswith("/.git") else self.root

    @property
    def has_left(self) -> bool:
        """It is another project's now."""
        return self.anchor == os.devnull

    @property
    def folder(self) -> Path | None:
        """One in which it can be opened just now."""
        places = (self.place, *self.worktrees) if self.is_there else ()
        return next((Path(place) for place in places if is_folder(place)), None)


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
        """Its first checkout's, which may have changed since that was last opened."""
        first = self.checkouts[0]
        return remote_of(Path(first.anchor)) if first.is_there else first.remote or ""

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


def all_cards(home: Path) -> list[Card]:
    """Without those that cannot be read."""
    found = []
    for file in sorted(home.glob(f"projects/*/{CARD}")):
        with suppress(OldhandError, OSError):
            found.append(Card.read(file.parent))
    return found


def birth_of(git_folder: Path) -> str:
    """Git writes this file only once, and a move keeps its time."""
    try:
        (git_folder / "HEAD").stat()  # or it is a plain folder
        status = (git_folder / "description").stat()
    except (OSError, ValueError):
        return ""
    return f"{status.st_ino}:{status.st_mtime_ns}"


def plain_address(url: str, root: Path) -> str:
    """The same for SSH and HTTPS, and without a password."""
    if found := _ADDRESS.fullmatch(url):
        address = f"{found[1] or found[2]}/{found[3].lstrip('/')}".lower()
    else:
        address = os.path.realpath(root / url.removeprefix("file://"))
    return address.rstrip("/").removesuffix(".git").rstrip("/")


def remote_of(anchor: Path) -> str:
    """`origin`, or else the first."""
    if not (anchor / "HEAD").exists():
        return ""
    asked = ("config", "--file", "config", "--get-regexp", r"^remote\..*\.url$")
    urls = dict(line.partition(" ")[::2] for line in git.lines(anchor, *asked))
    url = urls.get("remote.origin.url") or next(iter(urls.values()), "")
    return url and plain_address(url, anchor.parent)
