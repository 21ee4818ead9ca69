"""Follow a failed command to the later tries at the same job that no longer show its symptom."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from oldhand.agents.reading import symptoms
from oldhand.agents.reading.commands import Command, program_name
from oldhand.agents.reading.session import Act
from oldhand.agents.reading.symptoms import Line
from oldhand.rules.loader import load
from oldhand.rules.schema import CommandRule, LessonRule, SymptomRule

Proof = Literal["sure", "plausible", "failed otherwise"]


@dataclass(frozen=True)
class Retry:
    failures: tuple[Act, ...]
    """The tries that showed the symptom, first to last."""
    between: tuple[Act, ...]
    """What was done since the last of them."""
    earlier: tuple[Act, ...]
    """What was done among them."""
    act: Act
    proof: Proof

    @property
    def baseline(self) -> Act:
        """The failed try most like this one: what differs between the two is the fix."""
        alike = [act for act in self.failures if act.command.head == self.act.command.head]
        return alike[-1] if alike else self.failures[0]


def follow(failure: Act, symptom: Line, later: Sequence[Act]) -> Iterator[Retry]:
    failures, between, earlier = [failure], list[Act](), list[Act]()
    steps = set()
    for act in later:
        if act.command.role != "look":
            steps.add(act.step)
        elif failure.command.role != "look":
            continue
        if len(steps) > load(LessonRule).look_ahead:
            return
        if _same_job(failure, act):
            if symptoms.shows(symptom.fingerprint, act.step.lines):
                failures.append(act)
                earlier, between = earlier + between, []
                continue
            if proof := _proof(failure, act):
                yield Retry(tuple(failures), tuple(between), tuple(earlier), act, proof)
            if act.step.failed or act.command.head == failure.command.head:
                continue
        between.append(act)


def share_operands(one: Command, other: Command) -> bool:
    """Also in another spelling: `tests/shop/test_cart.py` and `shop.test_cart`."""
    if set(one.operands) & set(other.operands):
        return True
    first, second = (
        {part for operand in command.operands for part in symptoms.name_parts(operand)}
        for command in (one, other)
    )
    return bool(first & second)


def _same_job(failure: Act, act: Act) -> bool:
    failed, command = failure.command, act.command
    if command.role != failed.role or act.scratch != failure.scratch:
        return False
    if failed.role == "look":
        return command.program != failed.program and bool(_given(failed) & _given(command))
    if failure.scratch:
        return _script(failed) == _script(command)
    if command.head == failed.head or command.purposes & failed.purposes:
        return True
    if program_name(command.head[-1]) == program_name(failed.head[-1]):
        return True
    if command.prepares != failed.prepares:
        return False
    wraps = len(failed.head) == 1 and failed.program in command.program
    return wraps or bool(_given(failed) & _given(command)) or _is_offered(command, failure)


def _is_offered(command: Command, failure: Act) -> bool:
    return len(command.head) > 1 and " ".join(command.head) in failure.step.event.output


def _given(command: Command) -> set[str]:
    return {*command.operands, *(value for _, value in command.flags)} - {"", "."}


def _script(command: Command) -> str:
    return posixpath.basename(command.script or "".join(command.operands[:1]))


def _proof(failure: Act, act: Act) -> Proof | None:
    rule, output = load(SymptomRule), act.step.event.output
    # A bare `OK` also follows a run of no tests; a count cannot.
    progress = [found[0] for found in rule.progress.finditer(output)]
    ran_nothing = rule.ran_nothing.search(output) and set(progress) <= {"OK", "PASS"}
    if progress and not ran_nothing:
        return "sure"
    if act.step.failed:
        return "failed otherwise"
    if ran_nothing:
        return None
    if act.command.head == failure.command.head:
        return "sure"
    if "test" in failure.command.purposes and not failure.scratch:
        said = symptoms.candidates(output, lambda _: False)
        ran_a_test_file = load(CommandRule).test_file.search(act.command.script)
        if not output.strip() or (ran_a_test_file and all(line.weight < 0 for line in said)):
            return None
    return "plausible"
