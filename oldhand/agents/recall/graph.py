"""monitor → attend → short-circuit? → search → judge → inject → mark known"""

import functools

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph

from oldhand.agents.judges.questions import RecallJudge
from oldhand.agents.reading.triggers import TriggerTable
from oldhand.agents.recall import nodes
from oldhand.agents.recall.cues import notice
from oldhand.agents.recall.state import Focus, Loaded, RecallContext, RecallState
from oldhand.agents.untraced import untraced
from oldhand.models.event import Event
from oldhand.models.memory import Memory
from oldhand.rules.loader import load
from oldhand.rules.schema import RecallRule
from oldhand.store.store import Store

_CAN_RAISE_ATTENTION = ("task", "plan", "todo", "task_failed")


@functools.cache
def _graph() -> CompiledStateGraph[RecallState, RecallContext, RecallState, RecallState]:
    graph = StateGraph(RecallState, context_schema=RecallContext)
    graph.add_node(nodes.monitor).add_node(nodes.attend).add_node(nodes.search)
    graph.add_node(nodes.judge).add_node(nodes.inject).add_node(nodes.mark_known)
    graph.add_edge(START, "monitor")
    graph.add_edge("monitor", "attend")
    graph.add_conditional_edges("attend", nodes.short_circuit)
    graph.add_edge("search", "judge")
    graph.add_edge("judge", "inject")
    graph.add_edge("inject", "mark_known")
    graph.add_edge("mark_known", END)
    return graph.compile()


class RecallAgent:
    """What it decides to inject waits in the store, for an event that can carry it."""

    def __init__(self, store: Store, judge: RecallJudge) -> None:
        self._store = store
        self._context = RecallContext(store, judge)
        self._table = TriggerTable([])
        self._shares: dict[str, float] | None = None
        self._common: list[Memory] = []

    def observe(self, event: Event, loaded: Loaded) -> None:
        focus = self._focus(event)
        if event.kind == "session_start" and event.parent:
            # A subagent sees none of its parent's context, and works on the same request.
            request = self._stored_focus(event.parent).request
            event = event.model_copy(update={"kind": "task", "text": request})
        self._follow_store()
        cues = notice(event, focus, self._table, self._common, str(self._store.project.root))
        # Most events bring nothing, and starting the graph costs more than finding that out.
        if cues.candidates or cues.failed or event.kind in _CAN_RAISE_ATTENTION:
            state: RecallState = {"event": event, "focus": focus, "cues": cues, "loaded": loaded}
            with untraced():
                _graph().invoke(state, context=self._context)

    def _follow_store(self) -> None:
        cued, shares = self._store.index.catalog.cued, self._store.evidence.shares()
        if self._table.memories is not cued:
            self._table, self._shares = TriggerTable(cued), None
        if self._shares is not shares:
            # A learned lesson that no session here has met yet starts out common.
            met = [(shares.get(m.key, m.is_learned), m) for m in self._table.lessons]
            least = load(RecallRule).common_share
            self._common = [m for share, m in sorted(met, key=lambda p: -p[0]) if share >= least]
            self._shares = shares

    def _focus(self, event: Event) -> Focus:
        focus = before = self._stored_focus(event.session)
        if event.kind in ("session_start", "compact"):
            focus = Focus(request=before.request, root=before.root)
            self._store.injections.drop_waiting(event.session)
        if event.cwd and not focus.root:
            focus = focus.model_copy(update={"root": event.cwd})
        if focus != before:
            self._store.journal.save_attention(event.session, focus.model_dump_json())
        return focus

    def _stored_focus(self, session: str) -> Focus:
        stored = self._store.journal.attention(session)
        return Focus.model_validate_json(stored) if stored else Focus()
