"""A checkout's branch, read from git's files: to ask git would take as long as the hook."""

import os
from pathlib import Path

from oldhand.harnesses.shared.records import ending
from oldhand.text.secrets import redact
from oldhand.text.trim import clean

_ON_A_BRANCH = "ref: refs/heads/"
_KEPT_IN_A_REFTABLE = ".invalid"
_MAX_BYTES = 4_096


def branch_at(folder: str) -> str:
    """Empty outside a repository, and on a detached head."""
    here = Path(folder)
    places = (up / ".git" for up in (here, *here.parents) if here.is_absolute())
    if (git := next(filter(os.path.lexists, places), None)) is None:
        return ""
    if linked := ending(git, _MAX_BYTES).removeprefix("gitdir: ").strip():
        git = git.parent / linked
    head = ending(git / "HEAD", _MAX_BYTES).strip()
    name = head.removeprefix(_ON_A_BRANCH)
    return "" if name in (head, _KEPT_IN_A_REFTABLE) else redact(clean(name))
