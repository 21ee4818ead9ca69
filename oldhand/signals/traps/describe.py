"""Put a change in the form that a lesson keeps."""

import posixpath
import re

from oldhand.models.evidence import Fix, FixKind
from oldhand.signals import shell
from oldhand.signals.session import Act, Session
from oldhand.signals.traps.changes import Change
from oldhand.signals.traps.display import edited_names, for_any_task, own_words
from oldhand.signals.traps.retries import Retry
from oldhand.text.trim import one_line


def describe(change: Change, retry: Retry, symptom: str, session: Session) -> Fix:
    """When several things changed, the fix is filed under the one that matters most."""
    act, folder = retry.act, change.directory
    kind: FixKind
    if change.program:
        kind, changed = "program", change.program
        is_swap = not retry.wrapper and act.command.head[1:] == retry.failure.command.head[1:]
        changed = changed[:1] if is_swap else changed
        signs = [" ".join(changed)]
        essence = [act.command.script] if act.command.script in changed else list(changed)
    elif folder:
        kind, changed, signs, essence = "directory", (folder,), [f"cd {folder}"], [folder]
    elif change.variables:
        kind, changed = "variable", change.variables
        signs = essence = sorted(variable.split("=")[0] + "=" for variable in changed)
    elif change.added or change.dropped:
        kind, changed, signs = "flag", change.added or change.dropped, list(change.added)
        essence = [act.command.program, *sorted(flag.replace("=", " ") for flag in changed)]
    else:
        kind, changed = "setup", ()
        signs = [" ".join(_opening(step, act)) for step in change.setup]
        essence = [_without_subject(step, symptom) for step in change.setup]

    exported = [shell.quote(v) for v in change.variables if v not in act.command.variables]
    own = own_words(retry.baseline) | edited_names(session)
    keep = (*change.added, *change.variables, *(retry.wrapper or ()))
    keep += retry.failure.command.head if retry.wrapper else ()
    command = " ".join([*exported, for_any_task(act, own, keep)])
    if kind == "program" and folder:
        command = f"cd {shell.quote(folder)} && {command}"
    return Fix(
        kind=kind,
        signature=" ".join([kind, *essence]),
        command=command,
        change=changed,
        setup=tuple(_step_text(step, act, session) for step in change.setup),
        signs=tuple(signs),
    )


def _opening(step: Act, check: Act) -> tuple[str, ...]:
    """Enough of a set-up step to tell it from the check itself."""
    command = step.command
    if command.role == "run" and command.head != check.command.head:
        return command.head
    return command.words[:3]


def _step_text(step: Act, retry: Act, session: Session) -> str:
    text = step.command.text
    text = one_line(text if step.directory else session.from_the_top(text), 200)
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
