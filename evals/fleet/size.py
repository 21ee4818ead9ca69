"""What a large project costs a replica that opens it, beside a small one.

Their memories are the real task summaries, copied.
"""

import itertools
import time
from contextlib import closing

import psutil

from evals.fleet import books
from evals.fleet.rig import Options, Project, Result, Rig, rig, wait_until
from oldhand import Event
from oldhand.models.memory import Memory
from oldhand.team.client.connection import Connection
from oldhand.team.client.http import Client
from oldhand.team.server.store import FleetStore
from oldhand.team.wire import Batch
from oldhand.tools.update import editing

_FEW, _MEMORIES, _IN_A_RUN = 30, 3_000, 100
_TARGET = 3


def run(options: Options) -> Result:
    sessions = options.largest_project()[: options.sessions]
    with rig(replicas=1, workers=1) as running:
        real, small, large = (running.project() for _ in range(3))
        real.load(sessions)
        wait_until(lambda: books.is_settled(real.database), 600)
        with closing(_store(running, real)) as store:
            summaries = [memory for memory in store.memories if memory.type == "task"]
        _fill(running, small, summaries, _FEW)
        _fill(running, large, summaries, _MEMORIES)
        stack = running.stack
        stack.await_nodes([name := _replace_replica(running)])
        replica = psutil.Process(stack.processes[name].pid)
        _ask(real)  # a process's first project also pays for what is loaded only once
        few_seconds, before = _ask(small), replica.memory_info().rss
        seconds, grown = _ask(large), replica.memory_info().rss - before
        scratch = (stack.folder / "scratch").glob(f"*/{large.name}-*/**/*")
        on_disk = sum(file.stat().st_blocks * 512 for file in scratch)
    return {
        "memories": _MEMORIES,
        "seconds_to_open": round(seconds, 2),
        f"seconds_to_open_{_FEW}": round(few_seconds, 2),
        "ratio": round(seconds / few_seconds, 1),
        "met": seconds <= _TARGET * few_seconds,
        "memory_kb_each": round(grown / _MEMORIES / 1_000, 1),
        "scratch_kb_each": round(on_disk / _MEMORIES / 1_000, 1),
        "faults": [],
    }


def _store(running: Rig, project: Project) -> FleetStore:
    stack = running.stack
    return FleetStore(running.postgres, project.name, "", stack.chroma_url, stack.folder)


def _fill(running: Rig, project: Project, summaries: list[Memory], size: int) -> None:
    originals = itertools.cycle(summaries)
    with closing(_store(running, project)) as store:
        for first in range(0, size, _IN_A_RUN):
            with editing(store, "copies") as editor:
                for n in range(first, min(first + _IN_A_RUN, size)):
                    editor.create(
                        next(originals).model_copy(update={"id": f"c{n}", "name": f"c{n}"})
                    )
        while store.index.upkeep():
            pass


def _replace_replica(running: Rig) -> str:
    running.stack.stop("replica-1")
    return running.stack.add_replica()


def _ask(project: Project) -> float:
    """The seconds until its first request is answered."""
    event = Event(session="asking", id="1", kind="task", text="Fix the failing query test")
    with closing(Client(Connection(project.url, project.token))) as client:
        began = time.monotonic()
        client.send(Batch(events=[event], manner="patient"), hurried=False)
        return time.monotonic() - began
