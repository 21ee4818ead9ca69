"""Go through a session's failures, and keep those that were traps."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence

from oldhand.agents.judges.local.traps.difference import compare
from oldhand.agents.judges.local.traps.display import (
    edited_names,
    for_any_task,
    own_words,
    trigger_for,
)
from oldhand.agents.judges.local.traps.fixes import Remedy, assess
from oldhand.agents.judges.local.traps.reasons import reason_for
from oldhand.agents.judges.local.traps.retries import follow
from oldhand.agents.judges.local.traps.slips import is_slip
from oldhand.agents.judges.local.traps.ties import telling_words
from oldhand.agents.reading import areas, symptoms
from oldhand.agents.reading.session import Act, Session, Step
from oldhand.agents.reading.symptoms import Line
from oldhand.models.evidence import Finding
from oldhand.rules.loader import load
from oldhand.rules.schema import LessonRule

_MAX_ACTS_AHEAD = 400
_SHORT_LINE = 6


def find_traps(session: Session, was_noise: Callable[[str], bool]) -> list[Finding]:
    noise = {line for step in session.good_runs() for line in step.lines}
    findings: dict[str, Finding] = {}
    for step, acts, later in _failures(session.acts):
        lines = symptoms.candidates(step.event.output, lambda m: m in noise or was_noise(m))
        lines = [line for line in lines if line.weight >= 0]
        if not lines:
            continue
        symptom = max(lines, key=lambda line: line.weight + 2 * _was_quoted(line, step))
        if symptom.fingerprint in findings:
            continue
        remedies = [_remedy(act, symptom, later, session) for act in _suspects(acts, symptom)]
        found = sorted(filter(None, remedies), key=lambda r: r.fix.kind in ("setup", "edit"))
        if found and (finding := _finding(found[0], symptom, lines, session)):
            findings[symptom.fingerprint] = finding
    found_in_order = list(findings.values())
    return [_doubt_detour(finding, found_in_order) for finding in found_in_order]


def _doubt_detour(finding: Finding, findings: Sequence[Finding]) -> Finding:
    """A wrong guess on the way round one trap is no second trap."""
    is_detour = any(
        other.events[0] < finding.events[0] < other.events[1]
        and finding.events[1] <= other.events[1]
        and other.fix.signature != finding.fix.signature
        and not other.doubtful
        for other in findings
    )
    return finding.model_copy(update={"doubtful": True}) if is_detour else finding


def _failures(acts: Sequence[Act]) -> Iterator[tuple[Step, Sequence[Act], Sequence[Act]]]:
    start = 0
    for end, act in enumerate(acts, 1):
        if end == len(acts) or acts[end].step is not act.step:
            if act.step.failed:
                yield act.step, acts[start:end], acts[end : end + _MAX_ACTS_AHEAD]
            start = end


def _was_quoted(line: Line, step: Step) -> bool:
    names = re.findall(r"\b(?:[A-Z][a-z]+){2,}\b|\b[A-Z_]{5,}\b", line.text)
    return any(name in said for said in step.said for name in (line.text, *names))


def _suspects(acts: Sequence[Act], symptom: Line) -> list[Act]:
    """The commands of a failed line that the failure may be due to."""
    for act in acts:
        if act.command.role != "run" and act.command.words:
            missing = "command not found" in symptom.text or symptom.text.endswith(": not found")
            if missing and act.command.words[0] in symptom.fingerprint.split():
                return [act]
            if symptom.text.startswith(f"{act.command.words[0]}: "):
                return []  # `cd`, `ls` or `rm` was given a wrong name
    return [act for act in reversed(acts) if act.command.role == "run"][:3]


def _remedy(failure: Act, symptom: Line, later: Sequence[Act], session: Session) -> Remedy | None:
    unproven: list[Remedy] = []
    for retry in follow(failure, symptom, later):
        difference = compare(retry, session)
        if is_slip(difference, retry, symptom.text, session):
            if retry.proof == "failed otherwise":
                continue
            return None
        remedy = assess(difference, retry, symptom.text, session)
        if retry.proof != "sure":
            unproven += [remedy] if remedy else []
            continue
        # A try that failed further on had got past this trap, if the agent kept to it.
        for earlier in unproven:
            is_edit = earlier.fix.kind == "edit" and remedy and remedy.fix.kind != "edit"
            if earlier.retry.act.step.failed and _kept(earlier, retry.act) and not is_edit:
                return earlier
        if remedy or retry.act.command.operands == failure.command.operands:
            return remedy
    worked = [remedy for remedy in unproven if remedy.retry.proof == "plausible"]
    further = [r for r in unproven if r.tied and r.fix.kind in ("setup", "variable")]
    return next(iter(worked + further), None)


def _kept(remedy: Remedy, final: Act) -> bool:
    tried, command = remedy.retry.act, final.command
    if tried.command.head != command.head or tried.directory != final.directory:
        return False
    names = {word.split("=")[0] for word in (*command.words, *command.variables)}
    if remedy.fix.kind == "variable" and tried.command.variables:
        return set(remedy.fix.change) <= set(command.variables)
    if remedy.fix.kind == "flag":
        return all(set(sign.split()) <= {*command.words, *names} for sign in remedy.fix.signs)
    return True


def _finding(remedy: Remedy, symptom: Line, lines: list[Line], session: Session) -> Finding | None:
    retry, fix = remedy.retry, remedy.fix
    failure = retry.failures[0]
    of_fix = telling_words([*fix.change, *fix.setup, *fix.files]) if fix.kind != "edit" else set()
    # Now that the fix is known, a line that names it may prove the better symptom.
    gone = [x for x in lines if not symptoms.shows(x.fingerprint, retry.act.step.lines)]
    if symptom.weight < 3 or symptoms.is_assertion(symptom.text):
        symptom = max(gone or [symptom], key=lambda line: _worth(line, of_fix, line is symptom))

    if (
        _worth(symptom, of_fix, False) < 1
        and symptom.text.isascii()
        and len(symptom.text.split()) < 5
        and ": " in symptom.text
    ):
        return None  # a plain `label: value` is a tool's sign-off, not a cause
    text = _for_any_task(symptom.text, remedy, of_fix, session)
    if not symptoms.is_telling(symptoms.pattern(text)):
        return None
    is_too_long = sum(map(len, (*fix.setup, fix.command))) > load(LessonRule).longest_fix
    is_contraption = is_too_long or fix.command.endswith("…")
    return Finding(
        session=session.name,
        events=(failure.step.number, retry.act.step.number),
        day=session.day,
        symptom=text,
        failed=for_any_task(failure, edited_names(session)),
        trigger=trigger_for(failure),
        fix=fix,
        reason=reason_for(remedy, text, session),
        stacks=tuple(sorted(_stacks(remedy, session))),
        scope=_scope(retry.act, session),
        doubtful=remedy.doubtful or is_contraption,
    )


def _for_any_task(symptom: str, remedy: Remedy, of_fix: set[str], session: Session) -> str:
    failure, fix = remedy.retry.failures[0], remedy.fix
    operands = sorted(own_words(failure), key=len, reverse=True)
    for word in operands:
        if " " in word:
            symptom = symptom.replace(word, "<text>")
        elif "/" in word or areas.is_source(word):
            symptom = re.sub(rf"[\w./-]*{re.escape(word.removeprefix('./'))}", "<path>", symptom)
    names = (posixpath.basename(path) for path in (*operands, *session.edited))
    own = {part for name in names for part in symptoms.name_parts(name)} - of_fix
    keep = {posixpath.basename(w).lower() for s in (*fix.setup, *fix.files) for w in s.split()}
    keep |= {word.lower() for word in failure.command.head if not failure.scratch}
    general = symptoms.generalise(symptom, own, keep)
    # In a short line, the name is all that tells this failure from its kind.
    is_short = len(symptoms.pattern(general).replace(symptoms.ANY, "").split()) < _SHORT_LINE
    return symptoms.generalise(symptom, (), keep) if is_short else general


def _worth(line: Line, of_fix: set[str], incumbent: bool) -> float:
    names_fix = bool(telling_words([line.text]) & of_fix)
    return line.weight + 3 * names_fix + 0.25 * incumbent


def _stacks(remedy: Remedy, session: Session) -> frozenset[str]:
    tries = (remedy.retry.failures[0], remedy.retry.act)
    if tries[0].command.role == "look" or tries[0].command.program == "git":
        return frozenset()
    by_program = [stacks for act in tries if (stacks := areas.stacks_run_by(act.command))]
    by_operand = [act.area.stacks for act in tries if act.area.stacks]
    return next(iter(by_program + by_operand), areas.of_files(session.edited).stacks)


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
