"""What a replica does for a request that has been let in."""

import importlib
import logging
import time

from sqlalchemy.exc import SQLAlchemyError

from oldhand.engine.core import Engine
from oldhand.engine.registry import Operation
from oldhand.models.memory import FOR_ANOTHER_MACHINE
from oldhand.store.journal.events import MAX_ATTEMPTS, Journal
from oldhand.team.server import intake, schema
from oldhand.team.server.metrics import Metrics
from oldhand.team.server.node import Node
from oldhand.team.server.queue import lane_of
from oldhand.team.server.tokens import Grant
from oldhand.team.wire import Awaited, Batch, Progress

_WITH_OPERATIONS = (
    "oldhand.engine.operations",
    "oldhand.engine.chat",
    "oldhand.team.served",
    "oldhand.ui.views",
)
_ENDINGS = ("session_end", "task_failed")

_log = logging.getLogger(__name__)


class Requests:
    def __init__(self, node: Node) -> None:
        self.metrics = Metrics(node)
        self._node = node
        for module in _WITH_OPERATIONS:
            importlib.import_module(module)

    def events(self, project: str, grant: Grant, body: bytes) -> bytes:
        batch, teaches = Batch.model_validate_json(body), grant.access == "write"
        batch = batch if teaches else intake.as_readers(batch, grant.token)
        with self._node.projects.turn(project, "events") as (engine, store):
            asked, batch = batch.session, intake.kept_apart(batch, store)
            answer = intake.take(batch, engine, store, teaches=teaches)
        answer.session = batch.session if teaches and batch.session != asked else ""
        if teaches and batch.events[-1].kind in _ENDINGS and not batch.events[-1].is_refusal:
            try:
                self._queue_unread(project, Awaited(sessions=[batch.session]))
            except (SQLAlchemyError, OSError) as error:
                _log.warning("a session is left to the sweep: %s", str(error).partition("\n")[0])
        self.metrics.events.labels(project).inc(len(batch.events))
        self.metrics.notes.labels(project).inc(len(answer.notes))
        return answer.model_dump_json(exclude_defaults=True, context=FOR_ANOTHER_MACHINE).encode()

    def reflection(self, project: str, grant: Grant, body: bytes) -> bytes:
        awaited, queue = Awaited.model_validate_json(body), self._node.queue
        progress = Progress(can_write=grant.access == "write", workers=len(queue.live_workers()))
        if progress.can_write and (awaited.sessions or awaited.retry):
            due, progress.failed = self._queue_unread(project, awaited)
            lanes = {lane_of(project, session): session for session in awaited.sessions}
            busy = queue.busy_lanes(lanes) if lanes else ()
            progress.waiting = [name for lane, name in lanes.items() if lane in busy or name in due]
        return progress.model_dump_json().encode()

    def operate(self, operation: Operation, project: str, _: Grant, body: bytes) -> bytes:
        arguments = vars(operation.arguments.model_validate_json(body))
        with self._node.projects.turn(project, "commands") as (engine, store):
            store.glance()
            known = set(store.index.catalog.documents)
            subject = engine if operation.subject is Engine else store
            result = operation.function(subject, **arguments)
            if operation.writes:
                store.drop_vectors(known - store.index.catalog.documents.keys())
                while store.index.upkeep():
                    pass
        return operation.result.dump_json(result, context=FOR_ANOTHER_MACHINE)

    def _queue_unread(self, project: str, awaited: Awaited) -> tuple[set[str], dict[str, str]]:
        """Returns those that are due, and why the others were given up."""
        journal = Journal(schema.of_project(self._node.postgres, project))
        for session in journal.unread(by_model=True) if awaited.retry else ():
            if session.attempts >= MAX_ATTEMPTS:
                journal.clear_attempts(session.name)
                self._node.queue.add(project, session.name, f"at-{time.time():.0f}")
        due, failed = set(), {}
        for session in journal.unread(only=awaited.sessions):
            if session.attempts >= MAX_ATTEMPTS:
                failed[session.name] = session.problem or "the worker died while reading it"
            elif session.has_ended:
                due.add(session.name)
                self._node.queue.add(project, session.name, session.events)
        return due, failed
