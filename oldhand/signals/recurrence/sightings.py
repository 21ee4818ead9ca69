"""Reduce a session's failures to shapes: what would be the same if another session hit them."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from difflib import get_close_matches
from itertools import groupby

from oldhand.models.event import Event
from oldhand.models.footprint import (
    OWN_SCRIPT,
    Sighting,
    SightingKind,
    about_file,
    about_symbol,
    editing,
    words_in,
)
from oldhand.rules.book import RuleBook
from oldhand.signals import areas, shell, symptoms
from oldhand.signals.commands import parse
from oldhand.signals.recurrence.diagnostics import Diagnostic, diagnostics
from oldhand.signals.session import Act, Session, Step
from oldhand.signals.symptoms import Line
from oldhand.text.trim import one_line

_EXAMPLE = 240
_SHORT_OUTPUT = _LINES_AFTER = 4
_FEWEST_WORDS = 3
_EVENTS_AFTER, _ALIKE = 12, 0.75
_LONG_MESSAGE, _OPENING = 15, 4
_QUOTED = re.compile(r"""(['"`“‘])[^'"`”’]*['"`”’]""")


def sightings(session: Session, was_noise: Callable[[str], bool]) -> Iterator[Sighting]:
    is_noise = session.noise_test(was_noise)
    edited: set[str] = set()
    for step, group in groupby(session.acts, lambda act: act.step):
        acts = list(group)
        edited.update(path for act in acts for path in act.command.writes)
        if step.event.tool == "shell" or any(act.command.role == "run" for act in acts):
            yield from _broken_rules(step, acts, edited)
            if found := _from_the_shell(step, acts, session.rules):
                yield found
            elif step.failed:
                yield from _errors(step, acts, session, is_noise)
    for number, event in enumerate(session.events, session.first):
        if event.is_refusal and event.tool == "shell":
            yield from _refusal(number, event, session.rules)
        elif event.kind == "tool_failure" and event.tool != "shell" and len(event.files) == 1:
            yield from _file_failure(number, event, session)


def _broken_rules(step: Step, acts: Sequence[Act], edited: set[str]) -> Iterator[Sighting]:
    """Only in files that the session wrote to: the rest was reported before it came."""
    runs = [act for act in acts if act.command.role == "run" and not act.scratch]
    if not runs:
        return
    names, rules = {posixpath.basename(path) for path in edited}, runs[0].rules
    is_linter = any("lint" in act.command.purposes for act in runs)
    for found in diagnostics(symptoms.without_tags(step.event.output, rules)):
        if posixpath.basename(found.file) in names and (step.failed or not found.is_warning):
            if found.is_warning and found.is_numbered and not is_linter:
                continue
            subject = found.rule if is_linter or not found.is_numbered else _with_subject(found)
            checker = next((a for a in runs if "lint" in a.command.purposes), runs[-1])
            step_taken = editing(areas.stack_of_file(found.file, rules) or "")
            seen = _sighting("rule", subject, step.number, step.event, found.message, step_taken)
            words = sorted(words_in(found.source[:200]))
            about = {"rule": found.rule, "command": checker.command.opening, "words": words}
            yield seen.model_copy(update=about)


def _with_subject(found: Diagnostic) -> str:
    """Any code has type errors. One is a trap of this project only if the same name comes back."""
    names = [quoted[0] for quoted in _QUOTED.finditer(found.message)]
    return " ".join([found.rule, *names[-1:]]) if names else f"{found.rule} {found.file}"


def _from_the_shell(step: Step, acts: Sequence[Act], rules: RuleBook) -> Sighting | None:
    """The shell's own complaint, whatever the exit status of the line."""
    complaint = symptoms.FROM_THE_SHELL.search(step.event.output[:20_000])
    if not complaint:
        return None
    text, line = complaint[1].strip(), step.event.command
    # A word that the shell echoes, and that holds one of its symbols, stands for all such words.
    for word in text.split():
        symbol = next((symbol for symbol in shell.SYMBOLS if symbol in word), "")
        if symbol and (word in line or word.rpartition("/")[2] in line):
            shape = symptoms.fingerprint(text.replace(word, ""))
            act = next((a for a in acts if any(word in w for w in a.command.words)), None)
            typed = next((w for w in act.command.words if word in w), "") if act else ""
            example = f"{act.command.program} {typed}" if act else ""
            found = _sighting("shell", shape, step.number, step.event, text, about_symbol(symbol))
            return found.model_copy(update={"command": one_line(example, 80)})
    blamed = [word for word in re.findall(r"[\w./-]+", text) if _starts_a_command(word, line)]
    if not blamed or not symptoms.is_unavailable(text, rules):
        return None
    return _sighting("error", symptoms.fingerprint(text), step.number, step.event, text, blamed[0])


def _starts_a_command(word: str, line: str) -> bool:
    return bool(re.search(rf"(?:^|[;&|(\n]) *{re.escape(word)}(?!\S)", line))


def _errors(
    step: Step, acts: Sequence[Act], session: Session, is_noise: Callable[[str], bool]
) -> Iterator[Sighting]:
    event, rules = step.event, session.rules
    possible = symptoms.candidates(event.output, rules, is_noise)
    lines = [line for line in possible if _is_a_cause(line, event, rules)]
    if not lines or _passed_unchanged(step, session):
        return
    text = lines[0].text
    if any("test" in act.command.purposes for act in acts) and _went_on(text, event.output, rules):
        return
    doers = [act for act in acts if act.command.program not in ("cd", "echo", "")]
    named = [
        act
        for act in doers
        if re.search(rf"(?<![\w/.-]){re.escape(act.command.program)}\b", text[:40])
    ]
    runs = [act for act in doers if act.command.role == "run"]
    # With no exit status the command never started: the client or one of its hooks stopped it.
    was_stopped = event.kind == "tool_failure" and event.exit_code is None
    suspects = (named or runs or doers) if was_stopped else [a for a in named if a in runs] or runs
    if suspects and not (named and named[0].command.role != "run" and not was_stopped):
        text = symptoms.first_subject_only(session.from_the_top(text))
        culprit = suspects[0 if named or was_stopped else -1]
        opening = OWN_SCRIPT if culprit.scratch else culprit.command.opening
        yield _sighting(
            "error",
            _shape(text, opening),
            step.number,
            event,
            _without_echo(text, event.command),
            opening,
        )


def _is_a_cause(line: Line, event: Event, rules: RuleBook) -> bool:
    """It is marked as an error, or is all that was said, and is not about the task's own code."""
    is_all = event.kind == "tool_failure" and event.output.strip().count("\n") < _SHORT_OUTPUT
    if not (line.is_labelled or (is_all and line.weight >= 0)) or line.is_located:
        return False
    if line.text.isascii() and len(line.fingerprint.split()) < _FEWEST_WORDS:
        return False
    return not (symptoms.is_own_mistake(line.text, rules) or rules.symptoms.aside.match(line.text))


def _went_on(text: str, output: str, rules: RuleBook) -> bool:
    """Tests provoke errors on purpose. One that stops them is followed by a trace or a verdict."""
    rule = rules.symptoms
    rest = symptoms.without_tags(output, rules).partition(text)[2].split("\n")[1:]
    after = [line[:_EXAMPLE] for line in rest if line.strip()][:_LINES_AFTER]
    return len(after) == _LINES_AFTER and not any(
        line[0].isspace() or symptoms.LOCATION.search(line) or rule.verdict.search(line)
        for line in after
    )


def _passed_unchanged(step: Step, session: Session) -> bool:
    """The very next thing was the same line, and it worked."""
    following = next((act.step for act in session.acts if act.step.number > step.number), None)
    return bool(
        following and following.event.command == step.event.command and not following.failed
    )


def _refusal(number: int, event: Event, rules: RuleBook) -> Iterator[Sighting]:
    commands = [command for command in parse(event.command, rules) if command.role != "look"]
    if commands and (opening := commands[-1].opening):
        yield _sighting("refusal", opening, number, event, one_line(commands[-1].text, 80), opening)


def _file_failure(number: int, event: Event, session: Session) -> Iterator[Sighting]:
    path = areas.relative(event.files[0], session.roots)
    message = re.split(r"(?<=\.) |\n", session.from_the_top(event.output.strip()))[0]
    if message and not path.startswith("/"):
        shape = f"{path} {' '.join(symptoms.fingerprint(message).split()[1:4])}"
        found = _sighting("file", shape, number, event, message, about_file(path))
        yield found.model_copy(
            update={"command": event.tool, "instead": _namesake(path, number, session)}
        )


def _namesake(path: str, number: int, session: Session) -> str:
    later = session.events[number - session.first :][:_EVENTS_AFTER]
    used = [
        areas.relative(file, session.roots)
        for e in later
        if e.kind == "tool_result"
        for file in e.files
    ]
    names = {posixpath.basename(file): file for file in used if file != path}
    nearest = get_close_matches(posixpath.basename(path), names, n=1, cutoff=_ALIKE)
    return names[nearest[0]] if nearest else ""


def _shape(text: str, opening: str) -> str:
    """A long message goes on to particulars, so its opening has to stand for it."""
    words = symptoms.pattern(text).replace(symptoms.ANY, "").split()
    return " ".join([*words[:_OPENING], opening] if len(words) >= _LONG_MESSAGE else words)


def _without_echo(text: str, command: str) -> str:
    """A message that repeats the command at length is about one occasion in that part."""
    typed = set(re.findall(r"[^\s.,;:\"']+", command))
    kept: list[str] = []
    for is_echo, run in groupby(
        text.split(), lambda word: typed.issuperset(re.findall(r"[^\s.,;:\"']+", word))
    ):
        words = list(run)
        kept += ["…"] if is_echo and len(words) > 2 and len(text) > 120 else words
    return " ".join(kept)


def _sighting(
    kind: SightingKind, shape: str, number: int, event: Event, example: str, step: str
) -> Sighting:
    return Sighting(
        kind=kind,
        shape=f"{kind} {shape}",
        number=number,
        time=event.time,
        example=one_line(example, _EXAMPLE),
        step=step,
    )
