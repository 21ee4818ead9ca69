"""Turn what was said in a session into drafts of memories."""

from collections.abc import Iterator, Sequence

from oldhand.agents.judges.local.talk.decisions import Decision, Decisions
from oldhand.agents.judges.local.talk.statements import Statements
from oldhand.agents.judges.local.talk.words import stems
from oldhand.agents.judges.questions import Draft
from oldhand.agents.reading.session import Session
from oldhand.models.evidence import Saying
from oldhand.models.memory import Memory
from oldhand.rules.loader import load
from oldhand.rules.talk_schema import DecisionRule, StatementRule, VoiceRule
from oldhand.store.index import Index
from oldhand.text.terms import slug
from oldhand.text.trim import one_line
from oldhand.tools.update import Editor, stable_id

DECISION = "decision"
_EARLIER_WEIGHED = 6
_WHY = "\n\n**Why:** "
_OCCASIONS = {
    "user": "In every project, wherever it bears on the work or on how to explain it.",
    "reference": "Look there when this comes up.",
}


def extract(session: Session, editor: Editor, index: Index) -> Iterator[Draft]:
    """One at a time: each may change what the next one amends."""
    reader = Decisions(load(DecisionRule), load(VoiceRule))
    decisions = reader.find(session.events, session.day)
    # A decision's turns hold its earlier, abandoned forms too.
    taken = {session.first + at for decision in decisions for at in decision.turns}
    yield from _statements(session, taken)
    for decision in decisions:
        if session.first + decision.end > session.earlier.events:
            yield _decision(decision, session, reader, editor, index)


def _statements(session: Session, taken: set[int]) -> Iterator[Draft]:
    reader, before = Statements(load(StatementRule), load(VoiceRule)), ""
    for number, event in enumerate(session.events, session.first):
        if event.kind in ("message", "plan", "task_done") and event.text:
            before = event.text[-2_000:]
        if event.kind != "task" or number in taken or number <= session.earlier.events:
            continue
        day = event.time.date() if event.time else session.day
        for found in reader.find(event.text, day, before):
            occasion = "" if found.how else _OCCASIONS.get(found.type, "")
            memory = Memory(
                id=stable_id("said", session.name, number, found.text),
                name=slug(found.text),
                type=found.type,
                description=found.description,
                body=found.body + (f"\n\n**How to apply:** {occasion}" if occasion else ""),
                source=f"the user, in session {session.name}, event {number}, {day}",
            )
            quote = one_line(found.text, 600)
            saying = Saying(session=session.name, events=(number,), quote=quote, signs=found.signs)
            yield Draft(memory=memory, saying=saying, is_doubtful=found.outcome == "wait")


def _decision(
    new: Decision, session: Session, reader: Decisions, editor: Editor, index: Index
) -> Draft:
    numbers = tuple(session.first + at for at in new.turns)
    identity = stable_id(DECISION, session.name, numbers[0])
    found = (*editor.near(new.settled, _EARLIER_WEIGHED), *editor.near(new.topic, _EARLIER_WEIGHED))
    earlier = {_as_decision(m): m for m in found if _is_decision(m) and m.id != identity}
    old = reader.replaced(new, [(other, _likeness(new, other, index)) for other in earlier])
    whole = reader.amended(old, new) if old else new
    memory = Memory(
        id=identity,
        name=slug(whole.settled),
        type="project",
        description=whole.description,
        body=whole.body,
        use_case=whole.topic,
        keywords=whole.symbols,
        source=f"decided in session {session.name}, events {_span(numbers)}, {session.day}",
    )
    quote = one_line(session.events[new.turns[-1]].text, 600)
    saying = Saying(session=session.name, events=numbers, quote=quote, signs=(DECISION,))
    return Draft(memory=memory, saying=saying, replaces=earlier[old].key if old else "")


def _is_decision(memory: Memory) -> bool:
    return memory.type == "project" and memory.is_learned and bool(memory.use_case)


def _as_decision(memory: Memory) -> Decision:
    settled, _, why = memory.body.partition(_WHY)
    return Decision(memory.use_case, settled, why, memory.keywords)


def _likeness(one: Decision, other: Decision, index: Index) -> float:
    if (cosine := index.likeness(one.matter, other.matter)) is not None:
        return cosine
    ours, theirs = stems(one.matter), stems(other.matter)
    return len(ours & theirs) / max(len(ours | theirs), 1)


def _span(numbers: Sequence[int]) -> str:
    return " to ".join(map(str, dict.fromkeys((numbers[0], numbers[-1]))))
