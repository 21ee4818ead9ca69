"""Read what a user asks not to be kept: "don't save this", and "forget the rule about X"."""

import re
from collections.abc import Sequence

from oldhand.models.event import Event
from oldhand.rules.book import RuleBook
from oldhand.signals.pasted import own_sentences

# It errs towards a match: all that is lost by one is a turn.
_UNSAVED = re.compile(
    r"(?<!\bi )\b(?:don['’]?t|do not|never|no need to) (?:save|remember|store|memori[sz]e|record) "
    r"(?:any of )?(?:this|that|it|what i)\b|\boff the record\b"
    r"|\b(?:don['’]?t|do not) \w+ (?:this|that|it) (?:in|into|to) (?:your )?memory\b",
    re.I,
)
_NOTHING_MORE = re.compile(r"(?: (?:in|to) (?:your )?memory| (?:just )?said|,? please)*\W*", re.I)
_KIND = r"(?:rule|memory|note|lesson|preference)"
_FORGET = re.compile(
    r"(?:^|[,;.!]\s*)(?:(?:and|also|please|just|can you|could you)\s+)*forget (?:about )?"
    rf"(?:the|that|this|my|your|our) (?:{_KIND} (?:about|on|regarding|that|to|called|named) "
    rf"(?P<after>.+?)(?:[,;]\s| [-—] | because |[.!?]*$)"
    rf"|(?P<before>[^,;]{{1,80}}?) {_KIND}(?= ?\W|$)(?! \w))",
    re.I,
)
_FOR_ONCE = re.compile(r"\bfor (?:now|this|today|a|the moment)\b|\bthis (?:once|time)\b", re.I)
_WORDS_OF_A_BARE_REQUEST = 10


def is_unsaved(turn: str) -> bool:
    return bool(_UNSAVED.search(turn))


def takes_back(turn: str) -> bool:
    """It says little but "don't save that", which is then about the turn before."""
    found = _UNSAVED.search(turn)
    if not found or len(turn.split(None, 20)) > _WORDS_OF_A_BARE_REQUEST:
        return False
    return bool(_NOTHING_MORE.fullmatch(turn, found.end()))


def unsaved_turns(events: Sequence[Event], first: int) -> set[int]:
    """By their numbers, which count from `first`."""
    turns = [(number, e.text) for number, e in enumerate(events, first) if e.kind == "task"]
    taken_back = (turns[at - 1][0] for at in range(1, len(turns)) if takes_back(turns[at][1]))
    return {*taken_back, *(number for number, text in turns if is_unsaved(text))}


def to_forget(turn: str, rules: RuleBook) -> str:
    """The words by which the turn names a memory to be forgotten, if it opens with that."""
    if "forget" not in turn[:2_000].lower():
        return ""
    lead_in = 0
    for sentence in own_sentences(turn, rules.pasted)[:3]:
        if found := _FORGET.search(sentence):
            lead_in += len(sentence[: found.start()].split())
            is_meant = lead_in <= rules.statements.lead_in_words and not _FOR_ONCE.search(sentence)
            return (found["after"] or found["before"]).strip("`'\"“” ") if is_meant else ""
        lead_in += len(sentence.split())
    return ""
