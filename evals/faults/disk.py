"""A full disk, a read-only folder, a lost or damaged index, through commands and through hooks.

Target: a clear message, the agent unhindered, and full recovery.
"""

import ctypes
import json
import os
import random
import resource
import shutil
import signal
import subprocess
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from pathlib import Path

from evals.faults import forks, work
from evals.faults.hooks import Hooks, wait_for
from evals.faults.options import Options, Result
from oldhand.sidecar import control

_Fault = Callable[[Path], AbstractContextManager[None]]
_CLEAR = ("disk seems full", "can be read and written")
_PAGE = 4_096


def run(scratch: Path, options: Options) -> Result:
    project, small = work.repository(scratch / "shop"), scratch / "small"
    small.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", str(small)]
    is_mounted = subprocess.run(mount, capture_output=True, check=False).returncode == 0
    faults: dict[str, _Fault] = {
        "full disk": _filled if is_mounted else _size_limited,
        "read-only": _read_only,
        "deleted index": _index_deleted,
        "corrupt index": partial(_index_scrambled, random.Random(options.seed)),
    }
    figures: Result = {"full_disk_by": "tmpfs" if is_mounted else "RLIMIT_FSIZE"}
    misses = []
    try:
        for name, fault in faults.items():
            for surface in (_through_commands, _through_hooks):
                label, home = f"{name}, {surface.__name__[9:]}", work.use_home(small / "home")
                done = forks.Fork(partial(_report, surface, project, home, fault)).wait()
                figures[label], found = json.loads(done.out) if done.out else ("", [done.err])
                misses += [f"{label}: {miss}" for miss in found]
                shutil.rmtree(home, ignore_errors=True)
    finally:
        if is_mounted:
            subprocess.run(["umount", "-l", small], check=True)
    return {**figures, "misses": misses}


def _report(surface: Callable[..., object], project: Path, home: Path, fault: _Fault) -> None:
    _obey_modes()
    taught = work.save(project / "first.jsonl", work.session("first", work.turn("cart", "pytest")))
    assert forks.command(project, "ingest", taught).status == 0
    print(json.dumps(surface(project, home, fault)))


def _through_commands(project: Path, home: Path, fault: _Fault) -> tuple[str, list[str]]:
    events = work.session("second", work.turn("order", "tox"))
    commands: list[list[object]] = [
        ["ingest", work.save(project / "second.jsonl", events)],
        ["remember", "Deploy only from tags"],
        ["reflect"],
        ["recall", "pytest not found"],
    ]
    with fault(home):
        during = [forks.command(project, *words) for words in commands]
    said = [done.err.strip() for done in during if done.status]
    misses = [text for text in said if "Traceback" in text or not any(c in text for c in _CLEAR)]
    after = [forks.command(project, *words) for words in commands]
    misses += [done.err for done in after if done.status]
    misses += ["the lesson is not found"] * ("pytest" not in after[-1].out)
    misses += ["events are lost or doubled"] * (len(work.recorded(home)) != 2 * len(events))
    misses += ["memories are lost or doubled"] * (len(work.memories(home)) != 6)
    return (said or [during[0].err.strip()])[0].replace(str(home), "HOME"), misses


def _through_hooks(project: Path, home: Path, fault: _Fault) -> tuple[Result, list[str]]:
    """Once with a sidecar running when the fault comes, and once without."""
    # Files that are open stay writable in a read-only folder, so one project is new to the sidecar.
    unopened = work.repository(home.parents[1] / f"depot-{os.getpid()}")
    rounds = {
        "warm": {"in warm": project, "in unopened": unopened},
        "cold": {"in cold": project},
    }
    misses = []
    with Hooks(home) as hooks:
        for state, during in rounds.items():
            if state == "warm":
                hooks.settle()
                hooks.play(work.session("opening", ())[:1], project)
            else:
                control.stop(hooks.paths)
            with fault(home):
                for name, folder in during.items():
                    hooks.play(work.session(name, work.turn(work.word(name), "tox")), folder)
            after = f"past {state}"
            misses += [f"{after}: the spool is not read"] * (not hooks.settle())
            told = hooks.play(work.session(after, work.turn(work.word(after), "pytest")), project)
            misses += [f"{after}: the lesson is not told"] * ("bin/pytest" not in told)
            for name in (after, *during) if state == "warm" else (after,):
                if not wait_for(partial(_is_summed_up, home, work.word(name)), 60):
                    misses.append(f"{name}: nothing is learned")
    events, names = work.recorded(home), (*rounds["warm"], "past warm", "in cold", "past cold")
    kinds = {name: [e["kind"] for e in events if e["session"] == name] for name in names}
    misses += [f"{n}: out of order" for n in rounds["warm"] if kinds[n] != kinds["past warm"]]
    kept = {name: len(kinds[name]) for name in names}
    for name, count in kept.items():
        # With nowhere to write and no sidecar, a call cannot be kept, and the hook must say so.
        is_excused = name == "in cold" and count < 8 and hooks.complaints
        misses += [f"{name}: {count} events"] * (count != 8 and not is_excused)
    misses += [f"{hooks.failures} hooks failed"] * bool(hooks.failures)
    misses += [f"a hook took {hooks.slowest:.2f} s"] * (hooks.slowest > 1)
    figures = {"events_kept_of_8": kept, "slowest_hook_seconds": round(hooks.slowest, 2)}
    return {**figures, "said": sorted(hooks.complaints)}, misses


def _is_summed_up(home: Path, subject: str) -> bool:
    return any(subject in file.name for file in home.glob("projects/*/memory/task_*.md"))


@contextmanager
def _filled(home: Path) -> Iterator[None]:
    with suppress(OSError), (home / "filler").open("wb", buffering=0) as filler:
        for _ in range(32 * 2**20 // _PAGE):
            filler.write(bytes(_PAGE))
    try:
        yield
    finally:
        (home / "filler").unlink()


@contextmanager
def _size_limited(_: Path) -> Iterator[None]:
    """Weaker: it spares a sidecar that is already running, and files of under a page."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (_PAGE, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@contextmanager
def _read_only(home: Path) -> Iterator[None]:
    subprocess.run(["chmod", "-R", "a-w", home], check=True)
    try:
        assert not os.access(home, os.W_OK), "this user can write to a read-only folder"
        yield
    finally:
        subprocess.run(["chmod", "-R", "u+w", home], check=True)


@contextmanager
def _index_deleted(home: Path) -> Iterator[None]:
    for index in home.glob("projects/*/index"):
        shutil.rmtree(index)
    yield


@contextmanager
def _index_scrambled(chance: random.Random, home: Path) -> Iterator[None]:
    for file in [
        *home.glob("projects/*/index/*.sqlite"),
        *home.glob("projects/*/index/*/*.sqlite3"),
    ]:
        with file.open("r+b") as opened:
            opened.seek(_PAGE)
            opened.write(chance.randbytes(max(file.stat().st_size - _PAGE, 0)))
    yield


def _obey_modes() -> None:
    """Root gives up its right to ignore a file's mode, for its children too. Linux only."""
    if os.geteuid() == 0:
        libc, drop_from_bounding_set, override = ctypes.CDLL(None), 24, 1
        header, sets = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
        libc.prctl(drop_from_bounding_set, override, 0, 0, 0)
        libc.capget(header, sets)
        sets[:3] = [held & ~(1 << override) for held in sets[:3]]
        libc.capset(header, sets)
