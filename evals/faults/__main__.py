"""Run the fault trials: one JSON line each, and exit status 1 if any misses its target."""

import argparse
import importlib
import json
import os
import sys
import tempfile
import time
from pathlib import Path

from evals.faults import forks
from evals.faults.options import Options
from oldhand.store.index import chroma
from oldhand.store.index.embeddings import load_embedder

TRIALS = ("kills", "steps", "disk", "crowd", "projects", "size", "limits", "secrets", "fuzz")


def main() -> int:
    parser = argparse.ArgumentParser("python -m evals.faults", description=__doc__)
    parser.add_argument("trials", nargs="*", metavar="TRIAL", help=", ".join(TRIALS))
    parser.add_argument("--seconds", type=float, default=600, help="of fuzzing, for each parser")
    parser.add_argument("--jobs", type=int, default=1, help="parsers fuzzed at once")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--scale", type=float, default=1, help="a share of the full size")
    parser.add_argument("--only", default="", help="these parsers or sizes, separated by commas")
    parser.add_argument("--keep", type=Path, help="a folder for the inputs that fuzzing finds")
    parser.add_argument("--no-embeddings", action="store_true", help="search by words only")
    asked = vars(parser.parse_args())
    trials = asked.pop("trials") or TRIALS
    if unknown := sorted(set(trials) - set(TRIALS)):
        parser.error(f"unknown trial {unknown[0]!r}; the trials are {', '.join(TRIALS)}")
    for name in [name for name in os.environ if name.startswith("OLDHAND_")]:
        del os.environ[name]
    if asked.pop("no_embeddings"):
        os.environ["OLDHAND_EMBEDDINGS"] = "off"
    elif load_embedder("") is None:
        parser.error("the embedding model cannot be fetched; go online, or give --no-embeddings")
    else:
        chroma.load()
    forks.warm_up()
    status = 0
    for name in trials:
        began = time.monotonic()
        with tempfile.TemporaryDirectory(prefix="oldhand-") as scratch:
            os.environ["OLDHAND_HOME"] = f"{scratch}/home"
            trial = importlib.import_module(f"evals.faults.{name}")
            result = trial.run(Path(scratch).resolve(), Options(**asked))
        met, seconds = not result["misses"], round(time.monotonic() - began)
        print(json.dumps({"trial": name, "met": met, "seconds": seconds, **result}), flush=True)
        status |= not met
    return status


if __name__ == "__main__":
    sys.exit(main())
