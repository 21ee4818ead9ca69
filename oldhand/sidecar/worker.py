"""Reflect as DBOS jobs, on the projects that the sidecar names on standard input.

For each it answers with the time at which to ask again. It ends the moment the sidecar does.
"""

import contextlib
import json
import logging
import os
import queue
import sys
import threading
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from oldhand import telemetry
from oldhand.engine import Engine
from oldhand.errors import OldhandError
from oldhand.evolve import propose_rules
from oldhand.settings import Settings
from oldhand.store.journal import MAX_ATTEMPTS, Unread

_JOBS_VERSION = "1"
"""DBOS resumes only the jobs of its own version. Raise it when their steps change."""
_KEEP_JOBS = timedelta(days=7)
_NICENESS = 10

_log = logging.getLogger("oldhand.worker")


class Jobs:
    def __init__(self, home: Path) -> None:
        from dbos import DBOS

        self._home = home
        self._open: Engine | None = None
        self._variables = dict(os.environ)
        self._turn = threading.Lock()  # DBOS resumes interrupted jobs on threads of its own
        step = DBOS.step(name="reflect_on_session")(lambda *job: self._reflect(*job))
        self._job = DBOS.workflow(name="reflect", max_recovery_attempts=MAX_ATTEMPTS)(
            lambda *job: step(*job)
        )
        try:
            self._launch()
        except Exception as error:  # the journals say what is due, so nothing is lost
            _log.warning("the jobs' database is damaged and is started anew (%r)", error)
            DBOS.destroy()
            for file in home.glob("jobs.sqlite*"):
                file.unlink()
            self._launch()

    def run(self, request: str) -> float | None:
        from dbos import SetWorkflowID

        asked, began = json.loads(request), time.time()
        with self._turn:
            # A job's arguments are stored, and these may hold a key.
            root, self._variables = asked["root"], asked["variables"]
            engine = self._engine(root)
            due, sessions = set(engine.due()), _unread(engine)
        idle = engine.settings.idle_seconds
        for session in (session for session in sessions if session.name in due):
            may_go_on = session.last_kind == "task_done" and time.time() < session.last_seen + idle
            # Reading is idempotent, and the same session may be due for a model again and again.
            with SetWorkflowID(f"{session.name}/{session.events}/{time.time_ns()}"):
                self._job(root, session.name, may_go_on)
        with self._turn:
            engine = self._engine(root)
            if due:
                propose_rules(engine)
            engine.store.catch_up()
            if engine.relay:
                with contextlib.suppress(OldhandError):  # the sidecar tries too, and logs it
                    engine.relay.flush(finished=())
            left = _unread(engine)
        # One that waits only for a model that is away is tried again with the next.
        left = [s for s in left if not s.only_for_model or s.last_seen + idle > began]
        alarms = ((time.time() if s.attempts else s.last_seen) + idle for s in left)
        return min(alarms, default=None)

    def _reflect(self, root: str, session: str, may_go_on: bool) -> None:
        with self._turn:
            engine = self._engine(root)
            if any(unread.name == session for unread in _unread(engine)):
                engine.reflect([session], may_go_on=may_go_on)

    def _engine(self, root: str) -> Engine:
        settings = Settings.from_environment(self._home, self._variables)
        if self._open and (self._open.store.project.root, self._open.settings) != (
            Path(root),
            settings,
        ):
            self._open.close()
            self._open = None
        self._open = self._open or Engine(Path(root), settings, waits=True)
        self._open.settings = settings
        return self._open

    def _launch(self) -> None:
        from dbos import DBOS

        DBOS(
            config={
                "name": "oldhand",
                "system_database_url": "sqlite:///jobs.sqlite",
                "application_version": _JOBS_VERSION,
                "executor_id": "sidecar",
                "enable_otlp": False,
                "log_level": "ERROR",
            }
        )
        DBOS.launch()
        old = DBOS.list_workflows(end_time=(datetime.now(UTC) - _KEEP_JOBS).isoformat(), limit=500)
        for job in old:
            DBOS.delete_workflow(job.workflow_id)


def _unread(engine: Engine) -> list[Unread]:
    unread = engine.store.journal.unread(by_model=engine.settings.model is not None)
    return [session for session in unread if session.attempts < MAX_ATTEMPTS]


def main() -> None:
    requests: queue.SimpleQueue[str] = queue.SimpleQueue()

    def listen() -> None:
        for line in sys.stdin:
            requests.put(line)
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever a library prints goes to the log
    with contextlib.suppress(OSError):
        os.nice(_NICENESS)
    logging.basicConfig(format="%(asctime)s worker: %(message)s")
    telemetry.switch_off()
    for name in [name for name in os.environ if name.startswith("DBOS")]:
        del os.environ[name]  # meant for the user's own application
    home = Path(sys.argv[1])
    os.chdir(home)
    jobs = Jobs(home)
    while request := requests.get():
        try:
            again = jobs.run(request)
        except Exception as error:
            _log.warning("cannot reflect on %s: %s", json.loads(request)["root"], error)
            again = None
        print(json.dumps(again), file=answers, flush=True)


if __name__ == "__main__":
    main()
