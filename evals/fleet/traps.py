"""The `traps` suite on a connected machine, beside the embedded store; and the server's costs."""

from collections.abc import Iterator
from contextlib import contextmanager

import psutil

from evals.fleet import books
from evals.fleet.rig import Options, Project, Result, Rig, rig
from evals.quality import systems
from evals.quality.data import recordings, sessions_in
from evals.quality.suites.traps import score

TARGET = 0.02
_SHARES = ("common_warned_before", "told_by_failure", "spoke_on_other_failures")


class _Connected(systems.System):
    def __init__(self, running: Rig) -> None:
        super().__init__("local")
        self._running = running
        self.projects: list[Project] = []

    @contextmanager
    def project(self) -> Iterator[systems.Project]:
        with super().project() as checkout:
            self.projects.append(self._running.project())
            self.projects[-1].connect(checkout.command, checkout.variables)
            yield checkout


def run(options: Options) -> Result:
    embedded = score(systems.System("local"), options.data)
    sent = [sessions_in(file) for file in recordings(options.data).values()]
    with rig(replicas=1, workers=1) as running:
        system, before = _Connected(running), _used(running)
        server = score(system, options.data)
        used, faults = _used(running), []
        for project, sessions in zip(system.projects, sent, strict=True):
            faults += books.faults(project.database, sessions, ("local",))
        memory = {
            name: round(psutil.Process(process.pid).memory_info().rss / 2**20)
            for name, process in running.stack.processes.items()
            if name != "postgres"
        }
    count = sum(map(len, sent))
    figures = {
        name: [round(side[name].value, 3) for side in (embedded, server)] for name in embedded
    }
    gap = round(max(abs(figures[name][0] - figures[name][1]) for name in _SHARES), 3)
    return {
        "embedded_and_server": figures,
        "largest_gap": gap,
        "met": gap <= TARGET,
        "sessions": count,
        "events": sum(len(session) for sessions in sent for session in sessions),
        "cost_a_session": {name: round((used[name] - before[name]) / count, 3) for name in used},
        "memory_mb": memory,
        "faults": faults,
    }


def _used(running: Rig) -> dict[str, float]:
    used = {}
    for name, process in running.stack.processes.items():
        parent = psutil.Process(process.pid)
        family = (parent, *parent.children())
        used[f"{name.split('-')[0]}_cpu_seconds"] = sum(sum(p.cpu_times()[:4]) for p in family)
    [(size,)] = running.postgres.shared.execute("SELECT pg_database_size(current_database())")
    files = (file for file in (running.stack.folder / "chroma").rglob("*") if file.is_file())
    return {
        **used,
        "postgres_kb": size / 1_000,
        "chroma_kb": sum(f.stat().st_size for f in files) / 1_000,
    }
