"""Count what happened in each session, its subagents included."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date

from oldhand.store.journal.figures import Figures
from oldhand.text.trim import count_tokens


@dataclass(eq=False)
class Tally:
    """Subagents share their parent's work and arm, so they are no samples of their own."""

    began: float
    arrival: int
    arm: str | None
    is_reflected: bool = True
    steps: int = 0
    repeated: set[str] = field(default_factory=set)
    """Lessons that an earlier session had taught, and whose trap this one hit all the same."""
    effects: Counter[str] = field(default_factory=Counter)
    broke: dict[str, bool] = field(default_factory=dict)
    """For each rule with a check that it came near."""
    tokens: float = 0

    @property
    def day(self) -> date:
        return date.fromtimestamp(self.began)

    def follows(self, other: "Tally") -> bool:
        return (self.began, self.arrival) > (other.began, other.arrival)


def tallies(figures: Figures) -> list[Tally]:
    by_name = _by_name(figures)
    # Nothing here asks what was injected, so a repeat means the same in both arms of a holdout.
    for lesson, name, teacher in figures.hits():
        if name in by_name and teacher in by_name and by_name[name].follows(by_name[teacher]):
            by_name[name].repeated.add(lesson)
    for name, effect in figures.verdicts():
        if name in by_name:
            by_name[name].effects[effect] += 1
    for rule, name, broken in figures.conduct():
        if name in by_name:
            by_name[name].broke[rule] = bool(broken or by_name[name].broke.get(rule))
    for delivery in figures.deliveries():
        if delivery.session in by_name:
            by_name[delivery.session].tokens += count_tokens(delivery.text)
    return list(dict.fromkeys(by_name.values()))


def _by_name(figures: Figures) -> dict[str, Tally]:
    """A subagent's name, `<parent>/<agent>`, leads to its parent's tally."""
    found: dict[str, Tally] = {}
    for arrival, row in sorted(enumerate(figures.sessions()), key=lambda pair: len(pair[1].name)):
        parents = (row.name[:at] for at, letter in enumerate(row.name) if letter == "/")
        tally = next((found[parent] for parent in parents if parent in found), None)
        tally = found[row.name] = tally or Tally(row.began, arrival, row.arm)
        tally.steps += row.steps
        tally.is_reflected &= row.is_reflected
    return found
