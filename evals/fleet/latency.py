"""Time recall for 32 sessions at once, each sending its next event as soon as it has an answer.

`embedded` is the sidecar over HTTP. `server` is two replicas. `connected` is the whole way: a
connected sidecar in front of them, one for all 32, which real laptops would not share.
"""

import http.client
import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from evals.fleet import books
from evals.fleet.rig import Options, Result, numbered, rig, wait_until
from evals.quality.data import Record, Session
from oldhand.team.server.stack import free_port
from oldhand.team.wire import PREFIX

TARGET = 3
_AT_ONCE = 32
_TAUGHT = 100
_ENDINGS = ("task_done", "task_failed", "session_end")

Target = tuple[int, str, str, Callable[[Record], object]]
"""The port, the path, the token, and how an event is wrapped."""


def run(options: Options) -> Result:
    sessions = options.largest_project()
    taught = sessions[: min(_TAUGHT, len(sessions) // 2)]
    # Without their endings, so that neither side reflects meanwhile.
    later = [[e for e in s if e["kind"] not in _ENDINGS] for s in sessions[len(taught) :]]
    load = [later[n % len(later)] for n in range(_AT_ONCE)]
    with rig(replicas=2, workers=1) as running:
        project, (command, variables) = running.project(), running.machine("alone")
        project.load(taught)
        lines = "".join(json.dumps(event) + "\n" for session in taught for event in session)
        subprocess.run(
            [*command, "ingest"],
            input=lines.encode(),
            env=os.environ | variables,
            check=True,
            capture_output=True,
        )
        wait_until(lambda: books.is_settled(project.database), 600)
        faults = books.faults(project.database, taught, ("local",))
        with _sidecar(command, variables) as target:
            times = {"embedded": _measure(target, load, "embedded")}
        path = f"{PREFIX}/{project.name}/events"
        target = (running.stack.port, path, project.token, lambda event: {"events": [event]})
        times["server"] = _measure(target, load, "server")
        project.connect(*(laptop := running.machine("laptop")))
        with _sidecar(*laptop) as target:
            times["connected"] = _measure(target, load, "connected")
    ratios = {
        f"{name}_over_embedded": round(times[name]["p95_ms"] / times["embedded"]["p95_ms"], 2)
        for name in ("server", "connected")
    }
    return {**times, **ratios, "met": ratios["server_over_embedded"] <= TARGET, "faults": faults}


def _measure(target: Target, load: list[Session], label: str) -> dict[str, float]:
    def play(sessions: list[Session], name: str) -> list[tuple[float, str, bool]]:
        named = [[{**e, "session": f"{name}-{n}"} for e in s] for n, s in enumerate(sessions)]
        with ThreadPoolExecutor(_AT_ONCE) as threads:
            return [t for some in threads.map(lambda s: _play(target, s), named) for t in some]

    for again in range(2):  # the embedding model and the index are loaded on first use
        play([session[:6] for session in load], f"{label}-warm-up-{again}")
        time.sleep(3)
    began = time.monotonic()
    times = play(load, label)
    every, requests = [t for t, _, _ in times], [t for t, kind, _ in times if kind == "task"]
    return {
        "events_a_second": round(len(times) / (time.monotonic() - began)),
        "p50_ms": round(1_000 * statistics.median(every), 1),
        "p95_ms": round(1_000 * statistics.quantiles(every, n=20)[-1], 1),
        "requests_p95_ms": round(1_000 * statistics.quantiles(requests, n=20)[-1], 1),
        "injections": sum(spoke for _, _, spoke in times),
    }


def _play(target: Target, session: Session) -> list[tuple[float, str, bool]]:
    (port, path, token, wrap), times = target, []
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
    for event in numbered(session):
        body, began = json.dumps(wrap(event)).encode(), time.monotonic()
        connection.request("POST", path, body, {"Authorization": f"Bearer {token}"})
        response = connection.getresponse()
        answer = json.loads(response.read())
        if response.status != 200:
            raise RuntimeError(f"status {response.status}: {answer}")
        spoke = bool(answer.get("context") or answer.get("notes"))
        times.append((time.monotonic() - began, event["kind"], spoke))
    connection.close()
    return times


@contextmanager
def _sidecar(command: list[str], variables: dict[str, str]) -> Iterator[Target]:
    port, environment = free_port(), os.environ | variables | {"OLDHAND_TOKEN": "trial"}
    serve = [*command, "serve", "--port", str(port)]
    with subprocess.Popen(serve, env=environment, stderr=subprocess.DEVNULL) as process:
        try:
            wait_until(lambda: http.client.HTTPConnection("127.0.0.1", port).connect() or True, 60)
            yield port, "/v1/events", "trial", lambda event: event
        finally:
            process.terminate()
