"""The replica's routes. Each passes `admit`, before its body is read."""

import functools
import logging
import re
import time
from collections.abc import Awaitable, Callable

from fastapi import FastAPI, HTTPException, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import ValidationError
from pydantic_core import to_json
from sqlalchemy.exc import SQLAlchemyError
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from oldhand.engine.registry import OPERATIONS
from oldhand.errors import OldhandError
from oldhand.team.server.node import Node
from oldhand.team.server.requests import Requests
from oldhand.team.server.tokens import Grant, Tokens
from oldhand.team.wire import MAX_REQUEST_BYTES, PREFIX

_JSON = "application/json"

_log = logging.getLogger(__name__)

Work = Callable[[str, Grant, bytes], bytes]


def build(node: Node) -> FastAPI:
    app, requests = FastAPI(openapi_url=None, redirect_slashes=False), Requests(node)
    tokens, metrics = Tokens(node.postgres), requests.metrics
    scratch = re.compile(re.escape(str(node.projects.scratch)).encode() + rb"/[\w-]+/")

    def admit(request: Request, writes: bool) -> Grant:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        grant = tokens.admit(token.strip()) if scheme.lower() == "bearer" else None
        if grant is None:
            cause = "the token is missing, unknown or revoked"
            raise HTTPException(401, cause, {"WWW-Authenticate": "Bearer"})
        if grant.project != request.path_params.get("project"):
            wanted = "this project's" if request.path_params else "a monitor's"
            raise HTTPException(403, f"the token is not {wanted}")
        if writes and grant.access != "write":
            raise HTTPException(403, "the token may only read")
        if grant.wait:
            cause = "the token has made too many requests this minute"
            raise HTTPException(429, cause, {"Retry-After": str(grant.wait)})
        return grant

    def add(path: str, work: Work, *, writes: bool = False, media_type: str = _JSON) -> None:
        name = path.removeprefix(f"{PREFIX}/{{project}}").strip("/")

        async def answer(request: Request) -> bytes:
            grant = await run_in_threadpool(admit, request, writes)
            body = await _body_of(request)
            return await run_in_threadpool(work, grant.project or "", grant, body)

        async def route(request: Request) -> Response:
            began = time.monotonic()
            status, content, headers = await _outcome(answer(request))
            metrics.requests.labels(name, status).inc()
            metrics.seconds.labels(name).observe(time.monotonic() - began)
            # Diffs and messages name files, and our copy's place is no use to anyone.
            content = scratch.sub(b"server:", content)
            return Response(content, status, headers, media_type if status == 200 else _JSON)

        app.add_route(path, route, ["POST" if path.startswith(PREFIX) else "GET"])

    add("/health", lambda *_: to_json(metrics.health()))
    add("/metrics", lambda *_: metrics.text(), media_type=CONTENT_TYPE_LATEST)
    add(f"{PREFIX}/{{project}}/events", requests.events)
    add(f"{PREFIX}/{{project}}/reflection", requests.reflection)
    for name, operation in OPERATIONS.items():
        work = functools.partial(requests.operate, operation)
        add(f"{PREFIX}/{{project}}/operations/{name}", work, writes=operation.writes)
    return app


async def _outcome(answer: Awaitable[bytes]) -> tuple[int, bytes, dict[str, str]]:
    headers: dict[str, str] = {}
    try:
        return 200, await answer, headers
    except HTTPException as refusal:
        status, cause, headers = refusal.status_code, refusal.detail, dict(refusal.headers or {})
    except ValidationError as invalid:
        error = invalid.errors()[0]
        status, cause = 422, f"`{'.'.join(map(str, error['loc'])) or 'body'}`: {error['msg']}"
    except OldhandError as error:
        status, cause = 409, str(error)
    except ClientDisconnect:
        status, cause = 400, "the request was cut short"
    except (OSError, SQLAlchemyError) as error:
        _log.warning("%s", str(error).partition("\n")[0])
        status, cause = 503, "the server cannot use its database or its disk just now"
    return status, to_json({"detail": cause}), headers


async def _body_of(request: Request) -> bytes:
    too_large = HTTPException(413, f"a request is limited to {MAX_REQUEST_BYTES:,} bytes")
    if int(request.headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
        raise too_large
    body = bytearray()
    async for part in request.stream():
        body += part
        if len(body) > MAX_REQUEST_BYTES:
            raise too_large
    return bytes(body)
