"""Time whole hook processes against the sidecar, and against a server that does nothing.

`python -m evals.hooks [--keep FOLDER]` prints one JSON line. The store is built first, which takes
some minutes; `--keep` reuses it. Its memories have cues, and 200 have checks, unless `--no-cues`.
Each figure is a ratio to the same call answered by the empty server, in the same run.
"""

import argparse
import functools
import json
import os
import random
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import psutil

from evals import synthetic
from oldhand.hook import install
from oldhand.sidecar import control
from oldhand.sidecar.paths import SidecarPaths

OLDHAND = [sys.executable, "-m", "oldhand"]
CALLS, COLD_CALLS = 200, 20
PAUSE_SECONDS = 0.05
IDLE_SECONDS = 30

Payload = dict[str, Any]

chance = random.Random()


def do_nothing(home: Path) -> None:
    install.install(home)
    SidecarPaths(home).run.mkdir()
    server = socket.create_server(str(SidecarPaths(home).socket), family=socket.AF_UNIX)

    def answer() -> None:
        while True:
            with server.accept()[0] as connection:
                connection.recv(1 << 20)
                connection.sendall(b"HTTP/1.0 200 OK\r\ncontent-length: 0\r\n\r\n")

    threading.Thread(target=answer, daemon=True).start()


def fire(home: Path, payload: Payload, *, must_tell: bool = False) -> float:
    command = [sys.executable, "-I", "-S", str(home / "hook/forward.py"), "claude-code"]
    started = time.perf_counter()
    printed = subprocess.check_output(command, input=json.dumps(payload).encode())
    seconds = time.perf_counter() - started
    assert b"<oldhand>" in printed or not must_tell, "the hook brought no notes"
    return seconds


def tool(command: str, **result: object) -> Payload:
    call = {"tool_name": "Bash", "tool_input": {"command": command}}
    return {**call, "tool_use_id": uuid.uuid4().hex, **result}


def nothing_new(_: int) -> Payload:
    command = chance.choice(("git status", "ls src", "cat README.md", "pytest -q tests"))
    output = "\n".join(chance.choices(synthetic.sentences(), k=20)) + "\n12 passed"
    return {"hook_event_name": "PostToolUse", **tool(command, tool_response={"stdout": output})}


def searching(number: int) -> Payload:
    """In turn: a request, and a failure of a new kind."""
    if number % 2 == 0:
        return {"hook_event_name": "UserPromptSubmit", "prompt": synthetic.request(chance)}
    error = f"Exit code 1\nerror: cannot proceed: {chance.choice(synthetic.sentences())}"
    return {"hook_event_name": "PostToolUseFailure", **tool("./build.sh", error=error)}


def start_deep_search(home: Path, repository: Path) -> None:
    """A long request that nothing fits. Its deep search goes on after the hook has answered."""
    prompt = " ".join(" ".join(synthetic.words(chance, 12)).capitalize() + "." for _ in range(8))
    session = {"session_id": f"deep-{uuid.uuid4().hex}", "cwd": str(repository)}
    fire(home, {**session, "hook_event_name": "UserPromptSubmit", "prompt": prompt})


def deep_searches(kept: Path) -> int:
    """How many the project's journal has seen."""
    with closing(synthetic.open_store(kept)) as store:
        sessions = (name for name in store.journal.lengths() if name.startswith("deep-"))
        traces = (trace for name in sessions for trace in store.injections.traces(name))
        return sum(tool.startswith("deep") for trace in traces for tool in trace.tools)


def compare(
    home: Path,
    empty: Path,
    repository: Path,
    event: Callable[[int], Payload],
    before_ours: Callable[[], None] = lambda: None,
) -> dict[str, float]:
    times: dict[Path, list[float]] = {home: [], empty: []}
    for number in range(CALLS):
        if number % 20 == 0:
            session = {"session_id": uuid.uuid4().hex, "cwd": str(repository)}
        payload = {**session, **event(number)}
        for server in chance.sample([home, empty], 2):
            if server == home:
                before_ours()
            times[server].append(fire(server, payload))
            time.sleep(PAUSE_SECONDS)
    return ratios(times[home], times[empty])


def first_prompts(home: Path, empty: Path, repository: Path) -> dict[str, float]:
    """With no sidecar running. Each of them starts one, which is stopped again."""
    paths, ours, floor = SidecarPaths(home), list[float](), list[float]()
    for _ in range(COLD_CALLS):
        control.stop(paths)
        payload = {"session_id": uuid.uuid4().hex, "cwd": str(repository), **searching(0)}
        floor.append(fire(empty, payload))
        ours.append(fire(home, payload, must_tell=True))
        while not control.ping(paths) or paths.spooled():
            time.sleep(0.2)
    return ratios(ours, floor)


