"""Decide whether a difference is a fix worth passing on, and how far to believe it."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from oldhand.agents.judges.local.traps.difference import Difference, compare
from oldhand.agents.judges.local.traps.display import for_any_task, own_words
from oldhand.agents.judges.local.traps.edits import added_lines
from oldhand.agents.judges.local.traps.retries import Retry, share_operands
from oldhand.agents.reading import areas, shell, symptoms
from oldhand.agents.reading.session import Act, Session
from oldhand.models.evidence import Fix, FixKind
from oldhand.rules.loader import load
from oldhand.rules.schema import CommandRule, LessonRule, SymptomRule
from oldhand.text.terms import terms
from oldhand.text.trim import one_line

_EVERYWHERE = frozenset(
    "all app bin dev file js json lib no node npm py python rb run sh src test tests tmp".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Remedy:
    fix: Fix
    retry: Retry
    tied: bool
    """The failure's own words point to this fix."""
    doubtful: bool


def telling_words(texts: Iterable[str]) -> set[str]:
    return {word for word in terms(" ".join(texts)) if len(word) > 2} - _EVERYWHERE


def assess(retry: Retry, symptom: str, session: Session) -> Remedy | None:
    difference = compare(retry, session)
    if _is_no_fix(difference, retry):
        return None
    setup = _needed_setup(difference, retry, symptom)
    if not difference.in_command and not setup:
        return _edit(difference.edits, retry, symptom, session)

    old, new = retry.baseline.command, retry.act.command
    tied = _is_tied(difference, setup, retry, symptom)
    same_work = old.operands == new.operands or share_operands(old, new)
    if difference.program and not tied:
        if difference.edits or symptoms.is_assertion(symptom) or _got_going(retry.baseline):
            return None
        # Another target of the same tool is as likely another job.
        same_work = (
            same_work and old.head[0] != new.head[0] and not set(old.head) < set(new.head[1:2])
        )
        same_work = same_work or set(old.head) < set(new.head)
    if difference.edits and not tied:
        if symptoms.is_assertion(symptom) or load(LessonRule).own_mistake.search(symptom):
            return None
        if not difference.in_command and retry.act.scratch:
            return _edit(difference.edits, retry, symptom, session)
    if not difference.in_command and not tied and not same_work:
        return None

    only_made_room = not difference.in_command and all(a.command.role == "files" for a in setup)
    doubtful = (
        (bool(difference.edits) and (not tied or only_made_room))
        or not (tied or same_work or not old.operands or not new.operands)
        or (bool(difference.program) and not (tied or same_work))
        or _is_new_dependency(setup, symptom, session)
    )
    return Remedy(_describe(difference, setup, retry, symptom), retry, tied, doubtful)


def _got_going(failure: Act) -> bool:
    """Some tests passed, so the command itself was right."""
    return bool(re.search(r"\b[1-9]\d* pass(ed|ing)\b", failure.step.event.output))


def _is_no_fix(difference: Difference, retry: Retry) -> bool:
    old, new = retry.baseline.command, retry.act.command
    if (set(new.words) - set(old.words)) & load(CommandRule).bypassing_flags:
        return True
    if len(old.words) == len(new.words) and not difference.variables:
        pairs = [(a, b) for a, b in zip(old.words, new.words, strict=True) if a != b]
        return len(pairs) == 1 and _is_typo(*pairs[0])
    return False


def _is_typo(wrong: str, right: str) -> bool:
    """Letters swapped, or one lost or doubled. `python` for `python3` is no typo: it is a name."""
    wrong, right = wrong.removeprefix("./"), right.removeprefix("./")
    rule = load(CommandRule)
    if wrong == right or wrong in rule.with_subcommands | rule.interpreters | rule.purposes["test"]:
        return False
    if re.sub(r"\D", "", wrong) != re.sub(r"\D", "", right):
        return False
    short, long = sorted((wrong, right), key=len)
    one_less = any(long[:i] + long[i + 1 :] == short for i in range(len(long)) if long[i].isalpha())
    return sorted(wrong) == sorted(right) or (one_less and len(short) >= 3)


def _needed_setup(difference: Difference, retry: Retry, symptom: str) -> list[Act]:
    """Of the steps in between, those that the failure points to, or that at least prepare."""
    steps = list({act.command.text: act for act in difference.setup}.values())
    named = [act for act in steps if _points_to([act], retry, symptom)]
    preparing = [act for act in steps if act.command.prepares and act.command.role != "files"]
    if named:
        # What shares a line with a needed step came with it: `mkdir out && touch out/keep`.
        lines = {act.step for act in named}
        steps = [
            a
            for a in steps
            if a.step in lines or (a in preparing and a.step.number > named[0].step.number)
        ]
    elif difference.in_command:
        steps = preparing if difference.program else []
    elif difference.edits:
        steps = preparing
    return steps[-load(LessonRule).setup_steps :]


def _points_to(setup: Sequence[Act], retry: Retry, symptom: str) -> bool:
    output = retry.baseline.step.event.output
    return any(
        telling_words(act.command.words[1:] or act.command.head) & telling_words([symptom])
        or (len(act.command.words) > 1 and act.command.text in output)
        for act in setup
    )


