"""A session in short, for a model: what the user said, what that answered, and what failed.

Each line opens with the number of its event, by which the model cites it or reads on.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from oldhand.models.event import Event
from oldhand.rules.book import RuleBook
from oldhand.signals import symptoms
from oldhand.signals.pasted import own_sentences
from oldhand.signals.recap import is_subagent
from oldhand.signals.session import Act, Session, Step, has_failed
from oldhand.signals.withholding import unsaved_turns
from oldhand.text.stems import stems
from oldhand.text.trim import count_tokens, head_and_tail

# In characters.
_OWN_WORDS, _PASTED, _ANSWERED, _CHOSEN_FROM, _CLOSING = 2_400, 400, 700, 1_200, 1_100
_COMMAND, _CAUSE, _REMARK, _WORK = 200, 320, 360, 320
_SHORT_ANSWER, _SHORT_COMMAND = 80, 70
_MAX_FAILURES = 12
_STEPS_AFTER = 2
_AGENT = ("message", "plan", "task_done", "task_failed")


@dataclass(frozen=True)
class Digest:
    """Of the events after `start`, up to `end`."""

    session: Session
    start: int
    end: int
    lines: Sequence[tuple[int, str]]
    has_substance: bool
    told: Mapping[str, int]
    """The memories that the agent was told, by key."""

    @property
    def tokens(self) -> float:
        return sum(count_tokens(text) + 2 for _, text in self.lines)

    def day_of(self, number: int) -> date:
        event = self.event(number)
        return event.time.date() if event and event.time else self.session.day

    def event(self, number: int) -> Event | None:
        session = self.session
        return (
            session.events[number - session.first] if session.first <= number <= self.end else None
        )


def digest_of(
    session: Session, told: Mapping[str, int], names: Mapping[str, str], room: float
) -> Digest:
    """Of the session's new events, as many as fit in `room` tokens. `names` are the told ones'."""
    start = session.earlier.events
    talk, failures = list(_talk(session)), list(_failures(session))
    notes = [(at, f"TOLD: {names[key]}") for key, at in told.items() if key in names]
    found = sorted(
        line for line in (*talk, *failures, *_work(session), *notes) if line[0] >= session.first
    )
    # The words that the first new turn answers may have been read before.
    old = [line for line in talk if line[0] <= start][-1:]
    lines, end = old, session.last
    used = sum(count_tokens(text) for _, text in old)
    for number, text in (line for line in found if line[0] > start):
        used += count_tokens(text) + 2
        if used > room and lines and lines[-1][0] > start and number > lines[-1][0]:
            end = lines[-1][0]
            break
        lines.append((number, text))
    turns = (e.text for e in session.events[start + 1 - session.first :] if e.kind == "task")
    has_words = not is_subagent(session) and any(len(stems(turn[:500])) > 2 for turn in turns)
    has_more = (
        any(n > start for n, _ in failures) or sum(" USER" in f" {t[:5]}" for _, t in talk) > 1
    )
    is_new = any(number > start for number, _ in (*talk, *failures))
    return Digest(session, start, end, lines, is_new and (has_words or has_more), told)


def tokens_of(events: Sequence[Event], rules: RuleBook) -> float:
    """What the digest of a whole session would take."""
    digest = digest_of(Session("", events, "", rules), {}, {}, float("inf"))
    return digest.tokens * digest.has_substance


def own_words(turn: str, rules: RuleBook) -> str:
    """A model can tell a long turn from a paste, so only what is marked as pasted is left out."""
    rule = rules.pasted.model_copy(update={"document_characters": 20_000})
    return " ".join(own_sentences(turn, rule))


def in_full(event: Event, session: Session, limit: int) -> str:
    if event.kind == "task":
        return f"{_speaker(session)}: {_flat(event.text, limit)}"
    if not event.kind.startswith("tool_"):
        return f"AGENT: {_flat(event.text, limit)}" if event.text else ""
    what = _flat(" ".join([event.command, *event.files[:3]]), limit // 2)
    outcome = "FAILED" if has_failed(event, session.rules) else "RAN"
    text = f"{outcome} {event.tool} {what} => {_flat(event.output, limit)}"
    return "" if event.kind == "tool_call" else session.from_the_top(text)


def _talk(session: Session) -> Iterator[tuple[int, str]]:
    unsaved = unsaved_turns(session.events, session.first)
    said: tuple[int, Event] | None = None
    for number, event in enumerate(session.events, session.first):
        if event.is_refusal and event.tool == "plan":
            continue  # most often to carry it out in a fresh session; a reason is a turn of its own
        if event.is_refusal:
            what = _flat(session.from_the_top(event.command or " ".join(event.files)), _COMMAND)
            yield number, f"REFUSED by the user: {event.tool} {what}"
        elif event.kind in _AGENT and event.text:
            said = (number, event)
        elif event.kind == "task" and number in unsaved:
            said = None
        elif event.kind == "task":
            if said:  # "do B" is nothing without the options
                limit = (
                    _CHOSEN_FROM
                    if len(event.text) < _SHORT_ANSWER and "?" in said[1].text[-300:]
                    else _ANSWERED
                )
                yield said[0], f"AGENT: {_flat(said[1].text, limit)}"
            said = None
            yield number, _turn(event.text, session)
    if said:
        yield said[0], f"AGENT: {_flat(said[1].text, _CLOSING)}"


def _turn(text: str, session: Session) -> str:
    if is_subagent(session):
        return f"{_speaker(session)}: {_flat(text, _PASTED)}"
    own, whole = own_words(text, session.rules), " ".join(text.replace("’", "'").split())
    if len(own) >= len(whole) - 10:
        return f"USER: {_flat(own, _OWN_WORDS)}"
    rest = whole.removeprefix(own) if whole.startswith(own) else whole
    pasted = _flat(rest, _PASTED if own else 2 * _PASTED)
    return f"USER: {_flat(own, _OWN_WORDS)} WITH PASTED TEXT: {pasted}"


def _speaker(session: Session) -> str:
    return "PARENT AGENT" if is_subagent(session) else "USER"


def _failures(session: Session) -> Iterator[tuple[int, str]]:
    """Each kind once, with the agent's next words and steps."""
    runs = list(
        dict.fromkeys(
            a.step
            for a in session.acts
            if a.command.role != "look" and a.step.event.tool == "shell"
        )
    )
    seen: set[str] = set()
    shown: set[Step] = set()
    for step in dict.fromkeys(act.step for act in session.acts if _is_worth_showing(act)):
        cause = symptoms.candidates(step.event.output, session.rules)[:2]
        mark = " ".join(cause[0].fingerprint.split()[:6]) if cause else ""
        if step.number <= session.earlier.events or mark in seen or len(seen) >= _MAX_FAILURES:
            continue
        seen.add(mark)
        is_short = len(step.event.output) <= _CAUSE or not cause
        why = step.event.output if is_short else " | ".join(line.text for line in cause)
        text = f"FAILED {_command(step, session)} => {_flat(session.from_the_top(why), _CAUSE)}"
        if (
            step.said
            and session.events[min(step.number + 1, session.last) - session.first].kind != "task"
        ):
            text += f" AGENT: {_flat(step.said[0], _REMARK)}"
        if edit := _edit_after(step, session):
            text += f" THEN edited {edit}"
        after = [each for each in runs if each.number > step.number][:_STEPS_AFTER]
        for each in (each for each in after if each not in shown):
            shown.add(each)
            text += f" THEN {'failed' if each.failed else 'ran'} {_command(each, session)}"
        yield step.number, text


