"""Run `oldhand` in a process of its own, forked from one that has done the slow imports."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

_forking = multiprocessing.get_context("forkserver")
_forking.set_forkserver_preload([__name__, "tests.warm_up"])


def run_fresh(arguments, input, cwd):
    command = [sys.executable, "-m", "oldhand", *arguments]
    return subprocess.run(command, input=input, cwd=cwd, capture_output=True)


def run_forked(arguments, input, cwd):
    with tempfile.TemporaryDirectory() as scratch:
        streams = [Path(scratch, name) for name in ("in", "out", "err")]
        streams[0].write_bytes(input)
        process = _forking.Process(target=_main, args=(arguments, dict(os.environ), cwd, streams))
        process.start()
        process.join()
        output = (stream.read_bytes() for stream in streams[1:])
        return subprocess.CompletedProcess(arguments, process.exitcode, *output)


def _main(arguments, environment, cwd, streams):
    from oldhand.__main__ import main

    os.environ.clear()
    os.environ.update(environment)
    os.chdir(cwd)
    for number, stream in enumerate(streams):
        os.dup2(os.open(stream, os.O_RDWR | os.O_CREAT), number)
    sys.stdin, sys.argv = os.fdopen(0), ["oldhand", *arguments]
    main()
