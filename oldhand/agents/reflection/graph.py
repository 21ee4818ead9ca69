"""evaluate → extract lessons, notes and a summary → detect anomalies → (only if any: repair)"""

import functools

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph

from oldhand.agents.reflection import nodes
from oldhand.agents.reflection.state import ReflectionContext, ReflectionState
from oldhand.agents.untraced import untraced

_Graph = CompiledStateGraph[ReflectionState, ReflectionContext, ReflectionState, ReflectionState]


@functools.cache
def _graph() -> _Graph:
    graph = StateGraph(ReflectionState, context_schema=ReflectionContext)
    graph.add_node(nodes.evaluate).add_node(nodes.extract_lessons).add_node(nodes.summarise_task)
    graph.add_node(nodes.extract_notes).add_node(nodes.detect_anomalies).add_node(nodes.repair)
    graph.add_edge(START, "evaluate")
    graph.add_edge("evaluate", "extract_lessons")
    graph.add_edge("extract_lessons", "summarise_task")
    graph.add_edge("summarise_task", "extract_notes")
    graph.add_edge("extract_notes", "detect_anomalies")
    graph.add_conditional_edges("detect_anomalies", nodes.needs_repair, ["repair", END])
    graph.add_edge("repair", END)
    return graph.compile()


def run(state: ReflectionState, context: ReflectionContext) -> list[str]:
    """Its changes go to the context's editor. Returns the names of the rules that were loaded."""
    with untraced():
        rules: list[str] = _graph().invoke(state, context=context)["rules"]
    return rules
