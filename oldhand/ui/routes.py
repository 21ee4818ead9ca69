"""What the page may ask for. These routes are private to it, and may change with it."""

import json
import sqlite3
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from fastapi import Body, Depends, FastAPI, HTTPException, Query, Response

from oldhand.engine import operations
from oldhand.engine.stats.report import MAX_DAYS
from oldhand.errors import OldhandError
from oldhand.service import Service
from oldhand.ui import views
from oldhand.ui.projects import Projects, id_of

_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}

Number = Annotated[int, Query(ge=0, le=2**53)]
Days = Annotated[int, Query(ge=0, le=MAX_DAYS)]
Field = Annotated[str, Body()]
Answer = Callable[[Callable[[Service], object]], Response]


def build(projects: Projects) -> FastAPI:
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    static = Path(__file__).with_name("static")
    files = {file.name: file for file in static.iterdir() if file.suffix in _MEDIA_TYPES}

    def answering(project: str = "") -> Answer:
        def answer(work: Callable[[Service], object]) -> Response:
            try:
                with projects.opened(project) as service:
                    # Escaped to ASCII, since a file's name need not be valid Unicode.
                    return Response(json.dumps(work(service)), media_type="application/json")
            except OldhandError as error:
                raise HTTPException(409, str(error)) from None
            except (OSError, sqlite3.Error) as error:
                raise HTTPException(503, f"cannot use the store: {error}") from None

        return answer

    chosen: Answer = Depends(answering)

    @app.get("/api/projects")
    def list_projects() -> Response:
        return Response(json.dumps(projects.listing()), media_type="application/json")

    @app.get("/api/project")
    def project(answer: Answer = chosen) -> Response:
        return answer(_about)

    @app.get("/api/memories")
    def list_memories(
        query: str = "", topic: str = "", limit: Number = 100, answer: Answer = chosen
    ) -> Response:
        return answer(lambda s: _memories(s, s.fit_to_send(query), topic, limit))

    @app.get("/api/topics")
    def list_topics(topic: str = "", answer: Answer = chosen) -> Response:
        return answer(lambda s: s.ask(views.page_topics, topic))

    @app.get("/api/memory")
    def show_memory(ref: str, answer: Answer = chosen) -> Response:
        def shown(s: Service) -> object:
            is_own = _is_own(s, ref)
            return {**s.ask_for(is_own, views.page_memory, ref), "is_apart": is_own}

        return answer(shown)

    @app.post("/api/memory/save")
    def save_memory(ref: Field, version: Field, text: Field, answer: Answer = chosen) -> Response:
        return answer(
            lambda s: s.ask_for(_is_own(s, ref), views.page_save, ref, version, s.fit_to_send(text))
        )

    @app.post("/api/memory/retire")
    def retire_memory(ref: Field, version: Field, answer: Answer = chosen) -> Response:
        return answer(lambda s: s.ask_for(_is_own(s, ref), views.page_retire, ref, version))

    @app.get("/api/sessions")
    def list_sessions(limit: Number = 50, query: str = "", answer: Answer = chosen) -> Response:
        return answer(lambda s: s.ask(views.page_sessions, limit, s.fit_to_send(query)))

    @app.get("/api/timeline")
    def show_timeline(
        name: str, start: Number = 0, injections: bool = False, answer: Answer = chosen
    ) -> Response:
        return answer(lambda s: s.ask(views.page_timeline, name, start, injections))

    @app.get("/api/event")
    def show_event(name: str, number: Number, answer: Answer = chosen) -> Response:
        return answer(lambda s: s.ask(views.page_event, name, number))

    @app.get("/api/review")
    def list_changes(limit: Number = 20, answer: Answer = chosen) -> Response:
        return answer(lambda s: s.ask(views.page_review, limit))

    @app.get("/api/review/stamp")
    def review_stamp(answer: Answer = chosen) -> Response:
        return answer(lambda s: s.ask(views.page_review_stamp))

    @app.get("/api/run")
    def show_run(number: Number, answer: Answer = chosen) -> Response:
        return answer(lambda s: s.ask(views.page_run, number))

    @app.post("/api/accept")
    def accept(number: Number, answer: Answer = chosen) -> Response:
        return answer(lambda s: s.decide(number, accepts=True).id)

    @app.post("/api/reject")
    def reject(number: Number, answer: Answer = chosen) -> Response:
        return answer(lambda s: s.decide(number, accepts=False).id)

    @app.post("/api/undo")
    def undo(number: Number, apart: bool = False, answer: Answer = chosen) -> Response:
        return answer(lambda s: s.ask_for(apart, operations.undo, number).id)

    @app.get("/api/stats")
    def stats(days: Days = 0, answer: Answer = chosen) -> Response:
        return answer(lambda s: asdict(s.figures(days or None)))

    @app.get("/{name:path}")
    def static_file(name: str) -> Response:
        if (file := files.get(name or "index.html")) is None:
            raise HTTPException(404)
        return Response(file.read_bytes(), media_type=_MEDIA_TYPES[file.suffix])

    return app


def _about(service: Service) -> dict[str, object]:
    project, proposals = service.project, service.ask(views.page_open_proposals)
    return {"id": id_of(project), "name": project.root.name, "proposals": proposals}


def _memories(service: Service, query: str, topic: str, limit: int) -> dict[str, object]:
    """On a connected project, this machine's own come before the server's."""
    found = list(service.ask_each(views.page_memories, query, topic, limit))
    return {
        "total": sum(each["total"] for each in found),
        "memories": [memory for each in found for memory in each["memories"]][:limit],
        "unreadable": [problem for each in found for problem in each["unreadable"]],
    }


def _is_own(service: Service, ref: str) -> bool:
    """Whether the project is connected, and the memory is on this machine only."""
    store = service.store
    is_here = ref in store.index.catalog.by_key
    return bool(service.link) and is_here and ref not in store.kept_elsewhere
