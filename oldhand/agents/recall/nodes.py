"""The steps of the recall graph."""

import time
from typing import Literal, get_args

from langgraph.runtime import Runtime
from langgraph.types import Command

from oldhand.agents.recall.judges.doubt import find_doubt
from oldhand.agents.recall.judges.questions import (
    Attention,
    Candidate,
    Cue,
    Progress,
    Situation,
    Verdict,
)
from oldhand.agents.recall.notes.selection import PRIMING, select
from oldhand.agents.recall.state import Focus, RecallContext, RecallState, Weighed
from oldhand.agents.recall.tracing import trace_of
from oldhand.signals.symptoms import fingerprint
from oldhand.text.trim import count_tokens, one_line
from oldhand.tools import toolbox

RecallRuntime = Runtime[RecallContext]

_SEARCH_WIDTH = 6
_SEARCHES_KEPT = 100
_REQUEST_CHARACTERS = 300
_SLOW_TOOLS = ("deep", "topics")


def monitor(state: RecallState, runtime: RecallRuntime) -> RecallState:
    """Take in the event: a new request starts the attention afresh."""
    event, focus = state["event"], state["focus"]
    by_key = runtime.context.store.index.catalog.by_key
    if event.kind == "task" and runtime.context.is_first_pass:
        request = one_line(event.text, _REQUEST_CHARACTERS)
        focus = focus.model_copy(update={"request": request, "high_mark": 0})
    situation = Situation(
        event=event,
        number=state["number"],
        request=focus.request,
        area=state["cues"].area,
        known=sorted(by_key[key].description for key in focus.known if key in by_key),
    )
    return {"focus": focus, "situation": situation, "candidates": state["cues"].candidates}


def attend(state: RecallState, runtime: RecallRuntime) -> RecallState:
    """List what is in focus, keeping only what is new and reaches the high mark."""
    event, focus, context = state["event"], state["focus"], runtime.context
    if "progress" in state:
        return {}
    is_routine = event.kind.startswith("tool_") and not state["cues"].failed
    listed = [] if is_routine else context.judge.attend(state["situation"])
    kept = [i for i in listed if _mark(i) not in focus.searched and i.score >= focus.high_mark]
    if kept and context.store.index.catalog.searchable_notes:
        context.store.index.expect(kept[0].recall)
    return {"progress": Progress(attention=kept, dropped=[i for i in listed if i not in kept])}


def short_circuit(
    state: RecallState, runtime: RecallRuntime
) -> Literal["consult", "choose", "judge", "mark_known"]:
    """Only attention earns a search. Triggers have matched already, and go straight on."""
    if state["progress"].attention:
        return "consult" if runtime.context.model else "choose"
    return "judge" if state["candidates"] else "mark_known"


def choose(state: RecallState, runtime: RecallRuntime) -> RecallState:
    """Is what is known enough? If not, which tool?"""
    context, progress = runtime.context, state["progress"]
    is_full = progress.found >= context.settings.depth
    is_out_of_rounds = len(progress.tried) >= context.rules.recall.rounds
    if is_full or is_out_of_rounds or time.monotonic() > context.deadline:
        return {"search": None}
    search = context.judge.choose(state["situation"], progress)
    if search and context.is_hurried and search.tool in _SLOW_TOOLS:
        return {"search": None, "put_off": True}
    return {"search": None if search in progress.tried else search}


def after_choice(state: RecallState) -> Literal["fetch", "judge", "doubt"]:
    return "fetch" if state["search"] else "judge" if state["candidates"] else "doubt"


def fetch(state: RecallState, runtime: RecallRuntime) -> RecallState:
    search, progress, known = state["search"], state["progress"], state["focus"].known
    assert search
    accepted = {w.candidate.memory.key for w in state.get("weighed", []) if w.verdict.applies}
    _, hits = toolbox.call(
        runtime.context.tools[search.tool],
        search.query,
        _SEARCH_WIDTH,
        past_tasks=search.past_tasks,
    )
    best_task = next((hit for hit in hits if hit.memory.type == "task"), None)
    found = [
        Candidate(
            **vars(hit),
            cue="search",
            search=search,
            is_known=hit.memory.key in known or hit.memory.key in accepted,
            is_best_task=hit is best_task,
        )
        for hit in hits
    ]
    return {
        "candidates": [*state["candidates"], *found],
        "progress": progress.model_copy(update={"tried": [*progress.tried, search]}),
    }


def judge(state: RecallState, runtime: RecallRuntime) -> RecallState:
    """Weigh guards first, then the surest cues, the traps that most sessions hit, the best fits."""
    evidence, window = runtime.context.store.evidence, runtime.context.rules.recurrence.window

    def priority(candidate: Candidate) -> tuple[int, float]:
        place = -1 if candidate.can_hold else get_args(Cue).index(candidate.cue)
        if candidate.cue in PRIMING:  # they come in their order
            return place, 0
        if candidate.cue == "search":
            return place, -candidate.fit
        record = evidence.record(candidate.memory.key, last=window)
        return place, -(record.hit + record.heeded / 4) / (record.sessions + 3)

    runtime.context.store.index.between_steps()
    candidates, progress = sorted(state["candidates"], key=priority), state["progress"]
    verdicts = runtime.context.judge.applicability.weigh(candidates, state["situation"])
    weighed = list(map(Weighed, candidates, verdicts))
    found = sum(1 for w in weighed if w.verdict.applies and w.candidate.search)
    return {
        "candidates": [],
        "weighed": [*state.get("weighed", []), *weighed],
        "progress": progress.model_copy(update={"found": progress.found + found}),
    }


