"""What a memory claims: of what subject, what it asserts, denies and excepts."""

import re
from dataclasses import dataclass
from typing import Protocol

from oldhand.agents.judges.local.talk.words import stems
from oldhand.rules.talk_schema import PairRule, VoiceRule

WORD = re.compile(r"[\w'%@]+(?:[./-]\w+)*")
_CLAUSE_END = re.compile(r"[.;:!](?:\s|$)|,\s|\n|[。；，]")
_THIRD_PERSON = re.compile(r"[a-z]+[^su]s")
_NOTE = re.compile(r"^\*\*[\w ]+:\*\*.*", re.M | re.S)


class Note(Protocol):
    @property
    def description(self) -> str: ...
    @property
    def body(self) -> str: ...


@dataclass(frozen=True)
class Claim:
    headline: str
    text: str
    words: set[str]
    said: set[str]
    """The headline's words."""
    subject: set[str]
    denied: set[str]
    asserted: set[str]
    excepted: set[str]
    forbids: bool
    banned: set[str]
    """What the exception is an exception to."""


@dataclass(frozen=True)
class Claims:
    rule: PairRule
    voice: VoiceRule

    def read(self, note: Note) -> Claim:
        headline = note.description.replace("’", "'")
        body = _NOTE.sub("", note.body).strip().replace("’", "'")
        text = body if body.startswith(headline.rstrip("…")) else f"{headline}. {body}"
        denied: set[str] = set()
        excepted: set[str] = set()
        for clause in _CLAUSE_END.split(text):
            if mark := self.voice.exception.search(clause):
                excepted |= self.words(clause[mark.end() :])
                clause = clause[: mark.start()]
            if mark := self.rule.negation.search(clause):
                denied |= self.words(self._phrase(WORD.findall(clause[mark.end() :])))
        stated = self.voice.exception.split(headline)[0]
        asserted = self.words(self.rule.negation.split(stated)[0])
        subject = self._subject(stated)
        light = stems(" ".join(self.rule.light_words))
        rule_part = self.voice.exception.split(text)[0]
        banned = (denied - light or self.words(rule_part) - light) if excepted else set()
        said = self.words(stated)
        forbids = bool(self.rule.negation.search(rule_part) or re.search(r"\bonly\b", text))
        return Claim(
            headline,
            text,
            self.words(text),
            said,
            subject,
            denied,
            asserted,
            excepted - light,
            forbids,
            banned,
        )

    def _phrase(self, words: list[str]) -> str:
        """Up to the next preposition."""
        ends = (i for i, word in enumerate(words) if i and word.lower() in self.rule.prepositions)
        return " ".join(words[: next(ends, None)][:4])

    def _subject(self, headline: str) -> set[str]:
        words = WORD.findall(headline)
        verb = next((i for i, w in enumerate(words) if w.lower() in self.rule.verbs), 0)
        guesses = (i for i, w in enumerate(words[:-1][:5]) if i > 1 and _THIRD_PERSON.fullmatch(w))
        if not verb and not self.rule.negation.match(headline) and words[:1] in (["The"], ["Our"]):
            verb = next(guesses, 0)
        found = words[:verb]
        for i, word in enumerate(words):
            if word.lower() in self.rule.prepositions and (not verb or i > verb + 1):
                found.append(self._phrase(words[i + 1 :]))
        return self.words(" ".join(found))

    def words(self, text: str) -> set[str]:
        kept = (
            w
            for w in re.split(r"\s+", text)
            if w.lower().strip(".,;:") not in self.rule.plain_words
        )
        return stems(" ".join(kept))
