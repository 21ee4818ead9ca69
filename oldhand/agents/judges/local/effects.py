"""Judge an injected memory by what the agent and the user did next."""

import re
from collections.abc import Sequence

from oldhand.agents.judges.local.relations import in_conflict
from oldhand.agents.judges.local.talk.voice import own_sentences
from oldhand.agents.judges.local.traps.retries import share_operands
from oldhand.agents.judges.local.traps.slips import is_own_mistake
from oldhand.agents.reading import citations, symptoms, triggers
from oldhand.agents.reading.session import Act, Session
from oldhand.models.event import Event
from oldhand.models.evidence import Assessment
from oldhand.models.memory import Memory
from oldhand.rules.loader import load
from oldhand.rules.reflection_schema import VerdictRule
from oldhand.rules.schema import CitationRule, SymptomRule
from oldhand.rules.talk_schema import VoiceRule
from oldhand.store import pieces
from oldhand.store.index import Index
from oldhand.text.stems import stems
from oldhand.text.trim import code, one_line

_READ_CHARACTERS = 2_000
_NEXT_RUNS = 3


def assess(session: Session, memory: Memory, told_at: int, index: Index) -> Assessment | None:
    events = session.events[max(told_at + 1 - session.first, 0) :]
    acts = [act for act in session.acts if act.step.number > told_at]
    if memory.type == "task":
        edited = set(pieces.files_of(memory)) & set(session.edited)
        return Assessment(effect="helped", why="it edited the same files") if edited else None
    if objection := _objection(memory, events, index):
        return objection
    following = [act for act in acts if _follows(memory, act)]
    if worked := next((act for act in following if not _is_blocked(act)), None):
        return Assessment(effect="helped", why=f"the agent ran {_shown(worked)}")
    if following and (other := _other_way(following, acts)):
        why = f"{_shown(following[-1])} failed, and {_shown(other)} worked"
        return Assessment(effect="hurt", fault="content", why=why)
    if following and load(SymptomRule).unavailable.search(following[-1].step.event.output[-500:]):
        return Assessment(
            effect="hurt", fault="content", why=f"{_shown(following[-1])} is not there"
        )
    if memory.is_triggered or following:
        return None
    return _by_traces(memory, session, events, acts)


def _objection(memory: Memory, events: Sequence[Event], index: Index) -> Assessment | None:
    """In the user's very next turn."""
    turn, rule = next((e.text for e in events if e.kind == "task"), ""), load(VerdictRule)
    about = set(stems(pieces.title_of(memory)))
    for sentence in own_sentences(turn, load(VoiceRule))[:5]:
        said = f"the user said: {one_line(sentence, 120)}"
        if rule.disowns.search(sentence) and (about & set(stems(turn)) or len(turn) < 80):
            return Assessment(effect="hurt", fault="content", why=said)
        if rule.misplaced.search(sentence):
            return Assessment(effect="unused", fault="use case", why=said)
        claim = Memory(name="", type=memory.type, description=sentence, body="")
        is_question = load(VoiceRule).question.search(sentence)
        is_passing = is_question or load(VoiceRule).once.search(sentence)
        if len(about & set(stems(sentence))) > 1 and not is_passing:  # noqa: SIM102
            if in_conflict(memory, claim, index):
                return Assessment(effect="hurt", fault="content", why=said)
    return None


def _follows(memory: Memory, act: Act) -> bool:
    command = act.command
    if memory.triggers.unless:
        return triggers.follows(memory, command, act.directory)
    if command.role != "run" or act.scratch:
        return False
    if citations.follows(memory, command):
        return True
    # Without code spans: the command's opening words stand in the text, not as a warning.
    text, opening = (
        f"{memory.description}\n{memory.body}",
        " ".join(command.head).removeprefix("./"),
    )
    mentions = re.finditer(rf"(?<![\w`-]){re.escape(opening)}(?![\w-])", text[:_READ_CHARACTERS])
    before = [" ".join(text[: found.start()].split()[-4:]) for found in mentions]
    is_specific = not opening.isalpha() or any(map(load(CitationRule).do.search, before))
    return bool(before) and is_specific and not any(map(load(CitationRule).avoid.search, before))


def _is_blocked(act: Act) -> bool:
    """It failed before the work began, and not over the agent's own code."""
    output = act.step.event.output
    if not act.step.failed or load(SymptomRule).progress.search(output):
        return False
    lines = symptoms.candidates(output, lambda _: False)
    return not lines or not is_own_mistake(lines[0].text)


def _other_way(following: Sequence[Act], acts: Sequence[Act]) -> Act | None:
    """What worked once the agent gave up on the advice: the same job if it shows, else the next."""
    failed = following[-1]
    later = [act for act in acts if act.step.number > failed.step.number]
    runs = [act for act in later if act.command.role == "run" and not act.scratch]
    alike = (
        act
        for act in runs
        if act.command.purposes & failed.command.purposes
        or act.command.program == failed.command.program
        or share_operands(act.command, failed.command)
    )
    instead = (act for act in runs[:_NEXT_RUNS] if act.command.program != "git")
    return next((act for act in (*alike, *instead) if not act.step.failed), None)


def _by_traces(
    memory: Memory, session: Session, events: Sequence[Event], acts: Sequence[Act]
) -> Assessment | None:
    """Whether anything that it names turns up in the work that followed."""
    work = [f"{e.text} {e.command} {' '.join(e.files)}" for e in events if e.kind != "task"]
    done = "\n".join(part[:_READ_CHARACTERS] for part in work)
    names = [
        name
        for line in pieces.lines_of(memory)
        for name in (*pieces.SPAN.findall(line), *pieces.paths_in(line))
        if len(name) > 5 and name not in session.request
    ]
    is_prohibition = load(CitationRule).avoid.search(memory.description)
    if not is_prohibition and (used := next((name for name in names if name in done), None)):
        return Assessment(effect="helped", why=f"the agent used {code(one_line(used, 80))}")
    has_worked = any(act.command.role in ("edit", "run") for act in acts)
    # How to behave leaves no trace when it is heeded, unless it names something to use.
    leaves_traces = bool(names) or memory.type in ("reference", "skill", "lesson")
    if is_prohibition or memory.always_applies or not (has_worked and leaves_traces):
        return None
    if any(name in done for name in names):
        return None
    return Assessment(effect="unused", fault="use case", why="the work never came near it")


def _shown(act: Act) -> str:
    return code(one_line(act.command.text, 80))
