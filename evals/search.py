"""Time a search at 10,000 memories against mem0's, and at 100,000 against our own at 10,000.

`python -m evals.search [--keep FOLDER] [--mem0 PYTHON]` prints one JSON line per comparison.
Building the stores, with cues, takes a core about 20 minutes; `--keep` reuses them. FOLDER/10000 is
the same store as `evals.hooks` keeps. PYTHON belongs to a separate environment with `mem0ai` 2 and
`chromadb`. Each query is new, so it is embedded within the time, and the contestants take it in a
random order.
"""

import argparse
import functools
import json
import os
import random
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from evals import synthetic
from oldhand.store.index import chroma
from oldhand.store.index.background import loading
from oldhand.store.index.embeddings import load_embedder
from oldhand.store.store import Store
from oldhand.tools.recall import shallow

QUERIES, WARM_UP, RESULTS = 400, 20, 5

Timed = Callable[[str], float]


def opened(kept: Path, size: int, as_sidecar: bool) -> Store:
    store = synthetic.indexed_store(kept / str(size), size)
    if not as_sidecar:
        return store
    store.close()
    store = synthetic.open_store(kept / str(size), hurried=True)
    wait([loading(load_embedder, ""), loading(chroma.load)])
    while store.index.upkeep():
        pass
    return store


def ours(store: Store, query: str) -> float:
    started = time.perf_counter()
    hits = shallow(store, query, RESULTS)
    assert len(hits) == RESULTS
    return time.perf_counter() - started


@contextmanager
def mem0(python: Path, folder: Path, store: Store) -> Iterator[Timed]:
    command = [str(python), "-m", "evals.mem0_peer", str(folder), str(RESULTS)]
    variables = {"MEM0_TELEMETRY": "False", "MEM0_DIR": str(folder), "HF_HUB_OFFLINE": "1"}
    with subprocess.Popen(
        command,
        cwd=Path(__file__).parents[1],
        env=os.environ | variables,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as peer:

        def ask(message: object) -> float:
            assert peer.stdin and peer.stdout
            print(json.dumps(message), file=peer.stdin, flush=True)
            return float(peer.stdout.readline())

        ask([f"{memory.description}\n{memory.body}" for memory in store.memories])
        yield ask


def race(contestants: dict[str, Timed]) -> dict[str, dict[str, float]]:
    chance, times = random.Random(0), {name: list[float]() for name in contestants}
    for query in dict.fromkeys(synthetic.request(chance) for _ in range(WARM_UP + QUERIES)):
        for name in chance.sample(sorted(contestants), len(contestants)):
            times[name].append(1000 * contestants[name](query))
    cuts = {name: statistics.quantiles(own[WARM_UP:], n=20) for name, own in times.items()}
    return {n: {"p50_ms": round(c[9], 1), "p95_ms": round(c[18], 1)} for n, c in cuts.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, metavar="FOLDER")
    parser.add_argument("--mem0", type=Path, metavar="PYTHON")
    parser.add_argument("--memories", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--as-sidecar", action="store_true")
    options = parser.parse_args()
    with ExitStack() as stack:
        kept = (options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))).resolve()
        built = (opened(kept, size, options.as_sidecar) for size in options.memories)
        stores = [stack.enter_context(closing(store)) for store in built]
        contestants: dict[str, Timed] = {
            f"oldhand_{len(store.memories)}": functools.partial(ours, store) for store in stores
        }
        if options.mem0:
            peer = mem0(options.mem0, kept / f"mem0-{options.memories[0]}", stores[0])
            contestants[f"mem0_{len(stores[0].memories)}"] = stack.enter_context(peer)
        figures = race(contestants)
    base, *others = figures
    for name in others or [base]:
        ratio = round(figures[name]["p95_ms"] / figures[base]["p95_ms"], 2)
        print(json.dumps({"p95_ratio": ratio, name: figures[name], base: figures[base]}))


if __name__ == "__main__":
    main()
