"""Which of the data folder's projects a checkout belongs to.

A checkout is known by its git folder, wherever that moves. Another checkout joins it only as a
clone of the same remote: a path or a first commit proves nothing, as forks and starters share them.
"""

import os
import shutil
import sqlite3
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from oldhand.store import git
from oldhand.store.cards import CARD, Card, Checkout, birth_of, remote_of
from oldhand.store.disk import make_private_folder
from oldhand.text.terms import slug

_WORKTREES_KEPT = 50
_LAST_ACTIVE = {
    "journal.sqlite": "SELECT max(last_seen) FROM sessions",
    "evidence.sqlite": "SELECT max(time) FROM runs",
}
_MICROSECOND, _SECOND = 10**3, 10**9


def identify(
    projects: Path, root: Path, anchor: Path, wanted: Card | None = None
) -> tuple[Path, str]:
    """The project's private folder, and the checkout's label. The caller holds the projects' lock.

    With `wanted`, the user has said which project it is.
    """
    known = [Card.read(file.parent) for file in sorted(projects.glob(f"*/{CARD}"))]
    now = Checkout(str(anchor), birth_of(anchor), str(root), remote_of(anchor))
    card, old = _find(known, now)
    if card and old:
        now = _brought_up_to_date(old, now)
        before = card.checkouts[0].remote
        card.checkouts[card.checkouts.index(old)] = now
        if parted := _part_with_clones(card, before):
            card = parted if now in parted.checkouts else card
        others = [each for each in known if each is not card]
        if wanted.state != card.state if wanted else _leaves(card, old, now, others):
            card.remove(now)
            known, card = others, None
    if card is None:
        card = _joined(now, known, wanted) or Card(_new_folder(projects, root.name), "", [now])
    now.is_chosen |= wanted is not None
    if root not in (anchor, anchor.parent) and str(root) not in now.worktrees:
        now.worktrees = [*now.worktrees, str(root)][-_WORKTREES_KEPT:]
    if not card.first_commit and root != anchor:
        card.first_commit = "".join(git.lines(root, "rev-list", "--max-parents=0", "HEAD")[-1:])
    card.save()
    return card.state, now.label


def _brought_up_to_date(old: Checkout, now: Checkout) -> Checkout:
    # The root stays while it can, or two worktrees would rewrite the card in turn.
    root = old.root if old.anchor == now.anchor and Path(old.root).is_dir() else now.root
    return replace(old, anchor=now.anchor, birth=now.birth, root=root, remote=now.remote)


def _joined(now: Checkout, known: list[Card], wanted: Card | None) -> Card | None:
    named = (each for each in known if wanted and each.state == wanted.state)
    now.label = ""
    if card := next(named, None) or _cloned_with(now, known):
        card.add(now)
    return card


def _new_folder(projects: Path, name: str) -> Path:
    make_private_folder(state := projects / f"{slug(name)}-{os.urandom(5).hex()}")
    return state


def _part_with_clones(card: Card, before: str | None) -> Card | None:
    """If the first checkout has left the remote `before`, the clones that have not get a copy."""
    first, *clones = card.checkouts
    if not clones or card.remote == before:
        return None
    first.remote = card.remote
    left = [c for c in clones if not c.is_chosen and before and remote_of(Path(c.anchor)) == before]
    if not left:
        return None
    state = _new_folder(card.state.parent, Path(left[0].place).name)
    for part in card.state.iterdir():
        if part.name in ("memory", "rules"):
            shutil.copytree(part, state / part.name)
        elif part.suffix == ".sqlite":
            with closing(sqlite3.connect(part)) as database:
                database.execute("VACUUM INTO ?", (str(state / part.name),))
        elif part.stem.removeprefix("server-") in (clone.label for clone in left):
            shutil.copy2(part, state)
    parted = Card(state, card.first_commit, left)
    parted.save()
    card.checkouts = [each for each in card.checkouts if each not in left]
    card.save()
    return parted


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
    likely = (
        card for card in known if now.remote and card.checkouts[0].remote in (now.remote, None)
    )
    same = [card for card in likely if card.remote == now.remote]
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
