"""Take one sequence through one arm of the trial."""

import os
import subprocess
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from minisweagent.models import get_model

from evals.agent.outcomes import Arm, Outcome
from evals.agent.remembering import Memory, RememberingAgent
from evals.agent.workplaces import Workplace
from evals.quality.conversation import Conversation
from evals.quality.data import Record


@dataclass(frozen=True)
class Runner:
    settings: Record
    """mini-swe-agent's: `agent`, `model` and `environment`."""
    workplace: Workplace
    oldhand: list[str]

    def run(self, arm: Arm, repository: str, tasks: list[Record]) -> None:
        """Skips what an earlier run finished, and goes on with the memory that it left."""
        folder = arm.folder / repository.replace("/", "__")
        subprocess.run(["git", "init", "--quiet", folder / "checkout"], check=True)
        finished = {outcome.instance_id for outcome in arm.outcomes()}
        for task in tasks:
            if task["instance_id"] not in finished:
                print(f"{arm.name}: {task['instance_id']}", file=sys.stderr)
                arm.record(self._attempt(task, folder, arm.depth))

    def _attempt(self, task: Record, folder: Path, depth: int | None) -> Outcome:
        checkout = folder / "checkout"
        with (
            self.workplace.opened(task, checkout, self.settings["environment"]) as environment,
            self._memory(task, folder, depth) as memory,
        ):
            settings = self.settings["agent"] | {
                "output_path": folder / f"{task['instance_id']}.json"
            }
            prompt = settings["instance_template"].replace("/testbed", environment.config.cwd)
            model = get_model(config=self.settings["model"])
            agent = RememberingAgent(
                model, environment, memory, **settings | {"instance_template": prompt}
            )
            ending = agent.run(task["problem_statement"])
        # Graded after reflection, so that memory never sees the hidden tests or their verdict.
        return Outcome(
            instance_id=task["instance_id"],
            model_name_or_path=self.settings["model"]["model_name"],
            model_patch=ending["submission"],
            resolved=self.workplace.resolves(task, checkout, ending["submission"]),
            exit_status=ending["exit_status"],
            steps=agent.n_calls,
            tokens=agent.tokens(),
            injections=len(agent.injected),
        )

    @contextmanager
    def _memory(self, task: Record, folder: Path, depth: int | None) -> Iterator[Memory]:
        if depth is None:
            yield lambda event: ""
            return
        command = [*self.oldhand, "-C", str(folder / "checkout"), "ingest"]
        variables = {"OLDHAND_HOME": str(folder / "home"), "OLDHAND_DEPTH": str(depth)}
        # A task that was interrupted starts over, with a context that knows nothing.
        session = {"session": f"{task['instance_id']}-{uuid.uuid4().hex[:6]}"}
        with Conversation(command, os.environ | variables) as conversation:
            yield lambda event: conversation.send(event | session)["context"]
        print(conversation.warnings, end="", file=sys.stderr)
