"""Run commands in forks of a process that has done the imports, which take longer than they do."""

import gc
import importlib
import logging
import os
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from oldhand.cli import app
from oldhand.rules import loader

_SLOW = (
    *("cli.commands.sessions", "cli.commands.history", "cli.commands.memories"),
    *("cli.commands.curation", "sidecar.dispatcher"),
    *("agents.recall.agent", "agents.reflection.agent", "agents.reflection.upkeep.audit"),
)


@dataclass(frozen=True)
class Done:
    status: int
    out: str
    err: str
    seconds: float
    cpu_seconds: float
    peak_megabytes: float


class Fork:
    def __init__(self, work: Callable[[], object], given: Path | None = None) -> None:
        self._out, self._err = (tempfile.TemporaryFile() for _ in range(2))  # noqa: SIM115
        self._began = time.monotonic()
        self.pid = os.fork()
        if self.pid == 0:
            self._be_child(work, given)

    def wait(self) -> Done:
        _, status, used = os.wait4(self.pid, 0)
        seconds, texts = time.monotonic() - self._began, []
        for file in (self._out, self._err):
            with file:
                file.seek(0)
                texts.append(file.read().decode(errors="replace"))
        peak = used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        cpu = used.ru_utime + used.ru_stime
        return Done(os.waitstatus_to_exitcode(status), texts[0], texts[1], seconds, cpu, peak)

    def _be_child(self, work: Callable[[], object], given: Path | None) -> None:
        status = 0
        try:
            os.dup2(os.open(given or os.devnull, os.O_RDONLY), 0)
            os.dup2(self._out.fileno(), 1)
            os.dup2(self._err.fileno(), 2)
            sys.stdin, sys.stdout, sys.stderr = (
                os.fdopen(number, mode, closefd=False) for number, mode in enumerate("rww")
            )
            logging.getLogger("oldhand").handlers.clear()
            work()
        except SystemExit as leaving:
            if isinstance(leaving.code, str):
                print(leaving.code, file=sys.stderr)
            status = 1 if isinstance(leaving.code, str) else leaving.code or 0
        except BaseException:
            traceback.print_exc()
            status = 70
        finally:
            try:
                sys.stdout.flush()
                sys.stderr.flush()
            finally:
                os._exit(status)


def warm_up() -> None:
    for name in _SLOW:
        importlib.import_module(f"oldhand.{name}")
    for name in (book := loader.from_folders({})).layers:
        getattr(book, name, None)  # its thresholds, if it has any
    gc.freeze()  # or each fork's first collection copies every page


def start(
    project: Path,
    *arguments: object,
    given: Path | None = None,
    first: Callable[[], object] = tuple,
) -> Fork:
    def work() -> None:
        first()
        sys.argv = ["oldhand", "-C", str(project), *map(str, arguments)]
        app.main()

    return Fork(work, given)


def command(
    project: Path,
    *arguments: object,
    given: Path | None = None,
    first: Callable[[], object] = tuple,
) -> Done:
    return start(project, *arguments, given=given, first=first).wait()
