"""Rough word forms, figures and code names, for comparing short texts."""

import functools
import re

from oldhand.text.terms import terms

_ENDING = re.compile(r"(?<=\w{3})(?:ied|ie|ing|ion|ed|ly|e|y)$")
_PLURAL = re.compile(r"(?<=\w\w[^s])s$")
_DOUBLED = re.compile(r"([b-df-hj-np-tv-z])\1$")
_FIGURE = re.compile(r"(?<![\w.])\d+(?:[.:,]\d+)*")
_SYMBOL = re.compile(
    r"\b(?:[\w/-]{2,}\.[a-z]\w+|[A-Za-z]\w*_\w+|[A-Za-z][a-z]+[A-Z][a-z]\w*)\b", re.ASCII
)


@functools.lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    return _DOUBLED.sub(r"\1", _ENDING.sub("", _PLURAL.sub("", word.casefold())))


def stems(text: str) -> set[str]:
    return {stem(term) for term in terms(text, query=True)}


def figures(text: str) -> set[str]:
    return set(_FIGURE.findall(text))


def symbols(text: str) -> list[str]:
    """File names, snake_case and camelCase, in order of first mention."""
    return list(dict.fromkeys(_SYMBOL.findall(text)))
