"""An MCP server, for agents that can be told to search, and for users who steer from the chat."""

import functools
import logging
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import get_args

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from oldhand.errors import OldhandError
from oldhand.integrations.chat import ChatTools, Opener
from oldhand.models.memory import NoteType
from oldhand.service import Service
from oldhand.settings import Settings
from oldhand.tools import recall

_READ_ONLY = ToolAnnotations(read_only_hint=True)
_UNDOABLE = ToolAnnotations(destructive_hint=False, open_world_hint=False)
_FOR_THE_CHAT = "Use these tools only when the user asks about oldhand's notes, or to change them."


def serve(directory: Path, *, for_chat: bool, before_call: Callable[[], None]) -> None:
    """`for_chat` runs beside every session of a client, so it opens nothing until it is called."""
    logging.getLogger("httpx").setLevel(logging.WARNING)  # the SDK turns on every library's INFO
    lock = threading.Lock()
    with ExitStack() as stack:

        @functools.cache
        def service() -> Service:
            return stack.enter_context(Service(directory, Settings.from_environment()))

        @contextmanager
        def opened() -> Iterator[Service]:
            try:
                with lock:
                    before_call()
                    if service().is_outdated():
                        stack.close()
                        service.cache_clear()
                    service().store.glance()
                    yield service()
            except (OldhandError, OSError, sqlite3.Error) as error:
                raise ToolError(str(error)) from None

        tools = ChatTools(opened)
        server = _for_chat(tools) if for_chat else _for_agents(service(), opened)
        server.add_tool(tools.why, annotations=_READ_ONLY, structured_output=False)
        for tool in (tools.correct, tools.retire, tools.undo):
            server.add_tool(tool, annotations=_UNDOABLE, structured_output=False)
        server.run()


def _for_chat(tools: ChatTools) -> MCPServer:
    server = MCPServer("oldhand", version=version("oldhand"), instructions=_FOR_THE_CHAT)
    server.add_tool(tools.search, annotations=_READ_ONLY, structured_output=False)
    server.add_tool(tools.remember, annotations=_UNDOABLE, structured_output=False)
    return server


def _for_agents(service: Service, opened: Opener) -> MCPServer:
    from oldhand.tools import toolbox

    overview = "The team's server holds them." if service.link else recall.overview(service.store)
    server = MCPServer(
        "oldhand",
        version=version("oldhand"),
        instructions=f"Notes from earlier sessions; they may be wrong.\n{overview}",
    )

    def offer(depth: recall.Depth, name: str, description: str) -> None:
        def search(query: str = "", limit: toolbox.Limit = 5) -> str:
            with opened() as current:
                return current.use_tool(depth, query, limit)

        server.add_tool(search, name, description=description, annotations=_READ_ONLY)

    tools = toolbox.recall_tools(service.store)
    for depth in get_args(recall.Depth):
        offer(depth, tools[depth].name, tools[depth].description)

    @server.tool()
    def remember(text: str, type: NoteType = "project") -> str:
        """Save something that later sessions will need and cannot read in the code. Say why."""
        with opened() as current:
            return f"Remembered as {current.remember(text, type).name}."

    return server
