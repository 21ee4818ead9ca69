"""32 sessions at once over 8 projects. Target: nothing is lost, and nothing crosses projects.

The first hooks find no sidecar. All projects have one folder name and the same kind of work.
"""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from evals.faults import work
from evals.faults.hooks import Hooks, wait_for
from evals.faults.options import Options, Result

_PROJECTS, _SESSIONS_EACH = 8, 4


def run(scratch: Path, options: Options) -> Result:
    home = work.use_home(scratch / "home")
    marks = [work.word(f"project{n}") for n in range(max(options.scaled(_PROJECTS), 2))]
    folders = {mark: work.repository(scratch / str(n) / "api") for n, mark in enumerate(marks)}
    sent: dict[str, list[work.Json]] = {mark: [] for mark in marks}
    told, misses = dict.fromkeys(marks, ""), []

    def play(job: tuple[str, list[work.Json]]) -> str:
        return hooks.play(job[1], folders[job[0]])

    with Hooks(home) as hooks, ThreadPoolExecutor(len(marks) * _SESSIONS_EACH) as pool:
        for wave in (1, 2):  # the second is told what the first taught
            jobs = [
                (mark, work.session(name, work.turn(mark + work.word(name), mark)))
                for mark in marks
                for name in (f"{mark}-{wave}-{n}" for n in range(_SESSIONS_EACH))
            ]
            for (mark, events), replies in zip(jobs, pool.map(play, jobs), strict=True):
                sent[mark] += events
                told[mark] += replies
            hooks.settle()
            if not wait_for(lambda: _summaries(home) == len(jobs) * wave):  # noqa: B023
                misses.append(f"{_summaries(home)} of {len(jobs) * wave} sessions were summed up")
    cards = {json.loads(c.read_text())["root"]: c.parent for c in home.rglob("project.json")}
    for mark, folder in folders.items():
        events, files = work.recorded(cards[str(folder)]), work.memories(cards[str(folder)])
        if [_gist(e) for e in events] != sorted(map(_gist, sent[mark]), key=lambda g: g[0]):
            misses.append(f"{mark}: {len(events)} events of {len(sent[mark])}, or out of order")
        if sum(name.startswith("lesson_") for name in files) != 1:
            misses.append(f"{mark}: not one lesson")
        seen = f"{events} {files} {told[mark]}"
        misses += [f"{mark} holds {other}" for other in marks if other != mark and other in seen]
    misses += [f"{hooks.failures} hooks failed"] * bool(hooks.failures) + sorted(hooks.complaints)
    return {
        "sessions_at_once": len(jobs),
        "events": sum(map(len, sent.values())),
        "projects_told_their_lesson": sum(f"bin/{mark}" in told[mark] for mark in marks),
        "slowest_hook_seconds": round(hooks.slowest, 2),
        "misses": misses,
    }


def _gist(event: work.Json) -> tuple[str, ...]:
    return tuple(event.get(field, "") for field in ("session", "kind", "text", "command"))


def _summaries(home: Path) -> int:
    return len(list(home.glob("projects/*/memory/task_*.md")))
