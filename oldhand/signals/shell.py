"""Split a shell line into simple commands.

`shlex` knows nothing of here-documents and full parsers reject what they cannot run, while agents
write both. This reader accepts any text, in linear time.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

SYMBOLS = "*?[{!="
_TOKEN = re.compile(
    r"""
      (?P<space>[ \t]+|\\\n|\#[^\n]*)
    | (?P<redirect>\d?<<<|\d?<<-?|&>>?|\d?>&|\d?>[>|]?|\d?<&?)
    | (?P<operator>&&|\|\||\|&?|[;&()\n])
    | (?P<word>(?:
          '[^']*+'? | "(?:[^"\\]++|\\.)*+"? | `[^`]*+`? | \\[^\n] | \\\Z
        | \$\((?:[^()]++|\([^()]*+\)?)*+\)? | [^ \t\n'"`\\;&|()<>]
      )++)
    """,
    re.X | re.S,
)
_QUOTING = re.compile(r"""'([^']*)'?|"((?:[^"\\]++|\\.)*+)"?|\\([^\w.])""", re.S)
_ESCAPED_IN_QUOTES = re.compile(r'\\(["\\$`])')


@dataclass
class Simple:
    words: list[str] = field(default_factory=list)
    writes: list[str] = field(default_factory=list)
    """Files that its output is redirected to."""
    appends: bool = False
    input: str = ""
    """Its here-document."""
    then: str = ""
    """The operator after it."""


def split(line: str) -> list[Simple]:
    commands = [Simple()]
    documents: list[tuple[Simple, str]] = []
    redirect, position = "", 0
    while token := _TOKEN.match(line, position):
        position, text, current = token.end(), token[0], commands[-1]
        if token.lastgroup == "redirect":
            redirect = text.lstrip("0123456789")
        elif token.lastgroup == "word":
            word = _QUOTING.sub(_unquote, text)
            if not redirect:
                current.words.append(word)
            elif redirect in ("<<", "<<-"):
                documents.append((current, word))
            elif ">" in redirect and redirect != ">&" and not word.startswith("/dev/"):
                current.writes.append(word)
                current.appends = ">>" in redirect
            redirect = ""
        elif token.lastgroup == "operator":
            redirect = ""
            if current.words or current.writes:
                current.then = text
                commands.append(Simple())
            elif len(commands) > 1 and commands[-2].then == ")":
                commands[-2].then = text
            if text == "\n":
                for command, delimiter in documents:
                    command.input, position = _document(line, position, delimiter)
                documents.clear()
    return [command for command in commands if command.words or command.writes]


def quote(word: str) -> str:
    """As a person would type it: unlike `shlex.quote`, leave variables and globs alive."""
    if word and not re.search(r"""[\s'";&|<>()]""", word):
        return word
    name, value = re.fullmatch(r"([\w-]+=)?(.*)", word, re.S).groups("")  # type: ignore[union-attr]
    if "$" in value or "'" in value:
        return name + '"' + value.replace('"', '\\"') + '"'
    return f"{name}'{value}'"


def symbols_in(words: Iterable[str]) -> set[str]:
    """Those that a shell may take for a pattern or an expansion. An assignment's `=` is none."""
    plain = "".join(word[:1] + word[1:].replace("=", "") for word in words if " " not in word)
    return set(SYMBOLS).intersection(plain)


def _unquote(part: re.Match[str]) -> str:
    return part[1] or part[3] or _ESCAPED_IN_QUOTES.sub(r"\1", part[2] or "")


def _document(line: str, start: int, delimiter: str) -> tuple[str, int]:
    position = start
    while position < len(line):
        end = line.find("\n", position)
        end = len(line) if end < 0 else end
        if line[position:end].strip() == delimiter:
            return line[start:position], min(end + 1, len(line))
        position = end + 1
    return line[start:], len(line)
