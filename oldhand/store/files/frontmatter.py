"""Load YAML that may be anyone's, in bounded time and memory."""

from typing import Any, Literal

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.tokens import AliasToken

from oldhand.errors import BadMemoryFile

MAX_CHARACTERS = 20_000
MAX_NESTING = 20

_OPENING = ("<block mapping start>", "<block sequence start>", "[", "{")
_CLOSING = ("<block end>", "]", "}")


def load(text: str, kind: Literal["base", "safe"], first_line: int) -> Any:
    if len(text) > MAX_CHARACTERS:
        cause = f"the frontmatter is longer than {MAX_CHARACTERS:,} characters"
        raise BadMemoryFile(cause, first_line)
    try:
        # Looking first doubles the time, so an ordinary header is spared it.
        if "*" in text or len(text) > 2_000 or text.count("[") + text.count("{") > MAX_NESTING:
            _look_over(text, first_line)
        return YAML(typ=kind, pure=True).load(text)
    except BadMemoryFile:
        raise
    except Exception as error:  # for odd tags and escapes, the library raises anything
        mark = getattr(error, "problem_mark", None)
        known = isinstance(error, YAMLError) and getattr(error, "problem", None)
        cause = f"the frontmatter is not valid YAML: {known or type(error).__name__}"
        raise BadMemoryFile(cause, first_line + (mark.line if mark else 0)) from None


def _look_over(text: str, first_line: int) -> None:
    depth = 0
    for token in YAML(typ="base", pure=True).scan(text):
        depth += (token.id in _OPENING) - (token.id in _CLOSING)
        line = first_line + token.start_mark.line
        if isinstance(token, AliasToken):  # a few lines of them can stand for gigabytes
            raise BadMemoryFile("YAML aliases are not allowed; quote text that starts with *", line)
        if depth > MAX_NESTING:
            raise BadMemoryFile(f"the frontmatter is nested deeper than {MAX_NESTING} levels", line)
