"""Changes that make a failure go away and teach nothing."""

import posixpath
import re

from oldhand.agents.judges.local.traps.difference import Difference
from oldhand.agents.judges.local.traps.display import own_words
from oldhand.agents.judges.local.traps.retries import Retry
from oldhand.agents.reading import symptoms
from oldhand.agents.reading.session import Session
from oldhand.rules.loader import load
from oldhand.rules.schema import CommandRule, LessonRule


def is_slip(difference: Difference, retry: Retry, symptom: str, session: Session) -> bool:
    """A typo, a wrong file name or the task's own style was corrected, or a check switched off."""
    old, new = retry.baseline.command, retry.act.command
    lost, gained = set(old.words) - set(new.words), set(new.words) - set(old.words)
    if any(map(load(CommandRule).bypassing_flags.fullmatch, gained)):
        return True
    if _is_about_style(retry, session):
        return True
    own = own_words(retry.baseline)
    files = lost & (own | ({old.script} - {old.head[0]}))
    wrong_names = (posixpath.basename(word) for word in files if re.search(r"[./]", word))
    if load(LessonRule).no_such_file.search(symptom) and difference.directory is None:
        written_since = retry.baseline.scratch != retry.act.scratch
        if written_since or any(name and name in symptom for name in wrong_names):
            return True
    return any(_is_typo(wrong, right) for wrong in lost for right in gained - own_words(retry.act))


def is_own_mistake(symptom: str) -> bool:
    """The kind of error that comes of the code being written, not of the project or machine."""
    return symptoms.is_assertion(symptom) or bool(load(LessonRule).own_mistake.search(symptom))


def _is_about_style(retry: Retry, session: Session) -> bool:
    failed, output = retry.baseline.command, retry.baseline.step.event.output
    checks_style = "lint" in failed.purposes or failed.verbs & load(CommandRule).rewriting
    if not checks_style or retry.act.command.program != failed.program:
        return False
    return any(posixpath.basename(path) in output for path in session.edited)


def _is_typo(wrong: str, right: str) -> bool:
    """Letters swapped, or one wrong or lost. `npm` for `pnpm` is no typo: both are programs."""
    wrong, right = wrong.removeprefix("./"), right.removeprefix("./")
    rule = load(CommandRule)
    known = rule.with_subcommands | rule.interpreters | rule.launchers | rule.purposes["test"]
    if wrong == right or wrong in known:
        return False
    if right in known and len(wrong) == len(right) > 2 and sum(map(str.__ne__, wrong, right)) == 1:
        return True
    if re.sub(r"\D", "", wrong) != re.sub(r"\D", "", right) or len(wrong) > 40:
        return False
    short, long = sorted((wrong, right), key=len)
    one_less = (long[:i] + long[i + 1 :] for i in range(len(long)) if long[i].isalpha())
    return sorted(wrong.lower()) == sorted(right.lower()) or (len(short) > 2 and short in one_less)
