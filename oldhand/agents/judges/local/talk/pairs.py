"""Tell whether two memories say the same, clash, or are about different things."""

import functools
import re
from collections.abc import Callable
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

from oldhand.agents.judges.local.talk.claims import WORD, Claim, Claims, Note
from oldhand.agents.judges.local.talk.words import figures, stem, stems
from oldhand.store.embeddings import Vector
from oldhand.text.terms import terms

_NAME = re.compile(r"(?<=[^\W\d] )[A-Z][\w+#]+|\b[\w.-]+/\w[\w./-]*|\b[a-z]+(?:-\w+)*-\d\w*")
_CHOICE = "opposite choices"


@dataclass(frozen=True)
class Verdict:
    relation: Literal["duplicate", "conflict", "distinct"]
    reason: str
    sure: bool = False
    fuller: Literal["old", "new"] = "old"
    """Of duplicates, the one to keep: the one with an exception, else the one that says more."""


@dataclass(frozen=True)
class Pairs(Claims):
    embed: Callable[[str], Vector] | None
    """Should cache: it is called for each memory and for single words. None compares words only."""

    def compare(self, old: Note, new: Note, near: float | None = None) -> Verdict:
        rule, a, b = self.rule, self.read(old), self.read(new)
        shared = len(a.words & b.words) / max(1, min(len(a.words), len(b.words)))
        if near is None:
            near = float(self.embed(a.text) @ self.embed(b.text)) if self.embed else shared
        if near < rule.related or not shared:
            return Verdict("distinct", "unrelated")
        same_ban = bool(a.banned) and (a.forbids, a.banned, a.excepted) == (
            b.forbids,
            b.banned,
            b.excepted,
        )
        if _picks_differ(rule.scopes, a.said, b.said) or (
            not same_ban and self._two_differences(a, b)
        ):
            return Verdict("distinct", "different subjects")
        one_matter = _is_one_matter(a, b)
        clash = "" if same_ban else self._clash(a, b, one_matter)
        apart = self._beyond(a.subject, b.words) and self._beyond(b.subject, a.words)
        if apart and not same_ban:
            ours, theirs = (WORD.findall(r.text.lower())[:200] for r in (a, b))
            wording = SequenceMatcher(None, ours, theirs)
            reworded = near >= rule.reworded and wording.ratio() < rule.parallel and not clash
            if not reworded and clash != _CHOICE:
                return Verdict("distinct", "different subjects")
        if clash and near >= rule.conflict:
            return Verdict("conflict", clash, self._supersedes(a, b))
        more = self._beyond(a.said, b.words) and self._beyond(b.said, a.words)
        if one_matter and more and not same_ban:
            if near >= rule.rival:
                return Verdict("conflict", "rival answers to one question")
            return Verdict("distinct", "different things about one subject")
        enough = rule.duplicate if shared >= rule.shared_share else rule.reworded
        if near < enough and not same_ban:
            return Verdict("distinct", "not alike enough")
        newer = (bool(b.excepted), len(b.words)) > (bool(a.excepted), len(a.words))
        kept, dropped = (b, a) if newer else (a, b)
        covered = near >= rule.sure and a.denied == b.denied and self._follows(dropped, kept)
        return Verdict(
            "duplicate", "same statement", covered or same_ban, "new" if newer else "old"
        )

    def may_conflict(self, old: Note, new: Note) -> bool:
        """By the words alone, which spares most pairs their embedding. False is certain."""
        a, b = self.read(old), self.read(new)
        one_matter = _is_one_matter(a, b)
        are_rivals = one_matter and a.said - b.words and b.said - a.words
        return bool(a.words & b.words and (are_rivals or self._clash(a, b, one_matter)))

    def _follows(self, part: Claim, whole: Claim) -> bool:
        """Whether every word of the one is in the other, in the same order."""
        rest = iter(map(stem, terms(whole.text)))
        return all(word in rest for word in map(stem, terms(part.text)) if word in part.words)

    def _supersedes(self, old: Claim, new: Claim) -> bool:
        if not (
            old.subject and old.subject == new.subject and self.rule.change.search(new.headline)
        ):
            return False
        gone, come = (self._only(x, y) for x, y in ((old, new), (new, old)))
        if figures(gone) and figures(come):
            return len(gone.split()) == len(come.split()) == 1
        if new.denied & old.asserted:
            return True
        return any(gone in kind and come in kind for kind in self.rule.kinds)

    def _only(self, ours: Claim, theirs: Claim) -> str:
        words = WORD.findall(ours.headline.lower())
        return " ".join(word for word in words if self.words(word) - theirs.said)

    def _clash(self, a: Claim, b: Claim, one_matter: bool) -> str:
        for x, y in ((a, b), (b, a)):
            if (x.denied & y.asserted) - y.denied - x.asserted:
                return "one forbids or denies what the other states"
        if a.banned and a.banned == b.banned and a.excepted != b.excepted:
            return "different exceptions"
        if _picks_differ(self.rule.alternatives, a.said, b.said):
            return _CHOICE
        ours, theirs = self._figures(a.headline), self._figures(b.headline)
        if ours - self._figures(b.text) and theirs - self._figures(a.text):
            return "different figures"
        for values in (_names, self._means):
            if one_matter and values(a.headline) - b.words and values(b.headline) - a.words:
                return "different values"
        if self._swapped(a, b):
            return "opposite order"
        for x, y in ((a, b), (b, a)):
            if self.rule.change.search(x.headline) and x.said - y.words and y.said - x.said:
                return "one announces a change"
        return ""

    def _two_differences(self, a: Claim, b: Claim) -> bool:
        x, y = (WORD.findall(r.headline.lower()) for r in (a, b))
        match = SequenceMatcher(None, x, y)
        swaps = [(x[i:j], y[k:m]) for op, i, j, k, m in match.get_opcodes() if op == "replace"]
        real = [
            (ours, theirs)
            for ours, theirs in swaps
            if self.words(" ".join(ours)) - b.said and self.words(" ".join(theirs)) - a.said
        ]
        return len(real) >= 2 and match.ratio() >= self.rule.parallel

    def _figures(self, text: str) -> set[str]:
        words = set(text.lower().split())
        return figures(text) | {str(n) for n, w in enumerate(self.rule.number_words) if w & words}

    def _means(self, text: str) -> set[str]:
        return self.words(
            " ".join(found[0].split()[-1] for found in self.rule.means.finditer(text))
        )

    def _swapped(self, a: Claim, b: Claim) -> bool:
        sides = []
        for headline in (a.headline, b.headline):
            if mark := self.rule.order.search(headline):
                sides.append(
                    (self.words(headline[: mark.start()]), self.words(headline[mark.end() :]))
                )
        if len(sides) < 2:
            return False
        (first_a, last_a), (first_b, last_b) = sides
        crossed = len(first_a & last_b) + len(last_a & first_b)
        return crossed > len(first_a & first_b) + len(last_a & last_b)

    def _beyond(self, words: set[str], others: set[str]) -> set[str]:
        """The words that have no match among the others."""
        if not (embed := self.embed):
            return words - others
        alike = self.rule.same_word
        return {w for w in words - others if not any(embed(w) @ embed(o) >= alike for o in others)}


def _is_one_matter(a: Claim, b: Claim) -> bool:
    return len(a.said & b.said) >= max(1, min(len(a.said) / 2, len(b.said) / 2, 2))


def _names(text: str) -> set[str]:
    return {word for name in _NAME.findall(text) for word in stems(name)}


@functools.lru_cache(maxsize=1_000)
def _stems_of(choice: frozenset[str]) -> set[str]:
    return {stem(re.sub(r"[_-]", "", word)) for word in choice}


def _picks_differ(groups: list[list[frozenset[str]]], a: set[str], b: set[str]) -> bool:
    for group in groups:
        choices = list(map(_stems_of, group))
        ours, theirs = ({i for i, c in enumerate(choices) if c & side} for side in (a, b))
        if ours and theirs and not ours & theirs:
            return True
    return False
