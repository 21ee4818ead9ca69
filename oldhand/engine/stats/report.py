"""The figures that `stats` prints and `ui` plots."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Literal

from oldhand.engine.core import Engine
from oldhand.engine.stats.holdout import Holdout, holdout
from oldhand.engine.stats.tally import Tally, tallies
from oldhand.engine.stats.waiting import Waiting, waiting
from oldhand.llm.spend import Spend, Total

MAX_DAYS = 36_500

Unit = Literal["day", "week", "month", "year"]
_LONGEST_SPAN: dict[Unit, int] = {"day": 45, "week": 315, "month": 1_400}


@dataclass(frozen=True)
class Counts:
    sessions: int
    repeated_failures: int
    helped: int
    unused: int
    hurt: int
    tokens_injected: int
    tokens_spent: int
    """By the model judge, on all of the user's projects."""


@dataclass(frozen=True)
class Period(Counts):
    start: str


@dataclass(frozen=True)
class RuleRecord:
    name: str
    kept: int
    broken: int
    """Both in sessions."""
    enforced: bool


@dataclass(frozen=True)
class Report:
    since: str
    until: str
    unit: Unit
    totals: Counts
    periods: list[Period]
    """Oldest first, and without gaps."""
    holdout: Holdout | None
    waiting: Waiting | None = None
    """None from an older server."""
    rules: list[RuleRecord] = field(default_factory=list)
    """Those that have a check, the most often broken first."""


def report(engine: Engine, days: int | None = None) -> Report:
    """Of the last so many days, or of all. A session counts on the day that it began."""
    today, sessions = date.today(), tallies(engine.store.figures)
    since = today - timedelta(days - 1) if days else min([today, *(s.day for s in sessions)])
    sessions = [session for session in sessions if session.day >= since]
    until = max([today, *(session.day for session in sessions)])
    spent = Spend(engine.settings.home).totals((today - since).days + 1)

    span = (until - since).days + 1
    unit: Unit = next((u for u, longest in _LONGEST_SPAN.items() if span <= longest), "year")
    starts = (_start(since + timedelta(offset), unit) for offset in range(span))
    groups: dict[date, tuple[list[Tally], list[Total]]] = {start: ([], []) for start in starts}
    for session in sessions:
        groups[_start(session.day, unit)][0].append(session)
    for total in spent:
        groups[_start(total.day, unit)][1].append(total)
    periods = [Period(**vars(_count(*group)), start=str(at)) for at, group in groups.items()]
    totals = _count(sessions, spent)
    seldom = holdout(sessions), waiting(engine), _rules(engine, sessions)
    return Report(str(since), str(until), unit, totals, periods, *seldom)


def _rules(engine: Engine, sessions: Sequence[Tally]) -> list[RuleRecord]:
    counts = Counter(pair for session in sessions for pair in session.broke.items())
    found = [
        RuleRecord(memory.name, counts[memory.key, False], counts[memory.key, True], check.enforced)
        for memory in engine.store.memories
        if (check := memory.checked_by)
    ]
    return sorted(found, key=lambda rule: (-rule.broken, -rule.kept, rule.name))


def _count(sessions: Sequence[Tally], spent: Sequence[Total]) -> Counts:
    return Counts(
        sessions=len(sessions),
        repeated_failures=sum(len(session.repeated) for session in sessions),
        helped=sum(session.effects["helped"] for session in sessions),
        unused=sum(session.effects["unused"] for session in sessions),
        hurt=sum(session.effects["hurt"] for session in sessions),
        tokens_injected=sum(round(session.tokens) for session in sessions),
        tokens_spent=sum(total.tokens for total in spent),
    )


def _start(day: date, unit: Unit) -> date:
    return {
        "day": day,
        "week": day - timedelta(day.weekday()),
        "month": day.replace(day=1),
        "year": day.replace(month=1, day=1),
    }[unit]
