"""The steps of the recall graph."""

import functools
from typing import Literal, get_args

from langgraph.runtime import Runtime

from oldhand.agents.judges.questions import Attention, Candidate, Cue, Situation
from oldhand.agents.reading.symptoms import fingerprint
from oldhand.agents.recall.loaded import is_loaded
from oldhand.agents.recall.notes import note_for
from oldhand.agents.recall.state import Note, RecallContext, RecallState
from oldhand.rules.loader import load
from oldhand.rules.schema import RecallRule
from oldhand.text.trim import count_tokens, one_line
from oldhand.tools import recall

Run = Runtime[RecallContext]

_SEARCH_WIDTH = 5
_SEARCHES_KEPT = 100
_REQUEST_CHARACTERS = 300


def monitor(state: RecallState) -> RecallState:
    """Take in the event: a new request starts the attention afresh."""
    event, focus = state["event"], state["focus"]
    if event.kind == "task":
        request = one_line(event.text, _REQUEST_CHARACTERS)
        focus = focus.model_copy(update={"request": request, "high_mark": 0})
    situation = Situation(event=event, request=focus.request, area=state["cues"].area)
    return {"focus": focus, "situation": situation, "candidates": state["cues"].candidates}


def attend(state: RecallState, runtime: Run) -> RecallState:
    """List what is in focus, keeping only what is new and reaches the high mark."""
    focus = state["focus"]
    if state["event"].kind.startswith("tool_") and not state["cues"].failed:
        return {"attention": []}
    attention = runtime.context.judge.attend(state["situation"])
    new = [item for item in attention if _mark(item) not in focus.searched]
    return {"attention": [item for item in new if item.score >= focus.high_mark]}


def short_circuit(state: RecallState) -> Literal["search", "judge", "mark_known"]:
    """Only attention earns a search. Triggers have matched already, and go straight on."""
    if state["attention"]:
        return "search"
    return "judge" if state["candidates"] else "mark_known"


def search(state: RecallState, runtime: Run) -> RecallState:
    store, known = runtime.context.store, state["focus"].known
    # Embedding a query is the costly part, so skip a shelf on which no search could succeed.
    shelves = {tasks for tasks, files in store.index.catalog.searched.items() if files}
    if state["event"].kind != "task":
        shelves.discard(True)
    found = [
        Candidate(memory=hit.memory, cue="search", query=item.recall, similarity=hit.similarity)
        for item in state["attention"]
        for tasks in sorted(shelves)
        for hit in recall.shallow(store, item.recall, _SEARCH_WIDTH, tasks)
        if hit.memory.key not in known and not hit.memory.is_triggered
    ]
    return {"candidates": [*state["candidates"], *found]}


def judge(state: RecallState, runtime: Run) -> RecallState:
    """Keep what applies: the surest cues first, then the traps that most sessions hit."""
    evidence, window = runtime.context.store.evidence, load(RecallRule).window

    def priority(candidate: Candidate) -> tuple[int, float]:
        if candidate.cue == "search":
            return len(get_args(Cue)), 0
        record = evidence.record(candidate.memory.key, last=window)
        return get_args(Cue).index(candidate.cue), -(record.hit + record.heeded / 4) / (
            record.sessions + 3
        )

    accepted, loaded = {}, functools.cache(state["loaded"])
    for candidate in sorted(state["candidates"], key=priority):
        if candidate.memory.key not in accepted:
            verdict = runtime.context.judge.applies(candidate, state["situation"])
            if verdict.applies and not is_loaded(candidate, loaded()):
                accepted[candidate.memory.key] = (candidate, verdict)
                if candidate.cue == "search":
                    break  # the second nearest seldom applies too
    return {"accepted": list(accepted.values())}


def inject(state: RecallState, runtime: Run) -> RecallState:
    rule, spent = load(RecallRule), state["focus"].spent
    notes: list[Note] = []
    for candidate, verdict in state["accepted"]:
        text = note_for(candidate)
        if len(notes) == rule.notes_per_event:
            break
        if candidate.cue == "common":
            if spent and spent + count_tokens(text) > rule.tokens_ahead:
                continue
            spent += count_tokens(text)
        notes.append(Note(candidate.memory, verdict.why, text))
    for memory, why, text in notes:
        runtime.context.store.injections.queue(state["event"].session, memory.key, why, text)
    return {"notes": notes, "focus": state["focus"].model_copy(update={"spent": spent})}


def mark_known(state: RecallState, runtime: Run) -> None:
    event, journal = state["event"], runtime.context.store.journal
    focus = state["focus"].model_copy(deep=True)
    focus.known.update(note.memory.key for note in state.get("notes", []))
    for item in state["attention"]:
        focus.searched = [*focus.searched[1 - _SEARCHES_KEPT :], _mark(item)]
        focus.high_mark = max(focus.high_mark, item.score)
    # A request often does not say where its work is, so what it left out gets a second look.
    if event.kind != "task":
        settled = (c for c in state["cues"].candidates if c.cue in ("common", "plan"))
        focus.weighed.update(f"{c.cue} {c.memory.key}" for c in settled)
    journal.save_attention(event.session, focus.model_dump_json())


def _mark(item: Attention) -> str:
    return fingerprint(item.recall)
