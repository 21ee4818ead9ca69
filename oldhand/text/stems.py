"""Terms as evidence: cut to their stems, and weighed by how much they say."""

import functools
import re

from oldhand.text.terms import terms

SLIGHT = 0.05
"""The weight of a term that can be searched for, but says next to nothing about a subject."""

_WORD = re.compile(r"\w{1,200}")
_SMALL_TALK = frozenset(
    """about after again all also am any been being both could did don each else even get go going
    got he here him his just let like ll may might more most much must need no not now off ok okay
    one only other out over re really see she should since some still such sure than thanks them
    thing things those though through too try up ve very want way well where whether while who
    yes yet""".split()  # noqa: SIM905
)


def weighed(text: str, *, query: bool = True) -> list[tuple[str, float]]:
    """Each term with its share of a word: an identifier's parts together count as one more."""
    return [pair for word in _WORD.findall(text) for pair in _weighed_word(word, query)]


def stems(text: str) -> list[str]:
    """Only the telling ones."""
    return [term for term, share in weighed(text) if share > SLIGHT]


def stem(word: str) -> str:
    """Its results must not change: what the user made us forget is known only by its stems."""
    if len(word) < 4 or not word.isascii():
        return word
    word = re.sub(r"(?<![su])s$", "", re.sub(r"ie[sd]$", "y", word))
    bare = re.sub(r"(?:ing|ed|ion|ly|(?<=\w{4})ment)$", "", word)
    if bare != word and len(bare) >= 3:
        word = re.sub(r"([^slz])\1$", r"\1", bare)
    return word.removesuffix("e") if len(word) > 3 else word


@functools.lru_cache(maxsize=50_000)
def _weighed_word(word: str, query: bool) -> tuple[tuple[str, float], ...]:
    found = terms(word, query=query)
    parts = sum(map(_is_telling, found[1:])) if word.isascii() else 1
    return tuple(
        (stem(term), SLIGHT if not _is_telling(term) else 1 / parts if place else 1.0)
        for place, term in enumerate(found)
    )


def _is_telling(term: str) -> bool:
    return len(term) > (2 if term.isdigit() else 1) and term not in _SMALL_TALK
