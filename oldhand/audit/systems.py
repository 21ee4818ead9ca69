"""The outside systems that a repository's own files point to."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path

from oldhand.audit.tree import Tree
from oldhand.models.memory import Memory
from oldhand.rules.book import RuleBook
from oldhand.signals.instructions import blocks
from oldhand.text.secrets import redact

_ADDRESS = re.compile(r"https?://[^\s<>\"'`)\]|]{4,300}")
_BADGE = re.compile(r"\[!\[[^\]]*\]\([^)]*\)\]\([^)]*\)|^\s*:target:.*|<a [^>]*>\s*<img")
_EXAMPLE = re.compile(r"```.*?(?:```|\Z)|<!--.*?(?:-->|\Z)", re.S)
_NESTED_URL = re.compile(r'("bugs"\s*:)\s*\{\s*"url"\s*:')
_MAX_LINE = 2_000


def own_files(tree: Tree) -> list[str]:
    """Those in which a project describes itself."""
    rule = tree.rules.seeding
    files = sorted(filter(rule.files.search, tree.tracked), key=lambda f: (f.count("/"), f))
    return files[: rule.most_files]


def references(tree: Tree, instructions: Sequence[Path], today: date) -> list[Memory]:
    rule = tree.rules.seeding
    found: dict[str, tuple[str, str]] = {}
    for file in own_files(tree):
        for kind, address in pointers(tree.read(file), tree.rules):
            found.setdefault(kind, (address, file))
    said = "\n".join(text for _, text, _ in blocks(instructions))
    memories = []
    for kind, (address, file) in found.items():
        if address.partition("://")[2] in said:
            continue
        system = rule.systems[kind]
        fact = f"{system.holds} at {address}"
        memories.append(
            Memory(
                name=kind,
                type="reference",
                description=fact,
                body=f"{fact}\n\n**Why:** `{file}` points there, as of {today}.\n\n"
                f"**How to apply:** {system.when}.",
                use_case=system.when,
                source=f"{file}, {today}",
                updated=today,
            )
        )
    return memories


def pointers(text: str, rules: RuleBook) -> Iterator[tuple[str, str]]:
    """Each kind of system, with its address."""
    rule = rules.seeding
    for line in _NESTED_URL.sub(r"\1", _EXAMPLE.sub("", text)).splitlines():
        if "://" not in line:
            continue
        line, start = _BADGE.sub("", line[:_MAX_LINE]), 0
        for link in _ADDRESS.finditer(line):
            label, start = re.split(r"[.;] ", line[start : link.start()])[-1], link.end()
            address = re.split(r"[?#]", link[0])[0].rstrip(".,;:/*_")
            if rule.not_a_system.search(address) or redact(address) != address:
                continue
            systems = rule.systems.items()
            known = [(k, found[0]) for k, s in systems if (found := s.address.search(address))]
            labelled = [(k, address) for k, s in systems if s.label and s.label.search(label)]
            yield from (known or labelled)[:1]
