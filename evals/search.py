"""Time a search at 10,000 memories against mem0's, and at 100,000 against our own at 10,000.

`python -m evals.search [--keep FOLDER] [--mem0 PYTHON]` prints one JSON line per comparison.
Building the stores takes a core about 20 minutes; `--keep` reuses them. PYTHON belongs to a
separate environment with `mem0ai` 2 and `chromadb`. Each query is new, so it is embedded
within the time, and the contestants take it in a random order.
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
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from unittest import mock

from evals import synthetic
from oldhand.engine.core import Engine
from oldhand.settings import Settings
from oldhand.store.index.embeddings import load_embedder
from oldhand.tools.recall import shallow

QUERIES, WARM_UP, RESULTS = 400, 20, 5

Timed = Callable[[str], float]


def build(kept: Path, sizes: list[int], stack: ExitStack) -> list[Engine]:
    """Made-up sentences repeat, so while building each text is embedded only once."""
    embedder, engines = load_embedder(""), []
    assert embedder, "the embedding model is needed"
    with mock.patch.object(embedder, "embed", functools.cache(embedder.embed)):
        for size in sizes:
            folder = kept / str(size)
            synthetic.fill(folder / "project", size)
            engine = Engine(folder / "project", Settings(folder / "home"))
            engines.append(stack.enter_context(closing(engine)))
            shallow(engine.store, "index", RESULTS)
    return engines


def ours(engine: Engine, query: str) -> float:
    started = time.perf_counter()
    hits = shallow(engine.store, query, RESULTS)
    assert len(hits) == RESULTS
    return time.perf_counter() - started


@contextmanager
def mem0(python: Path, folder: Path, engine: Engine) -> Iterator[Timed]:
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

        ask([f"{memory.description}\n{memory.body}" for memory in engine.store.memories])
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
    options = parser.parse_args()
    with ExitStack() as stack:
        kept = (options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))).resolve()
        engines = build(kept, options.memories, stack)
        contestants: dict[str, Timed] = {
            f"oldhand_{len(e.store.memories)}": functools.partial(ours, e) for e in engines
        }
        if options.mem0:
            peer = mem0(options.mem0, kept / f"mem0-{options.memories[0]}", engines[0])
            contestants[f"mem0_{len(engines[0].store.memories)}"] = stack.enter_context(peer)
        figures = race(contestants)
    base, *others = figures
    for name in others or [base]:
        ratio = round(figures[name]["p95_ms"] / figures[base]["p95_ms"], 2)
        print(json.dumps({"p95_ratio": ratio, name: figures[name], base: figures[base]}))


if __name__ == "__main__":
    main()
