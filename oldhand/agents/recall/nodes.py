"""The steps of the recall graph."""

from typing import Literal, get_args

from langgraph.runtime import Runtime

from oldhand.agents.judges.questions import Attention, Candidate, Cue, Situation
from oldhand.agents.reading.symptoms import fingerprint
from oldhand.agents.recall.notes import note_for
from oldhand.agents.recall.state import RecallContext, RecallState
from oldhand.models.injection import Injection, delimit
from oldhand.rules.loader import load
from oldhand.rules.schema import RecallRule
from oldhand.text.trim import count_tokens, one_line
from oldhand.tools import recall

Run = Runtime[RecallContext]

_SEARCH_WIDTH = 5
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
    shelves = (False, True) if state["event"].kind == "task" else (False,)
    found = [
        Candidate(memory=hit.memory, cue="search", query=item.recall, similarity=hit.similarity)
        for item in state["attention"]
        for tasks in shelves
        for hit in recall.shallow(store, item.recall, _SEARCH_WIDTH, tasks)
        if hit.memory.key not in known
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

    accepted = {}
    for candidate in sorted(state["candidates"], key=priority):
        if candidate.memory.key not in accepted:
            verdict = runtime.context.judge.applies(candidate, state["situation"])
            if verdict.applies:
                accepted[candidate.memory.key] = (candidate, verdict)
                if candidate.cue == "search":
                    break  # the second nearest seldom applies too
    return {"accepted": list(accepted.values())}


def inject(state: RecallState) -> RecallState:
    rule = load(RecallRule)
    chosen, notes, spent = [], list[str](), 0.0
    for candidate, verdict in state["accepted"]:
        note = note_for(candidate)
        if candidate.cue == "common":
            if spent and spent + count_tokens(note) > rule.tokens_with_task:
                continue
            spent += count_tokens(note)
        if len(notes) < rule.notes_per_event:
            chosen.append((candidate, verdict))
            notes.append(note)
    memories = tuple(candidate.memory for candidate, _ in chosen)
    injection = Injection(state["event"].session, memories, delimit(notes))
    return {"accepted": chosen, "notes": notes, "injection": injection}


def mark_known(state: RecallState, runtime: Run) -> RecallState:
    event, journal = state["event"], runtime.context.store.journal
    focus = state["focus"].model_copy(deep=True)
    for (candidate, verdict), note in zip(
        state.get("accepted", []), state.get("notes", []), strict=True
    ):
        journal.record_injection(
            event.session, state["number"], candidate.memory.key, verdict.why, note
        )
        focus.known.add(candidate.memory.key)
    for item in state["attention"]:
        focus.searched.add(_mark(item))
        focus.high_mark = max(focus.high_mark, item.score)
    # A request often does not say where its work is, so what it left out gets a second look.
    if event.kind != "task":
        cheap = (c for c in state["cues"].candidates if c.cue in ("common", "plan"))
        focus.weighed.update(f"{c.cue} {c.memory.key}" for c in cheap)
    journal.save_attention(event.session, focus.model_dump_json())
    return {"focus": focus}


def _mark(item: Attention) -> str:
    return fingerprint(item.recall)
