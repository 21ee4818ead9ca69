"""Edits as fixes. Editing the source is ordinary work; editing a script or a setting may not be."""

import posixpath
import re
from collections.abc import Sequence

from oldhand.agents.judges.local.traps.display import for_any_task
from oldhand.agents.judges.local.traps.retries import Retry
from oldhand.agents.judges.local.traps.slips import is_own_mistake
from oldhand.agents.reading import areas
from oldhand.agents.reading.session import Act, Session
from oldhand.models.evidence import Fix

_MAX_LINES = 20
_SUBSTITUTION = re.compile(
    r"s([/|#])(?:\\.|(?!\1)[^\\])*+\1((?:\\.|(?!\1)[^\\])*+)\1|[\d/$][aic]\\? ?(.*)", re.S
)
_IDLE = re.compile(r"#|//|(print|puts|echo|console|import|from|require|class|def|assert|if)\b")


def edit_as_fix(edits: Sequence[Act], retry: Retry, symptom: str, session: Session) -> Fix | None:
    act = retry.act
    script = posixpath.basename(act.command.script)
    if is_own_mistake(symptom) or script == "-":
        return None
    if not edits or not all(edit.command.writes for edit in edits):
        return None
    written = tuple(dict.fromkeys(path for edit in edits for path in edit.command.writes))
    lines = _added_lines(edits, retry.baseline, session)
    if act.scratch:
        if not lines or not session.created.issuperset(written):
            return None
        return Fix(kind="edit", signature="edit", command=for_any_task(act), change=lines)

    names = [posixpath.basename(path) for path in written]
    if any(areas.is_source(name) and name != script for name in names):
        return None
    if script and script in symptom and not lines:
        return None  # the script had not been written yet
    # Writing a file that the failure asked for is a set-up step by other means.
    asked_for = session.created.issuperset(written) and all(name in symptom for name in names)
    return Fix(
        kind="setup" if asked_for else "edit",
        signature=" ".join(["edit", *written]),
        command=for_any_task(act),
        change=() if asked_for else lines,
        files=written,
    )


def _added_lines(edits: Sequence[Act], failure: Act, session: Session) -> tuple[str, ...]:
    """Empty if they are not known, or are so many that this was a rewrite."""
    earlier = [act for act in session.acts if act.step.number <= failure.step.number]
    written = {path for edit in edits for path in edit.command.writes}
    old = {line for act in earlier if written & set(act.command.writes) for line in _lines(act)}
    new = dict.fromkeys(line for edit in edits for line in _lines(edit) if line not in old)
    if len(new) > _MAX_LINES or (not old and any(edit.command.replaces for edit in edits)):
        return ()
    return tuple(new)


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
