"""What became of files and folders."""

import posixpath
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

from oldhand.audit.tree import Tree, with_folders
from oldhand.store.git import PLAIN_DIFF

_LOSSES = (*PLAIN_DIFF, "--name-status", "-z", "-M", "-l2000", "--diff-filter=DR")


class Endings:
    """Paths, found by their last parts: people write `db.py` for `src/shop/db.py`."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._by_name: dict[str, list[str]] = {}
        for path in paths:
            self._by_name.setdefault(posixpath.basename(path), []).append(path)

    def find(self, cited: str, scope: str = "") -> list[str]:
        named = self._by_name.get(posixpath.basename(cited), [])
        exact = [path for path in (posixpath.join(scope, cited), cited) if path in named]
        return exact[:1] or [path for path in named if path.endswith(f"/{cited}")]


class Paths:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    def is_present(self, cited: str, scope: str) -> bool:
        found = self._present.find(cited, scope)
        if not found or found[0] in (cited, posixpath.join(scope, cited)):
            return bool(found)
        # `tests/db.py` is no stand-in for a `db.py` that was at the top, unless it moved there.
        return cited not in self._fates or self._fates[cited] in found

    def may_exist(self, cited: str, scope: str) -> bool:
        places = (cited, posixpath.join(scope, cited))
        if any(".." in place.split("/") or place.startswith("/") for place in places):
            return True
        return any(map(self._tree.may_exist, places))

    def lost(self, cited: str, scope: str) -> list[str]:
        """The full paths by which this branch once had it."""
        return self._lost.find(cited, scope)

    def successor(self, path: str) -> str:
        if path in self._fates:
            return self._fates[path] if self._fates[path] in self._tree.files else ""
        moves = {old[len(path) :]: new for old, new in self._fates.items() if _is_in(old, path)}
        living = {rest: new for rest, new in moves.items() if new in self._tree.files}
        homes = Counter(new[: -len(rest)] for rest, new in living.items() if new.endswith(rest))
        return next((home for home, count in homes.most_common(1) if 2 * count > len(living)), "")

    def ignored(self, paths: Collection[str]) -> set[str]:
        if not paths or not self._tree.in_git:
            return set()
        # With the slash, a rule for folders matches one that is not there.
        feed = "".join(f"./{path}\0./{path}/\0" for path in paths)
        answer = self._tree.git("check-ignore", "--no-index", "-z", "--stdin", feed=feed)
        return {path[2:].rstrip("/") for path in answer.fields} if answer.whole else set(paths)

    def on_branches(self, paths: Collection[str], tips: list[str]) -> set[str]:
        asked = [path for path in paths for _ in tips]
        if not asked:
            return set()
        feed = "".join(f"{tip}:./{path}\n" for path in paths for tip in tips)
        answer = self._tree.git("cat-file", "--batch-check", feed=feed)
        lines = answer.text.splitlines()
        if not answer.whole or len(lines) != len(asked):
            return set(paths)
        return {p for p, line in zip(asked, lines, strict=True) if not line.endswith(" missing")}

    def earlier_places(self, cited: str, scope: str) -> list[str]:
        """Where on any branch a path that is cited by its last parts may be."""
        return [cited, posixpath.join(scope, cited), *self._added_elsewhere.find(cited, scope)]

    @cached_property
    def _added_elsewhere(self) -> Endings:
        if not self._tree.in_git:
            return Endings([])
        options = ("--name-only", "-z", "--no-renames", "--diff-filter=A", "--format=")
        limit = f"-n{self._tree.rules.staleness.commits}"
        added = self._tree.git("log", *PLAIN_DIFF, *options, limit, "--all", "--not", "HEAD", "--")
        return Endings(with_folders(path for path in added.fields if "\n" not in path))

    @cached_property
    def _present(self) -> Endings:
        return Endings(self._tree.paths)

    @cached_property
    def _lost(self) -> Endings:
        return Endings(with_folders(self._fates) - self._tree.paths)

    @cached_property
    def _fates(self) -> dict[str, str]:
        """Each file that this branch lost, with its last name; empty if it was deleted."""
        tree = self._tree
        if not tree.in_git:
            return {}
        limit = f"-n{self._tree.rules.staleness.commits}"
        staged = tree.git("diff", "--cached", *_LOSSES)
        past = tree.git("log", *_LOSSES, "--topo-order", "--format=", limit, "HEAD", "--")
        fates = {path: "" for path in tree.tracked if path not in tree.files}
        next_fate = dict(fates)
        for old, new in (*_moves(staged.fields), *_moves(past.fields)):  # newest first
            next_fate[old] = next_fate.get(new, new)
            fates.setdefault(old, next_fate[old])
        return fates


def _moves(fields: list[str]) -> Iterator[tuple[str, str]]:
    rest = iter(fields)
    for status in rest:
        yield next(rest, ""), next(rest, "") if status.strip().startswith("R") else ""


def _is_in(path: str, folder: str) -> bool:
    return path.startswith(f"{folder}/")
