"""A running `ingest`, for callers whose next event depends on the last reply."""

import json
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Self

from evals.quality.data import Record


class SystemFailed(Exception):
    """The system under test crashed or broke the contract."""


class Conversation:
    """Use it in a `with`. Afterwards `warnings` holds the process's standard error."""

    def __init__(self, command: Sequence[str], variables: Mapping[str, str]) -> None:
        self._command, self._variables = command, variables
        self.warnings = ""

    def __enter__(self) -> Self:
        # A pipe that nobody reads would fill up and stall the process.
        self._errors = tempfile.TemporaryFile()
        self._process = subprocess.Popen(
            self._command,
            env=self._variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
        )
        return self

    def send(self, event: Record) -> Record:
        with suppress(BrokenPipeError):
            self._process.stdin.write(json.dumps(event).encode() + b"\n")
            self._process.stdin.flush()
        line = self._process.stdout.readline()
        if not line or "error" in (reply := json.loads(line)):
            raise SystemFailed(f"ingest did not take a {event['kind']} event: {line.decode()}")
        return reply

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if error_type not in (None, SystemFailed):
            self._process.kill()
        self._process.communicate()
        with self._errors as errors:
            errors.seek(0)
            self.warnings = errors.read().decode(errors="replace")
        if self._process.returncode and error_type in (None, SystemFailed):
            status = self._process.returncode
            raise SystemFailed(f"ingest exited with {status}: {self.warnings[-600:].strip()}")
