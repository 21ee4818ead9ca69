"""Judge an injected memory by what the agent did next. See `rules/thresholds/verdicts.yaml`."""

import re
from collections.abc import Sequence
from itertools import islice

from oldhand.models.evidence import Assessment
from oldhand.models.memory import Memory
from oldhand.signals import citations, triggers
from oldhand.signals.session import Act, Session
from oldhand.store.index import memory_text
from oldhand.text.trim import code, one_line

_READ_CHARACTERS = 2_000
_MISSING = re.compile(r"\b(?:not found|no such|no rule|missing|unknown|not recognized)\b", re.I)


def assess(session: Session, memory: Memory, told_at: int) -> Assessment | None:
    if memory.type == "task" or (memory.is_triggered and not memory.triggers.unless):
        return None  # it reports, and asks for nothing
    following = [act for act in session.acts if _follows(memory, act)]
    since = [act for act in following if act.step.number > told_at]
    if worked := next(filter(_has_run, since), None):
        was_known = any(_has_run(act) for act in following if act not in since)
        why = f"the agent ran {_shown(worked)}"
        return None if was_known else Assessment(effect="helped", why=why)
    if since and _is_not_there(since[-1]):
        return Assessment(effect="hurt", fault="content", why=f"{_shown(since[-1])} is not there")
    if since and (other := _other_way(since[-1], session)):
        why = f"{_shown(since[-1])} failed, and {_shown(other)} worked"
        return Assessment(effect="hurt", fault="content", why=why)
    if memory.is_triggered or following or not _went_unused(memory, session, told_at):
        return None
    return Assessment(effect="unused", fault="use case", why="the work never came near it")


def _follows(memory: Memory, act: Act) -> bool:
    if memory.triggers.unless:
        return triggers.follows(memory, act.command, act.directory) and _is_governed(memory, act)
    if act.command.role != "run" or act.scratch:
        return False
    if citations.follows(memory, act.command):
        return True
    # Without code spans: the text says to run the command's opening words, and never warns of them.
    text, rule = f"{memory.description}\n{memory.body}"[:_READ_CHARACTERS], act.rules.citations
    opening = " ".join(act.command.head).removeprefix("./")
    mentions = re.finditer(rf"(?<![\w`-]){re.escape(opening)}(?![\w-])", text) if opening else ()
    before = [" ".join(text[: found.start()].split()[-4:]) for found in mentions]
    return any(map(rule.do.search, before)) and not any(map(rule.avoid.search, before))


def _is_governed(memory: Memory, act: Act) -> bool:
    """A flag, a variable or a folder is the fix only on the command that the memory is about."""
    command, cues = act.command, memory.triggers
    if any(triggers.opens_with(command, sign) or command.script == sign for sign in cues.unless):
        return True
    if command.role == "edit":
        return True
    return triggers.risks(memory, command) if cues.commands else command.role == "run"


def _has_run(act: Act) -> bool:
    """Tests that ran and found a fault in the agent's code were run rightly."""
    return not act.step.failed or bool(act.rules.symptoms.progress.search(act.step.event.output))


def _is_not_there(act: Act) -> bool:
    """The command itself, and not some tool that it calls."""
    lines = act.step.event.output[-_READ_CHARACTERS:].split("\n")
    name = re.escape("".join(act.command.head[-1:]).removeprefix("./"))
    named = re.compile(rf"(?:: (?:\./)?|['\"`]){name}(?::|['\"`]|$)")
    return any(named.search(line) and _MISSING.search(line) for line in lines)


def _other_way(failed: Act, session: Session) -> Act | None:
    """The agent's next run, if that passed and it never had to mend anything."""
    later = [act for act in session.acts if act.step.number > failed.step.number]
    if any(act.command.writes for act in later):
        return None
    runs = (a for a in later if a.command.role == "run" and a.command.program != "git")
    return next((act for act in islice(runs, 1) if not (act.step.failed or act.scratch)), None)


def _went_unused(memory: Memory, session: Session, told_at: int) -> bool:
    """Work followed, and nothing that the memory names turns up in it."""
    acts = (act for act in session.acts if act.step.number > told_at)
    if not any(act.command.role in ("edit", "run") for act in acts):
        return False
    names = _names(memory, session.request)
    # How to behave leaves no trace when it is heeded, unless it names something to use.
    leaves_traces = bool(names) or memory.type in ("reference", "skill", "lesson")
    is_prohibition = session.rules.citations.avoid.search(memory.description)
    if is_prohibition or memory.always_applies or not leaves_traces:
        return False
    events = session.events[max(told_at + 1 - session.first, 0) :]
    work = (f"{e.text} {e.command} {' '.join(e.files)}" for e in events if e.kind != "task")
    done = "\n".join(part[:_READ_CHARACTERS] for part in work)
    return not any(name in done for name in names)


def _names(memory: Memory, request: str) -> Sequence[str]:
    return [
        name
        for line in memory_text.lines_of(memory)
        for name in (*memory_text.SPAN.findall(line), *memory_text.paths_in(line))
        if len(name) > 5 and name not in request
    ]


def _shown(act: Act) -> str:
    return code(one_line(act.command.text, 80))
