"""Estimates with 95% confidence intervals."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist, quantiles

_Z = NormalDist().inv_cdf(0.975)
_RESAMPLES = 2_000


@dataclass(frozen=True)
class Figure:
    value: float | None
    """None where the data has no case of the kind."""
    low: float | None = None
    high: float | None = None
    n: int | None = None
    """How many independent units the interval rests on. Plain counts and timings have none."""

    def times(self, factor: float) -> "Figure":
        numbers = (self.value, self.low, self.high)
        return Figure(*(None if x is None else x * factor for x in numbers), self.n)

    def __str__(self) -> str:
        if self.value is None:
            return "-"
        if isinstance(self.value, int):
            return f"{self.value:,}"
        shape = ",.0f" if self.value >= 100 else ".1f" if self.value >= 10 else ".2f"
        interval = "" if self.low is None else f" [{self.low:{shape}}, {self.high:{shape}}]"
        return f"{self.value:{shape}}{interval}"


Figures = dict[str, Figure]


def wilson(hits: int, trials: int) -> Figure:
    if not trials:
        return Figure(None, n=0)
    rate = hits / trials
    if rate > 1:  # several hits a trial are no proportion
        return Figure(rate, n=trials)
    pull = _Z**2 / trials
    centre = (rate + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * rate * (1 - rate) + pull**2 / 4) / (1 + pull)
    return Figure(
        rate, min(max(centre - reach, 0), rate), max(min(centre + reach, 1), rate), trials
    )


def share(outcomes: Sequence[bool]) -> Figure:
    return wilson(sum(outcomes), len(outcomes))


def ratio(units: Sequence[tuple[float, float]]) -> Figure:
    """The sum of the first numbers over that of the second, resampling whole units."""
    units = [unit for unit in units if unit[1]]
    if len(units) < 2:
        return Figure(_pooled(units) if units else None, n=len(units))
    dice = random.Random(0)
    draws = [_pooled(dice.choices(units, k=len(units))) for _ in range(_RESAMPLES)]
    low, *_, high = quantiles(draws, n=40)
    return Figure(_pooled(units), low, high, len(units))


def average(values: Sequence[float]) -> Figure:
    return ratio([(value, 1) for value in values])


def grouped_share(units: Sequence[tuple[float, float]]) -> Figure:
    """A share of outcomes that go together within a unit, such as the failures of one session."""
    figure = ratio(units)
    # Resampling units that all agree would claim certainty.
    return wilson(int(figure.value) * figure.n, figure.n) if figure.value in (0, 1) else figure


def _pooled(units: Sequence[tuple[float, float]]) -> float:
    return sum(top for top, _ in units) / sum(bottom for _, bottom in units)
