"""What the page may ask for. These routes are private to it, and may change with it."""

import json
import sqlite3
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from fastapi import Body, FastAPI, HTTPException, Query, Response

from oldhand.engine.stats.report import MAX_DAYS
from oldhand.errors import OldhandError
from oldhand.service import Service
from oldhand.ui import views

_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}

Number = Annotated[int, Query(ge=0, le=2**53)]
Field = Annotated[str, Body()]


def build(service: Service) -> FastAPI:
    app, store = FastAPI(openapi_url=None, redirect_slashes=False), service.store
    ask, leaving = service.ask, service.fit_to_send
    static = Path(__file__).with_name("static")
    files = {file.name: file for file in static.iterdir() if file.suffix in _MEDIA_TYPES}

    def answer(work: Callable[[], object]) -> Response:
        try:
            with service.turn:
                store.glance()
                # Escaped to ASCII, since a file's name need not be valid Unicode.
                return Response(json.dumps(work()), media_type="application/json")
        except OldhandError as error:
            raise HTTPException(409, str(error)) from None
        except (OSError, sqlite3.Error) as error:
            raise HTTPException(503, f"cannot use the store: {error}") from None

    @app.get("/api/project")
    def project() -> Response:
        name = store.project.root.name
        return answer(lambda: {"name": name, "proposals": ask(views.page_open_proposals)})

    @app.get("/api/memories")
    def list_memories(query: str = "", topic: str = "", limit: Number = 100) -> Response:
        return answer(lambda: ask(views.page_memories, leaving(query), topic, limit))

    @app.get("/api/topics")
    def list_topics(topic: str = "") -> Response:
        return answer(lambda: ask(views.page_topics, topic))

    @app.get("/api/memory")
    def show_memory(ref: str) -> Response:
        return answer(lambda: ask(views.page_memory, ref))

    @app.post("/api/memory/save")
    def save_memory(ref: Field, version: Field, text: Field) -> Response:
        return answer(lambda: ask(views.page_save, ref, version, leaving(text)))

    @app.post("/api/memory/retire")
    def retire_memory(ref: Field, version: Field) -> Response:
        return answer(lambda: ask(views.page_retire, ref, version))

    @app.get("/api/sessions")
    def list_sessions(limit: Number = 50) -> Response:
        return answer(lambda: ask(views.page_sessions, limit))

    @app.get("/api/timeline")
    def show_timeline(name: str, start: Number = 0, injections: bool = False) -> Response:
        return answer(lambda: ask(views.page_timeline, name, start, injections))

    @app.get("/api/event")
    def show_event(name: str, number: Number) -> Response:
        return answer(lambda: ask(views.page_event, name, number))

    @app.get("/api/review")
    def list_changes(limit: Number = 20) -> Response:
        return answer(lambda: ask(views.page_review, limit))

    @app.get("/api/run")
    def show_run(number: Number) -> Response:
        return answer(lambda: ask(views.page_run, number))

    @app.post("/api/accept")
    def accept(number: Number) -> Response:
        return answer(lambda: service.decide(number, accepts=True).id)

    @app.post("/api/reject")
    def reject(number: Number) -> Response:
        return answer(lambda: service.decide(number, accepts=False).id)

    @app.post("/api/undo")
    def undo(number: Number) -> Response:
        return answer(lambda: service.undo(number).id)

    @app.get("/api/stats")
    def stats(days: Annotated[int, Query(ge=0, le=MAX_DAYS)] = 0) -> Response:
        return answer(lambda: asdict(service.figures(days or None)))

    @app.get("/{name:path}")
    def static_file(name: str) -> Response:
        if (file := files.get(name or "index.html")) is None:
            raise HTTPException(404)
        return Response(file.read_bytes(), media_type=_MEDIA_TYPES[file.suffix])

    return app
