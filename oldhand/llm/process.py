"""Run a program so that neither it nor its children outlive the call, or us."""

import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

# Leads the process group. Its input ends when we close it or die, even by SIGKILL.
_WATCHER = 'read -r _; rm -rf -- "$1"; kill -s KILL 0'
_MAX_BYTES = 8_000_000


@dataclass(frozen=True)
class Finished:
    status: int
    output: str
    errors: str


def run_watched(
    command: Sequence[str], text: str, scratch: Path, environment: Mapping[str, str], seconds: float
) -> Finished:
    """Runs in an empty folder inside `scratch`, all of which is then removed.

    Raises `OSError` or `subprocess.TimeoutExpired`.
    """
    (empty := scratch / "empty").mkdir()
    with ExitStack() as stack:
        # Files, not pipes: a child that keeps a pipe open would hold up our reading.
        given, output, errors = (stack.enter_context(tempfile.TemporaryFile()) for _ in range(3))
        given.write(text.encode())
        given.seek(0)
        watcher = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHER, "oldhand-watcher", scratch],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={"PATH": os.defpath},
            process_group=0,
        )
        with watcher:
            status = subprocess.run(
                command,
                stdin=given,
                stdout=output,
                stderr=errors,
                cwd=empty,
                env=environment,
                process_group=watcher.pid,
                timeout=seconds,
            ).returncode
        output.seek(0)
        errors.seek(0)
        printed = (file.read(_MAX_BYTES).decode(errors="replace") for file in (output, errors))
        return Finished(status, *printed)
