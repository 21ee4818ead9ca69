"""Make one memory of two that say the same, losing no fact of either."""

import re
from collections.abc import Iterator

from oldhand.models.memory import Memory
from oldhand.signals.statements import EXCEPTION, claim
from oldhand.text.stems import stems
from oldhand.text.trim import sentences

_GLOSS = re.compile(r"^\*\*[\w ]+:\*\*", re.M)
_PARTICULAR = re.compile(r"`[^`\n]+`|\b\d[\d.:]*\b|\bhttps?://\S+")
_BLOCK = re.compile(r"(?s)(```.*?```)")


def merged(kept: Memory, absorbed: Memory) -> Memory:
    """A sentence with any word of its own is kept: plain code cannot tell a mere rewording."""
    if kept.is_triggered and absorbed.is_triggered:
        return kept  # it is written from its evidence
    text, added = f"{kept.description}\n{kept.body}", list[str]()
    for piece in _pieces(absorbed):
        if _adds(piece, "\n".join([text, *added])):
            added.append(piece)
    gloss = _GLOSS.search(kept.body)
    at = gloss.start() if gloss else len(kept.body)
    plain = " ".join(piece for piece in added if not _stands_alone(piece))
    parts = [kept.body[:at].strip(), plain, *filter(_stands_alone, added), kept.body[at:]]
    return kept.model_copy(
        update={
            "body": "\n\n".join(filter(None, parts)) if added else kept.body,
            "keywords": tuple(dict.fromkeys([*kept.keywords, *absorbed.keywords])),
            "triggers": kept.triggers | absorbed.triggers,
            "check": kept.check or absorbed.check,
            "guard": kept.guard or absorbed.guard,
            "always": absorbed.always or kept.always,
        }
    )


def _pieces(memory: Memory) -> Iterator[str]:
    """Its sentences; and whole, its blocks of code and its reasons."""
    for place, part in enumerate(_BLOCK.split(memory.body)):
        for paragraph in map(str.strip, [part] if place % 2 else part.split("\n\n")):
            yield from [paragraph] if _stands_alone(paragraph) else sentences(paragraph)
    if not memory.description.endswith("…"):  # or it is the body's opening, cut short
        yield memory.description


def _stands_alone(piece: str) -> bool:
    return piece.startswith("```") or bool(_GLOSS.match(piece))


def _adds(piece: str, text: str) -> bool:
    if any(found.strip("`") not in text for found in _PARTICULAR.findall(piece)):
        return True
    if EXCEPTION.search(piece) and not EXCEPTION.search(text):
        return True
    return not set(stems(claim(_GLOSS.sub("", piece)))) <= set(stems(text))
