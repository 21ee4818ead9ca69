"""Match a tool call with the commands and paths that memories cite in their prose.

This is what lets a hand-written memory without triggers come up at the right command.
"""

import functools
import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from typing import Literal

from oldhand.models.memory import Memory
from oldhand.rules.book import RuleBook
from oldhand.rules.schemas.signals import CitationRule
from oldhand.signals.commands import Command
from oldhand.store.index import memory_text
from oldhand.store.index.search import Index
from oldhand.text.stems import stems

Stance = Literal["avoid", "moment", "do", "mention"]

_MAX_WEIGHED = 12
_MAX_WORDS = 12
_CUE_WORDS = 6
_CLAUSE_END = re.compile(r"[.;!?]\s|[。；，—]|, (?!or |and |`)")


@dataclass(frozen=True)
class Citation:
    text: str
    words: tuple[str, ...]
    stance: Stance
    in_title: bool
    line: str


_Found = list[tuple[Memory, Citation]]


def called_for(command: Command, index: Index) -> tuple[Memory, Citation] | None:
    """The one memory that a command calls for, unless it follows that memory already."""
    if command.writes:
        paths = command.writes[:_MAX_WORDS]
        options = (found for path in paths for found in _by_path(path, index, command.rules))
    else:
        options = (found for found in _by_command(command, index))
    for found in options:
        if found := [pair for pair in found if not follows(pair[0], command)]:
            said = set(stems(" ".join((*command.words, *command.writes))[:300]))
            return max(found, key=lambda pair: _rank(pair[0], pair[1], said))
    return None


def files_shown(command: Command) -> Sequence[str]:
    """A search through a file is no sign of work on it."""
    is_showing = command.role == "look" and command.rules.commands.showing & set(command.words[:1])
    return command.words[1:_MAX_WORDS] if is_showing else ()


def rules_about(path: str, index: Index, rules: RuleBook) -> list[Memory]:
    """The rules that name this very file in their first line."""
    parts = path.split("/")[-_MAX_WORDS:] if "." in path[1:] and len(path) < 300 else []
    return [
        memory
        for tail in ("/".join(parts[start:]) for start in range(len(parts)))
        for memory in index.citing(f"path {tail}", _MAX_WEIGHED)
        if memory.is_rule and any(c.in_title and c.text == tail for c in _paths(memory, rules))
    ]


def follows(memory: Memory, command: Command) -> bool:
    """Whether it gives a value that the memory asks for, or the fullest citation that fits it is
    one that the memory recommends."""
    rules, words = command.rules, {*command.variables, *command.words}
    if any(_asks_for(memory, word, rules) for word in words if "=" in word):
        return True
    own = [c for c in _spans(memory, rules) if c.stance != "mention" and _fits(c, command.words)]
    return bool(own) and max(own, key=lambda c: (len(c.words), c.stance != "do")).stance == "do"


def heeds(plan: str, memory: Memory, rules: RuleBook) -> bool:
    """Whether a plan names something that the memory recommends, and nothing that it warns of."""
    stances = set()
    for cited in _spans(memory, rules):
        name = " ".join(cited.words).split("(")[0]
        if re.search(r"[ ./_#:]|[a-z][A-Z]", name) and name in plan:
            stances.add(cited.stance)
    return "do" in stances and "avoid" not in stances


def _asks_for(memory: Memory, assignment: str, rules: RuleBook) -> bool:
    whole = re.compile(rf"(?<![\w-]){re.escape(assignment[:200])}(?![\w-])")
    stances = {
        _stance(line[: found.start()], rules.citations)
        for line in memory_text.lines_of(memory)
        for found in whole.finditer(line)
    }
    return stances - {"mention"} == {"do"}


def _by_command(command: Command, index: Index) -> Iterator[_Found]:
    tails = ["/".join(word.split("/")[-2:]) for word in command.operands[:3] if "/" in word]
    invocations = [command.words, *[("cd",)] * bool(command.directory), *((t,) for t in tails)]
    found: _Found = []
    for words in filter(None, invocations):
        program = words[0].removeprefix("./")
        for handle in (program, *(f"{program} {word}" for word in words[1:_MAX_WORDS])):
            for memory in index.citing(f"command {handle}", _MAX_WEIGHED):
                found += [
                    (memory, cited)
                    for cited in _spans(memory, command.rules)
                    if cited.stance in ("avoid", "moment") and _fits(cited, words)
                    # A program's bare name is too wide, unless the memory is named after it.
                    if re.search(r"[ /]", cited.text) or cited.text in _name_words(memory)
                ]
    if command.role == "look":
        yield [(memory, cited) for memory, cited in found if cited.in_title]
        return
    yield found
    # Descriptions seldom use code spans. There, two of the command's own words will do.
    bare = [word for word in command.head if not re.search(r"[./]", word)]
    most, titled, shared = command.rules.citations.most_citers, dict[str, Memory](), Counter[str]()
    for term in dict.fromkeys(stems(" ".join([*bare, *(flag for flag, _ in command.flags[:6])]))):
        if len(holders := index.citing(f"title {term}", most + 1)) <= most:
            titled |= {memory.key: memory for memory in holders}
            shared.update(memory.key for memory in holders)
    in_title = Citation("", (), "mention", True, "")
    yield [(titled[key], in_title) for key, count in shared.items() if count > 1]


