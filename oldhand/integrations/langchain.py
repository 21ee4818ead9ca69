"""oldhand as middleware for a LangChain agent, or as a node in any LangGraph graph."""

import logging
import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langgraph.config import get_config

from oldhand.errors import OldhandError
from oldhand.integrations.python import Oldhand

try:
    from langchain.agents.middleware import AgentMiddleware
except ModuleNotFoundError as missing:
    raise ImportError("OldhandMiddleware needs `langchain`: pip install langchain") from missing

_OURS = "oldhand"
_COMMAND_ARGUMENTS = ("command", "cmd", "commands")
_FILE_ARGUMENTS = ("file_path", "path", "filename", "file")
_EDITING = ("write", "edit", "replace", "create", "patch", "insert")

_log = logging.getLogger(__name__)

_Fields = dict[str, object]


class OldhandMiddleware(AgentMiddleware):
    """Adds what applies before each model call, and learns when the agent is done.

    A session is a thread (`thread_id`), or else a conversation. A fault in the store is logged,
    and the agent goes on.
    """

    def __init__(self, project: str | os.PathLike[str] | Oldhand = ".") -> None:
        super().__init__()
        self._memory = project if isinstance(project, Oldhand) else Oldhand(project)

    def before_model(self, state: Any, runtime: Any = None) -> dict[str, Any] | None:
        context = self._observe(state["messages"])
        return {"messages": [HumanMessage(context, name=_OURS)]} if context else None

    def after_agent(self, state: Any, runtime: Any = None) -> None:
        self._observe(state["messages"], is_done=True)

    def _observe(self, messages: Sequence[BaseMessage], *, is_done: bool = False) -> str:
        if not messages:
            return ""
        session = str(get_config()["configurable"].get("thread_id") or messages[0].id)
        try:
            told = [
                self._memory.observe({"session": session, **fields}).context
                for fields in _events(messages, is_done)
            ]
            if is_done:
                self._memory.reflect()
        except (OldhandError, OSError, sqlite3.Error) as error:
            _log.warning("going on without memory: %s", error)
            return ""
        return "\n".join(filter(None, told))


def _events(messages: Sequence[BaseMessage], is_done: bool) -> Iterator[_Fields]:
    """From the model's last answer on. Ids make an event that is seen again count once."""
    # A history that was summarised or trimmed begins with another message.
    yield {"kind": "session_start", "id": messages[0].id}
    answers = [at for at, message in enumerate(messages) if isinstance(message, AIMessage)]
    calls: dict[str | None, _Fields] = {}
    for message in messages[answers[-1] if answers else 0 :]:
        if isinstance(message, AIMessage):
            if message.text:
                yield {"kind": "message", "text": message.text, "id": message.id}
            for call in message.tool_calls:
                calls[call["id"]] = _tool(call["name"], call["args"])
                yield {"kind": "tool_call", **calls[call["id"]], "id": f"{message.id} {call['id']}"}
        elif isinstance(message, ToolMessage):
            artifact = message.artifact if isinstance(message.artifact, Mapping) else {}
            yield {
                "kind": "tool_failure" if message.status == "error" else "tool_result",
                **calls.get(message.tool_call_id, {"tool": message.name}),
                "output": message.text,
                "exit_code": code if isinstance(code := artifact.get("exit_code"), int) else None,
                "id": message.id,
            }
        elif isinstance(message, HumanMessage):
            is_summary = "lc_source" in message.additional_kwargs
            if message.name != _OURS and not is_summary:
                yield {"kind": "task", "text": message.text, "id": message.id}
    if is_done:
        yield {"kind": "task_done", "id": messages[-1].id}


def _tool(name: str, arguments: Mapping[str, Any]) -> _Fields:
    files = [arguments[key] for key in _FILE_ARGUMENTS if isinstance(arguments.get(key), str)]
    key = next((key for key in _COMMAND_ARGUMENTS if arguments.get(key)), None)
    if key and not files:
        command = arguments[key]
        is_several = key == "commands" and isinstance(command, list)
        return {"tool": "shell", "command": "; ".join(map(str, command)) if is_several else command}
    # An editor tool says what it does in its name, or in an argument such as `command="create"`.
    action = str(arguments[key]) if key else name
    edits = files and any(verb in action.lower() for verb in _EDITING)
    return {"tool": "edit" if edits else "read" if files else name, "files": files}
