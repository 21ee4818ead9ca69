"""Settings that have moved since a release, so that a file written for it still works."""

from oldhand.rules.files import RuleFile

MOVES: dict[tuple[str, str], tuple[str, str]] = {
    ("voice", "document_characters"): ("pasted", "document_characters"),
    ("voice", "document"): ("pasted", "document"),
    ("voice", "lead_in"): ("pasted", "lead_in"),
    ("voice", "machine_line"): ("pasted", "machine_line"),
    ("voice", "days"): ("dates", "days"),
    ("voice", "weekdays"): ("dates", "weekdays"),
    ("workflows", "everyday_programs"): ("commands", "everyday_programs"),
}
"""From a rule and key as released, to today's. List a key only if it still means the same."""


def split(file: RuleFile) -> tuple[RuleFile, list[RuleFile]]:
    """The file without the keys that moved, and those keys as layers of their new rules."""
    moved = {key: MOVES[file.name, key] for key in file.keys if (file.name, key) in MOVES}
    layers = []
    for rule in sorted({rule for rule, _ in moved.values()}):
        renamed = {old: new for old, (target, new) in moved.items() if target == rule}
        settings, add = (
            {new: given[old] for old, new in renamed.items() if old in given}
            for given in (file.settings, file.add)
        )
        layers.append(RuleFile(rule, file.path, file.origin, settings=settings, add=add))
    return file.without(moved), layers
