"""Fuzz each parser. Target: no crash, and no input that takes over 2 s of processor time.

With atheris installed, coverage chooses which inputs are changed further.
"""

import contextlib
import functools
import gc
import importlib
import importlib.util
import json
import os
import random
import resource
import signal
import time
import traceback
import types
from collections.abc import Callable
from pathlib import Path

from evals.faults.forks import Fork
from evals.faults.mutator import mutate
from evals.faults.options import Options, Result
from evals.faults.parsers import Parser, all_parsers
from oldhand.errors import OldhandError

_HANG_SECONDS = 2
_MEMORY_CAP = 3 * 2**30
_GUIDED = importlib.util.find_spec("atheris") is not None


class Hang(BaseException):
    pass


def run(scratch: Path, options: Options) -> Result:
    parsers = [item for item in all_parsers().items() if options.wants(item[0])]
    figures, misses = {}, []
    for first in range(0, len(parsers), options.jobs):
        batch = dict(parsers[first : first + options.jobs])
        forks = [Fork(functools.partial(_fuzz, batch[n], scratch / n, options)) for n in batch]
        for name, fork in zip(batch, forks, strict=True):
            done = fork.wait()
            # atheris may have printed before, as it does after the machine has slept.
            inputs = int(done.out.split()[-1]) if done.status == 0 else 0
            figures[name] = {"inputs": inputs, "cpu_seconds": round(done.cpu_seconds)}
            misses += [f"{name}: died: {done.err[-300:]}"] * bool(done.status)
            # Coverage slows the code, so a find counts only if it recurs without.
            for found in sorted((scratch / name).glob("found-*")):
                again = Fork(functools.partial(_try_again, batch[name], found)).wait()
                if fault := again.out.strip() or again.err[-300:]:
                    misses.append(f"{name}-{found.name}: {fault}")
                    if options.keep:
                        options.keep.mkdir(parents=True, exist_ok=True)
                        (options.keep / f"{name}-{found.name}").write_bytes(found.read_bytes())
    return {"guided": _GUIDED, "seconds_each": options.seconds, **figures, "misses": misses}


def fault_of(parser: Parser, data: bytes) -> str:
    """The kind of exception and where in oldhand it came from; empty if all went well."""

    def give_up(*_: object) -> None:
        raise Hang

    signal.signal(signal.SIGPROF, give_up)
    signal.setitimer(signal.ITIMER_PROF, _HANG_SECONDS)
    try:
        with contextlib.suppress(OldhandError):
            parser.read(data)
        signal.setitimer(signal.ITIMER_PROF, 0)
    except (Exception, Hang) as error:
        signal.setitimer(signal.ITIMER_PROF, 0)
        frames = traceback.extract_tb(error.__traceback__)
        frame = [*frames[-1:], *(f for f in frames if "/oldhand/" in f.filename)][-1]
        return f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
    return ""


def _try_again(parser: Parser, found: Path) -> None:
    os.chdir(found.parent)
    print(fault_of(parser, found.read_bytes()))


def _fuzz(parser: Parser, folder: Path, options: Options) -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_CAP, _MEMORY_CAP))
    (folder / "corpus").mkdir(parents=True)
    os.chdir(folder)
    chance, faults, inputs = random.Random(options.seed), [""], 0
    # Counted from the first input.
    deadline = functools.cache(lambda: time.process_time() + options.seconds)

    def change(data: bytes) -> bytes:
        # Fresh samples, half of the time: a corpus fills up with long and slow inputs.
        start = data if len(data) < 20_000 and chance.random() < 0.5 else b""
        return mutate(chance, start or chance.choice(parser.samples), parser.samples, parser.limit)

    def attempt(data: bytes) -> None:
        nonlocal inputs
        inputs, end = inputs + 1, deadline()
        # Every slow input is kept: one that only coverage made slow must not hide a real one.
        if (fault := fault_of(parser, data)) not in faults or fault.startswith("Hang"):
            faults.append(fault)
            Path(f"found-{len(faults) - 1}").write_bytes(data)
        if time.process_time() > end:
            print(json.dumps(inputs), flush=True)
            os._exit(0)

    if _GUIDED:
        _guide(attempt, change, parser.limit, options.seed)
    while True:
        attempt(change(b""))


def _guide(
    attempt: Callable[[bytes], None], change: Callable[[bytes], bytes], limit: int, seed: int
) -> None:
    atheris = importlib.import_module("atheris")
    gc.unfreeze()
    for found in gc.get_objects():
        if type(found) is types.FunctionType and "/oldhand/" in found.__code__.co_filename:
            atheris.instrument_func(found)
    gc.freeze()
    flags = [f"-max_len={limit}", "-len_control=0", f"-seed={seed + 1}", "-verbosity=0", "corpus"]
    atheris.Setup(["fuzz", *flags], attempt, custom_mutator=lambda data, *_: change(data))
    atheris.Fuzz()
