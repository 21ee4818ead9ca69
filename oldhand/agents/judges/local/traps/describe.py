"""Put a difference in the form that a lesson keeps."""

import posixpath
import re
from collections.abc import Sequence

from oldhand.agents.judges.local.traps.difference import Difference
from oldhand.agents.judges.local.traps.display import edited_names, for_any_task, own_words
from oldhand.agents.judges.local.traps.retries import Retry
from oldhand.agents.reading import shell
from oldhand.agents.reading.session import Act, Session
from oldhand.models.evidence import Fix, FixKind
from oldhand.text.trim import one_line


def describe(
    difference: Difference, setup: Sequence[Act], retry: Retry, symptom: str, session: Session
) -> Fix:
    """When several things changed, the fix is filed under the one that matters most."""
    act, folder = retry.act, difference.directory
    kind: FixKind
    if difference.program:
        kind, change = "program", difference.program[: 1 if act.scratch else None]
        signs = [" ".join(act.command.head[: 1 if act.scratch else None])]
        essence = [act.command.script] if act.command.script in change else list(change)
    elif folder is not None and not folder.startswith("/"):
        kind, change, signs, essence = "directory", (folder,), [f"cd {folder}"], [folder]
    elif difference.variables:
        kind, change = "variable", difference.variables
        signs = essence = sorted(variable.split("=")[0] + "=" for variable in change)
    elif difference.added or difference.dropped:
        kind, change = "flag", difference.added or difference.dropped
        signs = list(difference.added)
        essence = [act.command.program, *sorted(flag.replace("=", " ") for flag in change)]
    elif folder is not None and not setup:
        kind, change, signs, essence = "directory", (folder,), [f"cd {folder}"], [folder]
    else:
        kind, change = "setup", ()
        signs = [" ".join(_opening(step)) for step in setup]
        essence = [_without_subject(step, symptom) for step in setup]

    exported = [shell.quote(v) for v in difference.variables if v not in act.command.variables]
    own = own_words(retry.baseline) | edited_names(session)
    shown = for_any_task(act, own, keep=(*difference.added, *difference.variables))
    command = " ".join([*exported, shown])
    if kind == "program" and folder and not folder.startswith(("/", ".")):
        command = f"cd {shell.quote(folder)} && {command}"
    return Fix(
        kind=kind,
        signature=" ".join([kind, *essence]),
        command=command,
        change=change,
        setup=tuple(_step_text(step, act) for step in setup),
        signs=tuple(signs),
    )


def _opening(step: Act) -> tuple[str, ...]:
    return step.command.head if step.command.role == "run" else step.command.words[:3]


def _step_text(step: Act, retry: Act) -> str:
    text = one_line(step.command.text, 200)
    if step.directory == retry.directory or "/" in (step.directory[:1], retry.directory[:1]):
        return text
    folder = posixpath.relpath(f"/{step.directory}", f"/{retry.directory}")
    return f"(cd {shell.quote(folder)} && {text})"


def _without_subject(step: Act, symptom: str) -> str:
    """Making the folder `a` when `a` is missing, and `b` when `b` is, are one remedy."""
    words = (word.removeprefix("./") for word in step.command.words if not word.startswith("-"))
    text = " ".join(words)
    if step.command.program in ("mkdir", "touch", "chmod"):
        for subject in re.findall(r"""['"`]([\w.-]+)['"`]""", symptom):
            text = text.replace(subject, "<name>")
    return text
