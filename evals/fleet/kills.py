"""Kill a worker, a replica, Postgres and Chroma while four machines send sessions."""

import json
import os
import subprocess
import threading
import time
from contextlib import suppress

import httpx
import psutil

from evals.fleet import books
from evals.fleet.mock_model import mock_model, variables_for
from evals.fleet.rig import Options, Project, Result, Rig, rig, wait_until
from evals.quality.data import Session
from oldhand.team.server.stack import Stack

_MACHINES = 4
_VICTIMS = ("worker", "replica", "postgres", "chroma")
_DOWN_SECONDS = 3


def run(options: Options) -> Result:
    sessions = options.largest_project()[: options.sessions]
    with mock_model(options.delay) as model, rig(2, 2, **variables_for(model)) as running:
        project = running.project()
        count = min(max(len(sessions) // 4, 1), _MACHINES)
        machines = [_Machine(running, project, n, sessions[n::count]) for n in range(count)]
        total, faults, killed = sum(map(len, sessions)), [], {}
        for stage, victim in enumerate(_VICTIMS, 1):
            # The machines may run a little past the moment, and no further until it has come.
            for machine in machines:
                machine.allow((stage + 1) / (len(_VICTIMS) + 2))
            share = total * (stage + 0.5) / (len(_VICTIMS) + 2)
            wait_until(lambda: sum(machine.answered for machine in machines) >= share, 600)  # noqa: B023
            name = _busy_worker(running, machines) if victim == "worker" else f"{victim}-1"
            killed[victim] = round(sum(machine.answered for machine in machines) / total, 2)
            _kill_and_restart(running.stack, name.removesuffix("-1") if stage > 2 else name)
        for machine in machines:
            machine.allow(1)
        faults += [fault for machine in machines for fault in machine.finish()]
        wait_until(lambda: books.is_settled(project.database), 700)
        faults += books.faults(project.database, sessions, ("local", "model"))
        resumed = sum(running.stack.log(n).count(" goes on") for n in running.stack.processes)
        faults += _vector_faults(running, project, machines[0])
    figures = {
        "sessions": len(sessions),
        "events": total,
        "killed_at": killed,
        "jobs_resumed": resumed,
    }
    return {**figures, "met": not faults, "faults": faults}


class _Machine:
    """`oldhand ingest` in a connected checkout."""

    def __init__(
        self, running: Rig, project: Project, number: int, sessions: list[Session]
    ) -> None:
        self.command, variables = running.machine(f"machine-{number}")
        self.variables = os.environ | variables | {"OLDHAND_EMBEDDINGS": "off"}
        project.connect(self.command, self.variables)
        self._events = [event for session in sessions for event in session]
        self.answered = self._allowed = 0
        self._process = subprocess.Popen(
            [*self.command, "ingest", "--no-reflect"],
            env=self.variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._feeder = threading.Thread(target=self._feed, daemon=True)
        self._feeder.start()

    def allow(self, share: float) -> None:
        self._allowed = max(self._allowed, round(share * len(self._events)))

    def finish(self) -> list[str]:
        self._feeder.join()
        self._process.communicate()
        done = subprocess.run([*self.command, "reflect"], env=self.variables, capture_output=True)
        faults = [f"reflect: {done.stderr[-300:]!r}"] * bool(done.returncode)
        return faults + ["an event got no answer"] * (self.answered < len(self._events))

    def _feed(self) -> None:
        assert self._process.stdin and self._process.stdout
        for event in self._events:
            while self.answered >= self._allowed:
                time.sleep(0.05)
            self._process.stdin.write(json.dumps(event).encode() + b"\n")
            self._process.stdin.flush()
            self.answered += "context" in json.loads(self._process.stdout.readline())


def _busy_worker(running: Rig, machines: list[_Machine]) -> str:
    """One that is in the middle of a job."""
    query = """SELECT executor_id FROM dbos.workflow_status
               WHERE status = 'PENDING' AND queue_name = 'reflection' ORDER BY created_at DESC"""
    share = 0.3
    while not (row := running.postgres.shared.execute(query).fetchone()):
        for machine in machines:  # with few sessions, none may have ended yet
            machine.allow(share := min(share + 0.002, 1))
        time.sleep(0.05)
    return next(
        name
        for name in running.stack.processes
        if f"worker {row[0]} takes" in running.stack.log(name)
    )


def _kill_and_restart(stack: Stack, name: str) -> None:
    process = stack.processes.pop(name)
    family = [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
    for member in family:
        with suppress(psutil.NoSuchProcess):
            member.kill()
    process.wait()
    time.sleep(_DOWN_SECONDS)
    restart = {"postgres": stack.start_postgres, "chroma": stack.start_chroma}
    if name in restart:
        restart[name]()
    elif name.startswith("replica"):
        stack.add_replica()
    # A worker does not come back: its jobs must finish on the other.


def _vector_faults(running: Rig, project: Project, machine: _Machine) -> list[str]:
    """After a search, Chroma must hold a vector for every memory."""
    base = f"{running.stack.chroma_url}/api/v2/tenants/default_tenant/databases/default_database"
    [(files,)] = project.database.execute("SELECT count(*) FROM files")

    def is_whole() -> bool:
        subprocess.run(
            [*machine.command, "recall", "tests"], env=machine.variables, capture_output=True
        )
        with httpx.Client(base_url=base, trust_env=False) as http:
            collections = http.get("/collections").json()
            return bool(
                sum(http.get(f"/collections/{c['id']}/count").json() for c in collections) >= files
            )

    return [] if wait_until(is_whole, 40) else ["Chroma lacks some memories' vectors"]
