"""Compare two memories by their words alone. `rules/thresholds/pairs.yaml` says what counts."""

import functools
import re
from typing import NamedTuple

from oldhand.models.evidence import Relation
from oldhand.models.memory import Memory
from oldhand.rules.book import RuleBook
from oldhand.signals.statements import claim, is_stated
from oldhand.text.stems import stem, stems
from oldhand.text.terms import terms

_READ_CHARACTERS = 1_200
_GLOSS = re.compile(r"^\*\*[\w ]+:\*\*.*", re.M | re.S)
_NEGATION = re.compile(r"\b(?:(?:do|does) ?n['’o]?t|not|never|no(?: longer)?)\b|n['’]t\b", re.I)
_FIGURE = re.compile(r"(?<![\w.])\d+(?:[.:,]\d+)*")
_NOT, _NUMBER = "not", "0"


class _Wording(NamedTuple):
    words: tuple[str, ...]
    """In order, with one word for all negations and one for all figures."""
    figures: tuple[str, ...]
    telling: frozenset[str]
    exact: tuple[str, ...]
    """With the small words and the signs too, on which a meaning may turn."""

    @property
    def affirmed(self) -> tuple[str, ...]:
        return tuple(word for word in self.words if word != _NOT)


def compare(one: Memory, other: Memory, rules: RuleBook) -> Relation:
    a, b = sorted((_read(m.description, m.body) for m in (one, other)), key=lambda w: len(w.words))
    share = rules.pairs.same_words
    if not a.telling:
        return Relation(kind="distinct", why="too few words")
    is_read_whole = max(len(one.body), len(other.body)) <= _READ_CHARACTERS
    if a.exact == b.exact:
        return Relation(kind="duplicate", why="the same words", sure=is_read_whole)
    if a.affirmed == b.affirmed and (a.words, a.figures) != (b.words, b.figures):
        difference = "a negation" if a.words != b.words else "a figure"
        return Relation(kind="conflict", why=f"the same words but for {difference}")
    if is_stated(one, rules) and is_stated(other, rules):
        shared, most = len(a.telling & b.telling), max(len(a.telling), len(b.telling))
        is_within = shared == min(len(a.telling), len(b.telling)) >= max(2, most / 2)
        if is_within or shared >= share * most:
            return Relation(kind="conflict", why="two rules in nearly the same words")
    rest = iter(b.words)
    is_part = all(word in rest for word in a.words) and len(a.words) >= share * len(b.words)
    if is_part and a.figures == b.figures and a.words.count(_NOT) == b.words.count(_NOT):
        return Relation(kind="duplicate", why="nearly the same words")
    return Relation(kind="distinct", why="different words")


@functools.lru_cache(maxsize=2_000)
def _read(description: str, body: str) -> _Wording:
    text = " ".join(_GLOSS.sub("", body)[:_READ_CHARACTERS].split())
    text = claim(text if description.rstrip("…") in text else f"{description}. {text}")
    text = _NEGATION.sub(f" {_NOT} ", text)
    plain = _FIGURE.sub(f" {_NUMBER} ", text)
    exact = (word.strip(".,;:!`") for word in text.casefold().split())
    return _Wording(
        words=tuple(map(stem, terms(plain, query=True))),
        figures=tuple(_FIGURE.findall(text)),
        telling=frozenset(stems(plain)),
        exact=tuple(word for word in exact if word not in ("", "please", "that", "the")),
    )
