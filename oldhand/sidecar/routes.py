"""The public HTTP routes, for agents that are not one of the clients."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

from fastapi import FastAPI, HTTPException, Query, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel

from oldhand.errors import OldhandError
from oldhand.harnesses import stream
from oldhand.models.event import Event
from oldhand.models.memory import MemoryType
from oldhand.service import Depth, Service
from oldhand.settings import Settings
from oldhand.sidecar.dispatcher import STORE_FAULTS, Dispatcher
from oldhand.store.disk import is_folder

Project = Annotated[
    str,
    Query(description="The full path of a folder in the project. Default: the event's `cwd`."),
]


class Injected(BaseModel):
    name: str
    type: MemoryType
    file: Path | None


class Injection(BaseModel):
    session: str
    memories: list[Injected]
    context: str
    """The exact text to add to the agent's next model request; usually empty."""
    hold: bool
    """Refuse this tool call, or send the agent back at its stop, with `context` as the reason."""
    checks: list[str] = []
    """The memories whose rules the event broke."""


class Found(BaseModel):
    name: str
    type: MemoryType
    description: str
    body: str
    score: float


def build(
    dispatcher: Dispatcher, settings: Settings, chosen: str, default: str, token: str | None
) -> FastAPI:
    """`chosen` outranks the project that a request names; `default` serves if it names none."""
    app = FastAPI(title="oldhand", version=version("oldhand"), docs_url=None, redoc_url=None)
    event_body = {"content": {"application/json": {"schema": Event.model_json_schema()}}}

    @app.post("/v1/events", openapi_extra={"requestBody": {"required": True, **event_body}})
    async def observe(request: Request, project: Project = "") -> Injection:
        """Record one event, and get what to inject. Reflection follows in the background."""
        try:
            event = stream.parse_line(await _text_of(request))
            folders = (chosen or _checked(project), event.cwd, default)
            thread = dispatcher.thread_for(event.session, folders, settings)
        except OldhandError as error:
            raise HTTPException(422, str(error)) from None
        injection = await asyncio.wrap_future(dispatcher.observe(thread, event))
        return Injection.model_validate(injection, from_attributes=True)

    @app.get("/v1/recall")
    async def recall(
        query: str,
        project: Project = "",
        k: Annotated[int, Query(ge=1, le=1_000)] = 5,
        depth: Depth = "shallow",
    ) -> list[Found]:
        """Search by hand, best match first."""

        def find(service: Service) -> list[Found]:
            service.store.glance()
            hits = service.search(query, k, depth)
            return [Found(**hit.memory.model_dump(), score=round(hit.score, 4)) for hit in hits]

        folder = chosen or _checked(project) or default
        if not folder:
            raise HTTPException(422, "`project` is required")
        return await asyncio.wrap_future(dispatcher.thread_at(Path(folder), settings).submit(find))

    for fault in STORE_FAULTS:
        app.add_exception_handler(fault, lambda _, error: JSONResponse({"detail": str(error)}, 503))
    if token is not None:
        _require(app, token)
    return app


def _require(app: FastAPI, token: str) -> None:
    @app.middleware("http")
    async def check(
        request: Request, proceed: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and secrets.compare_digest(given.encode(), token.encode()):
            return await proceed(request)
        refusal = {"detail": "send the token as `Authorization: Bearer TOKEN`"}
        return JSONResponse(refusal, 401, {"WWW-Authenticate": "Bearer"})

    description = app.openapi()
    description["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    description["security"] = [{"token": []}]


def _checked(project: str) -> str:
    if project and not is_folder(project):
        raise HTTPException(422, f"`project` must be the full path of a folder, not {project!r}")
    return project


async def _text_of(request: Request) -> str:
    body = bytearray()
    async for part in request.stream():
        body += part
        if len(body) > stream.MAX_LINE_CHARACTERS:
            raise HTTPException(413, f"an event is limited to {stream.MAX_LINE_CHARACTERS:,} bytes")
    return body.decode("utf-8-sig", errors="surrogateescape")
