"""What learning lessons costs in time: `python -m evals.traps [DATA]` prints one JSON line.

It times the `traps` suite of `evals.quality` for oldhand and the fixed pipeline, then compares
the last sessions of the longest project with its first.
"""

import argparse
import json
import sys
import time
from pathlib import Path

from evals.quality.data import SHIPPED, Session, recordings, sessions_in
from evals.quality.events import user, whole_session
from evals.quality.results import as_text, measure
from evals.quality.systems import System

MOST_SESSIONS_AN_END = 50


def slowdown(sessions: list[Session]) -> dict[str, float]:
    """The time for the last sessions over that for the first, in one `ingest` process."""
    # Loading the model and the index belongs to neither end, so a first request pays for it.
    request = user("Load the embedding model and the index")
    warm_up = [whole_session(f"warm-up-{number}", request) for number in (1, 2)]
    seconds = []
    with System("local").project() as project, project.conversation() as conversation:
        for session in warm_up + sessions:
            start = time.monotonic()
            for event in session:
                conversation.send(event)
            seconds.append(time.monotonic() - start)
    seconds = seconds[len(warm_up) :]
    count = min(MOST_SESSIONS_AN_END, max(len(sessions) // 2, 1))
    growth = sum(seconds[-count:]) / sum(seconds[:count])
    more_events = sum(map(len, sessions[-count:])) / sum(map(len, sessions[:count]))
    return {
        "sessions_an_end": count,
        "last_over_first": round(growth, 2),
        "last_over_first_per_event": round(growth / more_events, 2),
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m evals.traps", description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=SHIPPED, metavar="DATA")
    data = parser.parse_args().data.resolve()
    results = [measure("traps", System(name), data) for name in ("fixed", "local")]
    print(as_text(results), file=sys.stderr)
    if any(result.error for result in results):
        sys.exit(1)
    fixed, local = (result.figures["seconds"].value for result in results)
    longest = max(map(sessions_in, recordings(data).values()), key=len)
    print(json.dumps({"time_over_fixed": round(local / fixed, 2), **slowdown(longest)}))


if __name__ == "__main__":
    main()
