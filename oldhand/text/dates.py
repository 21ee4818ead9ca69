"""Read dates as people spell them. One that could be read two ways is not read."""

import contextlib
import re
from collections.abc import Iterator
from datetime import date

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<year>(?:19|20)\d\d)"
_FORMS = [
    re.compile(rf"(?<!\d){form}(?!\d)", re.I)
    for form in (
        rf"{_YEAR}[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)",
        rf"\b{_MONTH} {_DAY},? {_YEAR}",
        rf"{_DAY}\.?[ -]{_MONTH},?[ -]{_YEAR}",
        rf"(?P<day>\d\d?)\.(?P<month>\d\d?)\.{_YEAR}",
        rf"(?P<day>1[3-9]|[23]\d)[/-](?P<month>\d\d?)[/-]{_YEAR}",
        rf"(?P<month>\d\d?)[/-](?P<day>1[3-9]|[23]\d)[/-]{_YEAR}",
    )
]


def dates_in(text: str) -> Iterator[tuple[date, re.Match[str]]]:
    for found in sorted((m for form in _FORMS for m in form.finditer(text)), key=re.Match.start):
        with contextlib.suppress(ValueError):
            month = found["month"].lower()
            number = _MONTHS.index(month) + 1 if month.isalpha() else int(month)
            yield date(int(found["year"]), number, int(found["day"])), found


def first_date(text: str) -> date | None:
    return next((day for day, _ in dates_in(text)), None)
