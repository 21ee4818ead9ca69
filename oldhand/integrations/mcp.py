"""An MCP server, for agents that can be told to search and to remember."""

import logging
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Literal, get_args

from langchain_core.tools import BaseTool
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from oldhand.errors import OldhandError
from oldhand.service import Service
from oldhand.settings import Settings
from oldhand.tools import recall, toolbox

_READ_ONLY = ToolAnnotations(read_only_hint=True)


def serve(directory: Path) -> None:
    logging.getLogger("httpx").setLevel(logging.WARNING)  # the SDK turns on every library's INFO
    with Service(directory, Settings.from_environment()) as service:
        _build(service).run()


def _build(service: Service) -> MCPServer:
    store = service.store
    overview = "The team's server holds them." if service.link else recall.overview(store)
    server = MCPServer(
        "oldhand",
        version=version("oldhand"),
        instructions=f"Notes from earlier sessions; they may be wrong.\n{overview}",
    )
    lock = threading.Lock()

    @contextmanager
    def turn() -> Iterator[None]:
        try:
            with lock:
                store.glance()
                yield
        except (OldhandError, OSError, sqlite3.Error) as error:
            raise ToolError(str(error)) from None

    def offer(depth: recall.Depth, tool: BaseTool) -> None:
        def search(query: str = "", limit: toolbox.Limit = 5) -> str:
            with turn():
                return service.use_tool(depth, query, limit)

        server.add_tool(search, tool.name, description=tool.description, annotations=_READ_ONLY)

    tools = toolbox.recall_tools(store)
    for depth in get_args(recall.Depth):
        offer(depth, tools[depth])

    @server.tool()
    def remember(
        text: str,
        type: Literal["user", "feedback", "project", "reference", "lesson", "skill"] = "project",
    ) -> str:
        """Save something that later sessions will need and cannot read in the code. Say why."""
        with turn():
            return f"Remembered as {service.remember(text, type).name}."

    return server
