"""The user's own words in a turn, without what they pasted."""

import re

from oldhand.rules.schemas.signals import PastedRule
from oldhand.text.trim import sentences

_BLOCK = re.compile(
    r'(```|~~~|""").*?(?:\1|\Z)'
    r"|^ ?<([a-z][\w-]{0,40})(?: [^>\n]{0,200})?>.*?(?:</\2>|\Z)"
    r"|<([a-z][\w-]{0,40})>[^<]*</\3>",
    re.S | re.M,
)
QUOTED = re.compile(r'`[^`\n]*`|"[^"]{0,400}"|“[^”]{0,400}”|«[^»]{0,400}»|「[^」]{0,400}」')
_INNER_STOP = re.compile(r"[.!?](?=\s)")
_STOP_HOLDER = "\u2060"


def own_sentences(turn: str, rule: PastedRule) -> list[str]:
    text = turn.replace("’", "'").strip()
    if len(text) > 10 * rule.document_characters:
        text = text.partition("\n")[0][: rule.document_characters]
    text = _BLOCK.sub("\n", text)
    if mark := rule.document.search(text):
        text = text[: mark.start()].strip()
        text = text if re.search(r"[.!?。,]\s|[.!?。]$", text) else ""  # a bare line is its title
    if len(text) > rule.document_characters:
        text = text.partition("\n")[0][: rule.document_characters]
    if lead := rule.lead_in.search(text):
        text = text[: lead.start()]
    text = "\n".join(line for line in text.split("\n") if not rule.machine_line.search(line))
    text = QUOTED.sub(lambda q: _INNER_STOP.sub(rf"\g<0>{_STOP_HOLDER}", q[0]), text)
    return [sentence.replace(_STOP_HOLDER, "") for sentence in sentences(text)]


def unquoted(sentence: str) -> str:
    """What cues are matched against: each quotation or piece of code becomes one blank word."""
    return QUOTED.sub("X", sentence)
