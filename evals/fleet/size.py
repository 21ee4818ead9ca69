"""What a large project costs a replica that opens it: the real task summaries, copied."""

import itertools
import time
from contextlib import closing

import psutil

from evals.fleet import books
from evals.fleet.rig import Options, Project, Result, Rig, rig, wait_until
from oldhand import Event
from oldhand.team.client.connection import Connection
from oldhand.team.client.http import Client
from oldhand.team.server.store import FleetStore
from oldhand.team.wire import Batch
from oldhand.tools.update import editing

_MEMORIES, _IN_A_RUN = 3_000, 100


def run(options: Options) -> Result:
    sessions = options.largest_project()[: options.sessions]
    with rig(replicas=1, workers=1) as running:
        small, large = running.project(), running.project()
        for project in (small, large):
            project.load(sessions)
            wait_until(lambda: books.is_settled(project.database), 600)  # noqa: B023
        _copy_summaries(running, large)
        stack = running.stack
        stack.await_nodes([name := _replace_replica(running)])
        replica = psutil.Process(stack.processes[name].pid)
        _ask(small)
        before, began = replica.memory_info().rss, time.monotonic()
        _ask(large)
        seconds, grown = time.monotonic() - began, replica.memory_info().rss - before
        scratch = (stack.folder / "scratch").glob(f"*/{large.name}-*/**/*")
        on_disk = sum(file.stat().st_blocks * 512 for file in scratch)
    return {
        "memories": _MEMORIES,
        "seconds_to_open": round(seconds, 1),
        "memory_kb_each": round(grown / _MEMORIES / 1_000, 1),
        "scratch_kb_each": round(on_disk / _MEMORIES / 1_000, 1),
        "faults": [],
    }


def _copy_summaries(running: Rig, project: Project) -> None:
    stack = running.stack
    store = FleetStore(running.postgres, project.name, "", stack.chroma_url, stack.folder)
    with closing(store):
        originals = itertools.cycle([m for m in store.memories if m.type == "task"])
        for first in range(0, _MEMORIES, _IN_A_RUN):
            with editing(store, "copies") as editor:
                for n in range(first, first + _IN_A_RUN):
                    editor.create(
                        next(originals).model_copy(update={"id": f"c{n}", "name": f"c{n}"})
                    )
        while store.index.upkeep():
            pass


def _replace_replica(running: Rig) -> str:
    running.stack.stop("replica-1")
    return running.stack.add_replica()


def _ask(project: Project) -> None:
    event = Event(session="asking", id="1", kind="task", text="Fix the failing query test")
    with closing(Client(Connection(project.url, project.token))) as client:
        client.send(Batch(events=[event], manner="patient"), hurried=False)
