"""Reflect on the projects that the sidecar names on standard input.

For each it answers with the time at which to ask again. It ends the moment the sidecar does, and
keeps no record of its own: the journals say what is still due.
"""

import contextlib
import json
import logging
import os
import queue
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from oldhand.errors import OldhandError
from oldhand.service import Service
from oldhand.settings import Settings
from oldhand.store.index import telemetry
from oldhand.store.journal.events import MAX_ATTEMPTS, Unread
from oldhand.store.project import folder_named

_NICENESS = 10

_log = logging.getLogger("oldhand.worker")


class Worker:
    def __init__(self, home: Path) -> None:
        self._home = home
        self._open: Service | None = None

    def run(self, root: str, variables: Mapping[str, str], at_once: Sequence[str]) -> float | None:
        """The sessions named `at_once` are read to their last event, even if they go on."""
        began, service = time.time(), self._service(root, variables)
        idle, wanted = service.settings.idle_seconds, {*service.due(), *at_once}
        due = [session for session in _unread(service) if session.name in wanted]
        going_on = [s.name for s in due if s.name not in at_once and _may_go_on(s, began - idle)]
        # First, since these seldom wait for the model.
        if going_on:
            service.reflect(going_on, may_go_on=True)
        if whole := [session.name for session in due if session.name not in going_on]:
            service.reflect(whole)
        if due:
            service.propose_rules()
        else:
            service.store.eraser.expire(service.settings.retention_days)
        service.store.catch_up()
        service.renew_ready_notes()
        if link := service.link:
            with contextlib.suppress(OldhandError):  # the sidecar tries too, and logs it
                link.relay.flush(finished=())
        # One that waits only for a model that is away is tried again with the next.
        left = [s for s in _unread(service) if not s.only_for_model or s.last_seen + idle > began]
        alarms = ((time.time() if s.attempts else s.last_seen) + idle for s in left)
        return min(alarms, default=None)

    def close(self) -> None:
        service, self._open = self._open, None
        if service:
            service.close()

    def _service(self, folder: str, variables: Mapping[str, str]) -> Service:
        root = folder_named(folder, self._home) or Path(folder)
        settings = Settings.from_environment(self._home, variables)
        old = self._open
        if old and ((old.project.root, old.settings) != (root, settings) or old.is_outdated()):
            self.close()
        self._open = self._open or Service(root, settings, waits=True)
        self._open.settings = settings  # equal settings may differ in their model
        return self._open


def _may_go_on(session: Unread, idle_since: float) -> bool:
    is_over = session.is_past or session.last_kind == "session_end"
    return not is_over and session.last_seen >= idle_since


def _unread(service: Service) -> list[Unread]:
    unread = service.store.journal.unread(by_model=service.settings.model is not None)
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
    home = Path(sys.argv[1])
    os.chdir(home)
    with contextlib.suppress(OSError):
        for file in home.glob("jobs.sqlite*"):  # an earlier release's queue
            file.unlink()
    worker = Worker(home)
    while request := requests.get():
        try:
            again = worker.run(**json.loads(request))
        except Exception as error:
            _log.warning("cannot reflect on %s: %s", json.loads(request)["root"], error)
            again = None
        print(json.dumps(again), file=answers, flush=True)


if __name__ == "__main__":
    main()
