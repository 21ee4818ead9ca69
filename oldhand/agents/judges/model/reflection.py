"""The model judge's answers to the reflection agent.

It reads a part of a session in one question, before the store is locked. Everything that it
proposes is checked against the session before it becomes a draft.
"""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from oldhand.agents.judges.local.reflection import LocalReflectionJudge
from oldhand.agents.judges.model import answers
from oldhand.agents.judges.model.asking import Asker, narrate
from oldhand.agents.judges.questions import Draft
from oldhand.llm.errors import ModelError
from oldhand.models.event import Event
from oldhand.models.evidence import Assessment, Relation, Saying
from oldhand.models.memory import Memory
from oldhand.rules import loader
from oldhand.rules.schema import AnomalyRule
from oldhand.rules.talk_schema import DateRule, PastedRule
from oldhand.signals.dating import UnclearEnd, last_day
from oldhand.signals.pasted import own_sentences
from oldhand.signals.session import Session, has_failed
from oldhand.signals.withholding import unsaved_turns
from oldhand.store.ranking import Hit
from oldhand.store.store import Store
from oldhand.text.terms import slug
from oldhand.text.trim import count_tokens, one_line
from oldhand.tools import toolbox
from oldhand.tools.update import Editor, stable_id

_MEMORIES_SHOWN = 12
_MEMORY_CHARACTERS = 700
_LOOK_UP_ROUNDS = 2
_MAX_DRAFTS = 40
_ROOM_FOR_SESSION = 0.55
"""Of what a question may hold. The rest is for the rules and the memories."""

_log = logging.getLogger(__name__)

Comparison = tuple[Memory, Sequence[Memory]]


def line_for(event: Event, number: int) -> str:
    """Empty for an event that teaches nothing. Output is kept mostly where a command failed."""
    is_tool = event.kind.startswith("tool_")
    if event.kind == "tool_call" or not (is_tool or event.text):
        return ""
    limit = (
        (800 if has_failed(event) else 200) if is_tool else 2_000 + 1_000 * (event.kind == "task")
    )
    return f"[{number}] {narrate(event, limit)}"


def tokens_of(events: Sequence[Event]) -> float:
    return sum(count_tokens(line_for(event, 0)) for event in events)


