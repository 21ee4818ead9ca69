"""Bind a memory to the branch that alone has what it cites.

The binding names a file and a word, not the branch. So it follows merges, and new branches.
"""

from collections.abc import Collection, Iterable
from functools import cached_property
from pathlib import Path

from oldhand.audit.cited import Citation
from oldhand.audit.paths import Endings
from oldhand.audit.symbols import Names, hunks
from oldhand.audit.tree import Tree, with_folders
from oldhand.models.evidence import Binding
from oldhand.rules.book import RuleBook
from oldhand.store.git import PLAIN_DIFF

_TRUNKS = ("origin/HEAD", "main", "master", "trunk", "origin/main", "origin/master")


class Branch:
    """What the checkout's commits have added since they left the trunk."""

    def __init__(self, tree: Tree, names: Names) -> None:
        self._tree, self._names = tree, names

    def alone_has(self, cited: Iterable[Citation], scope: str) -> list[Binding]:
        found = []
        for citation in cited:
            if citation.kind == "path":
                places = self._new_paths.find(citation.name, scope)
                is_new = len(places) == 1 and not self._trunk_paths.find(citation.name, scope)
                found += [Binding(citation.key, place, "") for place in places if is_new]
            elif file := self._new_names.get(citation.key):
                is_new = not self._names.on_branches([citation.key], self._trunks)
                found += [Binding(citation.key, file, citation.name)] * is_new
        return found

    @cached_property
    def _trunks(self) -> list[str]:
        """Their tips; none if one of them holds HEAD."""
        tree = self._tree
        tips = tree.git("cat-file", "--batch-check", feed="\n".join(_TRUNKS) + "\n").text
        found = [line.split()[0] for line in tips.splitlines() if " commit " in line]
        is_merged = (tree.git("merge-base", "--is-ancestor", "HEAD", tip).whole for tip in found)
        return [] if not tree.in_git or any(is_merged) else list(dict.fromkeys(found))

    def _diff(self, *options: str) -> str:
        if not self._trunks:
            return ""
        return self._tree.git("diff", *PLAIN_DIFF, *options, f"{self._trunks[0]}...HEAD", "--").text

    @cached_property
    def _new_paths(self) -> Endings:
        added = self._diff("--name-only", "-z", "--no-renames", "--diff-filter=A")
        return Endings(with_folders(added.split("\0")[:-1]))

    @cached_property
    def _trunk_paths(self) -> Endings:
        listed = (self._tree.git("ls-tree", "-r", "-z", "--name-only", tip) for tip in self._trunks)
        return Endings(with_folders(path for answer in listed for path in answer.fields))

    @cached_property
    def _new_names(self) -> dict[str, str]:
        patch = self._diff("-U0", "--no-prefix", "--no-renames")
        return {
            key: path
            for path, _, added in hunks(patch)
            for key in self._names.definitions(path, "\n".join(added))
        }


def is_elsewhere(bindings: Collection[Binding], root: Path, rules: RuleBook) -> bool:
    """Whether this checkout lacks any of them. It asks no git, so a hook has time for it."""
    tree = Tree(root, rules)
    return not all(
        tree.may_exist(file) and (not word or word in tree.read(file)) for _, file, word in bindings
    )
