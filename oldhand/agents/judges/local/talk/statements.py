"""Find the lasting statements in what a user typed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Literal

from oldhand.agents.judges.local.talk.voice import absolute_dates, own_sentences, unquoted
from oldhand.models.memory import MemoryType
from oldhand.rules.talk_schema import StatementRule, VoiceRule
from oldhand.text.terms import terms
from oldhand.text.trim import one_line, sentences

_BEFORE_QUESTION = re.compile(
    r"(.{15,}?)(?:[,;]| -| —)\s+(?:so |and )?(?:can|could|would) (?:you|we)\b"
)
_POINTS_BACK = re.compile(
    r"^\W*(?:\w+\W+){0,2}?(?:it|that|this|they|those|these)(?:'s|'re| is| was| are|\W*$)", re.I
)
_DESCRIPTION_CHARACTERS = 140
_SUPPORT = 0.5


@dataclass(frozen=True)
class Statement:
    outcome: Literal["keep", "wait"]
    type: MemoryType
    text: str
    """Whole, in the user's words, with absolute dates. For a skill, its heading."""
    why: str = ""
    how: str = ""
    context: str = ""
    """What it answers, where it cannot stand alone."""
    steps: tuple[str, ...] = ()
    signs: tuple[str, ...] = ()

    @property
    def description(self) -> str:
        return one_line(self.text, _DESCRIPTION_CHARACTERS)

    @property
    def body(self) -> str:
        steps = "\n".join(f"{i}. {step}" for i, step in enumerate(self.steps, 1))
        notes = {"Why": self.why, "How to apply": self.how, "Said about": self.context}
        parts = [self.text, steps, *(f"**{k}:** {v}" for k, v in notes.items() if v)]
        return "\n\n".join(part for part in parts if part)


@dataclass(frozen=True)
class Statements:
    rule: StatementRule
    voice: VoiceRule

    def find(self, turn: str, today: date, before: str = "") -> list[Statement]:
        """`before` is the agent's last message; it is context, never a source."""
        own = own_sentences(turn, self.voice)
        if own and self.voice.once.search(unquoted(own[0]).partition(",")[0]) and len(own) < 3:
            return []
        if skill := self._skill("\n".join(own)):
            return [skill]
        said = [absolute_dates(s, today, self.voice) for s in self._assertions(own)]
        plain = list(self._assertions(own))
        bias = self.rule.long_turn_weight if len(turn) > self.rule.long_turn else 0
        weighed = [self._weigh(sentence) for sentence in plain]
        found: list[Statement] = []
        taken: set[int] = set()
        for i in sorted(range(len(said)), key=lambda i: -weighed[i][0]):
            score, signs = weighed[i]
            kinds = [kind for name in signs if (kind := self.rule.signs[name].type)]
            if i in taken or not kinds or score + bias < self.rule.wait:
                continue
            span = self._span(plain, i, taken)
            taken.update(span)
            text = self.voice.filler.sub("", " ".join(_closed(said[k]) for k in span))
            text, why = self._part(text)
            alone = len(terms(text)) >= self.rule.fewest_terms and not _POINTS_BACK.search(text)
            earlier = [*sentences(before)[-2:]] if span[0] == 0 else [said[span[0] - 1]]
            occasion = self.rule.occasion.search(text)
            found.append(
                Statement(
                    outcome="keep" if score + bias >= self.rule.keep else "wait",
                    type=kinds[0],
                    text=text,
                    why=why,
                    how=_closed(occasion[0].strip()) if occasion else "",
                    context="" if alone else one_line(" ".join(earlier), 200),
                    signs=signs,
                )
            )
        return found[: self.rule.per_turn]

    def _assertions(self, own: list[str]) -> Iterator[str]:
        """Sentences that state something, and what a question states in passing."""
        for sentence in own:
            bare = self.voice.filler.sub("", unquoted(sentence))
            if not self.voice.question.search(bare):
                yield sentence[1:-1] if re.fullmatch(r"\([^()]*\)", sentence) else sentence
            elif aside := re.search(r"\(([^()?]{15,})\)", sentence):
                yield aside[1]
            elif lead := _BEFORE_QUESTION.match(sentence):
                yield lead[1]

    def _weigh(self, sentence: str) -> tuple[float, tuple[str, ...]]:
        """The score, and the signs shown, heaviest first."""
        text = unquoted(sentence)
        if self.voice.once.search(text):
            return 0, ()
        forms = (text, self.voice.filler.sub("", text))
        shown = {
            name: sign.weight
            for name, sign in self.rule.signs.items()
            if any(map(sign.forms.search, forms))
        }
        support = sum(bool(cue.search(text)) for cue in (self.voice.reason, self.voice.exception))
        return sum(shown.values()) + _SUPPORT * support, tuple(
            sorted(shown, key=lambda n: -shown[n])
        )

    def _span(self, said: list[str], at: int, taken: set[int]) -> list[int]:
        span = [at]
        for i in range(at + 1, len(said)):
            room = sum(len(said[k]) for k in (*span, i)) <= self.rule.characters
            follows = i == span[-1] + 1 and (
                self.rule.continuation.search(said[i]) or self.voice.reason.search(said[i])
            )
            excepts = i <= span[-1] + 2 and self.voice.exception.search(said[i])
            if i not in taken and (excepts or (room and follows)):
                span.append(i)
        return span

    def _part(self, text: str) -> tuple[str, str]:
        """Move a closing reason out of the statement, unless it holds an exception."""
        found = self.voice.reason.search(text)
        if not found or found[0].lower() == "that's why" or len(terms(text[: found.start()])) < 3:
            return text, ""
        why = text[found.start() :]
        if self.voice.exception.search(why) or len(sentences(why)) > 1 or "(" in text:
            return text, ""
        return _closed(text[: found.start()].rstrip(" ,，;-—")), why

    def _skill(self, text: str) -> Statement | None:
        heading = self.rule.workflow.search(text)
        if (
            not heading
            or self.voice.once.search(text)
            or re.search(r"\b(this|that|it|reproduce)\W*$", heading[0])
        ):
            return None
        rest = text[heading.end() :]
        marks = [m.span() for m in self.rule.step.finditer(rest)]
        edges = zip(
            [0, *(end for _, end in marks)],
            [*(start for start, _ in marks), len(rest)],
            strict=True,
        )
        steps = [step for a, b in edges if (step := " ".join(rest[a:b].split()).strip(" ,;."))]
        if len(steps) < self.rule.fewest_steps or "?" in rest:
            return None
        title = heading[0].rstrip(":,.")
        return Statement("keep", "skill", title, steps=tuple(steps), signs=("workflow",))


def _closed(sentence: str) -> str:
    return sentence + "." if sentence[-1:].isalnum() and sentence[-1].isascii() else sentence
