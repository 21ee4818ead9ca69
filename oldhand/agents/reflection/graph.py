"""load rules → evaluate → extract → detect anomalies → (only if any: repair) → commit"""

import functools

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph

from oldhand.agents.judges.questions import ReflectionJudge
from oldhand.agents.reading.recap import recap
from oldhand.agents.reading.session import Session
from oldhand.agents.reflection import nodes
from oldhand.agents.reflection.state import ReflectionContext, ReflectionState
from oldhand.agents.untraced import untraced
from oldhand.store.store import Store
from oldhand.tools.update import Editor

_PART = 1_000
_OVERLAP = 80
"""Events read again before the new ones: a failure's fix may come in the next turn."""

_Graph = CompiledStateGraph[ReflectionState, ReflectionContext, ReflectionState, ReflectionState]


@functools.cache
def _graph() -> _Graph:
    graph = StateGraph(ReflectionState, context_schema=ReflectionContext)
    graph.add_node(nodes.load_rules).add_node(nodes.evaluate).add_node(nodes.extract_lessons)
    graph.add_node(nodes.summarise_task).add_node(nodes.detect_anomalies).add_node(nodes.repair)
    graph.add_node(nodes.mark_reflected)
    graph.add_edge(START, "load_rules")
    graph.add_edge("load_rules", "evaluate")
    graph.add_edge("evaluate", "extract_lessons")
    graph.add_edge("extract_lessons", "summarise_task")
    graph.add_edge("summarise_task", "detect_anomalies")
    graph.add_conditional_edges("detect_anomalies", nodes.needs_repair)
    graph.add_edge("repair", "mark_reflected")
    graph.add_edge("mark_reflected", END)
    return graph.compile()


class ReflectionAgent:
    """Its changes go to an editor, whose owner commits them. Running it twice changes nothing."""

    def __init__(self, store: Store, judge: ReflectionJudge) -> None:
        self._store = store
        self._judge = judge

    def reflect(self, name: str, editor: Editor) -> set[str]:
        """Read the session's new events, in parts. Returns the names of the rules loaded."""
        journal, root = self._store.journal, str(self._store.project.root)
        context = ReflectionContext(self._store, editor, self._judge)
        earlier, rules = journal.recap(name), set[str]()
        while True:
            first = max(earlier.events + 1 - _OVERLAP, 1)
            session = Session(name, journal.events(name, first, _PART), root, first, earlier)
            if not session.new_events:
                return rules
            earlier = recap(session)
            with untraced():
                state = _graph().invoke({"session": session, "recap": earlier}, context=context)
            rules.update(state["rules"])
            if len(session.events) < _PART:
                return rules

    def check_store(self, editor: Editor) -> None:
        context = ReflectionContext(self._store, editor, self._judge)
        if duplicates := nodes.find_duplicates(context):
            nodes.merge_duplicates(duplicates, context)
