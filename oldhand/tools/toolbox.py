"""The recall tools as langchain-core tools, shared by both agents and the MCP server.

Each returns text for a model to read, and the hits themselves as its artifact.
"""

from collections.abc import Mapping, Sequence
from typing import Annotated

from langchain_core.tools import BaseTool, tool
from pydantic import Field

from oldhand.models.memory import Memory
from oldhand.store.index.ranking import Hit
from oldhand.store.store import Store
from oldhand.text.trim import shorten
from oldhand.tools import recall
from oldhand.tools.deep import deep

Limit = Annotated[int, Field(ge=1, le=50)]
_Found = tuple[str, list[Hit]]

NOTHING = "No memory matches."

_HELD = "Held back, so do not rely on it"
_WHOLE_CHARACTERS = 1_500
_WHOLE_BY_TITLE = 20_000


def recall_tools(store: Store) -> dict[str, BaseTool]:
    """By depth."""
    as_tool = tool(response_format="content_and_artifact")

    def found(hits: Sequence[Hit], limit: int = _WHOLE_CHARACTERS) -> _Found:
        texts = (describe(hit, limit) + _mark(hit, store) for hit in hits)
        return "\n\n".join(texts) or NOTHING, list(hits)

    @as_tool
    def recall_direct(query: str, limit: Limit = 3) -> _Found:
        """Fetch a memory, whole, by its name or words of its description."""
        return found(recall.direct(store, query, limit), _WHOLE_BY_TITLE)

    @as_tool
    def recall_shallow(query: str, limit: Limit = 3, past_tasks: bool = True) -> _Found:
        """One fast search of lessons, conventions and past tasks, by words and meaning."""
        return found(recall.shallow(store, query, limit, past_tasks=past_tasks))

    @as_tool
    def recall_deep(query: str, limit: Limit = 3) -> _Found:
        """A wider, slower search. Give it a whole request, or use it to find similar past tasks."""
        return found(deep(store, query, limit))

    @as_tool
    def recall_topics(query: str = "", limit: Limit = 10) -> _Found:
        """Browse by subject. Give nothing for the top level, then a topic such as `tests/mocks`.
        Given other words, it walks the tree to the memories nearest them."""
        topic = store.index.topics.find(query)
        if topic is None:
            return found(recall.by_topic(store, query, limit))
        text, hits = found([Hit(memory, 0) for memory in topic.memories[:limit]])
        if len(topic.memories) > limit:
            text += f"\n\n({len(topic.memories) - limit} more here; raise `limit`, or search)"
        if topic.children:
            text = f"Topics: {recall.outline(topic.children)}" + f"\n\n{text}" * bool(hits)
        return text, hits

    tools = (recall_direct, recall_shallow, recall_deep, recall_topics)
    return {each.name.removeprefix("recall_"): each for each in tools}


def call(chosen: BaseTool, query: str, limit: int, *, past_tasks: bool = True) -> _Found:
    arguments = {"query": query, "limit": limit, **({} if past_tasks else {"past_tasks": False})}
    answer = chosen.invoke({"type": "tool_call", "id": "", "name": chosen.name, "args": arguments})
    return answer.content, answer.artifact


def describe(hit: Hit, limit: int = _WHOLE_CHARACTERS) -> str:
    memory = hit.memory
    is_long = len(memory.body) > limit
    body = shorten(hit.passage or memory.body, limit) if is_long else memory.body
    more = f"\n(more in {memory.file or memory.name})" if is_long else ""
    return f"{_heading(memory)}{body}{more}"


def mark_stale(text: str, found: Sequence[Memory], whys: Mapping[str, str]) -> str:
    """In a tool's answer, those that it has not marked itself."""
    for memory in (memory for memory in found if memory.key in whys):
        before, heading, after = text.partition(_heading(memory))
        if heading and _HELD not in after.partition("\n\n## ")[0]:
            text = f"{before}{heading}({_HELD}: {whys[memory.key]}.)\n{after}"
    return text


def _heading(memory: Memory) -> str:
    return f"## {memory.name} ({memory.type}): {memory.description}\n"


def _mark(hit: Hit, store: Store) -> str:
    holds = store.ledger.holds(hit.memory)
    whys = [why for kind, (why, _) in holds.items() if kind != "misdirected"]
    return f"\n({_HELD}: {whys[0]}.)" if whys else ""
