"""SIGKILL at seeded moments. Target: nothing acknowledged is lost or doubled, no file half written.

After each kill the command is run again, and must leave what a run without a kill does.
"""

import os
import random
import shutil
import signal
import time
from collections import Counter
from pathlib import Path

from evals.faults import forks, work
from evals.faults.options import Options, Result
from oldhand.store.journal import repair


def run(scratch: Path, options: Options) -> Result:
    project, sessions = work.repository(scratch / "shop"), work.sessions(4, traps=3)
    stream = work.save(scratch / "events.jsonl", (e for events in sessions for e in events))
    for n, events in enumerate(sessions):
        work.save(scratch / "past" / f"{n}.jsonl", work.transcript(events))
    commands: dict[str, list[object]] = {
        "ingest": ["ingest", stream],
        "reflection": ["reflect"],
        "backfill": ["backfill", scratch / "past"],
    }
    chance, landed, misses = random.Random(options.seed), Counter[str](), []
    for n, (phase, command) in enumerate(commands.items()):
        start, home = work.use_home(scratch / phase), scratch / "home"
        forks.command(project, "remember", "Deploy only from tags")
        if phase == "reflection":
            forks.command(project, "ingest", "--no-reflect", stream)
        _reset(start, work.use_home(home))
        seconds = forks.command(project, *command).seconds
        events, memories = work.recorded(home), work.memories(home)
        assert len(memories) >= 9, f"{phase} learned too little to be tested: {list(memories)}"
        while landed[phase] < len(range(n, options.scaled(200), 3)):
            _reset(start, home)
            victim, delay = forks.start(project, *command), chance.uniform(0, seconds)
            time.sleep(delay)
            os.kill(victim.pid, signal.SIGKILL)
            if (killed := victim.wait()).status != -signal.SIGKILL:
                seconds = killed.seconds  # it ended first, so this one does not count
                continue
            landed[phase] += 1
            answered = events[: killed.out.count("\n")] if phase == "ingest" else []
            faults = _at_once(home, answered, work.memories(start), memories)
            again = [forks.command(project, *words) for words in (command, ["reflect"])]
            seconds = max(seconds, again[0].seconds)
            faults += [done.err for done in again if done.status]
            faults += ["the events differ"] * (work.recorded(home) != events)
            faults += ["the memories differ"] * (work.memories(home) != memories)
            faults += [f"{draft.name} is left" for draft in home.rglob("*.tmp")]
            faults += [
                f"{f.name} is damaged" for f in home.rglob("*.sqlite") if repair.is_damaged(f)
            ]
            misses += [f"{phase} at {delay:.3f} s: {fault}" for fault in faults]
    return {"kills": landed, "misses": misses}


def _reset(start: Path, home: Path) -> None:
    shutil.rmtree(home, ignore_errors=True)
    shutil.copytree(start, home)


def _at_once(
    home: Path, answered: list[work.Json], before: dict[str, bytes], final: dict[str, bytes]
) -> list[str]:
    present = work.memories(home)
    faults = ["an answered event is lost"] * (work.recorded(home)[: len(answered)] != answered)
    faults += [f"{name} is lost" for name in before.keys() - present.keys()]
    ended = sum(event["kind"] == "session_end" for event in answered)
    faults += ["a summary is lost"] * (sum(name.startswith("task_") for name in present) < ended)
    for name, content in present.items():
        is_cut = content != final.get(name) and final.get(name, b"").startswith(content)
        if not content.endswith(b"\n") or (is_cut and name != "MEMORY.md"):
            faults.append(f"{name} is half written")
    return faults
