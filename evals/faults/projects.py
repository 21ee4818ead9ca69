"""200 projects through one sidecar. Target: under macOS's 256 open files, and in 500 MB."""

import resource
from pathlib import Path

import psutil

from evals.faults import work
from evals.faults.hooks import Hooks
from evals.faults.options import Options, Result
from oldhand.sidecar import control

_FILES, _MEGABYTES = 256, 500


def run(scratch: Path, options: Options) -> Result:
    home, before = work.use_home(scratch / "home"), resource.getrlimit(resource.RLIMIT_NOFILE)
    marks, files, megabytes = [work.word(n) for n in range(options.scaled(200))], 0, 0.0
    resource.setrlimit(resource.RLIMIT_NOFILE, (_FILES, before[1]))
    with Hooks(home) as hooks:
        hooks.settle()
        resource.setrlimit(resource.RLIMIT_NOFILE, before)  # the sidecar keeps the low one
        sidecar, misses = psutil.Process((control.ping(hooks.paths, 30) or {})["pid"]), []
        for mark in marks:
            (team := work.repository(scratch / mark) / ".oldhand/memory").mkdir(parents=True)
            (team / "project_a.md").write_text(f"Invoice totals are rounded by {mark}.")
            asking = {"kind": "task", "text": "How are invoice totals rounded?"}
            events = work.session(mark, [asking, *work.shell("ls", "a")])[:-1]
            told = hooks.play(events, scratch / mark)
            if mark not in told:  # a busy machine makes it ride on a later hook
                hooks.settle()
                told = hooks.play([{**events[-1], "id": "later"}], scratch / mark)
            misses += [f"{mark} is not told its memory"] * (mark not in told)
            files = max(files, sidecar.num_fds())
            megabytes = max(megabytes, sidecar.memory_info().rss / 2**20)
    misses += ["out of files"] * ("open files" in hooks.paths.log.read_text())
    misses += [f"{megabytes:.0f} MB"] * (megabytes > _MEGABYTES)
    figures = {"projects": len(marks), "most_files": files, "most_megabytes": round(megabytes)}
    return {**figures, "misses": misses}
