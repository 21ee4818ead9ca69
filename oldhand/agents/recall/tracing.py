"""Record a pass of the recall graph, for `oldhand why`."""

from oldhand.agents.recall.judges.questions import Attention
from oldhand.agents.recall.notes.selection import ALREADY_TOLD
from oldhand.agents.recall.state import Focus, RecallContext, RecallState
from oldhand.models.trace import Trace, TracedMemory
from oldhand.text.trim import one_line


def trace_of(state: RecallState, context: RecallContext) -> Trace:
    event, progress = state["event"], state["progress"]
    told = {note.memory.key: note.text for note in state.get("notes", [])}
    known = {
        key: TracedMemory(key=key, cue="error", injected=False, why=ALREADY_TOLD)
        for key in state["cues"].known
        if key not in told
    }
    weighed = (
        TracedMemory(
            key=candidate.memory.key,
            cue=candidate.search.tool if candidate.search else candidate.cue,
            injected=verdict.applies and candidate.memory.key in told,
            why=verdict.why,
        )
        for candidate, verdict in state.get("weighed", [])
    )
    return Trace(
        number=state["number"],
        kind=event.kind,
        about=one_line(event.text or event.command or " ".join(event.files), 120),
        judge=(context.model or context.judge).name,
        attention=[_brief(item) for item in progress.attention],
        short_circuited=[
            f"{_brief(item)} ({_why_dropped(item, state['focus'], bool(known))})"
            for item in progress.dropped
        ],
        tools=[f"{search.tool}: {one_line(search.query, 100)}" for search in progress.tried],
        memories=[*known.values(), *(each for each in weighed if each.key not in known)],
    )


def _why_dropped(item: Attention, focus: Focus, is_told: bool) -> str:
    if is_told:
        return "its lesson was already told"
    if item.score < focus.high_mark:
        return "it matters less than what was searched for before"
    return "it was searched for already"


def _brief(item: Attention) -> str:
    return f"{item.score:.1f} {one_line(item.use_case, 80)}: {one_line(item.recall, 120)}"
