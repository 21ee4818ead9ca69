"""What became of code symbols, and of the targets of make and its kind."""

import fnmatch
import re
import time
from collections.abc import Collection, Iterator
from functools import cached_property

from oldhand.audit.cited import captured
from oldhand.audit.tree import Tree
from oldhand.store.git import PLAIN_DIFF

_WORD = re.compile(r"\w+", re.A)
_MAX_SEARCHED = 200
"""With more names than this, git's own search is slower than reading every change."""


class Names:
    """Knows each name by a key such as `symbol:charge_card` or `make:test`."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._rule = tree.rules.staleness

    def is_defined(self, key: str) -> bool:
        return key in self._scan[0]

    def may_exist(self, key: str) -> bool:
        _, mentioned, whole = self._scan
        if key in mentioned or not whole:
            return True
        return any(fnmatch.fnmatchcase(key, pattern) for pattern in self._pattern_rules)

    def fates(self, keys: Collection[str]) -> dict[str, str]:
        """Those that this branch once defined, each with its present name, if it has one."""
        steps: dict[str, str] = {}
        asked = set(keys) if self._tree.in_git else set()
        for _ in range(self._rule.renames):
            if not asked:
                break
            steps |= self._last_changes(asked)
            asked = {new for new in steps.values() if new and not self.is_defined(new)} - set(steps)
        fates = {}
        for key in steps.keys() & keys:
            new = steps[key]
            for _ in range(self._rule.renames):
                new = steps.get(new, new)
            fates[key] = _name(new) if self.is_defined(new) else ""
        return fates

    def on_branches(self, keys: Collection[str], tips: list[str]) -> set[str]:
        if not keys or not tips:
            return set()
        feed = "".join(f"{_name(key)}\n" for key in keys)
        options = ("-IFwz", "--no-color", "--no-textconv", "--no-line-number", "--no-column")
        answer = self._tree.git("grep", *options, "-f", "-", *tips, "--", feed=feed)
        if not answer.whole:
            return set(keys)
        found: set[str] = set()
        for match in answer.text.split("\n"):
            place, _, line = match.partition("\0")
            found.update(self.definitions(place.partition(":")[2], line))
        return found.intersection(keys)

    @cached_property
    def _pattern_rules(self) -> list[str]:
        return [key.replace("%", "*") for key in self._scan[0] if "%" in key and _name(key) != "%"]

    @cached_property
    def _scan(self) -> tuple[set[str], set[str], bool]:
        """What tracked code defines, what any code mentions, and whether all of it was read."""
        tree, rule = self._tree, self._rule
        deadline = time.monotonic() + rule.seconds
        defined: set[str] = set()
        mentioned: set[str] = set()
        for path in (*sorted(tree.files), *tree.untracked):
            if time.monotonic() > deadline:
                return defined, mentioned, False
            if rule.not_code.search(path):
                continue
            text = rule.comment.sub("", tree.read(path))
            keys = set(self.definitions(path, text))
            mentioned |= keys | {f"symbol:{word}" for word in set(_WORD.findall(text))}
            if path in tree.files:
                defined |= keys
        return defined, mentioned, not tree.sparse

    def definitions(self, path: str, text: str) -> Iterator[str]:
        rule = self._rule
        if rule.not_code.search(path):
            return
        text = rule.comment.sub("", text)
        yield from (f"symbol:{captured(found)}" for found in rule.definition.finditer(text))
        for family, runner in rule.runners.items():
            if runner.files.search(path):
                for found in runner.definition.finditer(text):
                    yield from (f"{family}:{name}" for name in captured(found).split())

    def _last_changes(self, keys: set[str]) -> dict[str, str]:
        names = sorted({_name(key).replace(".", "[.]") for key in keys})
        search = [f"-G{'|'.join(names)}"] if len(names) <= _MAX_SEARCHED else []
        shape = ("-p", "-U0", "-M", "--inter-hunk-context=0", "--no-prefix", "--format=")
        limit = f"-n{self._rule.commits}"
        log = self._tree.git(
            "log", *PLAIN_DIFF, *shape, *search, "--topo-order", limit, "HEAD", "--"
        )
        changes: dict[str, str] = {}
        for path, removed, added in hunks(log.text):
            lost = keys.intersection(self.definitions(path, "\n".join(removed)))
            for key in lost - changes.keys():
                changes[key] = self._new_key(key, path, removed, added)
            # Last seen being written: its removal is not committed yet.
            for key in keys.intersection(self.definitions(path, "\n".join(added))):
                changes.setdefault(key, "")
        return changes

    def _new_key(self, key: str, path: str, removed: list[str], added: list[str]) -> str:
        """A rename changes the name and little else; a replacement changes the body too."""
        if len(removed) != len(added):
            return ""
        pairs = list(zip(removed, added, strict=True))
        old_name = re.compile(rf"(?<!\w){re.escape(_name(key))}(?!\w)")
        for old, new in pairs:
            before, after = set(self.definitions(path, old)), set(self.definitions(path, new))
            for other in sorted(after - before) if key in before else ():
                alike = [a for a, b in pairs if old_name.sub(_name(other), a) == b]
                same_kind = other.partition(":")[0] == key.partition(":")[0]
                if same_kind and old in alike and 2 * len(alike) > len(pairs):
                    return other
        return ""


def hunks(patch: str) -> Iterator[tuple[str, list[str], list[str]]]:
    """Each change's file, removed lines and added lines."""
    for change in re.split(r"^diff --git .*\n", patch, flags=re.M):
        header, *parts = re.split(r"^@@ .*\n", change, flags=re.M)
        files = re.findall(r"^(?:---|\+\+\+) (?!/dev/null)(.*?)\t?$", header, flags=re.M)
        for part in parts if files else ():
            lines = part.split("\n")
            removed, added = ([x[1:] for x in lines if x[:1] == sign] for sign in "-+")
            yield files[-1], removed, added


def _name(key: str) -> str:
    return key.partition(":")[2]
