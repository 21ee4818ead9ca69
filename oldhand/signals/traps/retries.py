"""Follow a failed command to the later try that got past: the same check, or its replacement."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from oldhand.rules.book import RuleBook
from oldhand.signals import shell, symptoms
from oldhand.signals.commands import Command, parse, program_name
from oldhand.signals.session import Act, status_is_known
from oldhand.signals.symptoms import Line
from oldhand.signals.traps.display import is_selecting

_ONLY_ABSENCE = re.compile(r"[\w ]*(?:not found|no such file or directory|permission denied)", re.I)


@dataclass(frozen=True)
class Retry:
    failure: Act
    baseline: Act
    """The last try that still showed the symptom. What differs from it is the fix."""
    between: tuple[Act, ...]
    """What was done since then."""
    act: Act
    wrapper: tuple[str, ...] | None
    """The words put in front of the same check, if any. None for a replacement."""


def follow(failure: Act, symptom: Line, later: Sequence[Act]) -> Retry | None:
    baseline, between, steps = failure, list[Act](), set()
    is_absent = does_not_exist(failure, symptom.text)
    for act in later:
        if act.command.role == "look" and failure.command.role != "look":
            continue
        steps.add(act.step)
        if len(steps) > failure.rules.lessons.look_ahead:
            break
        wrapper = _same_check(failure, act)
        if symptoms.shows(symptom.fingerprint, act.step.lines):
            if wrapper == () and act.command.head == failure.command.head:
                # A service that was started may only need more time.
                is_plain_rerun = not between and act.command.text == baseline.command.text
                started = [a for a in between if _starts_service(a)]
                baseline, between = act, between if is_plain_rerun else started
        elif (wrapper is not None and _passed(act, baseline)) or (
            is_absent and _replaces(failure, act)
        ):
            return Retry(failure, baseline, tuple(between), act, wrapper)
        elif wrapper is None:
            between.append(act)
    return None


def does_not_exist(failure: Act, symptom: str) -> bool:
    """Whether the command itself is what is missing, rather than something that it needs."""
    command = failure.command
    if not failure.rules.symptoms.absent.search(symptom):
        return False
    # A program that speaks for itself is there: `make: uvx: No such file or directory`.
    speaker, _, rest = symptom.partition(": ")
    is_there = program_name(speaker) == command.program and not _ONLY_ABSENCE.fullmatch(rest)
    said = rest if is_there else symptom
    for word in {command.head[0], command.head[-1].removeprefix(":")} if command.head else ():
        if re.search(rf"(?<![\w.:-]){re.escape(word)}(?![\w/-]|:\w|\.[a-z])", said):
            is_last = word == command.head[-1].removeprefix(":")
            if is_last or failure.rules.symptoms.unavailable.search(said):
                return True
    return False


def _same_check(failure: Act, act: Act) -> tuple[str, ...] | None:
    """The words that `act` puts in front of the check; None if it is not that check."""
    failed, words = failure.command, act.command.words
    if act.scratch != failure.scratch or act.command.role != failed.role:
        return None
    for start, word in enumerate(words):
        if program_name(word) == failed.program:
            line = " ".join(map(shell.quote, words[start:]))
            inner = parse(line, act.rules) if start else [act.command]
            if inner and _is_same_work(failed, inner[0]):
                return words[:start]
    return None


def _is_same_work(failed: Command, other: Command) -> bool:
    def selection(command: Command) -> set[str]:
        named = ((*flag.partition("=")[::2], value) for flag, value in command.flags)
        return {
            f"{name} {one}{other}"
            for name, one, other in named
            if is_selecting(name, one + other, failed.rules)
        }

    return (
        failed.head[1:] == other.head[1:]
        and set(failed.operands) == set(other.operands)
        and selection(other) == selection(failed)
    )


def _passed(act: Act, failure: Act) -> bool:
    rule, event = act.rules.symptoms, act.step.event
    if act.step.failed or _ran_nothing(event.output, act.rules):
        return False
    if status_is_known(event, act.command) or rule.progress.search(event.output):
        return True
    # With its status lost, it passed only if an error would have shown as before, and none did.
    if _filters(act) - _filters(failure):
        return False
    return not any(line.is_labelled for line in symptoms.candidates(event.output, act.rules))


def _filters(act: Act) -> set[tuple[str, ...]]:
    """The commands of its line that pick out some of what is piped to them."""
    line = shell.split(act.step.event.command)
    piped = (
        after
        for before, after in pairwise(line)
        if before.then.startswith("|") and before.then != "||"
    )
    return {
        tuple(each.words)
        for each in piped
        if each.words[:1] not in (["head"], ["tail"], ["tee"], ["cat"])
    }


def _replaces(failure: Act, act: Act) -> bool:
    """It does the job that the missing command was meant for."""
    failed, command, output = failure.command, act.command, act.step.event.output
    if command.role != failed.role or act.scratch != failure.scratch:
        return False
    if failed.role == "look":
        return not act.step.failed and bool(_given(failed)) and _given(failed) <= _given(command)
    if "test" in failed.purposes:
        # Tests that ran show that the runner works, whether or not they passed.
        has_run = act.rules.symptoms.progress.search(output) and not _ran_nothing(output, act.rules)
        is_runner = (
            "test" in command.purposes or " ".join(command.head) in failure.step.event.output
        )
        return bool(has_run) and (is_runner or bool(_given(failed) & _given(command)))
    is_same_job = (
        (command.purposes & failed.purposes)
        or (_given(failed) and _given(failed) <= _given(command))
        or (len(failed.head) > 1 and failed.head[1:] == command.head[1:])
    )
    return bool(is_same_job) and command.prepares == failed.prepares and _passed(act, failure)


def _ran_nothing(output: str, rules: RuleBook) -> bool:
    rule = rules.symptoms
    # A bare `OK` also follows a run of no tests; a count cannot.
    progress = {found[0] for found in rule.progress.finditer(output)}
    return bool(rule.ran_nothing.search(output)) and progress <= {"OK", "PASS"}


def _starts_service(act: Act) -> bool:
    return bool(act.command.verbs & act.rules.commands.starting_verbs)


def _given(command: Command) -> set[str]:
    return {*command.operands, *(value for _, value in command.flags)} - {"", "."}
