"""Go through a session's failures, and keep those that it got past in a way worth passing on."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence

from oldhand.models.evidence import Finding, Fix
from oldhand.rules.book import RuleBook
from oldhand.signals import areas, symptoms
from oldhand.signals.session import Act, Session, Step
from oldhand.signals.symptoms import Line
from oldhand.signals.traps import harm
from oldhand.signals.traps.changes import (
    Change,
    change_of,
    does_less,
    doubt_about,
    is_ordinary_work,
)
from oldhand.signals.traps.describe import describe
from oldhand.signals.traps.display import edited_names, for_any_task, own_words, trigger_for
from oldhand.signals.traps.retries import Retry, follow

_MAX_ACTS_AHEAD = 400
_SHORT_LINE = 6
_FEW_LINES = 3
_ONE_OCCASION = re.compile(r"\$\(|\$(?!PATH|HOME|PWD)[A-Za-z{]|…$")


def find_traps(session: Session, was_noise: Callable[[str], bool]) -> list[Finding]:
    is_noise = session.noise_test(was_noise)
    findings: dict[str, Finding] = {}
    for step, acts, later in _failures(session.acts):
        lines = symptoms.candidates(step.event.output, session.rules, is_noise)
        if not lines or lines[0].weight < 0 or lines[0].fingerprint in findings:
            continue
        symptom = lines[0]
        suspects = _suspects(acts, symptom, session.rules)
        retries = filter(None, (follow(act, symptom, later) for act in suspects))
        found = filter(None, (_finding(retry, lines, session) for retry in retries))
        if best := min(found, key=lambda finding: finding.doubtful, default=None):
            findings[symptom.fingerprint] = best
    return list(findings.values())


def _failures(acts: Sequence[Act]) -> Iterator[tuple[Step, Sequence[Act], Sequence[Act]]]:
    start = 0
    for end, act in enumerate(acts, 1):
        if end == len(acts) or acts[end].step is not act.step:
            if act.step.failed:
                yield act.step, acts[start:end], acts[end : end + _MAX_ACTS_AHEAD]
            start = end


def _suspects(acts: Sequence[Act], symptom: Line, rules: RuleBook) -> list[Act]:
    """The command that failed, if the line shows which it was."""
    named = [
        act
        for act in acts
        if act.command.words and symptoms.blames(symptom.text, act.command.words[0], rules)
    ]
    if symptoms.is_unavailable(symptom.text, rules) and named:
        return named[:1]
    if any(act.command.role != "run" for act in named) or not all(
        a.step.event.command for a in acts
    ):
        return []  # `cd`, `ls` or `rm` was given a wrong name
    runs = [act for act in acts if act.command.role == "run"]
    checks = [act for act in runs if not act.command.prepares] or runs
    return checks if len(checks) == 1 else [act for act in named if act in checks][:1]


def _finding(retry: Retry, lines: Sequence[Line], session: Session) -> Finding | None:
    symptom, change = lines[0], change_of(retry, session)
    if not change or does_less(change, retry, symptom.text) or _is_harmful(change, retry, session):
        return None
    if _is_slip(retry) or is_ordinary_work(retry, symptom.text, session):
        return None
    fix = describe(change, retry, symptom.text, session)
    text = _for_any_task(symptom.text, retry.failure, fix, session)
    if not symptoms.is_telling(symptoms.pattern(text)) or _is_for_one_occasion(fix, session):
        return None
    doubt = doubt_about(change, retry, symptom.text, session)
    if not doubt and symptom.weight < 2 and len(lines) > _FEW_LINES:
        doubt = "no line of the output stands out as the cause"
    return Finding(
        session=session.name,
        events=(retry.failure.step.number, retry.act.step.number),
        day=session.day,
        symptom=text,
        failed=for_any_task(retry.failure, edited_names(session)),
        trigger=trigger_for(retry.failure),
        fix=fix,
        stacks=tuple(sorted(_stacks(retry, session))),
        scope=_scope(retry.act, session),
        doubtful=bool(doubt),
        doubt=doubt,
        proof="replacement" if retry.wrapper is None else "same check",
    )


def _is_harmful(change: Change, retry: Retry, session: Session) -> bool:
    """A destructive step in between may have been the cure, even if another gets the credit."""
    others = [act for act in retry.between if not _only_tidies(act, session)]
    advised = [*change.setup, *[retry.act] * change.in_command]
    return (
        any(
            harm.is_destructive(act.command)
            for act in (*advised, *(others if change.setup else ()))
        )
        or harm.bypasses((*change.added, *change.variables), session.rules)
        or bool(harm.refused_in(session) & {act.command.opening for act in advised})
    )


def _only_tidies(act: Act, session: Session) -> bool:
    paths = [areas.relative(path, session.roots) for path in act.paths]
    return act.command.role == "files" and bool(paths) and all(map(session.is_throwaway, paths))


def _is_slip(retry: Retry) -> bool:
    """A misspelt name was corrected: letters swapped, or one lost or doubled."""
    old, new = (set(act.command.head) for act in (retry.failure, retry.act))
    known = areas.known_programs(retry.act.rules)
    for wrong in old - new - known:
        for right in new - old:
            short, long = sorted((wrong, right), key=len)
            one_less = {
                long[:i] + long[i + 1 :] for i in range(len(long[:60])) if long[i].isalpha()
            }
            if sorted(wrong) == sorted(right) or (len(short) > 2 and short in one_less):
                return True
    return False


def _is_for_one_occasion(fix: Fix, session: Session) -> bool:
    texts = (*fix.setup, *fix.change, *[fix.command] * (fix.kind != "setup"))
    words = (word for text in texts for word in re.split(r"[\s='\"]", session.from_the_top(text)))
    is_long = sum(map(len, (*fix.setup, fix.command))) > session.rules.lessons.longest_fix
    return is_long or any(map(_ONE_OCCASION.search, texts)) or any(map(areas.is_scratch, words))


def _for_any_task(symptom: str, failure: Act, fix: Fix, session: Session) -> str:
    operands = sorted(own_words(failure), key=len, reverse=True)
    for word in operands:
        if " " in word:
            symptom = symptom.replace(word, "<text>")
        elif "/" in word or areas.is_source(word, session.rules):
            symptom = re.sub(rf"[\w./-]*{re.escape(word.removeprefix('./'))}", "<path>", symptom)
    of_fix = symptoms.name_parts(" ".join([*fix.change, *fix.setup]))
    names = (posixpath.basename(path) for path in (*operands, *session.edited))
    own = {part for name in names for part in symptoms.name_parts(name)} - of_fix
    keep = {posixpath.basename(word).lower() for step in fix.setup for word in step.split()}
    keep |= {word.lower() for word in failure.command.head if not failure.scratch}
    general = symptoms.generalise(symptom, own, keep)
    # In a short line, the name is all that tells this failure from its kind.
    is_short = len(symptoms.pattern(general).replace(symptoms.ANY, "").split()) < _SHORT_LINE
    return symptoms.first_subject_only(
        symptoms.generalise(symptom, (), keep) if is_short else general
    )


def _stacks(retry: Retry, session: Session) -> frozenset[str]:
    tries = (retry.failure, retry.act)
    if tries[0].command.role == "look" or tries[0].command.program == "git":
        return frozenset()
    by_program = [stacks for act in tries if (stacks := areas.stacks_run_by(act.command))]
    by_operand = [act.area.stacks for act in tries if act.area.stacks]
    return next(iter(by_program + by_operand), areas.of_files(session.edited, session.rules).stacks)


def _scope(act: Act, session: Session) -> str:
    """The folder that the command ran in, if the task's own work was there too."""
    folder = act.directory
    if folder.startswith(("/", "..", "~", "$")):
        return ""
    if not folder:
        # From the top, a tool is pointed at its part of the project: `go -C api test`.
        values = (value.removeprefix("./").rstrip("/") for _, value in act.command.flags)
        folder = next((v for v in values if any(p.startswith(f"{v}/") for p in session.edited)), "")
    inside = [path for path in session.edited if path.startswith(f"{folder}/")]
    return folder if folder and 2 * len(inside) > len(session.edited) else ""
