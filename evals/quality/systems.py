"""The systems under test, and the scratch projects in which they are tried."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from evals.quality.conversation import Conversation, SystemFailed
from evals.quality.data import Record, Session
from evals.quality.usage import ModelUsage
from oldhand.settings import ModelSettings

NAMES = ("fixed", "local", "model")


class System:
    def __init__(self, name: str) -> None:
        self.name = name
        self.usage = ModelUsage()
        self._tokens_left = int(
            os.environ.get("OLDHAND_DAILY_TOKENS") or ModelSettings.daily_tokens
        )

    @contextmanager
    def project(self) -> Iterator["Project"]:
        """An empty repository, with an empty home."""
        with tempfile.TemporaryDirectory() as scratch:
            home, before = Path(scratch, "home"), self.usage.tokens
            # Each home has its own ledger, which would grant the whole cap again.
            variables = {"OLDHAND_HOME": str(home), "OLDHAND_DAILY_TOKENS": str(self._tokens_left)}
            if self.name != "model":
                variables["OLDHAND_MODEL"] = "off"
            try:
                yield Project(Path(scratch, "repo"), self._program(), variables, self.usage)
            finally:
                self.usage.read_ledger(home)
                self._tokens_left = max(self._tokens_left - (self.usage.tokens - before), 1)

    def _program(self) -> list[str]:
        if self.name == "fixed":
            return [sys.executable, "-P", str(Path(__file__).with_name("fixed.py"))]
        return [sys.executable, "-m", "oldhand"]


class Project:
    def __init__(
        self, root: Path, program: list[str], variables: dict[str, str], usage: ModelUsage
    ) -> None:
        subprocess.run(["git", "init", "--quiet", root], check=True)
        self._team_folder = root / ".oldhand" / "memory"
        self.command = [*program, "-C", str(root)]
        self.variables, self._usage = os.environ | variables, usage

    def plant(self, file: str | Path, content: bytes) -> None:
        """Add a file to the team's memories, as a person would."""
        target = self._team_folder / file
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content)

    def plant_memory(self, name: str, type: str, body: str, **fields: object) -> None:
        head = {"name": name, **{k: json.dumps(v, ensure_ascii=False) for k, v in fields.items()}}
        lines = ["---", *(f"{k}: {v}" for k, v in head.items()), f"type: {type}", "---", body, ""]
        self.plant(f"{type}_{name}.md", "\n".join(lines).encode())

    @contextmanager
    def conversation(self, *, learn: bool = True) -> Iterator[Conversation]:
        command = [*self.command, "ingest", *([] if learn else ["--no-reflect"])]
        with Conversation(command, self.variables) as conversation:
            yield conversation
        self._usage.read_warnings(conversation.warnings)

    def replay(self, sessions: Sequence[Session], *, learn: bool = True) -> list[list[Record]]:
        """The replies, session by session."""
        with self.conversation(learn=learn) as conversation:
            return [[conversation.send(event) for event in session] for session in sessions]

    def ask(self, command: str) -> list[Record]:
        arguments = [*self.command, command, "--json"]
        done = subprocess.run(arguments, env=self.variables, capture_output=True, encoding="utf-8")
        self._usage.read_warnings(done.stderr)
        found_problems = command == "audit" and done.returncode == 1 and done.stdout
        if done.returncode and not found_problems:
            cause = done.stderr[-600:].strip()
            raise SystemFailed(f"{command} exited with {done.returncode}: {cause}")
        return json.loads(done.stdout)
