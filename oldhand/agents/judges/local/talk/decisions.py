"""Find what a chat settled, and fold an amendment into the decision that it changes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date

from oldhand.agents.judges.local.talk.voice import absolute_dates, own_sentences, unquoted
from oldhand.agents.judges.local.talk.words import figures, stems, symbols
from oldhand.models.event import Event
from oldhand.rules.talk_schema import DecisionRule, VoiceRule
from oldhand.text.trim import one_line, sentences

_CLAUSE_END = re.compile(r"(?<=[.;!])\s+|(?<=[。；])")
_LAYOUT = re.compile(r"^(?:#+ |\*\*|\||\d+\. )", re.M)
_AGENT_KINDS = ("message", "plan", "task_done")


@dataclass(frozen=True)
class Decision:
    topic: str
    """The problem as the user first put it: later requests resemble this, not the rule."""
    settled: str
    why: str = ""
    symbols: tuple[str, ...] = ()
    amends: bool = False
    recapped: bool = False
    """Whether `settled` restates the whole rule."""
    turns: tuple[int, ...] = ()
    """Where among the events the user laid it down."""
    end: int = 0
    """The last event of the talk about it."""

    @property
    def matter(self) -> str:
        return f"{self.topic} {self.settled}"

    @property
    def description(self) -> str:
        return one_line(self.settled, 140)

    @property
    def body(self) -> str:
        return self.settled + (f"\n\n**Why:** {self.why}" if self.why else "")


@dataclass
class _Turn:
    """What the user said, what it answered, and each message that the agent answered with."""

    said: list[str]
    prompt: str
    replies: list[str]
    at: int
    end: int


@dataclass(frozen=True)
class _Echo:
    """The agent's words for what it was told."""

    text: str
    turn: int
    shared: int
    recap: bool
    acknowledges: bool


