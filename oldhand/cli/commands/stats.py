"""`stats`."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

from oldhand.cli.output import print_json
from oldhand.cli.projects import opened, take_in_spool
from oldhand.cli.waiting import notice
from oldhand.engine.stats.holdout import Comparison, Holdout
from oldhand.engine.stats.report import Counts, Report, RuleRecord
from oldhand.text.counting import count

_COLUMNS = {
    "sessions": "Sessions",
    "repeated_failures": "Repeated failures",
    "helped": "Helped",
    "hurt": "Hurt",
    "tokens_injected": "Tokens injected",
    "tokens_spent": "Tokens spent",
}


def run(directory: Path | None, days: int | None, as_json: bool) -> None:
    take_in_spool()
    with opened(directory) as service:
        found = service.figures(days)
        on_server = service.link is not None
    if as_json:
        print_json(asdict(found))
        return
    if found.totals.sessions:
        print(*_figures(found), *_rules(found.rules), "", *_holdout(found.holdout), sep="\n")
    else:
        print(f"No sessions since {found.since}." if days else "No sessions yet.")
        return
    if found.waiting and (lines := notice(found.waiting, on_server=on_server)):
        print("", *lines, sep="\n")


def _figures(found: Report) -> Iterator[str]:
    active = (period for period in found.periods if period.sessions or period.tokens_spent)
    rows = [*(_row(period.start, period) for period in active), _row("Total", found.totals)]
    yield from _aligned([[found.unit.capitalize(), *_COLUMNS.values()], *rows])
    if found.totals.helped:
        yield "Helped: the agent then did what a note said, and it worked. No proof of cause."
    if found.totals.tokens_spent:
        yield "Tokens spent are the model judge's, on all your projects."


def _rules(rules: Sequence[RuleRecord]) -> Iterator[str]:
    rows = [[r.name, f"{r.kept:,}", f"{r.broken:,}", "yes" if r.enforced else "no"] for r in rules]
    if rows:
        yield ""
        yield from _aligned([["Rule, in sessions", "Kept", "Broken", "Enforced"], *rows])


def _row(label: str, counts: Counts) -> list[str]:
    return [label, *(f"{getattr(counts, column):,}" for column in _COLUMNS)]


def _holdout(found: Holdout | None) -> Iterator[str]:
    if found is None:
        yield "No holdout. To measure whether memory pays here, set `holdout` to a share, say 0.2."
        return
    memory, withheld = found.sessions["memory"], found.sessions["withheld"]
    yield f"Holdout: {count(memory, 'session')} with memory, {withheld:,} with it withheld."
    if found.awaiting_reflection:
        yield f"Not counted until reflected on: {count(found.awaiting_reflection, 'session')}."
    yield from _aligned(
        [
            ["Per session", "Memory", "Withheld", "Difference", "95% interval"],
            ["Repeated failures", *_cells(found.repeated_failures)],
            ["Steps", *_cells(found.steps)],
        ]
    )
    yield from dict.fromkeys([found.repeated_failures.reading, found.steps.reading])


def _cells(found: Comparison) -> list[str]:
    means = ["-" if mean is None else f"{mean:.2f}" for mean in (found.memory, found.withheld)]
    difference = "-" if found.difference is None else f"{found.difference:+.2f}"
    interval = "{:+.2f} to {:+.2f}".format(*found.interval) if found.interval else "-"
    return [*means, difference, interval]


def _aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for label, *cells in rows:
        yield "  ".join([label.ljust(first), *map(str.rjust, cells, widths)])
