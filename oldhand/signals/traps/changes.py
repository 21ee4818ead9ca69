"""What changed between a failed try and the one that got past, and whether that is proof."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass

from oldhand.signals import areas, shell, symptoms
from oldhand.signals.session import Act, Session
from oldhand.signals.traps.display import EVERYTHING, is_cosmetic, own_words
from oldhand.signals.traps.retries import Retry


@dataclass(frozen=True)
class Change:
    program: tuple[str, ...] = ()
    """A replacement's opening words, a wrapper, or the same program from another place."""
    directory: str | None = None
    variables: tuple[str, ...] = ()
    added: tuple[str, ...] = ()
    dropped: tuple[str, ...] = ()
    """Flags that the failure named, and that had to go."""
    setup: tuple[Act, ...] = ()

    @property
    def in_command(self) -> bool:
        return bool(self.program or self.variables or self.added or self.dropped or self.directory)


def change_of(retry: Retry, session: Session) -> Change | None:
    """None if nothing changed that could be passed on."""
    before, after = retry.baseline, retry.act
    directory = _new_directory(before, after)
    if retry.wrapper is None:
        return Change(program=after.command.head, directory=directory) if directory != "." else None
    if directory == ".":
        return None  # the agent had wandered off, and came back
    old, new = before.command, after.command
    program = retry.wrapper or (new.head[:1] if new.head[0] != old.head[0] else ())
    added = [flag for flag in _new_flags(after, before) if flag.split()[0] not in retry.wrapper]
    dropped = [flag for flag in _new_flags(before, after) if _name(flag) not in map(_name, added)]
    named = re.findall(r"\w[\w-]*", before.step.event.output)
    if any(_name(flag).lstrip("-") not in named for flag in dropped):
        return None  # without a flag that was not at fault, it is another check
    change = Change(
        program,
        directory,
        _new_variables(retry),
        tuple(added),
        tuple(dropped),
        _setup(retry, session),
    )
    return change if change.in_command or change.setup else None


def doubt_about(change: Change, retry: Retry, symptom: str, session: Session) -> str:
    """Why something else may have made the difference; empty if nothing did."""
    if retry.wrapper is None:
        prepared = any(act.command.prepares and not act.step.failed for act in retry.between)
        return "something was set up in between" * prepared
    if _interruptions(retry, session):
        return "the user or another agent acted in between"
    if not change.in_command and all(_is_asked_for(step, retry) for step in change.setup):
        return ""
    if any(_is_edit(act, retry, session) for act in retry.between):
        return "files were changed too"
    if change.setup and (change.in_command or len({act.step for act in change.setup}) > 1):
        return "several things changed"
    if change.added and _may_narrow(change.added, retry, session):
        return "the flag may only have made it do less"
    if change.setup and (retry.act.scratch or any(map(_adds_a_package, change.setup))):
        return "the step may be needed only once"
    command = retry.failure.command
    if (
        command.operands
        and not command.purposes
        and (change.added or change.dropped or change.setup)
    ):
        return "the command may be this task's own"
    if symptoms.is_assertion(symptom, session.rules) and not change.variables:
        return "the test may be flaky"
    return ""


def is_ordinary_work(retry: Retry, symptom: str, session: Session) -> bool:
    """The agent mended its own code, whatever else it did meanwhile."""
    edits = [act for act in retry.between if _is_edit(act, retry, session)]
    names = {posixpath.basename(path) for act in edits for path in act.command.writes}
    places = symptoms.LOCATION.finditer(retry.baseline.step.event.output)
    is_blamed = any(posixpath.basename(place["file"]) in names for place in places)
    is_own = symptoms.is_own_mistake(symptom, session.rules)
    return bool(edits and (is_own or is_blamed)) and retry.wrapper is not None


def does_less(change: Change, retry: Retry, symptom: str) -> bool:
    """A run of fewer tests, or in a part of the project, may only have stepped around the trap."""
    rule, failed = retry.act.rules.symptoms, retry.baseline.step.event.output
    if retry.wrapper is None or not (change.added or change.directory):
        return False
    if change.directory and not (rule.absent.search(symptom) or rule.obstacle.search(symptom)):
        return True
    if change.directory and symptoms.LOCATION.search(failed):
        return True
    return bool(rule.progress.search(failed)) and _passes(retry.act.step.event.output) <= _passes(
        failed
    )


def _may_narrow(flags: Sequence[str], retry: Retry, session: Session) -> bool:
    """Not if the failure named one of them, or kept all tests from running and now they do."""
    failed, progress = retry.baseline.step.event.output, session.rules.symptoms.progress
    if any(_name(flag) in failed for flag in flags):
        return False
    parts = {part for path in session.edited for part in path.split("/")}
    names_a_part = any(parts & set(re.split(r"[ =/]", flag)[1:]) for flag in flags)
    was_stuck = not progress.search(failed) and not symptoms.LOCATION.search(failed)
    return names_a_part or not (was_stuck and progress.search(retry.act.step.event.output))


