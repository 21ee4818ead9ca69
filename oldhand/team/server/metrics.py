"""Health, and figures for Prometheus. Counters are one replica's; gauges are the whole fleet's."""

import httpx
from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)

from oldhand.store.journal.events import MAX_ATTEMPTS, Journal
from oldhand.team.server import schema, vectors
from oldhand.team.server.node import Node


class Metrics:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._registry = kept = CollectorRegistry()
        ProcessCollector(registry=kept)

        def named(name: str, about: str, *labels: str) -> tuple[str, str, tuple[str, ...]]:
            return f"oldhand_{name}", about, labels

        self.requests = Counter(*named("requests", "Answered", "route", "status"), registry=kept)
        self.seconds = Histogram(*named("request_seconds", "To answer", "route"), registry=kept)
        self.events = Counter(*named("events", "Received", "project"), registry=kept)
        self.notes = Counter(*named("notes", "Sent to agents", "project"), registry=kept)
        self._workers = Gauge(*named("workers", "With a heartbeat"), registry=kept)
        self._queued = Gauge(*named("queued_sessions", "Waiting or running"), registry=kept)
        self._chroma = Gauge(*named("chroma_up", "1 if it answers"), registry=kept)
        self._failed = Gauge(*named("failed_sessions", "Given up", "project"), registry=kept)

    def health(self) -> dict[str, object]:
        """A replica that reaches Postgres can serve: the rest only make it less good."""
        workers, chroma = len(self._node.queue.live_workers()), self._chroma_state()
        status = "ok" if workers and chroma != "away" else "degraded"
        return {"status": status, "chroma": chroma, "workers": workers}

    def text(self) -> bytes:
        node = self._node
        self._workers.set(len(node.queue.live_workers()))
        self._queued.set(len(node.queue.busy_lanes()))
        self._chroma.set(self._chroma_state() == "ok")
        for project in schema.project_names(node.postgres):
            unread = Journal(schema.of_project(node.postgres, project)).unread(by_model=True)
            self._failed.labels(project).set(sum(s.attempts >= MAX_ATTEMPTS for s in unread))
        return generate_latest(self._registry)

    def _chroma_state(self) -> str:
        if not self._node.has_embeddings:
            return "unused"
        try:
            vectors.beat(self._node.addresses.chroma)
        except httpx.HTTPError:
            return "away"
        return "ok"
