"""Keep an ignored file's lines out of a text, however they were printed.

The hook uses this too, so it imports little.
"""

# It uses `os.path`: a search goes through thousands of paths, which pathlib would slow down.

import glob
import itertools
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator

from oldhand.privacy import Privacy, words_of
from oldhand.text.secrets import REDACTED

MAX_FILES, MAX_FILE_BYTES, MAX_LINES = 2_000, 1_000_000, 200_000
SHORTEST_LINE, LONG = 6, 20
_MAX_ENTRIES, _MAX_WORDS, _MAX_MATCHES = 30_000, 200, 500
_SEARCH_SECONDS = 30
_NOT_SEARCHED = frozenset({".git", "node_modules", ".venv", "venv", "__pycache__"})
_TOKEN = re.compile(r"\w+")
_VALUE = re.compile(r"""[\w.-]["']?\s*[=:]\s*["']?([^\s"',;]{6,})""")
# What git, diff, head and tail print above a file's lines.
_HEADING = re.compile(r"diff (?:-\S+ )*\S+ (\S+)|==> (.+) <==")
# What grep prints before a matching line, and before one beside it.
_PREFIX_END = re.compile(r":|-\d+-")
_NUMBERED = re.compile(r"\d+[:-]|--$")


class IgnoredFiles:
    """One folder's. A line that it has once read stays known, for a diff of the file's change."""

    def __init__(self, privacy: Privacy, root: str) -> None:
        self._privacy, self._root = privacy, root
        self._stamps: dict[str, tuple[int, int] | None] = {}
        self._by_token: dict[str, set[str]] = {}
        self._lines = 0
        self._next_search = 0.0

    def are_named_by(self, command: str, files: Iterable[str], folder: str) -> bool:
        """Also through a glob or a link."""
        words = list(dict.fromkeys([*files, *words_of(command)]))
        paths = [os.path.join(folder, os.path.expanduser(w)) for w in words if "\0" not in w]
        matches = (glob.iglob(path) for path in paths[:_MAX_WORDS] if _is_a_glob(path))
        paths += itertools.islice(itertools.chain.from_iterable(matches), _MAX_MATCHES)
        real = [os.path.realpath(path) for path in paths[:_MAX_MATCHES] if os.path.lexists(path)]
        named = [path for path in (*paths, *real) if self._privacy.ignores_path(path, folder)]
        self._watch(named)
        return bool(named)

    def look(self, folder: str) -> None:
        """Read the ignored files that are new or have changed. Call it before screening."""
        if time.monotonic() > self._next_search:
            self._watch(self._search())
            self._next_search = time.monotonic() + _SEARCH_SECONDS
        for near in {self._root, folder}:
            self._watch(filter(self._is_ignored, itertools.islice(_entries(near), _MAX_MATCHES)))
        for file, known in self._stamps.items():
            if (stamp := _stamp(file)) != known:
                self._stamps[file] = stamp
                self._read(file)

    def screened_output(self, output: str, folder: str) -> str:
        """Without the lines that are marked as an ignored file's, whatever they say."""
        kept, is_inside, is_listed = [], False, False
        for line in output.split("\n"):
            if heading := _HEADING.fullmatch(line[:1_000]):
                path = heading[2] or re.sub(r"^\w/", "", heading[1])
                is_inside = any(self._privacy.ignores_path(path, f) for f in (folder, self._root))
            # The path comes first, or in git's output after a revision.
            fields = _PREFIX_END.split(line[:500], maxsplit=2)[:2]
            is_marked = any(self._privacy.ignores_path(field, folder) for field in fields)
            is_listed = is_marked or (is_listed and bool(_NUMBERED.match(line)))
            if not (is_inside or is_listed):
                kept.append(line)
        return self._without("\n".join(kept), lambda _: True)

    def screened_words(self, text: str) -> str:
        """What someone said. An ignored script may well have a line such as `npm test`."""
        return self._without(text, lambda line: len(line) >= LONG or _has_a_value(line))

    def screened_command(self, command: str) -> str:
        return self._without(command, lambda line: len(line) >= LONG)

    def _without(self, text: str, counts: Callable[[str], bool]) -> str:
        tokens = self._by_token.keys() & _TOKEN.findall(text)
        known = (line for token in tokens for line in self._by_token[token] if counts(line))
        for line in sorted(known, key=lambda line: (-len(line), line)):
            text = text.replace(line, REDACTED)
        return text

    def _is_ignored(self, path: str) -> bool:
        return self._privacy.ignores_path(path, self._root)

    def _watch(self, paths: Iterable[str]) -> None:
        for path in paths:
            if len(self._stamps) < MAX_FILES and os.path.isfile(path):
                self._stamps.setdefault(os.path.normpath(path), None)

    def _search(self) -> Iterator[str]:
        """The files named one by one, then those in the project, the nearest to its top first."""
        yield from (path for path in self._privacy.ignored if path.startswith("/"))
        folders, seen = [self._root], 0
        for folder in folders:
            for path in _entries(folder):
                if (seen := seen + 1) > _MAX_ENTRIES:
                    return
                if not os.path.isdir(path):
                    yield from filter(self._is_ignored, [path])
                elif os.path.basename(path) not in _NOT_SEARCHED and not os.path.islink(path):
                    folders.append(path)

    def _read(self, file: str) -> None:
        try:
            with open(file, "rb") as opened:
                content = opened.read(MAX_FILE_BYTES)
        except OSError:
            return
        is_wide = content.startswith((b"\xff\xfe", b"\xfe\xff"))
        text = content.decode("utf-16" if is_wide else "utf-8-sig", errors="replace")
        for line in () if "\0" in text else map(str.strip, text.splitlines()):
            # A value is printed without its name too. A plain word would be found everywhere.
            values = (value for value in _VALUE.findall(line[:2_000]) if _is_particular(value))
            for piece in (line, *values):
                tokens = _TOKEN.findall(piece)
                if len(piece) >= SHORTEST_LINE and tokens and self._lines < MAX_LINES:
                    same = self._by_token.setdefault(max(reversed(tokens), key=len), set())
                    self._lines += piece not in same
                    same.add(piece)


def _is_a_glob(path: str) -> bool:
    """One with more levels could have us search the whole disk."""
    return 0 < sum(bool(re.search(r"[*?[]", part)) for part in path.split("/")) <= 2


def _has_a_value(line: str) -> bool:
    return "=" in line or (" " not in line and _is_particular(line))


def _is_particular(value: str) -> bool:
    return len(value) >= 16 or bool(re.search(r"\d", value) and re.search(r"[A-Za-z]", value))


def _entries(folder: str) -> list[str]:
    try:
        return [os.path.join(folder, name) for name in os.listdir(folder)]
    except (OSError, ValueError):
        return []


def _stamp(file: str) -> tuple[int, int] | None:
    try:
        status = os.stat(file)
    except OSError:
        return None
    return status.st_ctime_ns, status.st_size