@dataclass(frozen=True)
class Decisions:
    rule: DecisionRule
    voice: VoiceRule

    def find(self, events: Sequence[Event], today: date) -> list[Decision]:
        """In order of time: check each against the earlier ones with `replaced`."""
        found = filter(None, map(self._decide, self._threads(events)))
        return [replace(d, settled=absolute_dates(d.settled, today, self.voice),
                        why=absolute_dates(d.why, today, self.voice)) for d in found]  # fmt: skip

    def replaced(self, new: Decision, earlier: Iterable[tuple[Decision, float]]) -> Decision | None:
        """At most one gives way. Each comes with its cosine to `new`, both embedded as `matter`."""
        ranked = [
            (near + len(stems(new.settled) & stems(old.settled)) / len(stems(old.matter)), old)
            for old, near in earlier
            if self._replaces(new, old, near)
        ]
        return max(ranked, key=lambda pair: pair[0])[1] if ranked else None

    def _replaces(self, new: Decision, old: Decision, similarity: float) -> bool:
        named, near = set(new.symbols) & set(old.symbols), similarity >= self.rule.amended_topic
        if new.amends:
            shared = stems(new.settled) & stems(old.settled)
            worded = len(shared) >= max(self.rule.amended_terms, len(stems(old.settled)) / 3)
            return bool(named) or worded or (near and not (new.symbols and old.symbols))
        differ = figures(new.settled) != figures(old.settled)
        return similarity >= self.rule.same_topic or bool(named and near and differ)

    def amended(self, old: Decision, new: Decision) -> Decision:
        kept = [] if new.recapped else _untouched(_CLAUSE_END.split(old.settled), new.settled)
        return replace(
            new,
            topic=one_line(f"{old.topic} {new.topic}", 600),
            settled=" ".join([new.settled, *(["Unchanged:", *kept] if kept else [])]),
            symbols=tuple(dict.fromkeys(new.symbols + old.symbols)),
        )

    def _threads(self, events: Sequence[Event]) -> Iterator[list[_Turn]]:
        thread: list[_Turn] = []
        for at, event in enumerate(events):
            if event.kind == "task":
                said = own_sentences(event.text, self.voice)
                prompt = " ".join(sentences("\n".join(thread[-1].replies[-3:]))) if thread else ""
                if thread and said and self.rule.request.search(said[0]):
                    yield thread
                    thread, prompt = [], ""
                thread.append(_Turn(said, prompt, [], at, at))
            elif event.kind in _AGENT_KINDS and event.text and thread:
                thread[-1].replies.append(event.text)
                thread[-1].end = at
        yield thread

    def _ruling(self, turn: _Turn) -> list[str]:
        rule, text = self.rule, unquoted(" ".join(turn.said))
        answers = rule.proposal.search(turn.prompt) or rule.amendment.search(text)
        if not (answers and turn.replies) or rule.undecided.search(text):
            return []
        assents = (
            rule.acceptance.search(text) and len(stems(text)) < 6 and not self._signs(turn.said)
        )
        stated = [s for s in turn.said if not self.voice.question.search(unquoted(s))]
        asks = len(stated) < len(turn.said) and not rule.correction.search(text)
        stated = [s for s in stated if not rule.aside.search(s)]
        return [] if assents or asks or self.voice.once.search(" ".join(stated[:1])) else stated

    def _decide(self, thread: list[_Turn]) -> Decision | None:
        rule = self.rule
        asking = sum(any(map(self.voice.question.search, turn.said)) for turn in thread[1:])
        rulings = {i: said for i, turn in enumerate(thread) if (said := self._ruling(turn))}
        if not rulings or (asking > 1 and asking > rule.asking_share * (len(thread) - 1)):
            return None
        changes = [i for i, said in rulings.items() if rule.amendment.search("\n".join(said))]
        current = {i: said for i, said in rulings.items() if i >= max(changes, default=0)}
        heard = stems(
            " ".join(s for i in rulings for s in [*thread[i].said, thread[i].prompt[-200:]])
        )
        echoes = [
            e for i in range(min(current), len(thread)) for e in self._echoes(thread[i], i, heard)
        ]
        if not echoes:
            return None
        echo = max(echoes, key=lambda e: (e.recap, min(e.turn, max(current)), e.shared))
        amends = bool(rule.amendment.search("\n".join([*thread[0].said, echo.text])))
        signs = [self._signs(said) for said in rulings.values()]
        accepted = len(thread) - 1 not in rulings and rule.acceptance.search(
            " ".join(thread[-1].said)
        )
        repeated, echoed = sum(map(bool, signs)) > 1, echo.recap or echo.acknowledges
        extras = (repeated, accepted, echoed, echo.recap, amends)
        shown = set().union(*signs)
        taken_up = rule.correction in shown or echo.recap or echo.acknowledges or amends
        if not taken_up or len(shown) + sum(map(bool, extras)) < rule.keep:
            return None
        settled = self._current(echo.text)
        why = [s for said in current.values() for s in said if rule.grounds.search(s)]
        for i, said in reversed(current.items()):
            for sentence in said if i > echo.turn or not echo.recap else ():
                words = stems(sentence)
                binding = rule.norm.search(sentence) or figures(sentence) - figures(settled)
                fresh = len(words - stems(settled)) > max(len(words) / 2, 3)
                fits = len(settled) + len(sentence) < rule.characters
                if binding and fresh and fits and sentence not in why:
                    settled += " " + self.voice.filler.sub("", sentence)
        opening = " ".join(thread[0].said)
        talk = " ".join([opening, settled, *(turn.prompt for turn in thread[:2])])
        return Decision(
            topic=one_line(opening, 400),
            settled=settled,
            why=one_line(" ".join(self.voice.filler.sub("", s) for s in why), rule.why_characters),
            symbols=tuple(symbols(talk))[:12],
            amends=amends,
            recapped=echo.recap,
            turns=tuple(thread[i].at for i in rulings),
            end=thread[-1].end,
        )

    def _signs(self, said: list[str]) -> set[re.Pattern[str]]:
        cues = (self.rule.correction, self.rule.norm, self.rule.grounds)
        return {cue for cue in cues if cue.search(unquoted("\n".join(said)))}

    def _echoes(self, turn: _Turn, at: int, heard: set[str]) -> Iterator[_Echo]:
        rule = self.rule
        for reply in turn.replies:
            said = [rule.acknowledgement.sub("", s) for s in sentences(reply)]
            said = [s for s in said if s and not rule.chatter.search(s)]
            start = next((i for i, s in enumerate(said) if rule.recap.search(s)), None)
            passage = ""
            for sentence in said[start or 0 :]:
                if passage and len(passage) + len(sentence) > rule.characters * 0.7:
                    break
                passage = f"{passage} {sentence}".strip()
            shared, acknowledges = len(stems(passage) & heard), rule.acknowledgement.match(reply)
            report = start is None and not acknowledges and _LAYOUT.search(reply)
            if shared >= rule.shared_terms and not report and not rule.undecided.search(passage):
                yield _Echo(passage, at, shared, start is not None, bool(acknowledges))

    def _current(self, text: str) -> str:
        """Without the phrases that name the rule which was replaced."""
        cue = f"(?:{self.rule.history.pattern})"
        return re.sub(rf"\s*\([^()]*{cue}[^()]*\)|,\s*{cue}[^,.:;]*", "", text, flags=re.I)


def _untouched(clauses: list[str], change: str) -> list[str]:
    """The clause nearest to the change goes, as does any other that it half repeats."""
    shared = [len(stems(clause) & stems(change)) for clause in clauses]
    return [
        clause
        for clause, count in zip(clauses, shared, strict=True)
        if count < max(shared) and count < len(stems(clause)) / 2
    ]
