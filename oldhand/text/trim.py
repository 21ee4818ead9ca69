"""Clean text, and cut it to size."""

import re

CHARACTERS_PER_TOKEN = 4

_TERMINAL_CODE = re.compile(
    r"\x1b(?:\[[0-?]{0,40}[ -/]?[@-~]|\][^\x07\x1b]{0,2000}(?:\x07|\x1b\\))"
)
# With those that reorder a line or cannot be seen: they hide text from a reviewer, not a model.
_CONTROL = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2060\u2066-\u2069\ufeff\U000e0000-\U000e007f]"
)
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+|(?<=[。！？])|\n+")
_CODE_BLOCK = re.compile(r"```.*?(?:```|\Z)", re.S)


def clean(text: str) -> str:
    """Drop terminal codes, and the half characters left by clients that cut UTF-16 strings."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return _SURROGATE.sub("\ufffd", _CONTROL.sub("", _TERMINAL_CODE.sub("", text)))


def visible(text: str) -> str:
    """Spell out what `clean` would drop, for text that must be shown as it is."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def head_and_tail(text: str, limit: int) -> str:
    """Cut the middle: a tool says what it is doing first and how it ended last."""
    if len(text) <= limit:
        return text
    half = (limit - 50) // 2
    return f"{text[:half]}\n[… {len(text) - 2 * half} characters cut …]\n{text[-half:]}"


def shorten(text: str, limit: int) -> str:
    """Keep the opening, ending at a word where the language has spaces."""
    if len(text) <= limit:
        return text
    opening = text[: limit - 1]
    space = opening.rfind(" ")
    return (opening[:space] if space > limit * 0.6 else opening).rstrip() + "…"


def one_line(text: str, limit: int) -> str:
    return shorten(" ".join(text[: limit * 20].split()), limit)


def sentences(prose: str) -> list[str]:
    """The sentences of a chat message, without its code blocks."""
    parts = _SENTENCE_END.split(_CODE_BLOCK.sub("\n", prose))
    return [part.strip() for part in parts if part.strip()]


def code(text: str) -> str:
    """Markdown inline code that survives backticks inside it."""
    return f"`` {text} ``" if "`" in text else f"`{text}`"


def without_emphasis(text: str) -> str:
    """`**Why:**` becomes `Why:`."""
    return re.sub(r"^\*\*([\w ]+:)\*\*", r"\1", text, flags=re.M)


def count_tokens(text: str) -> float:
    return len(text) / CHARACTERS_PER_TOKEN
