"""Read what linters and compilers report: a place in a file, a rule, and a message.

The layouts are told apart by punctuation alone, so the tool and its language do not matter.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from oldhand.signals.symptoms import LOCATION

_MAX_LINES = 2_000
_MAX_LINE = 400
_NAME = r"@?[A-Za-z][\w.-]*(?:(?:/|::)[\w.-]+)*"
_NUMBERED = r"[A-Z]{1,6}\d{3,5}"
_SEVERITY = re.compile(
    r"\W*(?:fatal )?(error|warning|warn|info|note|help|hint|[CEFWR])"
    r"(?::\s*|\s{2,}|(?=\[| [A-Z]+\d)\s*)",
    re.I,
)
_LEVEL = re.compile(r"(?:\[?[A-Za-z]{1,7}[\]:] )?[ ./]*")
_LAYOUTS = [
    re.compile(layout)
    for layout in (
        r"(?P<message>.{8,}) \((?P<rule>[a-z][a-z\d_-]+(?:/[\w-]+)*)\)$",
        rf"\[?(?P<rule>{_NUMBERED})\]?:? (?:\[\*\] )?(?P<message>.+)",
        rf"(?P<message>.{{8,}}) \[(?:-W(?:error[=,])?(?:-W)?)?(?P<rule>{_NAME})\]$",
        r"(?:\[\w+\] )?(?P<rule>[A-Za-z]+(?:/[A-Za-z][\w-]+)+)(?:: (?P<message>.+)|\s+[^a-z]*$)",
        rf"(?P<message>.{{8,}}?)\s{{2,}}(?P<rule>{_NAME})$",
    )
]
_ROW = re.compile(r"\s+\d+:\d+\s+(.*)")
_POINTER = re.compile(r"\s*(?:-->|[╭┌]─+\[?)\s*")
_IN_A_GUTTER = re.compile(r"\s*>? *\d+ *[|│](.*)")
_CARETS = re.compile(r"[\s|│]*\^[\^~-]*")
_LINT_NAME = re.compile(r"#\[(?:warn|deny)\(([\w:]+)\)\]|-D ([\w:-]+)` implied")


@dataclass(frozen=True)
class Diagnostic:
    file: str
    rule: str
    message: str
    is_warning: bool
    source: str
    """The line of code, if the tool quotes it."""

    @property
    def is_numbered(self) -> bool:
        return bool(re.fullmatch(_NUMBERED, self.rule))


def diagnostics(output: str) -> Iterator[Diagnostic]:
    lines = [line[:_MAX_LINE].rstrip() for line in output.split("\n")[:_MAX_LINES]]
    heading = ""
    for at, line in enumerate(lines):
        place = LOCATION.search(line)
        if place and _POINTER.match(line):  # the message stands above, and a lint's name below
            below = "\n".join(lines[at : at + 16]).split("\n\n")[0]
            name = "".join(found.groups("")) if (found := _LINT_NAME.search(below)) else ""
            file, text = place["file"], lines[at - 1] + f" [{name}]" * bool(name)
        elif place and _LEVEL.fullmatch(line[: place.start()]):
            file, text = place["file"], line[place.end() :]
        elif heading and (row := _ROW.match(line)):  # rows under the name of their file
            file, text = heading, row[1]
        else:
            heading = (
                line.strip() if re.fullmatch(r"\S+\.\w+", line.strip()) else heading * bool(line)
            )
            continue
        if found_here := _read(file, text.lstrip(": -"), lines[at + 1 : at + 10]):
            yield found_here


def _read(file: str, text: str, below: list[str]) -> Diagnostic | None:
    severity = _SEVERITY.match(text)
    text = text[severity.end() :] if severity else text
    is_warning = severity is not None and len(severity[1]) > 1 and severity[1].lower() != "error"
    text = re.sub(r" \[[^\]\s]*/[^\]]*\.\w+\]$", "", text)  # the project that was being built
    for layout in _LAYOUTS:
        if found := layout.match(text):
            message = found["message"] or "".join(below[:2]).strip(" !×✖i")
            return Diagnostic(file, found["rule"], message.strip(), is_warning, _source(below))
    return None


def _source(below: list[str]) -> str:
    """The line over the first carets."""
    for line, under in pairwise(below):
        if LOCATION.search(line):
            break
        if _CARETS.match(under):
            return gutter[1] if (gutter := _IN_A_GUTTER.match(line)) else line
    return ""
