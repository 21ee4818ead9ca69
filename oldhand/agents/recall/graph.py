"""monitor → attend → short-circuit? → search → judge → inject → mark known"""

import functools

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph

from oldhand.agents.judges.questions import RecallJudge
from oldhand.agents.reading.triggers import TriggerTable
from oldhand.agents.recall import nodes
from oldhand.agents.recall.cues import notice
from oldhand.agents.recall.state import Focus, RecallContext, RecallState
from oldhand.agents.untraced import untraced
from oldhand.models.event import Event
from oldhand.models.injection import Injection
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
    def __init__(self, store: Store, judge: RecallJudge) -> None:
        self._store = store
        self._context = RecallContext(store, judge)
        self._table = TriggerTable(store.memories)

    def observe(self, event: Event, number: int) -> Injection:
        focus = self._focus(event)
        if self._table.memories is not self._store.memories:
            self._table = TriggerTable(self._store.memories)
        cues = notice(event, focus, self._table, str(self._store.project.root))
        # Most events bring nothing, and starting the graph costs more than finding that out.
        if not (cues.candidates or cues.failed or event.kind in _CAN_RAISE_ATTENTION):
            return Injection(event.session)
        state: RecallState = {"event": event, "number": number, "focus": focus, "cues": cues}
        with untraced():
            result = _graph().invoke(state, context=self._context)
        injection: Injection = result.get("injection", Injection(event.session))
        return injection

    def _focus(self, event: Event) -> Focus:
        stored = self._store.journal.attention(event.session)
        before = Focus.model_validate_json(stored) if stored else Focus()
        focus = before
        if event.kind in ("session_start", "compact"):
            focus = Focus(request=before.request, root=before.root)
        if event.cwd and not focus.root:
            focus = focus.model_copy(update={"root": event.cwd})
        if focus != before:
            self._store.journal.save_attention(event.session, focus.model_dump_json())
        return focus