def after_verdicts(state: RecallState) -> Literal["choose", "doubt"]:
    return "choose" if state.get("search") else "doubt"


def doubt(state: RecallState, runtime: RecallRuntime) -> RecallState:
    """If the local judge is unsure, what it found by searching waits for the model."""
    context, weighed = runtime.context, state.get("weighed", [])
    least = context.rules.recall.least_attention
    if not context.model_seconds or all(i.score < least for i in state["progress"].attention):
        return {}
    found = find_doubt(weighed, state["situation"], state["focus"], context)
    if not found:
        return {}
    waits = Verdict(applies=False, why="it is only just over the bar, so the model decides")
    held = [Weighed(c, waits if c.search and said.applies else said) for c, said in weighed]
    return {"doubt": found, "weighed": held}


def consult(
    state: RecallState, runtime: RecallRuntime
) -> Command[Literal["use_tools", "conclude"]]:
    model = runtime.context.model
    assert model
    if not model.seen:
        model.open(state["situation"], state["progress"].attention, state["doubt"].shortlist)
    return Command(goto="use_tools" if model.think() else "conclude")


def use_tools(
    state: RecallState, runtime: RecallRuntime
) -> Command[Literal["consult", "conclude"]]:
    assert runtime.context.model
    return Command(goto="consult" if runtime.context.model.act() else "conclude")


def conclude(state: RecallState, runtime: RecallRuntime) -> RecallState:
    model = runtime.context.model
    assert model
    progress = state["progress"].model_copy(update={"tried": model.tried})
    if model.chosen is None:
        return {"progress": progress, "weighed": state["doubt"].local}
    weighed = [Weighed(model.seen[k], Verdict(applies=True, why=model.why)) for k in model.chosen]
    passed_over = Verdict(applies=False, why="the model passed over it")
    weighed += [Weighed(c, passed_over) for key, c in model.seen.items() if key not in model.chosen]
    return {"progress": progress, "weighed": weighed}


def inject(state: RecallState, runtime: RecallRuntime) -> RecallState:
    context, session, focus = runtime.context, state["event"].session, state["focus"]
    if not context.is_first_pass and not context.is_dry:
        context.store.index.between_steps()
        # Other events have come meanwhile.
        focus = Focus.of(session, context.store.journal)
        if focus.since > state["number"]:
            stale = Verdict(applies=False, why="the context was compacted or cleared meanwhile")
            weighed = [Weighed(candidate, stale) for candidate, _ in state.get("weighed", [])]
            return {"focus": focus, "weighed": weighed, "notes": []}
    reserved = state["cues"].reserved
    weighed, notes = select(state.get("weighed", []), state["event"], focus, context, reserved)
    for note in () if context.is_dry else notes:
        context.store.injections.queue(session, note.memory.key, note.why, note.text, note.holds)
    return {"focus": focus, "weighed": weighed, "notes": notes}


def mark_known(state: RecallState, runtime: RecallRuntime) -> RecallState:
    event, context, progress = state["event"], runtime.context, state["progress"]
    if not context.is_first_pass and "notes" not in state:
        focus = Focus.of(event.session, context.store.journal)
    else:
        focus = state["focus"].model_copy(deep=True)
    for note in state.get("notes", []):
        key, tokens = note.memory.key, count_tokens(note.text)
        focus.known.update([key] * (not note.is_partial))
        focus.held.update([key] * note.holds)
        focus.broken.update([key] * (note.cue == "check"))
        focus.spent += tokens
        focus.spent_ahead += tokens * (note.cue == "common")
        focus.spent_priming += tokens * (note.cue in PRIMING)
    for item in progress.attention if context.is_first_pass else ():
        focus.searched = [*focus.searched[1 - _SEARCHES_KEPT :], _mark(item)]
        focus.high_mark = max(focus.high_mark, item.score)
    # A request often does not say where its work is, so what it left out gets a second look.
    if event.kind != "task":
        # What found no room in this injection comes with the next.
        later = {w.candidate.memory.key for w in state.get("weighed", []) if w.verdict.is_put_off}
        cued = (c for c in state["cues"].candidates if c.cue in ("common", "plan"))
        settled = (c for c in cued if c.memory.key not in later)
        focus.weighed.update(f"{c.cue} {c.memory.key}" for c in settled)
    if "doubt" in state and not context.is_dry:
        _note_asking(state, focus, context)
    trace = trace_of(state, context)
    if not context.is_dry:
        context.store.injections.save_pass(event.session, focus.model_dump_json(), trace)
    return {"trace": trace}


def _note_asking(state: RecallState, focus: Focus, context: RecallContext) -> None:
    model, journal = context.model, context.store.journal
    focus.asking_until = 0 if model else time.time() + context.model_seconds
    if not model:
        return
    if model.chosen is not None and focus.since <= state["number"]:
        focus.passed_over |= state["doubt"].margins
    payer = Focus.of(focus.parent, journal) if focus.parent else focus
    payer.model_spent += model.tokens
    if focus.parent:
        journal.save_attention(focus.parent, payer.model_dump_json())


def _mark(item: Attention) -> str:
    return fingerprint(item.recall)
