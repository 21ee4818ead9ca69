"""The reason for a trap, where the agent or the user said it."""

import re
from collections.abc import Iterator

from oldhand.agents.judges.local.traps.fixes import Remedy, telling_words
from oldhand.agents.reading.session import Session
from oldhand.rules.loader import load
from oldhand.rules.schema import LessonRule
from oldhand.text.trim import sentences

_SHORTEST, _LONGEST = 15, 240
_WHAT_NEXT = re.compile(
    r"([,;:]| [—–-]+|,? (so|and)) +(so )?(I'll|I will|I need to|I should|I'm going|let me|let's)\b.*",
    re.I,
)


def reason_for(remedy: Remedy, symptom: str, session: Session) -> str:
    retry, fix = remedy.retry, remedy.fix
    of_fix = telling_words([*fix.change, *fix.setup, *fix.files])
    of_trap = telling_words([symptom, *retry.failures[0].command.head])
    first, last = retry.failures[0].step.number, retry.failures[-1].step.number
    best, best_score = "", 0.0
    for step in dict.fromkeys(act.step for act in session.acts):
        if not first <= step.number < retry.act.step.number:
            continue
        for sentence in _explanations("\n".join(step.said)[:6000]):
            words = telling_words([sentence])
            score = min(len(words & of_fix), 2) + min(len(words & of_trap), 2)
            if step.number < last and not words & of_fix:
                continue  # the guess behind a try that did not help
            if score > best_score:
                best, best_score = sentence, score
    return best


def _explanations(prose: str) -> Iterator[str]:
    rule = load(LessonRule)
    for sentence in sentences(prose):
        sentence = _WHAT_NEXT.sub("", re.sub(r"^(\d+\.|[-*]) +", "", sentence))
        sentence = rule.hedge.sub("", rule.hedge.sub("", sentence))
        if not _SHORTEST <= len(sentence.encode()) <= _LONGEST or rule.intention.search(sentence):
            continue
        # The cues are English; in another language, naming the trap or the fix has to do.
        if rule.explanation.search(sentence) or re.search(r"[^\W\x00-\x7f]", sentence):
            ending = "" if sentence[-1] in ".!。！" else "."
            opening = sentence.split()[0]
            capital = opening.isalpha() and opening.lower() in ("the", "this", "it", "there", "a")
            yield (sentence[0].upper() + sentence[1:] if capital else sentence) + ending
