"""monitor → attend → short-circuit? → rounds of (choose → fetch → judge) → inject → mark known

Where those rounds end in doubt, a later pass takes their place: consult the model ⇄ use its tools.
"""

import functools

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph

from oldhand.agents.recall import nodes
from oldhand.agents.recall.state import RecallContext, RecallState
from oldhand.agents.untraced import untraced


@functools.cache
def _graph() -> CompiledStateGraph[RecallState, RecallContext, RecallState, RecallState]:
    graph = StateGraph(RecallState, context_schema=RecallContext)
    graph.add_node(nodes.monitor).add_node(nodes.attend)
    graph.add_node(nodes.choose).add_node(nodes.fetch).add_node(nodes.judge)
    graph.add_node(nodes.doubt)
    graph.add_node(nodes.consult).add_node(nodes.use_tools).add_node(nodes.conclude)
    graph.add_node(nodes.inject).add_node(nodes.mark_known)
    graph.add_edge(START, "monitor")
    graph.add_edge("monitor", "attend")
    graph.add_conditional_edges("attend", nodes.short_circuit)
    graph.add_conditional_edges("choose", nodes.after_choice)
    graph.add_edge("fetch", "judge")
    graph.add_conditional_edges("judge", nodes.after_verdicts)
    graph.add_edge("doubt", "inject")
    graph.add_edge("conclude", "inject")
    graph.add_edge("inject", "mark_known")
    graph.add_edge("mark_known", END)
    return graph.compile()


def run(state: RecallState, context: RecallContext) -> RecallState:
    steps = 3 * context.rules.recall.rounds + 9
    with untraced():
        result: RecallState = _graph().invoke(state, {"recursion_limit": steps}, context=context)  # type: ignore[assignment]
    return result