def _by_path(path: str, index: Index, rules: RuleBook) -> Iterator[_Found]:
    """The surest first: the file, a folder above it, then a path on the memory's own subject."""

    def citing(handle: str) -> _Found:
        return [(m, c) for m in index.citing(handle, _MAX_WEIGHED) for c in _paths(m, rules)]

    def if_few(found: _Found) -> _Found:
        few = len({memory.key for memory, _ in found}) <= rules.citations.most_citers
        return found if few or any(cited.in_title for _, cited in found) else []

    parts = path.split("/")[-_MAX_WORDS:]
    for tail in ("/".join(parts[start:]) for start in range(len(parts))):
        yield if_few([(m, c) for m, c in citing(f"path {tail}") if c.text == tail and c.words])
    for end in range(len(parts) - 1, 0, -1):
        folder = "/".join(parts[:end])
        above = (
            (memory, cited)
            for memory, cited in citing(f"path {folder}")
            if cited.words and memory_text.fixed_part(cited.text) == folder
        )
        yield if_few(
            [(m, c) for m, c in above if (fnmatch(path, c.text) if "*" in c.text else end > 1)]
        )
    kind = posixpath.splitext(path)[1]
    akin = (
        (memory, cited)
        for part in sorted(memory_text.path_parts(path))
        for memory, cited in citing(f"subject {part}")
        if kind
        and cited.text.endswith(kind)
        and part in memory_text.subjects_of(memory, cited.text)
    )
    yield if_few(list(akin))


def _rank(memory: Memory, cited: Citation, said: set[str]) -> tuple[int, ...]:
    shared = len(said & set(stems(memory_text.title_of(memory))))
    return memory.guard, len(cited.words), cited.in_title, shared, cited.stance == "avoid"


def _fits(cited: Citation, words: Sequence[str]) -> bool:
    """It names this program, and only words that the command has."""
    program = words[0].removeprefix("./") if words else ""
    return cited.words[0] == program and set(cited.words[1:]) <= set(words)


def _name_words(memory: Memory) -> list[str]:
    return re.split(r"[\s_-]", memory.name)


def _spans(memory: Memory, rules: RuleBook) -> list[Citation]:
    return _read(memory.description, memory.body, rules.citations)[0]


def _paths(memory: Memory, rules: RuleBook) -> list[Citation]:
    return _read(memory.description, memory.body, rules.citations)[1]


@functools.lru_cache(maxsize=2_000)
def _read(description: str, body: str, rule: CitationRule) -> tuple[list[Citation], list[Citation]]:
    """Code spans, and paths. A path has no `words` if the memory only lists it among many."""
    spans, paths = [], []
    for number, line in enumerate([description, *body.splitlines()]):
        for span in memory_text.SPAN.finditer(line):
            if words := tuple(memory_text.literal_words(span[1])):
                stance = _stance(line[: span.start()], rule)
                if stance == "mention" and rule.subject.search(line[span.end() :][:30]):
                    stance = "moment"
                spans.append(Citation(span[1], words, stance, number == 0, line))
        paths += [(path, number == 0, line) for path in memory_text.paths_in(line)]
    is_a_map = len({path for path, _, _ in paths}) > rule.most_paths
    return spans, [
        Citation(
            path, (path,) * (in_title or "*" in path or not is_a_map), "mention", in_title, line
        )
        for path, in_title, line in paths
    ]


def _stance(before: str, rule: CitationRule) -> Stance:
    """From the last words of the clause before a span: any negation, or else the nearest cue."""
    words = _CLAUSE_END.split(memory_text.SPAN.sub("`", before[-300:]))[-1].split()
    clause = " ".join(words[-_CUE_WORDS:])
    if rule.avoid.search(clause):
        return "avoid"
    moment, do = (
        max((cue.end() for cue in cues.finditer(clause)), default=0)
        for cues in (rule.moment, rule.do)
    )
    return "moment" if moment > do else "do" if do else "mention"
