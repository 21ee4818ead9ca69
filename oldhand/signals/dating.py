"""Make a sentence's dates absolute, and find the day on which it stops holding."""

import calendar
import re
from datetime import date, timedelta

from oldhand.rules.schemas.signals import DateRule
from oldhand.signals.pasted import QUOTED
from oldhand.text.dates import dates_in

_COUNTS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6}
_COUNT = rf"(\d{{1,3}}|{'|'.join(_COUNTS)}) (day|week)s?"
_SPAN = re.compile(rf"\bin {_COUNT}\b|\b{_COUNT} ago\b", re.I)
_PERIOD = re.compile(r"\b(last|this|next) (week|month|quarter|year)\b", re.I)
_WEEKDAY = re.compile(
    r"\b(?:(last|this|next)|(by|until|till|after|starts|ends|due|bis|ab))\s+(\w+)\b", re.I
)
_ANY_CASE = r"(?:^|(?<=[.!?] ))(?:An?|Any|Each|Every) [^.]*"
_SHIFT = {"last": -1, "this": 0, "next": 1}
_UNTIL = re.compile(r"\b(?:until|till?|through)\s+(?:the\s+)?((?:[^,;:!]|,(?= \d{4})){1,60})", re.I)
_FOR_A_WHILE = re.compile(rf"\bfor the (?:next|coming) (?:{_COUNT}|(week))\b", re.I)
_THIS_PERIOD = re.compile(r"(?:\bend of (?:the |this )?|\bthis )(week|month|year)\b", re.I)
_TIME = re.compile(
    r"\b(?:january|february|march|april|may|june|july|august|september|october|november|december"
    r"|next|end of|week(?:end)?|month|q[1-4]|noon)\b|^\d",
    re.I,
)


class UnclearEnd(Exception):
    """It ends at some time, but the words do not say on which day."""


def last_day(text: str, today: date, rule: DateRule) -> date | None:
    """None if it names no end, or one that is no day: "until the tests pass"."""
    text = QUOTED.sub("X", text)
    if until := _UNTIL.search(text):
        weekdays = [word for word in re.findall(r"\w+", text) if _weekday(word, rule) is not None]
        if len(weekdays) > 1:  # "from Friday until Monday" may come round every week
            raise UnclearEnd
        if day := _day_of(until[1], today, rule):
            return day if day >= today else None  # a past day is history, which stays true
        is_of_time = not until[0].lower().startswith("through")
        if is_of_time and _TIME.search(" ".join(until[1].split()[:2])):
            raise UnclearEnd
    if span := _FOR_A_WHILE.search(text):
        count, unit = (span[1] or "a").lower(), (span[2] or span[3]).lower()
        return today + timedelta((_COUNTS.get(count) or int(count)) * (7 if unit == "week" else 1))
    if period := re.search(r"\bthis (week|month|year)\b", text, re.I):
        return _end_of(period[1], today)
    days = [offset for offset, words in rule.days.items() if offset >= 0 and words.search(text)]
    return today + timedelta(max(days)) if days else None


def _day_of(words: str, today: date, rule: DateRule) -> date | None:
    """The day that these words open with."""
    if period := _THIS_PERIOD.match(words):
        return _end_of(period[1], today)
    opening = words.rstrip(".").split()[:3]
    # A day without its year is the next of that name.
    for year in ("", today.year, today.year + 1):
        for count in range(len(opening), 0, -1):
            spelled = f"{' '.join(opening[:count])} {year}".replace(" of ", " ")
            for day, found in dates_in(spelled):
                if found.start() == 0 and (not year or day >= today):
                    return day
    dated = _dated(f"until {' '.join(opening[:2])}", today, rule).replace("the week of ", "week")
    return next((day for day, found in dates_in(dated) if dated[found.start() - 1] == " "), None)


def _end_of(period: str, today: date) -> date:
    ends = {
        "week": today + timedelta(6 - today.weekday()),
        "month": today.replace(day=calendar.monthrange(today.year, today.month)[1]),
        "year": date(today.year, 12, 31),
    }
    return ends[period.lower()]


def _weekday(word: str, rule: DateRule) -> int | None:
    return next((i for i, names in enumerate(rule.weekdays) if word.lower() in names), None)


def absolute_dates(text: str, today: date, rule: DateRule) -> str:
    """Code and quotations stay as they are."""
    pieces = re.split(f"({QUOTED.pattern}|{_ANY_CASE})", text)
    return "".join(p if i % 2 else _dated(p, today, rule) for i, p in enumerate(pieces))


def _dated(text: str, today: date, rule: DateRule) -> str:
    def weekday(found: re.Match[str]) -> str:
        day = _weekday(found[3], rule)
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
