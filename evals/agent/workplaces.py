"""Where the agent works on a task, and who says whether it was resolved."""

import shlex
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from minisweagent import Environment
from minisweagent.environments.docker import DockerEnvironment
from minisweagent.environments.local import LocalEnvironment

from evals.agent.tasks import tests_of
from evals.quality.data import Record

TEST_SECONDS = 1_800
PULL_SECONDS = 1_800


class Containers:
    """SWE-bench's own images. Its harness grades the predictions afterwards."""

    @contextmanager
    def opened(self, task: Record, checkout: Path, settings: Record) -> Iterator[Environment]:
        # The module loads the data set and terminal libraries, which a local run can do without.
        from minisweagent.run.benchmarks.swebench import get_swebench_docker_image_name

        image = get_swebench_docker_image_name(task)
        container = DockerEnvironment(**settings, image=image, pull_timeout=PULL_SECONDS)
        try:
            yield container
        finally:
            container.cleanup()

    def resolves(self, task: Record, checkout: Path, patch: str) -> bool | None:
        return None


@dataclass(frozen=True)
class LocalCopy:
    """A copy of `source` on this machine, with no sandbox."""

    source: Path
    test_command: str

    @contextmanager
    def opened(self, task: Record, checkout: Path, settings: Record) -> Iterator[Environment]:
        # Only this commit's history is fetched: later ones would hold the answer.
        _git(checkout, "fetch", "--no-tags", str(self.source), task["base_commit"])
        _restore(checkout, task)
        variables = {k: v for k, v in settings["env"].items() if k != "BASH_ENV"}  # the image's
        yield LocalEnvironment(cwd=str(checkout), env=variables, timeout=settings["timeout"])

    def resolves(self, task: Record, checkout: Path, patch: str) -> bool | None:
        _restore(checkout, task)
        hidden_files = []
        if hidden := task.get("test_patch"):
            changes = _git(checkout, "apply", "--numstat", "--apply", text=hidden)
            hidden_files = [line.split("\t")[2] for line in changes.splitlines()]
        try:
            _git(checkout, "apply", *(f"--exclude={file}" for file in hidden_files), text=patch)
        except subprocess.CalledProcessError:
            return False
        command = self.test_command.replace("{tests}", shlex.join(tests_of(task)))
        shell = LocalEnvironment(cwd=str(checkout), timeout=TEST_SECONDS)
        return shell.execute({"command": command})["returncode"] == 0


Workplace = Containers | LocalCopy


def _restore(checkout: Path, task: Record) -> None:
    _git(checkout, "checkout", "--force", "--detach", task["base_commit"])
    _git(checkout, "clean", "-ffdx")


def _git(checkout: Path, *arguments: str, text: str = "") -> str:
    # Named outright, so that git never falls back on a repository above the checkout.
    command = ["git", "--git-dir=.git", *arguments]
    options = {"capture_output": True, "encoding": "utf-8", "check": True}
    return subprocess.run(command, cwd=checkout, input=text, **options).stdout