def _passes(output: str) -> int:
    counts = re.findall(r"\b(\d{1,9}) (?:tests? )?pass", output, re.I)
    return sum(map(int, counts))


def _name(argument: str) -> str:
    return re.split(r"[= ]", argument)[0]


def _new_directory(before: Act, after: Act) -> str | None:
    old, new = before.directory, after.directory
    if old == new or after.scratch:
        return None
    if old.startswith("/") and new.startswith(f"{old}/"):
        return posixpath.relpath(new, old)
    return new if new and not new.startswith(("/", "..", "~", "$")) and not old else "."


def _new_variables(retry: Retry) -> tuple[str, ...]:
    """Not those that the line only uses as shorthand."""
    exported = (
        v for act in retry.between if act.command.program == "export" for v in act.command.variables
    )
    line, own = retry.act.step.event.command, own_words(retry.act)
    return tuple(
        variable
        for variable in dict.fromkeys((*exported, *retry.act.command.variables))
        if variable not in retry.baseline.command.variables
        if variable.partition("=")[2] not in own
        if not re.search(rf"\$\{{?{re.escape(_name(variable))}\b", line.replace(variable, ""))
        or _name(variable).endswith("PATH")
    )


def _new_flags(act: Act, other: Act) -> list[str]:
    def flags(of: Act) -> list[str]:
        return [
            f"{flag} {shell.quote(value)}" if value else flag
            for flag, value in of.command.flags
            if not is_cosmetic(_name(flag), of.command)
        ]

    known = {flag.replace("=", " ") for flag in flags(other)}
    return [flag for flag in flags(act) if flag.replace("=", " ") not in known]


def _setup(retry: Retry, session: Session) -> tuple[Act, ...]:
    """Of the steps in between, those that the failure asks for, or else those that prepare."""
    habits = {act.command.text for act in session.acts if act.step is retry.baseline.step}
    steps = {
        act.command.text: act
        for act in retry.between
        if act.command.text not in habits and _took_effect(act, retry)
        if not _is_edit(act, retry, session)
    }.values()
    asked_for = {act.step for act in steps if _is_asked_for(act, retry)}
    chosen = (
        [act for act in steps if act.step in asked_for]
        or [act for act in steps if act.command.prepares or "build" in act.command.purposes]
        or [act for act in steps if _is_the_projects(act)]
    )
    return tuple(chosen[-session.rules.lessons.setup_steps :])


def _is_the_projects(act: Act) -> bool:
    """A script or a task of this project, as `make proto` is and `git commit` is not."""
    command = act.command
    is_task = len(command.head) > 1 and command.verbs & act.rules.commands.task_runners
    return bool(is_task or command.script)


def _took_effect(act: Act, retry: Retry) -> bool:
    command = act.command
    if command.role == "look" or command.program in ("export", "") or act.scratch:
        return False
    if act.step.failed and act.step is not retry.act.step:
        return False
    if command.program in act.rules.commands.everyday_programs and not command.prepares:
        return False
    if command.purposes - {"build"} and not command.prepares:
        return False
    return not act.rules.lessons.nothing_done.search(act.step.event.output)


def _is_asked_for(step: Act, retry: Retry) -> bool:
    words = step.command.words
    return len(words) > 1 and " ".join(words) in retry.baseline.step.event.output


def _is_edit(act: Act, retry: Retry, session: Session) -> bool:
    command = act.command
    if command.role == "edit":
        is_aside = command.writes and all(map(session.is_throwaway, command.writes))
        return retry.act.scratch or not is_aside
    if command.role == "files":
        paths = {areas.relative(path, session.roots) for path in act.paths}
        return command.program != "chmod" and bool(paths & set(session.edited))
    return bool(session.rules.commands.rewriting & {*command.verbs, *command.words})


def _adds_a_package(step: Act) -> bool:
    command = step.command
    names = [word for word in command.operands if word not in EVERYTHING]
    return bool(names and command.verbs & step.rules.commands.installing_verbs)


def _interruptions(retry: Retry, session: Session) -> Sequence[object]:
    """The user's turns, and the calls of tools whose effects the events do not show."""
    rule = session.rules.commands
    start, end = (act.step.number - session.first for act in (retry.baseline, retry.act))
    return [
        event
        for event in session.events[start:end]
        if event.kind == "task"
        or (event.kind == "tool_result" and event.tool in rule.delegating_tools)
    ]
