"""Changes that make a failure go away and teach nothing."""

import posixpath
import re

from oldhand.agents.judges.local.traps.difference import Difference
from oldhand.agents.judges.local.traps.display import own_words
from oldhand.agents.judges.local.traps.retries import Retry
from oldhand.agents.reading import symptoms
from oldhand.rules.loader import load
from oldhand.rules.schema import CommandRule, LessonRule


def is_slip(difference: Difference, retry: Retry, symptom: str) -> bool:
    """A typo or a wrong file name was corrected, or a check was switched off."""
    old, new = retry.baseline.command, retry.act.command
    lost, gained = set(old.words) - set(new.words), set(new.words) - set(old.words)
    if any(map(load(CommandRule).bypassing_flags.fullmatch, gained)):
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


def _is_typo(wrong: str, right: str) -> bool:
    """Letters swapped, or one lost or doubled. `npm` for `pnpm` is no typo: both are programs."""
    wrong, right = wrong.removeprefix("./"), right.removeprefix("./")
    rule = load(CommandRule)
    if wrong == right or wrong in rule.with_subcommands | rule.interpreters | rule.purposes["test"]:
        return False
    if re.sub(r"\D", "", wrong) != re.sub(r"\D", "", right) or len(wrong) > 40:
        return False
    short, long = sorted((wrong, right), key=len)
    one_less = (long[:i] + long[i + 1 :] for i in range(len(long)) if long[i].isalpha())
    return sorted(wrong.lower()) == sorted(right.lower()) or (len(short) > 2 and short in one_less)
