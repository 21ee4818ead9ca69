"""Make one memory of two that say the same, losing no exception, figure or name."""

import re

from oldhand.models.memory import Memory
from oldhand.signals.statements import EXCEPTION
from oldhand.text.stems import stems
from oldhand.text.trim import sentences

_GLOSS = re.compile(r"^\*\*[\w ]+:\*\*", re.M)
_PARTICULAR = re.compile(r"`[^`\n]+`|\b\d[\d.:]*\b|\bhttps?://\S+")
_WHY = re.compile(r"^\*\*Why:\*\* .*", re.M)


def merged(kept: Memory, absorbed: Memory) -> Memory:
    if kept.is_triggered:
        return kept  # it is written from its evidence
    text = f"{kept.description}\n{kept.body}"
    said = _GLOSS.split(absorbed.body)[0].strip() or absorbed.description
    added = [sentence for sentence in sentences(said) if _adds(sentence, text)]
    gloss = _GLOSS.search(kept.body)
    opening, rest = (
        (kept.body[: gloss.start()], kept.body[gloss.start() :]) if gloss else (kept.body, "")
    )
    reason = [] if _WHY.search(kept.body) else _WHY.findall(absorbed.body)[:1]
    parts = [opening.strip(), " ".join(added), *reason, rest]
    return kept.model_copy(
        update={
            "body": "\n\n".join(filter(None, parts)) if added or reason else kept.body,
            "keywords": tuple(dict.fromkeys([*kept.keywords, *absorbed.keywords])),
            "triggers": kept.triggers | absorbed.triggers,
            "check": kept.check or absorbed.check,
            "guard": kept.guard or absorbed.guard,
        }
    )


def _adds(sentence: str, text: str) -> bool:
    if any(found.strip("`") not in text for found in _PARTICULAR.findall(sentence)):
        return True
    exception = EXCEPTION.search(sentence)
    if exception is None:
        return False
    words = set(stems(sentence[exception.end() :]))
    return not EXCEPTION.search(text) or not words <= set(stems(text))