def _edit_after(failure: Step, session: Session) -> str:
    """The first, if it came before the next command."""
    later = (act for act in session.acts if act.step.number > failure.number)
    act = next((act for act in later if act.command.role != "look"), None)
    if not act or not act.command.writes or act.step.event.tool == "shell":
        return ""
    return f"{act.command.writes[0]}: {_flat(act.step.event.added, _COMMAND)}"


def _is_worth_showing(act: Act) -> bool:
    """Not a look that found nothing."""
    event = act.step.event
    if event.tool != "shell":
        return False
    if act.command.role == "look":
        is_stopped = act.step.failed and event.exit_code is None
        return is_stopped or bool(symptoms.FROM_THE_SHELL.search(event.output[:2_000]))
    return act.step.failed


def _work(session: Session) -> Iterator[tuple[int, str]]:
    """What was run and edited between two of the user's turns."""
    turns = [n for n, event in enumerate(session.events, session.first) if event.kind == "task"]
    for start, end in zip([session.first - 1, *turns], [*turns, session.last + 1], strict=True):
        acts = [
            act for act in session.acts if start < act.step.number < end and not act.step.failed
        ]
        runs = [act.command for act in acts if act.command.role == "run" and not act.scratch]
        ran = dict.fromkeys(c.text if len(c.text) < _SHORT_COMMAND else c.opening for c in runs)
        edited = dict.fromkeys(
            path.rpartition("/")[2] for act in acts for path in act.command.writes
        )
        parts = [f"edited {_flat(', '.join(edited), _WORK // 2)}"] * bool(edited)
        parts += [f"ran {_flat(', '.join(ran), _WORK)}"] * bool(ran)
        if parts:
            yield acts[0].step.number, "WORK: " + "; ".join(parts)


def _command(step: Step, session: Session) -> str:
    command = session.from_the_top(step.event.command).replace(" 2>&1", "")
    return f"`{_flat(command, _COMMAND)}`"


def _flat(text: str, limit: int) -> str:
    """On one line, so that no part of it passes for another event."""
    text = " ".join(head_and_tail(text, 40 * limit).split())
    if len(text) <= limit:
        return text
    return f"{text[: limit * 3 // 5]} […] {text[-limit * 2 // 5 :]}"
