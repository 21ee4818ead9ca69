"""Split text into search terms, the same way for what is stored and what is asked."""

import re
import unicodedata

_CJK = "\u1100-\u11ff\u3040-\u30ff\u3130-\u318f\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
_RUN = re.compile(rf"(?P<cjk>[{_CJK}]+)|[^\W{_CJK}]+")
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_SLUG_WORDS, _SLUG_LENGTH = 5, 36
_FILLER = frozenset(
    """a an and are as at be but by can do does for from had has have how i if in into is it its
    me my of on or our please so that the their then there these they this to us was we were what
    when which why will with would you your""".split()  # noqa: SIM905
)


def terms(text: str, *, query: bool = False) -> list[str]:
    """Words, identifiers whole and in parts, path segments, and CJK text as pairs of characters.

    Stored CJK text also yields its single characters, so that a one-character query finds it.
    """
    found: list[str] = []
    for run in _RUN.finditer(unicodedata.normalize("NFKC", text)):
        word = run[0]
        if run["cjk"]:
            found += [word[i : i + 2] for i in range(len(word) - 1)]
            if len(word) == 1 or not query:
                found += word
            continue
        parts = _PART.findall(word) if word.isascii() else word.split("_")
        found.append(word.replace("_", "").casefold())
        if len(parts) > 1:
            found += [part.casefold() for part in parts]
    return [term for term in found if term and term not in _FILLER]


def slug(text: str) -> str:
    """A short name made of the first telling words, safe as part of a file name."""
    found = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold())
    words = ([word for word in found if word not in _FILLER] or found)[:_SLUG_WORDS]
    while len(words) > 2 and len("-".join(words)) > _SLUG_LENGTH:
        words.pop()
    return "-".join(words)[:_SLUG_LENGTH].strip("-") or "note"
