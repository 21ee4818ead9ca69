"""What differs between a failed try and the try that got past."""

import posixpath
import re
from dataclasses import dataclass, replace

from oldhand.agents.judges.local.traps.display import (
    EVERYTHING,
    is_cosmetic,
    is_selecting,
    own_words,
)
from oldhand.agents.judges.local.traps.retries import Retry
from oldhand.agents.reading import areas, shell
from oldhand.agents.reading.session import Act, Session
from oldhand.rules.loader import load
from oldhand.rules.schema import CommandRule, LessonRule


@dataclass(frozen=True)
class Difference:
    program: tuple[str, ...]
    """The new words in the command's head; all of it if words were only dropped."""
    directory: str | None
    variables: tuple[str, ...]
    added: tuple[str, ...]
    dropped: tuple[str, ...]
    """Flags and variables that had to go."""
    setup: tuple[Act, ...]
    edits: tuple[Act, ...]

    @property
    def in_command(self) -> bool:
        changed = self.program or self.variables or self.added or self.dropped
        return bool(changed) or self.directory is not None


def compare(retry: Retry, session: Session) -> Difference:
    before, after = retry.baseline, retry.act
    old, new = before.command, after.command
    program: tuple[str, ...] = ()
    if old.head != new.head and not (after.scratch and old.head[0] == new.head[0]):
        program = tuple(word for word in new.head if word not in old.head) or new.head
    exported = (v for act in retry.between if _exports(act) for v in act.command.variables)
    variables = [v for v in dict.fromkeys((*exported, *new.variables)) if v not in old.variables]
    variables = [v for v in variables if v.partition("=")[2] not in own_words(after)]
    added, dropped = _new_arguments(after, before), _new_arguments(before, after)
    dropped += [v for v in old.variables if _name(v) not in map(_name, new.variables)]
    # Flags come and go for many reasons, so one was the trap only if the first try had it and
    # the failure names it.
    first = retry.failures[0].command
    dropped = [
        word
        for word in dropped
        if _name(word) in map(_name, (*first.words, *first.variables))
        and _name(word).lstrip("-") in re.findall(r"\w[\w-]*", before.step.event.output)
        and _name(word) not in map(_name, added)
        and word.partition("=")[2] not in own_words(before)
    ]
    setup, edits = _sort_out(retry.between, retry, session)
    # After `source venv/bin/activate`, `python` for `python3` is beside the point.
    if any(act.command.role == "environment" for act in setup) and old.head[1:] == new.head[1:]:
        program = () if old.program == new.program and "/" not in new.head[0] else program
    difference = Difference(
        program=program,
        directory=_new_directory(before, after),
        variables=tuple(variables),
        added=() if program else tuple(added),
        dropped=() if program else tuple(dropped),
        setup=setup,
        edits=edits,
    )
    if difference.in_command or setup or edits:
        return difference
    # Nothing new since the last failure: a service started earlier has had time to come up.
    setup, edits = _sort_out(retry.earlier, retry, session)
    started = tuple(act for act in setup if act.command.role == "run" and act.command.prepares)
    return replace(difference, setup=started if old.words == new.words else (), edits=edits)


def _name(argument: str) -> str:
    return re.split(r"[= ]", argument)[0]


def _exports(act: Act) -> bool:
    return act.command.role == "environment" and act.command.program in ("export", "")


def _new_directory(before: Act, after: Act) -> str | None:
    old, new = before.directory, after.directory
    if old == new or after.scratch:
        return None
    if old.startswith("/") and new.startswith(f"{old}/"):
        return posixpath.relpath(new, old)
    return new or "."


def _new_arguments(act: Act, other: Act) -> list[str]:
    """Flags with their values, and operands that mean everything, which `other` lacks."""
    own = own_words(act) | own_words(other)

    def arguments(of: Act) -> list[str]:
        return [
            f"{flag} {shell.quote(value)}" if value and value not in own else flag
            for flag, value in of.command.flags
            if not is_cosmetic(_name(flag), of.command) and not is_selecting(_name(flag), value)
        ]

    known = {argument.replace("=", " ") for argument in arguments(other)}
    new = [argument for argument in arguments(act) if argument.replace("=", " ") not in known]
    if not other.command.operands:
        new += [operand for operand in act.command.operands if operand in EVERYTHING]
    return new


def _sort_out(
    acts: tuple[Act, ...], retry: Retry, session: Session
) -> tuple[tuple[Act, ...], tuple[Act, ...]]:
    """Split what was done in between into set-up steps and edits; the rest does not matter."""
    rule = load(CommandRule)
    habits = {act.command.text for act in session.acts if act.step is retry.failures[-1].step}
    written = {
        path
        for act in session.acts
        if act.step.number < retry.baseline.step.number
        for path in act.command.writes
    }
    setup, edits = [], []
    for act in acts:
        command = act.command
        if command.role == "edit":
            aside = command.writes and all(map(session.is_throwaway, command.writes))
            edits += [] if aside and not retry.act.scratch else [act]
        elif (
            act.scratch
            or rule.rewriting & {*command.verbs, *command.words}
            or (command.role == "files" and _touches(act, written, session))
        ):
            edits.append(act)
        elif not (_exports(act) or command.text in habits) and _took_effect(act, retry):
            setup.append(act)
    return tuple(setup), tuple(edits)


def _touches(act: Act, written: set[str], session: Session) -> bool:
    paths = (areas.relative(path, session.roots) for path in act.paths)
    return act.command.program != "chmod" and any(path in written for path in paths)


def _took_effect(act: Act, retry: Retry) -> bool:
    if act.command.role == "look" or (act.step.failed and act.step is not retry.act.step):
        return False
    if act.command.purposes - {"build"} and not act.command.prepares:
        return False
    output = act.step.event.output
    return not load(LessonRule).nothing_done.search(output) or "Successfully" in output
