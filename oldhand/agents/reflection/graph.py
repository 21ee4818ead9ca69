"""load rules → evaluate → extract → detect anomalies → (only if any: repair) → commit"""

import functools

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph

from oldhand.agents.judges.questions import ReflectionJudge
from oldhand.agents.reading.session import Session
from oldhand.agents.reflection import nodes
from oldhand.agents.reflection.state import ReflectionContext, ReflectionState
from oldhand.agents.untraced import untraced
from oldhand.store.store import Store
from oldhand.tools.update import Editor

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

    def reflect(self, name: str, editor: Editor) -> list[str]:
        """Returns the names of the rules that were loaded."""
        session = Session(name, self._store.journal.events(name), str(self._store.project.root))
        context = ReflectionContext(self._store, editor, self._judge)
        with untraced():
            rules: list[str] = _graph().invoke({"session": session}, context=context)["rules"]
        return rules

    def check_store(self, editor: Editor) -> None:
        context = ReflectionContext(self._store, editor, self._judge)
        if duplicates := nodes.find_duplicates(context):
            nodes.merge_duplicates(duplicates, context)
