"""The reason for a trap, where the agent or the user said it."""

import re
from collections.abc import Iterator

from oldhand.agents.judges.local.traps.fixes import Remedy
from oldhand.agents.judges.local.traps.ties import telling_words
from oldhand.agents.reading.session import Session
from oldhand.rules.loader import load
from oldhand.rules.schema import LessonRule
from oldhand.text.trim import sentences

_SHORTEST, _LONGEST = 15, 240
_BRIEF_MESSAGE = 300
_FEWEST_WORDS_ALONE = 3
_WHAT_NEXT = re.compile(
    r"([,;:]| [—–-]+|,? (so|and)) +(so )?"
    r"(I'll|I will|I'm \w+ing|I need to|I should|let me|let's)\b.*",
    re.I,
)


def reason_for(remedy: Remedy, symptom: str, session: Session) -> str:
    retry, fix = remedy.retry, remedy.fix
    of_fix = telling_words([*fix.change, *fix.setup, *fix.files])
    of_trap = telling_words([symptom, *retry.failures[0].command.head])
    first, last = retry.failures[0].step.number, retry.failures[-1].step.number
    steps = dict.fromkeys(a.step for a in session.acts if first <= a.step.number)
    steps_between = [step for step in steps if step.number < retry.act.step.number]
    best, best_score = "", 0.0
    for step in steps_between:
        said = "\n".join(step.said)[:6000]
        for sentence in _explanations(said):
            words = telling_words([sentence])
            if symptom.split(": ")[-1][:60] in sentence and len(words - of_trap) < 4:
                continue  # it only repeats the error
            if step.number < last and not words & of_fix:
                continue  # the guess behind a try that did not help
            if not words & (of_fix | of_trap) and len(words) < _FEWEST_WORDS_ALONE:
                continue
            score: float = min(len(words & of_fix), 2) + min(len(words & of_trap), 2)
            # A long way from the failure, or in a long train of thought, one word is chance.
            is_prompt = step.number == last or (len(said) < _BRIEF_MESSAGE and step.number > last)
            score += 1.0 * is_prompt + 0.5 * (is_prompt and len(said) < _BRIEF_MESSAGE)
            score += 0.01 * min(len(words), 12)
            if score > max(best_score, 1.5 if is_prompt else 3):
                best, best_score = sentence, score
    return best


def _explanations(prose: str) -> Iterator[str]:
    rule = load(LessonRule)
    for sentence in sentences(prose.replace("’", "'")):
        sentence = _WHAT_NEXT.sub("", re.sub(r"^(\d+\.|[-*]) +", "", sentence))
        sentence = rule.hedge.sub("", rule.hedge.sub("", sentence))
        if not _SHORTEST <= len(sentence.encode()) <= _LONGEST or rule.intention.search(sentence):
            continue
        # The cues are English; in another language, naming the trap or the fix has to do.
        if rule.explanation.search(sentence) or re.search(r"[^\W\x00-\x7f]", sentence):
            capital = re.match(r"(the|this|it|there|an?|since|because|if|we|you) ", sentence)
            sentence = sentence[0].upper() + sentence[1:] if capital else sentence
            yield sentence if sentence[-1] in ".!。！" else f"{sentence}."
