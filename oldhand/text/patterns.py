"""Match text and paths against many patterns that others wrote, in linear time."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatch
from itertools import islice
from typing import Any, Generic, TypeVar

import re2

MAX_PATTERN = 400

_BYTES_FOR_ONE, _BYTES_FOR_ALL = 200_000, 400_000_000
_MAX_MATCHES = 50
_WILD = re.compile(r"[*?\[]")

T = TypeVar("T")


@functools.lru_cache(maxsize=2_000)
def compiled(pattern: str) -> Any:
    """Raises `ValueError` with the cause. `^` and `$` match at each line."""
    if len(pattern) > MAX_PATTERN:
        raise ValueError(f"it is longer than {MAX_PATTERN} characters")
    try:
        return re2.compile(f"(?m){pattern}", _options(_BYTES_FOR_ONE))
    except re2.error as error:
        cause = error.args[0].decode(errors="replace")
        raise ValueError(f"{cause} (RE2 has no look-around or back-references)") from None


def lines_matching(pattern: str, text: str) -> Iterator[str]:
    """The first few."""
    for found in islice(compiled(pattern).finditer(text), _MAX_MATCHES):
        start, end = found.span()
        start += len(found[0]) - len(found[0].lstrip("\n"))
        stop = text.find("\n", max(end - 1, start))
        yield text[text.rfind("\n", 0, start) + 1 : stop if stop >= 0 else None]


class Patterns(Generic[T]):
    """All are tried in one pass over the text."""

    def __init__(self, filed: Sequence[tuple[str, T]], *, at_start: bool = False) -> None:
        self._values = [value for _, value in filed]
        self._set = (re2.Set.MatchSet if at_start else re2.Set.SearchSet)(_options(_BYTES_FOR_ALL))
        for pattern, _ in filed:
            self._set.Add(f"(?m){pattern}")
        self._set.Compile()

    def matching(self, text: str) -> list[T]:
        found = self._set.Match(text) if self._values else None
        return [self._values[place] for place in sorted(found or ())]


class Globs(Generic[T]):
    """Each is filed under a name or an extension that a path must have to match it."""

    def __init__(self, filed: Iterable[tuple[str, T]]) -> None:
        self._filed: dict[str, list[tuple[int, str, T]]] = defaultdict(list)
        for place, (glob, value) in enumerate(filed):
            *folders, name = glob.split("/")
            endings = [f".{name.rpartition('.')[2]}"] * ("." in name)
            handles = (name, *reversed(folders), *endings)
            handle = next((each for each in handles if each and not _WILD.search(each)), "")
            self._filed[handle].append((place, glob, value))

    def matching(self, path: str) -> list[T]:
        handles = {"", *path.split("/"), f".{path.rpartition('.')[2]}"}
        near = sorted(each for handle in handles for each in self._filed.get(handle, ()))
        return [value for _, glob, value in near if fits(path, glob)]


def fits(path: str, glob: str) -> bool:
    """In any folder. `*` crosses folders, `**/` may be none, and `folder/` is all under it."""
    glob += "*" * glob.endswith("/")
    forms = {glob, glob.replace("**/", "")}
    return any(fnmatch(path, form) or fnmatch(path, f"*/{form}") for form in forms)


def _options(memory: int) -> Any:
    options = re2.Options()
    options.max_mem, options.log_errors = memory, False
    return options