class ModelReflectionJudge(LocalReflectionJudge):
    """Traps, summaries and workflows are plain in the events, and stay with the local judge."""

    def __init__(self, store: Store, asker: Asker) -> None:
        super().__init__(store)
        self._asker = asker
        self._drafts: list[Draft] = []
        self._assessments: dict[str, Assessment] = {}
        self._relations: dict[tuple[str, str], Relation] = {}
        self._put_off: list[Comparison] | None = None
        self.problem = ""

    @property
    def part_tokens(self) -> float:
        model = self._asker.model
        return _ROOM_FOR_SESSION * (model.context_tokens - model.reply_tokens) - 500

    def read(self, session: Session, told: Mapping[str, int], rules: Sequence[str]) -> None:
        """Raises `ModelError`, so that a failure is never taken for nothing to learn."""
        self._drafts, self._assessments = [], {}
        lines = [line_for(event, n) for n, event in enumerate(session.events, session.first)]
        if not any(lines[session.earlier.events + 1 - session.first :]):
            return
        by_key = self._store.index.catalog.by_key
        shown = {key: by_key[key] for key in told if key in by_key}
        for turn in (event.text for event in session.new_events if event.kind == "task"):
            shown |= {h.memory.key: h.memory for h in self._store.index.search(turn, 3, False)}
        shown |= {m.key: m for m in self._store.index.catalog.cued if session.name in m.source}
        memories = list(shown.values())[: min(_MEMORIES_SHOWN, int(self.part_tokens // 400))]
        material = {
            "date": str(session.day),
            "first request": one_line(session.request, 300) if session.first > 1 else "",
            "session": "\n".join(filter(None, lines)),
            "memories": _listed(memories, told) or "None.",
        }
        reading = self._asker.ask(rules, material, answers.Reading)
        for verdict in reading.verdicts:
            if (memory := _numbered(memories, verdict.number)) and memory.key in told:  # noqa: SIM102
                if assessment := verdict.as_assessment():
                    self._assessments[memory.key] = assessment
        proposals = self._after_looking(reading, memories, rules)
        checked = (_checked(found, session, memories) for found in proposals[:_MAX_DRAFTS])
        self._drafts = [draft for draft in checked if draft]
        retiring = [draft for draft in self._drafts if draft.replaces]
        if len(retiring) > loader.load(AnomalyRule).most_retired_at_once:
            for draft in retiring:  # a sweep is for the user to approve, all of it
                draft.is_doubtful = True

    def assess(self, session: Session, memory: Memory, told_at: int) -> Assessment | None:
        return self._assessments.get(memory.key)

    def extract(self, session: Session, editor: Editor) -> Iterator[Draft]:
        return iter(self._drafts)

    def relate(self, memory: Memory, others: Sequence[Memory]) -> list[Relation]:
        known, own = self._relations, memory.digest
        new = [other for other in others if (own, other.digest) not in known]
        if new and self._put_off is not None and not self.problem:
            self._put_off.append((memory, new))
            return super().relate(memory, others)
        known.update(zip(((own, m.digest) for m in new), self._compare(memory, new), strict=True))
        return [known[own, other.digest] for other in others]

    @contextmanager
    def putting_off(self) -> Iterator[list[Comparison]]:
        """Meanwhile the local judge answers, and what the model would be asked is listed."""
        self._put_off = []
        try:
            yield self._put_off
        finally:
            self._put_off = None

    def _compare(self, memory: Memory, others: Sequence[Memory]) -> list[Relation]:
        if self.problem or not others:
            return super().relate(memory, others)
        material = {"memory": _shown(memory), "others": _listed(others, {})}
        rules = ["relating", *loader.added_for(["anomaly"])]
        try:
            answer = self._asker.ask(rules, material, answers.Relations)
        except ModelError as error:
            self.problem = str(error)
            _log.warning("comparing memories without the model: %s", error)
            return super().relate(memory, others)
        said = {found.number: found.as_relation() for found in answer.others}
        unmentioned = Relation(kind="distinct", why="the model saw no link")
        return [said.get(number, unmentioned) for number in range(1, len(others) + 1)]

    def _after_looking(
        self, reading: answers.Reading, memories: list[Memory], rules: Sequence[str]
    ) -> list[answers.Proposed]:
        """The session is not sent again: the proposals hold the quotes that matter."""
        tools, answer = toolbox.recall_tools(self._store), answers.Proposals(**dict(reading))
        for _ in range(_LOOK_UP_ROUNDS):
            hits = [
                hit
                for search in answer.look_up[:3]
                for hit in toolbox.call(tools[search.tool], search.query, 3)[1]
            ]
            found = {h.memory.key: h.memory for h in hits if h.memory not in memories}
            if not found or not answer.proposals:
                break
            memories += found.values()
            material = {
                "your proposals so far": "\n".join(p.model_dump_json() for p in answer.proposals),
                "memories": _listed(memories, {}),
            }
            answer = self._asker.ask(rules[:1], material, answers.Proposals)
        return answer.proposals


def _checked(found: answers.Proposed, session: Session, shown: Sequence[Memory]) -> Draft | None:
    target = _numbered(shown, found.number) if found.action != "create" else None
    number = _quoted_at(found, session)
    if number is None or (found.action in ("confirm", "retire") and target is None):
        return None
    saying = Saying(
        session=session.name, events=(number,), quote=one_line(found.quote, 600), signs=("model",)
    )
    if target and found.action == "confirm":
        return Draft(memory=target, saying=saying)
    if target and found.action == "retire":
        return Draft(memory=None, saying=saying, replaces=target.key, is_doubtful=not found.sure)
    if not found.statement.strip():
        return None
    time = session.events[number - session.first].time
    day, until = time.date() if time else session.day, None
    if re.search(r"(?i)\b(?:until|till)\b", found.quote) and found.type != "lesson":
        with suppress(UnclearEnd):
            until = last_day(found.quote, day, loader.load(DateRule))
    memory = Memory(
        id=stable_id("said", session.name, number, found.quote),
        name=slug(found.description or found.statement),
        type=found.type,
        description=one_line(found.description or found.statement, 150),
        body=found.body,
        use_case=one_line(found.use_case, 400),
        keywords=tuple(one_line(word, 60) for word in found.keywords[:10]),
        triggers=found.triggers,
        source=f"session {session.name}, event {number}, {day}",
        until=until,
    )
    replaces = target.key if target else ""
    return Draft(memory=memory, saying=saying, replaces=replaces, is_doubtful=not found.sure)


def _quoted_at(found: answers.Proposed, session: Session) -> int | None:
    """The new event that holds the quote: in the user's own words, or for a lesson in a failure."""
    quote = _plain(found.quote)
    numbered = list(enumerate(session.new_events, session.earlier.events + 1))
    unsaved = unsaved_turns(session.events, session.first)
    for number, event in sorted(numbered, key=lambda pair: abs(pair[0] - found.event)):
        if number in unsaved:
            continue
        if event.kind == "task":
            text = " ".join(own_sentences(event.text, _pasted()))
        else:
            is_source = found.type == "lesson" and found.action == "create"
            text = event.output if is_source and event.output and has_failed(event) else ""
        if len(quote) >= 4 and quote in _plain(text):
            return number
    return None


def _pasted() -> PastedRule:
    """A model can tell a long turn from a paste, so only what is marked as pasted is left out."""
    return loader.load(PastedRule).model_copy(update={"document_characters": 20_000})


def _plain(text: str) -> str:
    return "".join(re.findall(r"\w", text.casefold()))


def _numbered(memories: Sequence[Memory], number: int) -> Memory | None:
    return memories[number - 1] if 1 <= number <= len(memories) else None


def _listed(memories: Sequence[Memory], told: Mapping[str, int]) -> str:
    return "\n\n".join(
        f"{number}. {_shown(memory)}"
        + (
            f"\n(The agent was told this at event {told[memory.key]}.)"
            if memory.key in told
            else ""
        )
        for number, memory in enumerate(memories, 1)
    )


def _shown(memory: Memory) -> str:
    dated = f"\n(dated {memory.updated})" if memory.updated else ""
    return toolbox.describe(Hit(memory, 0), _MEMORY_CHARACTERS).split("\n(more in ")[0] + dated
