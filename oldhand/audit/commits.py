"""The commits that still stand, and whose messages explain something."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from oldhand.audit.tree import Tree
from oldhand.text.dates import first_date
from oldhand.text.trim import clean

_TRAILER = re.compile(r"^(?:[\w-]+-(?:by|id|to|on)|cc|fixes|closes|refs?):? .*", re.I | re.M)
_REVERTED = re.compile(
    r'\breverts? (?:commit )?([0-9a-f]{7,64})\b|^revert:? "?(.+?)"?$', re.I | re.M
)
_MAX_MESSAGE = 4_000


@dataclass(frozen=True)
class Commit:
    id: str
    day: date | None
    subject: str
    body: str
    """Without its trailers, which name people."""


def explained_commits(tree: Tree) -> Iterator[Commit]:
    """Newest first. A revert that was itself reverted undoes nothing."""
    shape, limit = "--format=%H%n%as%n%an%n%s%n%b", tree.rules.seeding.commits
    log = tree.git("log", "-z", "--no-merges", "--date-order", shape, f"-n{limit}", "HEAD", "--")
    undone: set[str] = set()
    for record in log.fields:
        identity, day, author, subject, body = [
            *clean(record[:_MAX_MESSAGE]).split("\n", 4),
            *[""] * 4,
        ][:5]
        if identity[:7] in undone or subject in undone or "[bot]" in author:
            continue
        reverted = _REVERTED.findall(f"{subject}\n{body}")
        undone.update(commit[:7] or title for commit, title in reverted)
        if not reverted and (body := _TRAILER.sub("", body).strip()):
            yield Commit(identity, first_date(day), subject, body)
