"""An MCP server, for agents that can be told to search and to remember."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Literal

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import BaseModel, Field

from oldhand.engine import Engine
from oldhand.errors import OldhandError
from oldhand.models.memory import Memory
from oldhand.settings import Settings
from oldhand.store.store import Store
from oldhand.tools import curate, recall

_Limit = Annotated[int, Field(ge=1, le=50)]
_READ_ONLY = ToolAnnotations(read_only_hint=True)


class Note(BaseModel):
    name: str
    type: str
    description: str
    body: str


def serve(directory: Path) -> None:
    with closing(Engine(directory, Settings.from_environment())) as engine:
        _build(engine.store).run()


def _build(store: Store) -> MCPServer:
    server = MCPServer(
        "oldhand",
        version=version("oldhand"),
        instructions="Notes from earlier sessions in this project. They may be wrong.",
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

    @server.tool(annotations=_READ_ONLY)
    def recall_direct(title: str, limit: _Limit = 3) -> list[Note]:
        """Fetch a memory whose name or description you know."""
        with turn():
            return [_note(hit.memory) for hit in recall.direct(store, title, limit)]

    @server.tool(annotations=_READ_ONLY)
    def recall_shallow(query: str, limit: _Limit = 3) -> list[Note]:
        """Search lessons, conventions and past tasks by words and meaning, best match first."""
        with turn():
            return [_note(hit.memory) for hit in recall.shallow(store, query, limit)]

    @server.tool()
    def remember(
        text: str,
        type: Literal["user", "feedback", "project", "reference", "lesson", "skill"] = "project",
    ) -> Note:
        """Save something that later sessions will need and cannot read in the code. Say why."""
        with turn():
            return _note(curate.remember(store, text, type))

    return server


def _note(memory: Memory) -> Note:
    return Note.model_validate(memory, from_attributes=True)
