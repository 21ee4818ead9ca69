"""Whether a failure's own words point to a change. That is the best proof short of a repeat."""

import posixpath
import re
from collections.abc import Iterable, Sequence

from oldhand.agents.judges.local.traps.difference import Difference
from oldhand.agents.judges.local.traps.display import own_words
from oldhand.agents.judges.local.traps.retries import Retry
from oldhand.agents.reading.session import Act
from oldhand.rules.loader import load
from oldhand.rules.schema import LessonRule, SymptomRule
from oldhand.text.terms import terms

_COULD_NOT_START = (126, 127)


def telling_words(texts: Iterable[str]) -> set[str]:
    words = {word for word in terms(" ".join(texts)) if len(word) > 2}
    return words - load(LessonRule).common_words


def is_tied(difference: Difference, setup: Sequence[Act], retry: Retry, symptom: str) -> bool:
    if difference.program:
        return _blames_program(difference, retry, symptom)
    output = retry.baseline.step.event.output
    changed = (*difference.variables, *difference.added, *difference.dropped)
    names = (re.split("[= ]", argument)[0] for argument in changed)
    if any(len(name) > 3 and name in output for name in names):
        return True
    said = telling_words([symptom]) - telling_words(own_words(retry.baseline))
    return bool(telling_words(changed) & said) or any(asks_for(a, retry, symptom) for a in setup)


def asks_for(step: Act, retry: Retry, symptom: str) -> bool:
    command = step.command
    if len(command.words) > 1 and command.text in retry.baseline.step.event.output:
        return True
    if not command.prepares:
        return False
    words = (posixpath.basename(command.words[0]), *command.words[1:])
    return bool(telling_words(words[command.role == "files" :]) & telling_words([symptom]))


def _blames_program(difference: Difference, retry: Retry, symptom: str) -> bool:
    failed, event = retry.baseline.command, retry.baseline.step.event
    head = retry.act.command.head
    if event.exit_code in _COULD_NOT_START or (len(head) > 1 and " ".join(head) in event.output):
        return True
    if telling_words(difference.program) & (telling_words([symptom]) - telling_words(failed.words)):
        return True
    names = "|".join(re.escape(word.removeprefix(":")) for word in failed.head if word != "-m")
    named = re.search(rf"(?<![\w.-])({names})(?![\w/-]|\.[a-z])", symptom)
    return bool(named and load(SymptomRule).obstacle.search(symptom))
