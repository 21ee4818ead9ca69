"""The lines that an edit added to a script."""

import re
from collections.abc import Sequence

from oldhand.agents.reading.session import Act, Session

_MAX_LINES = 20
_SUBSTITUTION = re.compile(r"s([/|#])(?:\\.|(?!\1).)*\1((?:\\.|(?!\1).)*)\1|[\d/$][aic]\\? ?(.*)")
_IDLE = re.compile(r"#|//|(print|puts|echo|console\.log|import|from|require|class|def|assert)\b")


def added_lines(edits: Sequence[Act], failure: Act, session: Session) -> tuple[str, ...]:
    """Empty if they are not known, or are so many that this was a rewrite."""
    earlier = [act for act in session.acts if act.step.number <= failure.step.number]
    written = {path for edit in edits for path in edit.command.writes}
    old = {line for act in earlier if written & set(act.command.writes) for line in _lines(act)}
    new = [line for edit in edits for line in _lines(edit) if line not in old]
    if not old and any(edit.command.replaces for edit in edits):
        return ()
    return tuple(dict.fromkeys(new)) if len(set(new)) <= _MAX_LINES else ()


def _lines(edit: Act) -> list[str]:
    text = edit.command.content
    if edit.command.program in ("sed", "perl"):
        changes = (_SUBSTITUTION.search(word[:1000]) for word in edit.command.words[1:])
        text = "\n".join(found[2] or found[3] or "" for found in changes if found)
        text = text.replace("\\n", "\n").replace("\\", "")
    elif re.search(r"^(@@|\*\*\* )", text, re.M):
        text = "\n".join(re.findall(r"^\+(?!\+\+)(.*)", text, re.M))
    lines = (line.strip() for line in text.split("\n"))
    return [line for line in lines if 8 <= len(line) <= 160 and not _IDLE.match(line)]
