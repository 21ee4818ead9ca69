"""The user's own words in a turn, without what they pasted, and with dates made absolute."""

import re
from datetime import date, timedelta

from oldhand.rules.talk_schema import VoiceRule
from oldhand.text.trim import sentences

_BLOCK = re.compile(
    r'(```|~~~|""").*?(?:\1|\Z)'
    r"|^ ?<([a-z][\w-]{0,40})(?: [^>\n]{0,200})?>.*?(?:</\2>|\Z)"
    r"|<([a-z][\w-]{0,40})>[^<]*</\3>",
    re.S | re.M,
)
_QUOTED = re.compile(r'`[^`\n]*`|"[^"]{0,400}"|“[^”]{0,400}”|«[^»]{0,400}»|「[^」]{0,400}」')
_INNER_STOP = re.compile(r"[.!?](?=\s)")
_STOP_HOLDER = "\u2060"
_COUNTS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6}
_COUNT = rf"(\d{{1,3}}|{'|'.join(_COUNTS)}) (day|week)s?"
_SPAN = re.compile(rf"\bin {_COUNT}\b|\b{_COUNT} ago\b", re.I)
_PERIOD = re.compile(r"\b(last|this|next) (week|month|quarter|year)\b", re.I)
_WEEKDAY = re.compile(
    r"\b(?:(last|this|next)|(by|until|till|after|starts|ends|due|bis|ab))\s+(\w+)\b", re.I
)
_ANY_CASE = r"(?:^|(?<=[.!?] ))(?:An?|Any|Each|Every) [^.]*"
_SHIFT = {"last": -1, "this": 0, "next": 1}


def own_sentences(turn: str, rule: VoiceRule) -> list[str]:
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
    text = _QUOTED.sub(lambda q: _INNER_STOP.sub(rf"\g<0>{_STOP_HOLDER}", q[0]), text)
    return [sentence.replace(_STOP_HOLDER, "") for sentence in sentences(text)]


def unquoted(sentence: str) -> str:
    """What cues are matched against: each quotation or piece of code becomes one blank word."""
    return _QUOTED.sub("X", sentence)


def absolute_dates(text: str, today: date, rule: VoiceRule) -> str:
    """Code and quotations stay as they are."""
    pieces = re.split(f"({_QUOTED.pattern}|{_ANY_CASE})", text)
    return "".join(p if i % 2 else _dated(p, today, rule) for i, p in enumerate(pieces))


def _dated(text: str, today: date, rule: VoiceRule) -> str:
    def weekday(found: re.Match[str]) -> str:
        day = next((i for i, names in enumerate(rule.weekdays) if found[3].lower() in names), None)
        if day is None:
            return found[0]
        ahead, which = (day - today.weekday()) % 7, (found[1] or "").lower()
        ahead = {"last": ahead - 7, "next": ahead or 7}.get(which, ahead)
        return f"{found[2] + ' ' if found[2] else ''}{found[3]} {today + timedelta(ahead)}"

    def span(found: re.Match[str]) -> str:
        count, unit = (found[1] or found[3]).lower(), (found[2] or found[4]).lower()
        days = (_COUNTS.get(count) or int(count)) * (7 if unit == "week" else 1)
        if found[1]:  # "tokens expire in 3 days" may be a duration, so the words stay
            return f"{found[0]} (as of {today})"
        return f"on {today - timedelta(days)}"

    def period(found: re.Match[str]) -> str:
        shift, unit = _SHIFT[found[1].lower()], found[2].lower()
        if unit == "week":
            return f"the week of {today + timedelta(7 * shift - today.weekday())}"
        months = {"month": 1, "quarter": 3, "year": 12}[unit] * shift
        year, month = divmod(today.year * 12 + today.month - 1 + months, 12)
        names = {"month": f"{year}-{month + 1:02}", "quarter": f"Q{month // 3 + 1} {year}"}
        return names.get(unit, str(year))

    text = _PERIOD.sub(period, _SPAN.sub(span, _WEEKDAY.sub(weekday, text)))
    for offset, words in rule.days.items():
        text = words.sub(str(today + timedelta(offset)), text)
    return text
