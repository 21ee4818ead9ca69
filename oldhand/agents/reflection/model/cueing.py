"""Have the model foresee when each memory will matter, and mend the checks that have fired."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice

from oldhand.agents.asking import Asker
from oldhand.agents.reflection.model import briefing
from oldhand.agents.reflection.model.tool_loop import ToolLoop
from oldhand.agents.reflection.state import JobContext, ReflectionContext
from oldhand.agents.reflection.upkeep import rule_keeping
from oldhand.llm.fence import fenced
from oldhand.models.cues import Cues
from oldhand.models.event import Event
from oldhand.models.memory import Memory
from oldhand.models.review import revising
from oldhand.store.store import Store
from oldhand.text.trim import count_tokens, head_and_tail, one_line
from oldhand.tools.cueing import CueStage

_SHARE_OF_WINDOW = 0.4
_REPLY_TOKENS_EACH = 280
_MOST_AT_ONCE = 16
_BODY_CHARACTERS = 8_000
_EVENTS_TRIED = 3_000
_RECAPS, _REQUESTS, _COMMANDS, _FOLDERS, _STANDING = 30, 10, 14, 10, 10


def due(store: Store) -> list[Memory]:
    """Those without cues, learned ones first; and those whose check has fired more and more."""
    fired = set(store.cues.to_review())
    found = [
        memory
        for memory in store.index.catalog.by_key.values()
        if memory.type != "task" and not memory.verbatim
        if not memory.cues or memory.key in fired
        # Plain code's lessons have their cues from their evidence, and are reworded as that grows.
        if not memory.is_triggered or store.evidence.is_a_models(memory.key)
        if not (memory.has_ended() or memory.key in store.kept_elsewhere)
        if not store.ledger.why_doubted(memory)
    ]
    return sorted(found, key=lambda memory: (not memory.is_learned, memory.name))


class CueJob:
    """One pass through the reflection graph, for as many of these memories as a request holds."""

    def __init__(self, shared: JobContext, asker: Asker, left: Sequence[Memory]) -> None:
        self._shared, self._asker = shared, asker
        self._store, self._rules = shared.store, shared.rules
        self._left = left
        self.taken: dict[str, Memory] = {}
        self._stage = CueStage(self.taken, cache(self._past), shared.rules)

    def prepare(self) -> ToolLoop:
        model, parts = self._asker.model, [_glimpse(self._store)]
        room = _SHARE_OF_WINDOW * (model.context_tokens - model.reply_tokens)
        room = min(room, self._rules.reflecting.batch_tokens)
        most = max(min(model.reply_tokens // _REPLY_TOKENS_EACH, _MOST_AT_ONCE), 1)
        for memory in self._left[:most]:
            text = self._shown(memory, min(_BODY_CHARACTERS, int(3 * room) + 500))
            if self.taken and (count_tokens(text) > room or memory.name in self.taken):
                break
            self.taken[memory.name], room = memory, room - count_tokens(text)
            parts.append(text)
        names = self._rules.for_model(["cueing"])
        self._shared.log.note_rules(names)
        system = briefing.rules_text(names, self._rules, may_load=False)
        material, limits = "\n\n".join(filter(None, parts)), self._rules.reflecting
        return ToolLoop(self._asker, system, material, self._stage.tools(), "cueing", limits)

    def ask_about_anomalies(self) -> None:
        """Cues change no memory, so they cause none."""

    def commit(self) -> None:
        with self._shared.opened("cues") as context:
            for given in self.taken.values():
                memory = context.editor.find(given.key)
                if memory and memory.wording == given.wording:
                    self._keep(memory, context)

    def _keep(self, memory: Memory, context: ReflectionContext) -> None:
        stage, table = self._stage, self._store.cues
        old = memory.cues or Cues(of=memory.wording)  # so that it is not asked about again
        before = memory.check.model_copy(update={"enforced": False}) if memory.check else old.check
        check = stage.checks.get(memory.name, before)
        if check != before:
            table.forget_breaches(memory.key)
        if memory.check and check != before:
            check = check and check.model_copy(update={"enforced": memory.check.enforced})
            step = revising(memory, memory.model_copy(update={"check": check}))
            summary = f"{'Mend' if check else 'Drop'} the check of {memory.name}"
            context.suggest("check", summary, [step], sure=True)
        cues = stage.cues.get(memory.name, old)
        cues = cues.model_copy(update={"check": None if memory.check else check})
        table.keep(memory.key, cues)
        # A folder that people wrote may hold dozens of rules that nobody breaks.
        if memory.is_learned or memory.name in stage.caught or table.conduct_of(memory.key).broken:
            rule_keeping.offer_to_enforce(memory.model_copy(update={"cues": cues}), context)

    def _shown(self, memory: Memory, limit: int) -> str:
        sessions = len({saying.session for saying in self._store.evidence.sayings(memory.key)})
        marks = [memory.type, *[f"came up in {sessions} sessions"] * (sessions > 1)]
        lines = [memory.description, head_and_tail(memory.body, limit)]
        lines += [f"Use case: {memory.use_case}"] * bool(memory.use_case)
        if memory.triggers:
            lines.append(f"Its triggers: {memory.triggers.model_dump_json(exclude_defaults=True)}")
        earlier = self._store.cues.latest(memory.key)
        check = memory.check or (earlier and earlier.check)
        if check:
            stands = memory.cues or memory.check
            label = "Its check" if stands else "Its old check, which ends unless you give it again"
            lines.append(f"{label}: {check.model_dump_json(exclude_defaults=True)}")
            self._stage.tried[memory.name] = check
        if earlier and earlier.brief and not memory.cues:
            lines.append(f"Before it was reworded (`when`: {earlier.when}): {earlier.brief}")
        marks += ["has its cues: judge only its check"] * bool(memory.cues)
        text = fenced(f"{memory.name}: {', '.join(marks)}", "\n".join(lines))
        text = f"Memory {one_line(memory.name, 200)}\n{text}"
        return f"{text}\n{self._stage.trial(check)}" if check and memory.cues else text

    def _past(self) -> list[tuple[str, Sequence[Event]]]:
        journal, count = self._store.journal, self._rules.reflecting.sessions_tried
        return [
            (self._store.root_of(name), journal.events(name, 1, _EVENTS_TRIED))
            for name in journal.latest(count)
        ]


def _glimpse(store: Store) -> str:
    """What sessions here are like, so that cues are in this project's words."""
    recaps = [r for r in store.journal.recent_recaps(_RECAPS, "") if not r.is_subagent]
    asked = dict.fromkeys(one_line(recap.opening, 110) for recap in recaps if recap.opening)
    ran = Counter(c for r in recaps for c in {" ".join(text.split()[:3]) for text in r.ran})
    edited = Counter(place for recap in recaps for place in set(_places(recap.edited)))
    lines = [f"Asked: {text}" for text in list(asked)[:_REQUESTS]]
    for label, counts, most in (("Ran", ran, _COMMANDS), ("Edited", edited, _FOLDERS)):
        some = sorted(counts, key=lambda each: (-counts[each], each))[:most]
        lines += [f"{label}: " + ", ".join(f"{s} ({counts[s]})" for s in some)] * bool(some)
    opening = (m.name for m in store.index.catalog.cued if m.cues and m.cues.when == "start")
    lines += [f"Told at every start: {name}" for name in islice(opening, _STANDING)]
    return fenced(f"the last {len(recaps)} sessions", "\n".join(lines)) if lines else ""


def _places(paths: Sequence[str]) -> Iterator[str]:
    for path in paths:
        *folders, name = path.split("/")
        yield "/".join([*folders[:2], f"*.{name.rpartition('.')[2]}" if "." in name else name])
