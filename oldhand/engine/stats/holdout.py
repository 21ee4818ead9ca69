"""Compare the sessions that had memory with those that it was withheld from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean, variance
from typing import Literal

from oldhand.engine.stats.tally import Tally

FEWEST_SESSIONS = 20
"""In each arm. Counts are skewed, and the mean of fewer is too far from normal."""
_FEWEST_WITH_ANY = 5

Verdict = Literal["too few", "unclear", "fewer", "more"]


@dataclass(frozen=True)
class Comparison:
    """Means per session. The difference is memory less withheld, so below zero is a gain."""

    memory: float | None
    withheld: float | None
    difference: float | None
    interval: tuple[float, float] | None
    """95%. None while there is too little to tell."""
    verdict: Verdict
    reading: str


@dataclass(frozen=True)
class Holdout:
    sessions: dict[str, int]
    """By arm."""
    awaiting_reflection: int
    repeated_failures: Comparison
    steps: Comparison


def holdout(tallies: Sequence[Tally]) -> Holdout | None:
    """None if no session took part."""
    drawn = [tally for tally in tallies if tally.arm]
    if not drawn:
        return None
    read = [tally for tally in drawn if tally.is_reflected]
    memory, withheld = ([t for t in read if t.arm == arm] for arm in ("memory", "withheld"))
    return Holdout(
        sessions={"memory": len(memory), "withheld": len(withheld)},
        awaiting_reflection=len(drawn) - len(read),
        repeated_failures=compare(
            [len(t.repeated) for t in memory],
            [len(t.repeated) for t in withheld],
            "repeated failures",
        ),
        steps=compare([t.steps for t in memory], [t.steps for t in withheld], "steps"),
    )


def compare(memory: Sequence[int], withheld: Sequence[int], what: str) -> Comparison:
    one, other = (fmean(arm) if arm else None for arm in (memory, withheld))
    if one is None or other is None or min(len(memory), len(withheld)) < FEWEST_SESSIONS:
        difference = None if one is None or other is None else one - other
        reading = f"Too few sessions to tell: each arm needs {FEWEST_SESSIONS}."
        return Comparison(one, other, difference, None, "too few", reading)
    if sum(map(bool, [*memory, *withheld])) < _FEWEST_WITH_ANY:
        reading = f"Too few sessions with {what} to tell."
        return Comparison(one, other, one - other, None, "too few", reading)
    margin = _margin(memory, withheld)
    low, high = one - other - margin, one - other + margin
    verdict: Verdict = "fewer" if high < 0 else "more" if low > 0 else "unclear"
    reading = f"Sessions with memory had {verdict} {what}."
    if verdict == "unclear":
        reading = f"No clear difference in {what}: the interval includes zero."
    return Comparison(one, other, one - other, (low, high), verdict, reading)


def _margin(one: Sequence[int], other: Sequence[int]) -> float:
    """Welch's, or Student's if that is wider: a small arm that by chance saw none of a rare
    failure has no variance, and Welch alone would take that for certainty."""
    (n, a), (m, b) = ((len(arm), float(variance(arm))) for arm in (one, other))
    if not (welch := a / n + b / m):
        return 0
    freedom = welch**2 / ((a / n) ** 2 / (n - 1) + (b / m) ** 2 / (m - 1))
    pooled = ((n - 1) * a + (m - 1) * b) / (n + m - 2) * (1 / n + 1 / m)
    return max(_t_975(freedom) * math.sqrt(welch), _t_975(n + m - 2) * math.sqrt(pooled))


def _t_975(freedom: float) -> float:
    """The Cornish-Fisher expansion: within 0.001 from 19 degrees of freedom on."""
    z = NormalDist().inv_cdf(0.975)
    return z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
