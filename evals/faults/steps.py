"""Kills inside a model's tool loop and inside each migration. Target: as for `kills`.

The process is ended by a timer that is set as the step begins, with no chance to clean up.
"""

import json
import os
import random
import shutil
import signal
import time
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

from evals.faults import forks, work
from evals.faults.options import Options, Result
from oldhand.agents.reflection import graph
from oldhand.engine.upgrade import steps
from oldhand.store import identity
from oldhand.store.journal import repair, schema
from oldhand.team.client import outbox
from oldhand.team.client.connection import Connection
from tests.model_server import ModelServer, call, in_rounds, offered
from tests.released.stores import unpack

_SECRET = "Zq8vLw3RtYp6Nc47xK"


class Step(NamedTuple):
    place: dict[str, Any]
    name: str
    file: str = ""
    """For a function that several databases go through: the one that is meant."""


_MIGRATIONS = {
    "project card": Step(vars(identity), "identify"),
    "journal": Step(vars(schema), "_upgrade", "journal.sqlite"),
    "evidence": Step(vars(schema), "_upgrade", "evidence.sqlite"),
    "outbox": Step(vars(schema), "_upgrade", outbox.FILE),
    "user's memories": Step(vars(steps), "for_all_projects"),
    **{name: Step(table, name) for table in (steps.URGENT, steps.SLOW) for name in table},
}


def run(scratch: Path, options: Options) -> Result:
    trial = _Trial(scratch / "kept", options.seed)
    released = unpack(scratch / "released")
    _add_what_the_fixture_lacks(released.state)
    for name, step in _MIGRATIONS.items():
        trial.kill(name, step, options.scaled(10), released.repo, released.home, ["connect"])
    project, home = work.repository(scratch / "shop"), work.use_home(scratch / "home")
    events = (event for session in work.sessions(3, traps=2) for event in session)
    forks.command(project, "ingest", "--no-reflect", work.save(scratch / "events.jsonl", events))
    with ModelServer(_script) as model, mock.patch.dict(os.environ, model.variables):
        loop = Step(vars(graph), "run")
        trial.kill("tool loop", loop, options.scaled(40), project, home, ["reflect"])
        trial.misses += ["the model kept nothing"] * ("project_cents.md" not in work.memories(home))
    return {"kills": trial.landed, "misses": trial.misses}


class _Trial:
    def __init__(self, kept: Path, seed: int) -> None:
        self.landed, self.misses = Counter[str](), list[str]()
        self._kept, self._chance = kept, random.Random(seed)

    def kill(
        self, name: str, step: Step, times: int, project: Path, home: Path, command: list[str]
    ) -> None:
        """Each attempt starts from the home as it was first given."""
        start = self._kept / home.parent.name
        if not start.exists():
            shutil.copytree(home, start)

        def attempt(delay: float) -> forks.Done:
            shutil.rmtree(work.use_home(home))
            shutil.copytree(start, home)
            return forks.command(project, *command, first=partial(_arm, step, delay))

        def outcome() -> list[object]:
            again = [forks.command(project, *w) for w in (command, ["list", "--json", "--local"])]
            damaged = list(filter(repair.is_damaged, home.rglob("*.sqlite")))
            held = [(m["name"], m["held_back"]) for m in json.loads(again[1].out or "[]")]
            leaks = [
                f for f in home.rglob("*") if f.is_file() and _SECRET.encode() in f.read_bytes()
            ]
            statuses = [done.status for done in again]
            return [statuses, damaged, leaks, held, work.recorded(home), work.memories(home)]

        seconds = _seconds_in(attempt(0))
        wanted = outcome()
        assert seconds and wanted[:3] == [[0, 0], [], []], f"{name} was not reached: {wanted[:3]}"
        while self.landed[name] < times:
            done = attempt(delay := self._chance.uniform(1e-6, seconds))
            if done.status != -signal.SIGALRM:
                seconds = _seconds_in(done)
                continue
            self.landed[name] += 1
            parts = ("exit status", "a database", "a secret", "the list", "events", "memory files")
            pairs = zip(parts, outcome(), wanted, strict=True)
            self.misses += [f"{name} at {delay:.4f} s: {p}" for p, got, due in pairs if got != due]


def _arm(step: Step, delay: float) -> None:
    """In the child. With no delay the step is only timed."""
    function: Callable[..., Any] = step.place[step.name]

    def timed(*arguments: Any, **options: Any) -> Any:
        if step.file and arguments[1].name != step.file:
            return function(*arguments, **options)
        began = time.monotonic()
        signal.setitimer(signal.ITIMER_REAL, delay)
        try:
            return function(*arguments, **options)
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            print(f"\nstep took {time.monotonic() - began}", flush=True)

    step.place[step.name] = timed


def _seconds_in(done: forks.Done) -> float:
    times = (line.split()[-1] for line in done.out.splitlines() if line.startswith("step took "))
    return max(map(float, times), default=0)


def _add_what_the_fixture_lacks(state: Path) -> None:
    """An outbox of the first format, and a secret that the release let through."""
    schema.open_database(state / outbox.FILE, outbox.STEPS[:1]).close()
    Connection("http://127.0.0.1:1", "oldhand_shop_" + "0" * 48).save(state / "server.json")
    with closing(schema.open_database(state / "journal.sqlite", schema.JOURNAL[:1])) as journal:
        said = f"API_KEY_PROD={_SECRET} make deploy"
        journal.execute("UPDATE events SET event = json_set(event, '$.added', ?)", (said,))


def _script(request: dict[str, Any]) -> object:
    """It searches, keeps a note, and finishes, in three requests."""
    if "create" not in offered(request):
        return [call("finish")]
    note = dict.fromkeys(("description", "body"), "Totals are kept in cents.")
    rounds = (
        [call("recall_shallow", query="rounding")],
        [call("create", type="project", name="cents", use_case="", evidence=["1.2"], **note)],
        [call("finish")],
    )
    return in_rounds(*rounds)(request)
