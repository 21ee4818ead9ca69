"""Decide whether a difference is a fix worth passing on, and how far to believe it."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from oldhand.agents.judges.local.traps.describe import describe
from oldhand.agents.judges.local.traps.difference import Difference
from oldhand.agents.judges.local.traps.display import own_words
from oldhand.agents.judges.local.traps.edits import edit_as_fix
from oldhand.agents.judges.local.traps.retries import Retry, share_operands
from oldhand.agents.judges.local.traps.slips import is_own_mistake
from oldhand.agents.judges.local.traps.ties import asks_for, is_tied
from oldhand.agents.reading import symptoms
from oldhand.agents.reading.session import Act, Session
from oldhand.models.evidence import Fix
from oldhand.rules.loader import load
from oldhand.rules.schema import CommandRule, LessonRule, SymptomRule


@dataclass(frozen=True)
class Remedy:
    fix: Fix
    retry: Retry
    tied: bool
    doubtful: bool


def assess(difference: Difference, retry: Retry, symptom: str, session: Session) -> Remedy | None:
    setup = _needed_setup(difference, retry, symptom)
    tied = is_tied(difference, setup, retry, symptom)
    edited_own_script = retry.act.scratch and difference.edits and not tied
    if not difference.in_command and (not setup or edited_own_script):
        fix = edit_as_fix(difference.edits, retry, symptom, session)
        return Remedy(fix, retry, fix.kind == "setup", fix.kind == "edit") if fix else None

    same_work = _is_same_work(retry)
    rivals = tuple(edit for edit in difference.edits if _could_be_the_cure(edit, retry, symptom))
    # A flag is often added in passing, so beside any edit it needs the failure's support.
    is_deliberate = bool(
        setup or difference.program or difference.variables or difference.directory
    )
    if is_deliberate or load(SymptomRule).obstacle.search(symptom):
        difference = replace(difference, edits=rivals)
    if not tied and _has_better_explanation(difference, retry, symptom, same_work):
        return None
    only_files = not difference.in_command and all(act.command.role == "files" for act in setup)
    doubtful = (
        (not tied and (bool(difference.edits) or not same_work))
        or (only_files and bool(difference.edits))
        or _belongs_to_the_task(difference, setup, retry, symptom, session)
    )
    return Remedy(describe(difference, setup, retry, symptom, session), retry, tied, doubtful)


def _needed_setup(difference: Difference, retry: Retry, symptom: str) -> list[Act]:
    """Of the steps in between, those that the failure asks for, or that at least prepare."""
    steps = list({act.command.text: act for act in difference.setup}.values())
    asked_for = [act for act in steps if asks_for(act, retry, symptom)]
    preparing = [act for act in steps if act.command.prepares and act.command.role != "files"]
    if asked_for:
        # What shares a line with a needed step came with it: `mkdir out && touch out/keep`.
        lines = {act.step for act in asked_for}
        steps = [act for act in steps if act.step in lines or act in preparing]
    elif difference.in_command:
        steps = preparing if difference.program else []
    elif difference.edits or preparing:
        steps = preparing
    return steps[-load(LessonRule).setup_steps :]


def _could_be_the_cure(edit: Act, retry: Retry, symptom: str) -> bool:
    """Agents keep working while they fight a trap. An edit far from the failure did not end it."""
    failure, paths = retry.baseline, edit.command.writes
    if edit.command.words[1:3] in (("stash", "pop"), ("stash", "apply")):
        return len(retry.failures) == 1  # otherwise it failed both with and without the changes
    if not paths or failure.scratch:
        return True
    if symptoms.is_assertion(symptom):
        edited, run = edit.area.stacks, failure.area.stacks
        return not (edited and run) or bool(edited & run)
    names = [posixpath.basename(path) for path in paths]
    in_question = {part for word in failure.command.words for part in symptoms.name_parts(word)}
    return any(
        re.search(rf'{re.escape(name)}[:"(]', failure.step.event.output)
        or symptoms.name_parts(name) & (in_question | symptoms.name_parts(symptom))
        or load(CommandRule).settings_file.search(name)
        for name in names
    )


def _is_same_work(retry: Retry) -> bool:
    """A run of other tests, or of fewer, may simply have stepped around the trap."""
    old, new = retry.baseline.command, retry.act.command
    before, after = own_words(retry.baseline), own_words(retry.act)
    if old.head != new.head:
        # Another target of the same tool is as likely another job.
        if old.head[0] == new.head[0] and not set(old.head) < set(new.head):
            names = (set().union(*map(symptoms.name_parts, words)) for words in (before, after))
            return bool(set.intersection(*names))
        return not new.operands or not old.operands or share_operands(old, new)
    return after <= before or (not before < after and share_operands(old, new))


def _has_better_explanation(
    difference: Difference, retry: Retry, symptom: str, same_work: bool
) -> bool:
    if difference.program:
        some_passed = re.search(r"\b[1-9]\d* pass(ed|ing)\b", retry.baseline.step.event.output)
        return bool(difference.edits or some_passed) or symptoms.is_assertion(symptom)
    if difference.edits and is_own_mistake(symptom):
        return True
    return not same_work and (not difference.in_command or symptoms.is_assertion(symptom))


def _belongs_to_the_task(
    difference: Difference, setup: Sequence[Act], retry: Retry, symptom: str, session: Session
) -> bool:
    """The trap was of this task's own making, so another task may never meet it."""
    if any(flag.startswith("--") and flag in session.request for flag in difference.dropped):
        return True
    if difference.added and session.is_experiment(retry.act):
        return True
    if setup and all(act.command.program == "rm" for act in setup):
        return retry.act.scratch or session.is_experiment(retry.act)
    installed = {
        name for act in setup if act.command.role == "run" for name in act.command.operands
    }
    edits = (a.command for a in session.acts if set(a.command.writes) & set(session.edited))
    return any(name in symptom and name in edit.content for edit in edits for name in installed)
