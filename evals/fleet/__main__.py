"""Replay recorded runs through the real stack, and print the figures as one JSON line.

The exit status is 0 only if nothing was lost or doubled, and no route let a stranger in.
"""

import argparse
import importlib
import json
import os
import sys
import time
from pathlib import Path

from evals.fleet.rig import Options
from evals.quality.data import SHIPPED

TRIALS = ("access", "kills", "throughput", "latency", "traps")
_ON_REQUEST = ("size",)
_BESIDE = Path(__file__).resolve().parents[3] / "shared" / "data"


def main() -> int:
    parser = argparse.ArgumentParser("python -m evals.fleet", description=__doc__)
    parser.add_argument(
        "data",
        nargs="?",
        type=Path,
        default=_BESIDE if (_BESIDE / "runs").is_dir() else SHIPPED,
        metavar="DATA",
        help="with runs/ and traps.jsonl; default: ../shared/data, or else the shipped examples",
    )
    parser.add_argument("--trials", default=",".join(TRIALS), help="separated by commas")
    parser.add_argument("--sessions", type=int, default=48, help="for kills and for throughput")
    parser.add_argument("--delay", type=float, default=3, help="the mock model's, in seconds")
    asked = parser.parse_args()
    trials, known = asked.trials.split(","), (*TRIALS, *_ON_REQUEST)
    if unknown := sorted(set(trials) - set(known)):
        parser.error(f"unknown trial {unknown[0]!r}; the trials are {', '.join(known)}")
    for name in [name for name in os.environ if name.startswith("OLDHAND_")]:
        del os.environ[name]
    options, figures, faults = Options(asked.data.resolve(), asked.sessions, asked.delay), {}, []
    for name in trials:
        began = time.monotonic()
        result = importlib.import_module(f"evals.fleet.{name}").run(options)
        faults += [f"{name}: {fault}" for fault in result.pop("faults")]
        figures[name] = {**result, "seconds": round(time.monotonic() - began)}
        print(f"{name}: {json.dumps(figures[name])}", file=sys.stderr, flush=True)
    print(json.dumps({**figures, "faults": faults}))
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
