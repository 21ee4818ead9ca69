"""An MCP server, for agents that can be told to search and to remember."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from langchain_core.tools import BaseTool
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from oldhand.engine import Engine
from oldhand.errors import OldhandError
from oldhand.settings import Settings
from oldhand.store.store import Store
from oldhand.tools import curate, recall, toolbox

_READ_ONLY = ToolAnnotations(read_only_hint=True)


def serve(directory: Path) -> None:
    with closing(Engine(directory, Settings.from_environment())) as engine:
        _build(engine.store).run()


def _build(store: Store) -> MCPServer:
    server = MCPServer(
        "oldhand",
        version=version("oldhand"),
        instructions=f"Notes from earlier sessions; they may be wrong.\n{recall.overview(store)}",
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

    def offer(tool: BaseTool) -> None:
        def search(query: str = "", limit: toolbox.Limit = 5) -> str:
            with turn():
                return toolbox.call(tool, query, limit)[0]

        server.add_tool(search, tool.name, description=tool.description, annotations=_READ_ONLY)

    for tool in toolbox.recall_tools(store).values():
        offer(tool)

    @server.tool()
    def remember(
        text: str,
        type: Literal["user", "feedback", "project", "reference", "lesson", "skill"] = "project",
    ) -> str:
        """Save something that later sessions will need and cannot read in the code. Say why."""
        with turn():
            return f"Remembered as {curate.remember(store, text, type).name}."

    return server
