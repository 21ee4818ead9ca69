"""How well a memory fits a query, on a scale that is the same in a store of any size or subject."""

import math
from dataclasses import dataclass

import numpy as np

from oldhand.models.memory import Memory
from oldhand.store.index.embeddings import Vector
from oldhand.store.index.fulltext import ALL
from oldhand.store.index.memory_text import Section, lookalikes_of, sections_of
from oldhand.text.stems import weighed

_WORD = 0.1
"""What a word that only one section holds adds to a cosine."""
_LOOKALIKE = 3
"""A fit loses this many times the cosine by which a lookalike is nearer than the moments."""
_USUAL_QUERY_TERMS, _USUAL_SECTION_TERMS = 12, 150
_PRIOR_SECTIONS = 10
"""Keeps rarity defined in a store of one."""
_HALFWAY_FIT = 0.6
_EXCERPT_CHARACTERS = 520


@dataclass(frozen=True)
class Hit:
    memory: Memory
    fit: float
    """The cosine of its best passage and moment, plus BM25."""
    similarity: float | None = None
    """The plain cosine with its title, or a task's goal; None if it has no vectors."""
    passage: str = ""

    @property
    def score(self) -> float:
        """From 0 to 1, for people."""
        return max(self.fit, 0) / (max(self.fit, 0) + _HALFWAY_FIT)


def shares_of(query: str) -> dict[str, float]:
    return dict(sorted(weighed(query), key=lambda pair: pair[1]))


class Ranker:
    """`centre` is the direction that all the notes share. It is taken out of every cosine, or
    in a store on one subject everything would be similar to everything."""

    def __init__(
        self,
        shares: dict[str, float],
        holders: dict[str, int],
        asked: Vector | None,
        centre: Vector | None,
    ) -> None:
        self._asked, self._centre = asked, centre
        size = holders.get(ALL, 0) + _PRIOR_SECTIONS
        # A long query shares words with anything by chance.
        unit = _WORD / math.sqrt(max(1, sum(shares.values()) / _USUAL_QUERY_TERMS))
        self._weights = {
            term: unit * share * (1 - math.log(holders[term], size))
            for term, share in shares.items()
            if term in holders
        }

    def hit(self, memory: Memory, vectors: Vector | None) -> Hit:
        rows, sections = self._likeness(vectors), sections_of(memory)
        end = len(rows) - len(lookalikes_of(memory)) * (len(rows) > 1)
        rows, lookalikes, headings = rows[:end], rows[end:], rows[: sections[0].first_row]
        similarity = None if vectors is None or self._asked is None else vectors[0] @ self._asked

        def likeness(section: Section) -> list[float]:
            own = rows[section.first_row :][: len(section.passages)]
            return own + [0.0] * (len(section.passages) - len(own))

        def cosine(section: Section) -> float:
            if not memory.is_foreseen:
                return max([*headings, *likeness(section)])
            return _agreed(headings, max(likeness(section), default=0), lookalikes)

        fits = [(cosine(s) + self._bm25(s), s) for s in sections]
        fit, section = max(fits, key=lambda pair: pair[0])
        is_excerpted = memory.type != "task" and len(memory.body) > _EXCERPT_CHARACTERS
        passage = self._excerpt(section.passages, likeness(section)) if is_excerpted else ""
        return Hit(memory, fit, None if similarity is None else float(similarity), passage)

    def _excerpt(self, passages: list[str], likeness: list[float]) -> str:
        """The best passage. A short one takes its better neighbour along: an example is no use
        without its rule."""
        if len(passages) < 2:
            return "".join(passages)
        fits = [like + self._shared(text) for text, like in zip(passages, likeness, strict=True)]
        best = fits.index(max(fits))
        beside = max((n for n in (best - 1, best + 1) if 0 <= n < len(fits)), key=fits.__getitem__)
        both = "\n".join(passages[n] for n in sorted((best, beside)))
        return both if len(both) <= _EXCERPT_CHARACTERS else passages[best]

    def _shared(self, passage: str) -> float:
        return sum(self._weights.get(term, 0) for term in {term for term, _ in weighed(passage)})

    def _bm25(self, section: Section) -> float:
        damping = 1.2 * (0.25 + 0.75 * section.length / _USUAL_SECTION_TERMS)
        return sum(
            weight * 2.2 * times / (times + damping)
            for term, weight in self._weights.items()
            if (times := section.counts.get(term))
        )

    def _likeness(self, vectors: Vector | None) -> list[float]:
        if self._asked is None or self._centre is None or vectors is None:
            return [0.0]
        own, theirs = self._asked @ self._centre, vectors @ self._centre
        spread = np.sqrt(np.maximum((1 - own**2) * (1 - theirs**2), 1e-6))
        return list(map(float, (vectors @ self._asked - own * theirs) / spread))


def _agreed(moments: list[float], passage: float, lookalikes: list[float]) -> float:
    """Among many moments one may resemble a query by chance, so the text has a say too."""
    best = sorted(moments, reverse=True)[:3]
    nearness = max((best[0] + sum(best) / len(best)) / 2, 0)
    return (2 * best[0] + passage) / 3 - _LOOKALIKE * max(0, max([0, *lookalikes]) - nearness)
