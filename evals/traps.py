"""Score the lessons beside the fixed pipeline, in one run: `python -m evals.traps DATA`.

DATA is the folder with `score.py`, `baseline.py` and `data/`. Prints one JSON line per result.
"""

import argparse
import gzip
import itertools
import json
import os
import runpy
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

OLDHAND = [sys.executable, "-m", "oldhand"]
STACKS = Path(__file__).parent / "stacks"
ENDS = 50


def sessions_in(path: Path) -> list[list[dict[str, Any]]]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        events = map(json.loads, lines)
        return [list(group) for _, group in itertools.groupby(events, lambda e: e["session"])]


def score(data: Path, command: list[str], *suite: object) -> dict[str, Any]:
    traps = runpy.run_path(str(data / "score.py"))["traps"]
    traps.__globals__["COMMAND"] = command
    return dict(traps(*suite))


def slowdown(path: Path) -> dict[str, float]:
    """The time for the last sessions over that for the first, in one `ingest` process."""
    sessions = sessions_in(path)
    # Loading the model and the index belongs to neither end, so a first request pays for it.
    request = {"kind": "task", "text": "Load the embedding model and the index"}
    warm_up = [
        [{"session": name, **request}, {"session": name, "kind": "session_end"}]
        for name in ("warm-up-1", "warm-up-2")
    ]
    with tempfile.TemporaryDirectory() as scratch:
        events = Path(scratch, "events.jsonl")
        events.write_text("".join(json.dumps(e) + "\n" for s in warm_up + sessions for e in s))
        with subprocess.Popen(
            [*OLDHAND, "-C", scratch, "ingest", str(events)],
            env=os.environ | {"OLDHAND_HOME": f"{scratch}/home"},
            stdout=subprocess.PIPE,
        ) as process:
            assert process.stdout
            finished = {json.loads(line)["session"]: time.monotonic() for line in process.stdout}
    times = list(finished.values())[len(warm_up) - 1 :]
    first, last = times[ENDS] - times[0], times[-1] - times[-1 - ENDS]
    sizes = [sum(map(len, part)) for part in (sessions[:ENDS], sessions[-ENDS:])]
    return {
        "last_over_first": round(last / first, 2),
        "last_over_first_per_event": round(last / first * sizes[0] / sizes[1], 2),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    data = parser.parse_args().data.resolve()
    stacks = (
        {path.stem: sessions_in(path) for path in sorted(STACKS.glob("recorded/*.jsonl"))},
        [json.loads(line) for line in (STACKS / "traps.jsonl").read_text().splitlines()],
    )
    for name, suite in (("real runs", ()), ("stacks", stacks)):
        baseline = score(data, [sys.executable, str(data / "baseline.py")], *suite)
        print(json.dumps({"data": name, "system": "baseline", **baseline}), flush=True)
        ours = score(data, OLDHAND, *suite)
        ours["time_over_baseline"] = round(ours["seconds"] / baseline["seconds"], 2)
        print(json.dumps({"data": name, "system": "oldhand", **ours}), flush=True)
    longest = max(data.glob("data/runs/*.gz"), key=lambda path: path.stat().st_size)
    print(json.dumps({"data": longest.name, "system": "oldhand", **slowdown(longest)}))


if __name__ == "__main__":
    main()
