"""The files of a checkout as they are now, read without following links."""

import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from oldhand.rules.book import RuleBook
from oldhand.store.git import Answer, ask

_MAX_WALKED = 200_000


class Tree:
    def __init__(self, root: Path, rules: RuleBook) -> None:
        self.root, self.rules = root.resolve(), rules
        self._links: dict[str, bool] = {"": False}

    def git(self, *arguments: str, feed: str = "") -> Answer:
        return ask(self.root, *arguments, feed=feed, seconds=self.rules.staleness.seconds)

    @cached_property
    def _index(self) -> Answer:
        return self.git("ls-files", "-z", "-t")

    @property
    def in_git(self) -> bool:
        return self._index.whole

    @cached_property
    def tracked(self) -> list[str]:
        return [entry[2:] for entry in self._index.fields] if self.in_git else self._walk()

    @cached_property
    def sparse(self) -> set[str]:
        """Left out of a sparse checkout: not on disk, and not gone."""
        return {entry[2:] for entry in self._index.fields if entry[0] == "S"}

    @cached_property
    def files(self) -> set[str]:
        return {path for path in self.tracked if path in self.sparse or self.may_exist(path)}

    @cached_property
    def paths(self) -> set[str]:
        return with_folders(self.files)

    @cached_property
    def untracked(self) -> list[str]:
        if not self.in_git:
            return []
        return self.git("ls-files", "-z", "--others", "--exclude-standard").fields

    @cached_property
    def is_known(self) -> bool:
        """False when git failed in a repository, or a plain folder is too large to list."""
        return self.in_git or (
            not os.path.lexists(self.root / ".git") and 0 < len(self.tracked) < _MAX_WALKED
        )

    def has(self, name: str) -> bool | None:
        """A path, the end of one, or a word in a tracked file. None before the first commit."""
        if not self.git("rev-parse", "-q", "--verify", "HEAD").whole:
            return None
        path = name.removeprefix("./").rstrip("/")
        if path in self.paths or any(
            f"/{each}".endswith(f"/{path}") for each in (*self.paths, *self.untracked)
        ):
            return True
        return bool(
            path and self.git("grep", "-z", "-l", "-I", "-F", "-w", "-e", name, "--").fields
        )

    def may_exist(self, path: str) -> bool:
        """What lies behind a link is not looked at."""
        return self._is_linked(path.rpartition("/")[0]) or os.path.lexists(self.root / path)

    def read(self, path: str) -> str:
        """Empty for anything but a plain text file of moderate size."""
        file = self.root / path
        try:
            if self._is_linked(path) or not file.is_file():
                return ""
            if file.stat().st_size > self.rules.staleness.file_bytes:
                return ""
            content = file.read_bytes()
        except OSError:
            return ""
        return "" if b"\0" in content else content.decode("utf-8-sig", "replace")

    def _is_linked(self, path: str) -> bool:
        if path not in self._links:
            above = self._is_linked(path.rpartition("/")[0])
            self._links[path] = above or os.path.islink(self.root / path)  # noqa: PTH114
        return self._links[path]

    def _walk(self) -> list[str]:
        generated = self.rules.staleness.generated
        found: list[str] = []
        for folder, folders, names in os.walk(self.root):
            folders[:] = [name for name in folders if name not in generated]
            found += [Path(folder, name).relative_to(self.root).as_posix() for name in names]
            if len(found) >= _MAX_WALKED:
                break
        return found


def with_folders(files: Iterable[str]) -> set[str]:
    found: set[str] = set()
    for path in files:
        while path and path not in found:
            found.add(path)
            path = path.rpartition("/")[0]
    return found
