"""The paths, symbols and commands that a memory cites, and whether it depends on them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from oldhand.models.memory import Memory
from oldhand.rules.book import RuleBook
from oldhand.rules.schemas.audit import StalenessRule
from oldhand.store.index.memory_text import SPAN, fixed_part
from oldhand.text.dates import first_date

Kind = Literal["path", "symbol", "command"]
Stance = Literal["relies", "explains", "warns", "mentions", "buries"]

_PATH = re.compile(r"(?<![\w.*@/\\~$:-])[\w.*@-]++(?:[/\\][\w.*@-]*+)*+", re.A)
_FILE_NAME = re.compile(r"[\w.-]*\.[A-Za-z]\w{0,9}|[A-Z]\w+file")
_SYMBOL = re.compile(r"(?:\w+(?:\.|::|#))*([A-Za-z_]\w{2,})(\(.*\))?", re.A)
_LOOKS_LIKE_CODE = re.compile(r"[^_]_[^_]|[a-z][A-Z]|^[A-Z]+[a-z]{3}|^_[a-z]")
_CLAUSE_END = re.compile(r"[.!?;:]\s|[。；]| [—–] ")
_LABEL = re.compile(r"\W*(why|how to apply)\W*:", re.I)
_MAX_LINE, _MAX_PATH, _CLAUSE = 2_000, 300, 160


@dataclass(frozen=True)
class Citation:
    kind: Kind
    text: str
    name: str
    """What to look for: the plain path, the symbol, or the runner's target."""
    runner: str = ""

    @property
    def key(self) -> str:
        return f"{self.runner or self.kind}:{self.name}"


def citations(memory: Memory, rules: RuleBook) -> dict[Citation, bool]:
    """Each with whether the memory is stale without it. What it says is gone is left out."""
    mentions = list(_mentions(memory, rules))
    stances: dict[str, set[Stance]] = {}
    for citation, stance in mentions:
        stances.setdefault(citation.key, set()).add(stance)
    return {
        citation: memory.type != "task"
        and ("relies" in taken or ("explains" in taken and "warns" not in taken))
        for citation, _ in mentions
        if "buries" not in (taken := stances[citation.key])
    }


def _mentions(memory: Memory, rules: RuleBook) -> Iterator[tuple[Citation, Stance]]:
    rule, fenced, in_why = rules.staleness, False, False
    advice, evidence = memory.body, ""
    if memory.is_triggered:  # after its fix come symptoms, which name what is missing
        advice, _, evidence = memory.body.partition(" Otherwise: ")
    for line in [memory.description, *advice.splitlines()]:
        line = line[:_MAX_LINE].replace("’", "'")
        if line.lstrip().startswith(("```", "~~~")):
            fenced = not fenced
            continue
        if label := _LABEL.match(line):
            in_why = label[1].lower() == "why"
        for citation, start, end in _in_line(line, fenced, rule):
            stance = _stance(line[:start], line[end:], rule)
            if stance == "relies" and in_why:
                stance = "mentions" if memory.type == "lesson" or first_date(line) else "explains"
            yield citation, stance
    triggers = memory.triggers
    for text in (*triggers.paths, *triggers.commands, *triggers.unless):
        yield from ((found, "mentions") for found, _, _ in _in_line(text, True, rule))
    for line in evidence.splitlines():
        yield from ((found, "mentions") for found, _, _ in _in_line(line[:_MAX_LINE], False, rule))
    if scope := _path(f"{memory.scope}/"):
        yield scope, "relies"


def _in_line(line: str, is_code: bool, rule: StalenessRule) -> Iterator[tuple[Citation, int, int]]:
    spans = list(SPAN.finditer(line))
    for found in _PATH.finditer(line):
        if path := _path(found[0].rstrip(".")):
            around = next((s for s in spans if s.start() < found.start() < s.end()), found)
            yield path, *around.span()
    for span in spans:
        symbol = _SYMBOL.fullmatch(span[1])
        if symbol and (symbol[2] or _LOOKS_LIKE_CODE.search(symbol[1])):
            yield Citation("symbol", symbol[1], symbol[1]), *span.span()
    # In prose, "make sure" and "just run" are English.
    code = [(line, (0, len(line)))] if is_code else [(span[1], span.span()) for span in spans]
    for text, place in code:
        for name, runner in rule.runners.items():
            for call in runner.call.finditer(text):
                yield Citation("command", call[0], captured(call), name), *place


def captured(found: re.Match[str]) -> str:
    return next(filter(None, found.groups()), "")


def _path(text: str) -> Citation | None:
    plain = text.replace("\\", "/")
    if len(text) > _MAX_PATH or not ("/" in plain or _FILE_NAME.fullmatch(plain)):
        return None
    name = fixed_part(plain.removeprefix("./"))
    if "*" in name or {"", ".", "..", ".git"} & set(name.split("/")):
        return None
    return Citation("path", name, name)


def _stance(before: str, after: str, rule: StalenessRule) -> Stance:
    before = _CLAUSE_END.split(SPAN.sub("X", before).replace("**", "")[-_CLAUSE:])[-1]
    after = _CLAUSE_END.split(SPAN.sub("X", after).replace("**", "")[:_CLAUSE])[0]
    if rule.removed_before.search(before) or rule.removed_after.search(after):
        return "buries"
    warned = rule.warned_before.search(before) or rule.warned_after.search(after)
    return "warns" if warned else "relies"
