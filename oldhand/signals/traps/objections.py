"""What other sessions and the instruction files have against a fix that worked once."""

import re
from collections.abc import Sequence
from pathlib import Path

from oldhand.models.evidence import Finding
from oldhand.models.footprint import Footprint
from oldhand.rules.book import RuleBook
from oldhand.signals.commands import parse
from oldhand.signals.instructions import blocks
from oldhand.text.trim import code

_TRIES_COUNTED = 5


def objection_to(
    finding: Finding, recent: Sequence[Footprint], instructions: Sequence[Path], rules: RuleBook
) -> str:
    """Empty if there is none."""
    fix, opening = finding.fix, finding.trigger.removesuffix(" <file>")
    advised = [*fix.setup, *[fix.command] * (fix.kind == "program")]
    for step in (command.opening for line in advised for command in parse(line, rules)):
        last = next(
            (each for each in reversed(recent) if step in (*each.refused, *each.passed)), None
        )
        if last and step in last.refused:
            return f"the user refused {code(step)}"
    if fix.kind != "program" or not opening:
        return ""
    tries = [opening in each.passed for each in recent if opening in each.steps][-_TRIES_COUNTED:]
    if finding.proof == "replacement" and tries and 2 * sum(tries) >= len(tries):
        return f"{code(opening)} usually works here"
    named = re.compile(rf"(?:^|[`$] ?)(?:\./)?{re.escape(opening)}(?![\w:-])", re.M)
    for file, block, _ in blocks(instructions):
        # A passage that names the fix too may well be warning of the command.
        if named.search(block) and " ".join(fix.change) not in block:
            return f"{file.name} prescribes {code(opening)}"
    return ""
