"""The usual size, and ten times that. Target: at most 12 times the time and the peak memory.

Time is processor time, without start-up, which would flatter the ratio.
"""

import itertools
import shutil
from collections.abc import Callable
from pathlib import Path

from evals import synthetic
from evals.faults import forks, work
from evals.faults.options import Options, Result

_MOST = 12
_TRAPS = 20

_Commands = list[list[object]]


def run(scratch: Path, options: Options) -> Result:
    sizes: dict[str, tuple[Callable[[Path, int], _Commands], int]] = {
        "events": (_one_session, 20_000),
        "sessions": (_sessions, 5_000),
        "memories": (_memories, 50_000),
    }
    figures, misses = {}, []
    for name, (prepare, full) in (item for item in sizes.items() if options.wants(item[0])):
        counts, seconds, peaks = [options.scaled(full // 10), options.scaled(full)], [], []
        for count in counts:
            project = work.repository(scratch / "shop")
            home = work.use_home(scratch / "home")
            runs = [forks.command(project, *words) for words in prepare(project, count)]
            misses += [f"{name}: {done.err[-300:]}" for done in runs if done.status]
            seconds.append(round(sum(done.cpu_seconds for done in runs), 2))
            peaks.append(round(max(done.peak_megabytes for done in runs)))
            for folder in (project, home):
                shutil.rmtree(folder)
        ratios = {"time": seconds[1] / seconds[0], "memory": peaks[1] / peaks[0]}
        figures[name] = {"sizes": counts, "cpu_seconds": seconds, "peak_megabytes": peaks}
        figures[name] |= {"ratios": [round(ratio, 1) for ratio in ratios.values()]}
        misses += [f"{name}: {r:.1f} times the {what}" for what, r in ratios.items() if r > _MOST]
    return {**figures, "misses": misses}


def _one_session(project: Path, count: int) -> _Commands:
    turns = (work.turn(work.word(n), work.word(f"trap{n % _TRAPS}")) for n in itertools.count())
    events = work.session("long", itertools.islice(itertools.chain.from_iterable(turns), count - 2))
    return [["ingest", work.save(project / "events.jsonl", events)], ["reflect"]]


def _sessions(project: Path, count: int) -> _Commands:
    events = itertools.chain.from_iterable(work.sessions(count, _TRAPS))
    return [["ingest", work.save(project / "events.jsonl", events)], ["reflect"]]


def _memories(project: Path, count: int) -> _Commands:
    """Index them, then use them."""
    synthetic.fill(project, count)
    events = itertools.chain.from_iterable(work.sessions(10, _TRAPS))
    return [
        ["recall", "how are files opened"],
        ["ingest", work.save(project / "events.jsonl", events)],
        ["remember", "Deploy only from tags"],
        ["list", "--json"],
    ]
