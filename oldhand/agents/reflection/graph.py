"""prepare → model ⇄ tools → detect anomalies → (only if any: their rules, and the model) → commit

With no model, what `prepare` has proven is the result.
"""

import functools
from dataclasses import dataclass
from typing import Literal, Protocol, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime

from oldhand.agents.reflection.model.tool_loop import ToolLoop
from oldhand.agents.untraced import untraced
from oldhand.rules.book import RuleBook


class Job(Protocol):
    """One pass through the graph: a `ReadingJob` or a `CueJob`."""

    def prepare(self) -> ToolLoop | None:
        """Does plain code's part. Returns the model's conversation, if it has anything to read."""

    def ask_about_anomalies(self) -> ToolLoop | None:
        """A second conversation, if what was staged may repeat or contradict something."""

    def commit(self) -> None:
        """Writes what was staged, in one transaction."""


@dataclass
class Context:
    job: Job


class State(TypedDict):
    loop: ToolLoop | None
    """The conversation that is under way."""


def prepare(state: State, runtime: Runtime[Context]) -> State:
    return {"loop": runtime.context.job.prepare()}


def model(state: State) -> None:
    assert state["loop"]
    state["loop"].ask()


def tools(state: State) -> None:
    assert state["loop"]
    state["loop"].answer_calls()


def anomalies(state: State, runtime: Runtime[Context]) -> State:
    return {"loop": runtime.context.job.ask_about_anomalies()}


def commit(state: State, runtime: Runtime[Context]) -> None:
    runtime.context.job.commit()


def model_or_anomalies(state: State) -> Literal["model", "anomalies"]:
    return "model" if state["loop"] and not state["loop"].is_finished else "anomalies"


def model_or_commit(state: State) -> Literal["model", "commit"]:
    return "model" if state["loop"] else "commit"


@functools.cache
def _graph() -> CompiledStateGraph[State, Context, State, State]:
    graph = StateGraph(State, context_schema=Context)
    graph.add_node(prepare).add_node(model).add_node(tools).add_node(anomalies).add_node(commit)
    graph.add_edge(START, "prepare")
    graph.add_conditional_edges("prepare", model_or_anomalies)
    graph.add_edge("model", "tools")
    graph.add_conditional_edges("tools", model_or_anomalies)
    graph.add_conditional_edges("anomalies", model_or_commit)
    graph.add_edge("commit", END)
    return graph.compile()


def run(job: Job, rules: RuleBook) -> None:
    """Raises `ModelError`, and then commits nothing of the model's."""
    steps = 4 * rules.reflecting.rounds + 12
    with untraced():
        _graph().invoke({"loop": None}, {"recursion_limit": steps}, context=Context(job))