def _is_tied(difference: Difference, setup: Sequence[Act], retry: Retry, symptom: str) -> bool:
    failure, output = retry.baseline, retry.baseline.step.event.output
    if difference.program:
        lost = [word for word in failure.command.head if word not in retry.act.command.head]
        words = set(re.findall(r"[\w.:/-]*\w", symptom))
        names = (*lost, failure.command.head[-1], failure.command.head[0])
        blamed = any(
            re.search(rf"(^|/){re.escape(n.removeprefix(':'))}(\.__\w+)?$", w)
            for n in names
            for w in words
        )
        rule = load(SymptomRule)
        return (
            failure.step.event.exit_code in (126, 127)
            or bool(blamed and rule.obstacle.search(symptom))
            or (len(retry.act.command.head) > 1 and " ".join(retry.act.command.head) in output)
            or bool(
                telling_words(difference.program)
                & telling_words([symptom]) - telling_words(failure.command.words)
            )
        )
    changed = (*difference.variables, *difference.added, *difference.dropped)
    if any(len(name := re.split("[= ]", word)[0]) > 3 and name in output for word in changed):
        return True
    said = telling_words([symptom]) - telling_words(own_words(failure))
    return bool(telling_words(changed) & said) or _points_to(setup, retry, symptom)


def _is_new_dependency(setup: Sequence[Act], symptom: str, session: Session) -> bool:
    """Installing what the agent itself has just begun to use is part of the task."""
    wanted = {o for act in setup if act.command.role == "run" for o in act.command.operands}
    own = (a.command for a in session.acts if set(a.command.writes) & set(session.edited))
    return any(name in symptom and name in edit.content for edit in own for name in wanted)


def _describe(difference: Difference, setup: Sequence[Act], retry: Retry, symptom: str) -> Fix:
    act = retry.act
    command = for_any_task(act, own_words(retry.baseline))
    unseen = [shell.quote(v) for v in difference.variables if v not in act.command.variables]
    command = " ".join([*unseen, command])
    steps = tuple(_step_text(step, act) for step in setup)
    kind: FixKind
    if difference.program:
        kind, change = "program", difference.program
        signs = [" ".join(act.command.head[: 1 if act.scratch else None])]
        scripts = [word for word in change if word == act.command.script]
        essence = " ".join(scripts or change[: 1 if act.scratch else None])
    elif difference.variables:
        kind, change = "variable", difference.variables
        signs = [variable.split("=")[0] + "=" for variable in change]
        essence = " ".join(sorted(signs))
    elif difference.added or difference.dropped:
        kind, change = "flag", difference.added or difference.dropped
        signs = list(difference.added)
        essence = " ".join([act.command.program, *sorted(change)])
    elif difference.directory is not None:
        kind, change = "directory", (difference.directory,)
        signs, essence = [f"cd {difference.directory}"], difference.directory
    else:
        kind, change = "setup", ()
        signs = [
            " ".join(s.command.head if s.command.role == "run" else s.command.words) for s in setup
        ]
        essence = " && ".join(_without_subject(step, symptom) for step in setup)
    if (
        difference.directory is not None
        and kind != "directory"
        and not difference.directory.startswith("/")
    ):
        command = f"cd {shell.quote(difference.directory)} && {command}"
    return Fix(
        kind=kind,
        signature=f"{kind} {essence}",
        command=command,
        change=change,
        setup=steps,
        signs=tuple(signs),
    )


def _step_text(step: Act, retry: Act) -> str:
    text = one_line(step.command.text, 200)
    if step.directory == retry.directory or step.directory.startswith("/"):
        return text
    return f"(cd {shell.quote(posixpath.relpath(step.directory or '.', retry.directory or '.'))} && {text})"


def _without_subject(step: Act, symptom: str) -> str:
    """Making the folder `a` when `a` is missing, and `b` when `b` is, are one remedy."""
    text = " ".join(word for word in step.command.words if not word.startswith("-"))
    if step.command.program not in ("mkdir", "touch", "chmod"):
        return text
    for subject in re.findall(r"""['"`]([\w.-]+)['"`]""", symptom):
        text = text.replace(subject, "<name>")
    return text


def _edit(edits: Sequence[Act], retry: Retry, symptom: str, session: Session) -> Remedy | None:
    """Editing source is ordinary work. Editing a script or a setting may be a fix."""
    act = retry.act
    if symptoms.is_assertion(symptom) or load(LessonRule).own_mistake.search(symptom):
        return None
    if act.command.script == "-":
        return None
    files = tuple(dict.fromkeys(path for edit in edits for path in edit.command.writes))
    script = posixpath.basename(act.command.script)
    if not files or any(not edit.command.writes for edit in edits):
        return None
    if act.scratch and not all(path in session.created for path in files):
        return None
    if not act.scratch and any(
        areas.is_source(f) and posixpath.basename(f) != script for f in files
    ):
        return None
    lines = added_lines(edits, retry.baseline, session)
    if script and script in symptom and not lines:
        return None  # the script had not been written yet
    named = () if act.scratch else files
    # A file that the failure asked for, and that did not exist, is a set-up step by other means.
    asked_for = bool(named) and all(
        path in session.created and posixpath.basename(path) in symptom for path in named
    )
    if not lines and not named:
        return None
    fix = Fix(
        kind="setup" if asked_for else "edit",
        signature=f"edit {' '.join(named)}",
        command=for_any_task(act),
        change=() if asked_for else lines,
        files=named,
    )
    return Remedy(fix, retry, tied=asked_for, doubtful=not asked_for)