def ratios(our_seconds: list[float], empty_seconds: list[float]) -> dict[str, float]:
    ours, floor = (statistics.quantiles(seconds, n=20) for seconds in (our_seconds, empty_seconds))
    return {
        "p50_ratio": round(ours[9] / floor[9], 2),
        "p95_ratio": round(ours[18] / floor[18], 2),
        "empty_p50_ms": round(1000 * floor[9], 1),
        "empty_p95_ms": round(1000 * floor[18], 1),
    }


def write_transcripts(folder: Path, count: int) -> None:
    folder.mkdir()
    for _ in range(count):
        session, turns = uuid.uuid4().hex, [("user", synthetic.request(chance))]
        for step in range(20):
            command = {"command": f"cat src/{synthetic.words(chance, 1)[0]}.py"}
            use = {"type": "tool_use", "id": f"t{step}", "name": "Bash", "input": command}
            result = {"type": "tool_result", "tool_use_id": f"t{step}"}
            turns += [("assistant", [use]), ("user", [{**result, "content": "x = 1\n" * 200}])]
        stamp = {"sessionId": session, "parentUuid": None, "timestamp": "2026-01-01T00:00:00Z"}
        records = (
            {
                "type": role,
                "message": {"role": role, "content": c},
                "uuid": f"{session}{n}",
                **stamp,
            }
            for n, (role, c) in enumerate(turns)
        )
        (folder / f"{session}.jsonl").write_text("".join(json.dumps(r) + "\n" for r in records))


def until_quiet(sidecar: psutil.Process) -> None:
    while sidecar.children() or sidecar.cpu_percent(2) > 2:
        time.sleep(1)


def measure(kept: Path, scratch: Path, size: int, checks: int | None) -> dict[str, object]:
    home, empty, repository = kept / "home", scratch / "empty", kept / "project"
    os.environ["OLDHAND_HOME"] = str(home)
    synthetic.indexed_store(kept, size, checks).close()
    write_transcripts(scratch / "transcripts", 1_500)
    install.install(home)
    do_nothing(empty)
    for number in range(10):
        fire(home, {"session_id": "warm-up", "cwd": str(repository), **searching(number)})
        time.sleep(1)
    status = control.ping(SidecarPaths(home), timeout=30)
    assert status, "the sidecar did not start"
    sidecar = psutil.Process(status["pid"])
    until_quiet(sidecar)

    figures: dict[str, object] = {"memories": size, "checks": checks}
    figures["nothing_new"] = compare(home, empty, repository, nothing_new)
    figures["searching"] = compare(home, empty, repository, searching)
    earlier = deep_searches(kept)
    busy = functools.partial(start_deep_search, home, repository)
    figures["searching_during_deep_search"] = compare(home, empty, repository, searching, busy)
    figures["deep_searches"] = deep_searches(kept) - earlier
    command = [*OLDHAND, "-C", str(repository), "backfill", str(scratch / "transcripts")]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as backfill:
        time.sleep(8)
        figures["searching_during_backfill"] = compare(home, empty, repository, searching)
        assert backfill.poll() is None, "the backfill ended before the measurement did"
        backfill.terminate()

    fire(home, {"session_id": "warm-up", "cwd": str(repository), "hook_event_name": "SessionEnd"})
    worker = 0
    for _ in range(100):
        worker = max([worker, *(child.memory_info().rss for child in sidecar.children())])
        time.sleep(0.1)
    until_quiet(sidecar)
    figures["sidecar_mb"] = round(sidecar.memory_info().rss / 1e6)
    figures["worker_mb_while_it_lives"] = round(worker / 1e6)
    figures["idle_cpu_percent"] = sidecar.cpu_percent(IDLE_SECONDS)
    if checks is not None:  # without cues, none of these memories is a standing one
        figures["first_prompt_without_sidecar"] = first_prompts(home, empty, repository)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, metavar="FOLDER")
    parser.add_argument("--memories", type=int, default=10_000)
    parser.add_argument("--no-cues", action="store_true")
    options = parser.parse_args()
    checks = None if options.no_cues else synthetic.CHECKS
    with tempfile.TemporaryDirectory() as scratch:
        kept = (options.keep or Path(scratch)).resolve()
        try:
            print(json.dumps(measure(kept, Path(scratch), options.memories, checks)))
        finally:
            control.stop(SidecarPaths(kept / "home"))


if __name__ == "__main__":
    main()
