"""`oldhand worker`: reflect on the sessions in the queue.

DBOS does the queueing and the scheduling. What we add is a heartbeat, by which the sweep knows
whose jobs to have it resume.
"""

import logging
import secrets
import signal
import socket
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from dbos import DBOS

from oldhand.engine.rule_proposals import propose_rules
from oldhand.engine.upgrade.runner import is_behind
from oldhand.errors import OldhandError
from oldhand.store.journal.events import MAX_ATTEMPTS, Journal
from oldhand.team.server import schema
from oldhand.team.server.node import Node
from oldhand.team.server.postgres import DatabaseAway
from oldhand.team.server.queue import APPLICATION, DEAD_SECONDS, JOB, QUEUE, VERSION, lane_of

_BEAT_SECONDS = 3
_POLL_SECONDS = 0.2
_SETTLED_SECONDS = 5
"""A turn that has just ended is often followed by the session's end."""
_KEEP_JOBS = timedelta(days=1)
_GRACE_SECONDS = 8
_SCHEDULES = {"sweep": "*/10 * * * * *", "sweep_all": "*/10 * * * *", "look_after": "17 3 * * *"}

_log = logging.getLogger(__name__)


class Worker:
    def __init__(self, node: Node) -> None:
        self._node, self._shared = node, node.postgres.shared
        self.id = f"{socket.gethostname()}-{secrets.token_hex(4)}"

    def run(self, concurrency: int) -> None:
        """Until it is told to stop."""
        leave = threading.Event()
        for ending in (signal.SIGTERM, signal.SIGINT):
            signal.signal(ending, lambda *_: leave.set())
        self._beat()
        self._launch(concurrency)
        _log.info("worker %s takes %d sessions at a time", self.id, concurrency)
        while not leave.wait(_BEAT_SECONDS):
            with suppress(DatabaseAway):
                self._beat()
        DBOS.destroy(workflow_completion_timeout_sec=_GRACE_SECONDS)
        with suppress(DatabaseAway):
            self._shared.execute("DELETE FROM workers WHERE id = ?", (self.id,))

    def reflect(self, project: str, session: str) -> None:
        settings = self._node.settings
        with self._node.projects.turn(project, "jobs") as (engine, store):
            unread = store.journal.unread(by_model=settings.model is not None, only=[session])
            if not unread or unread[0].attempts >= MAX_ATTEMPTS:
                return
            is_fresh = time.time() < unread[0].last_seen + settings.idle_seconds
            store.glance()
            engine.reflect([session], may_go_on=is_fresh and unread[0].last_kind == "task_done")
            while store.index.upkeep():  # or a replica would embed it, while an agent waits
                pass

    def sweep(self, *, for_model: bool = False) -> None:
        """Queue what is due and has no job. A model that was away is tried less often."""
        self._resume_orphans()
        node, now = self._node, time.time()
        busy, by_model = node.queue.busy_lanes(), for_model and node.settings.model is not None
        for project in schema.project_names(node.postgres):
            for due in Journal(schema.of_project(node.postgres, project)).unread(by_model=by_model):
                quiet = _SETTLED_SECONDS if due.has_ended else node.settings.idle_seconds
                is_ready = due.last_seen < now - quiet and due.attempts < MAX_ATTEMPTS
                if is_ready and lane_of(project, due.name) not in busy:
                    node.queue.add(project, due.name, f"at-{now:.0f}")

    def sweep_all(self) -> None:
        self.sweep(for_model=True)
        self.upgrade()
        before = (datetime.now(UTC) - _KEEP_JOBS).isoformat()
        while old := DBOS.list_workflows(
            end_time=before, status=["SUCCESS", "ERROR"], limit=1_000, load_input=False
        ):
            DBOS.delete_workflows([job.workflow_id for job in old])

    def upgrade(self) -> None:
        """The slow steps, for which no replica has time."""
        for project in schema.project_names(self._node.postgres):
            try:
                if is_behind(schema.open_project(self._node.postgres, project)):
                    with self._node.projects.turn(project, "upgrade") as (engine, _):
                        engine.upgrade(slowly=True)
            except OldhandError as error:
                _log.warning("cannot upgrade %s: %s", project, error)

    def look_after(self) -> None:
        """Check each whole store, apply the retention time, and propose changes to the rules."""
        self._shared.execute("DELETE FROM workers WHERE seen < now() - interval '1 day'")
        for project in schema.project_names(self._node.postgres):
            try:
                with self._node.projects.turn(project, "jobs") as (engine, store):
                    engine.reflect([], check_store=True)
                    propose_rules(engine)
                    store.sweep_vectors()
            except OldhandError as error:
                _log.warning("cannot look after %s: %s", project, error)

    def _resume_orphans(self) -> None:
        # After a restart of Postgres every heartbeat is late.
        query = "SELECT now() - pg_postmaster_start_time() > make_interval(secs => ?)"
        if not self._shared.execute(query, (DEAD_SECONDS,)).fetchone()[0]:
            return
        jobs = DBOS.list_workflows(status="PENDING", app_version=VERSION, load_input=False)
        alive = self._node.queue.live_workers()
        for job in (job for job in jobs if job.executor_id not in alive):
            _log.warning("worker %s is gone; its job %s goes on", job.executor_id, job.workflow_id)
            DBOS.resume_workflow(
                job.workflow_id,
                queue_name=QUEUE if job.name == JOB else None,
                queue_partition_key=job.queue_partition_key,
            )

    def _beat(self) -> None:
        self._shared.execute(
            "INSERT INTO workers VALUES (?, now()) ON CONFLICT (id) DO UPDATE SET seen = now()",
            (self.id,),
        )

    def _launch(self, concurrency: int) -> None:
        DBOS(
            config={
                "name": APPLICATION,
                "system_database_url": self._node.addresses.database,
                "sys_db_pool_size": 4,
                "application_version": VERSION,
                "executor_id": self.id,
                "enable_otlp": False,
                "log_level": "ERROR",
            }
        )
        # A session's own failure is counted in the journal, so what is retried here is an outage.
        step = DBOS.step(name="reflect", retries_allowed=True, max_attempts=7)(
            lambda project, session: self.reflect(project, session)
        )
        DBOS.workflow(name=JOB)(lambda project, session: step(project, session))
        scheduled = {name: self._scheduled(name) for name in _SCHEDULES}
        DBOS.launch()
        DBOS.register_queue(
            QUEUE,
            worker_concurrency=concurrency,
            partition_concurrency=1,
            polling_interval_sec=_POLL_SECONDS,
        )
        DBOS.apply_schedules(
            [
                {"schedule_name": name, "workflow_fn": scheduled[name], "schedule": when}
                for name, when in _SCHEDULES.items()
            ]
        )

    def _scheduled(self, name: str) -> Any:
        step = DBOS.step(name=name)(lambda: getattr(self, name)())
        return DBOS.workflow(name=name)(lambda _when, _context: step())
