"""Put mini-swe-agent through each repository's tasks in time order, with memory off and on.

Tasks run in SWE-bench's Docker images, or with --repo and --test-command on this machine, with no
sandbox. Run it again with the same OUT to go on after an interruption.
"""

import argparse
import json
import shlex
import shutil
import subprocess
import sys
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path

from evals.agent.outcomes import Arm, summary
from evals.agent.tasks import sequences
from evals.quality.conversation import SystemFailed
from evals.quality.data import Record
from evals.quality.table import table


def main() -> None:
    parser = _parser()
    options = parser.parse_args()
    try:
        by_repository = sequences(options.tasks)
    except (OSError, ValueError) as error:
        parser.error(f"{options.tasks}: {error}")
    if problem := _problem(options, len(by_repository)):
        parser.error(problem)

    from evals.agent.runner import Runner
    from evals.agent.workplaces import Containers, LocalCopy

    local = options.repo and LocalCopy(options.repo.resolve(), options.test_command)
    runner = Runner(_settings(options), local or Containers(), options.oldhand)
    arms = [Arm(options.out.resolve(), depth) for depth in options.depths]
    try:
        for repository, tasks in by_repository.items():
            for arm in arms:
                runner.run(arm, repository, tasks)
    except subprocess.CalledProcessError as error:
        sys.exit(f"{error}\n{error.stderr or ''}")
    except SystemFailed as error:
        sys.exit(str(error))
    _show(arms, Arm(options.out, None), as_json=options.json)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m evals.agent", description=__doc__)
    add = parser.add_argument
    add("tasks", type=Path, metavar="TASKS", help="JSON Lines with SWE-bench's fields")
    add("out", type=Path, metavar="OUT", help="for predictions, trajectories and memories")
    add("--model", required=True, help="as litellm names it, such as openai/NAME")
    add("--base-url", help="the agent's endpoint; litellm reads its key from the environment")
    add("--depths", type=depths, default="off,3,5,10", help="default: %(default)s")
    add("--oldhand", type=shlex.split, default="oldhand", metavar="COMMAND")
    add("--repo", type=Path, help="a local repository that holds every base commit")
    add("--test-command", help="exits with 0 if the task is resolved; {tests} becomes its tests")
    add("--step-limit", type=int, default=250)
    add("--json", action="store_true")
    return parser


def depths(text: str) -> list[int | None]:
    numbers = [None if word == "off" else int(word) for word in text.split(",")]
    if any(number is not None and number < 1 for number in numbers):
        raise ValueError(text)
    return list(dict.fromkeys(numbers))


def _problem(options: argparse.Namespace, repositories: int) -> str:
    if bool(options.repo) != bool(options.test_command):
        return "--repo and --test-command go together"
    if options.repo and repositories > 1:
        return "with --repo, all tasks must be of one repository"
    if not find_spec("minisweagent"):
        return "mini-swe-agent is not installed; see evals/requirements-agent.txt"
    if not options.repo and not shutil.which("docker"):
        return "docker is not installed; give --repo and --test-command to work without it"
    if any(options.depths) and not (options.oldhand and shutil.which(options.oldhand[0])):
        return "cannot find oldhand; name it with --oldhand"
    return ""


def _settings(options: argparse.Namespace) -> Record:
    """The agent's own settings for SWE-bench, so that `off` is the agent as published."""
    from minisweagent.config import builtin_config_dir, get_config_from_spec

    settings = get_config_from_spec(builtin_config_dir / "benchmarks" / "swebench.yaml")
    del settings["environment"]["environment_class"]
    settings["agent"]["step_limit"] = options.step_limit
    # A local model has no price, which would otherwise be an error.
    settings["model"] |= {"model_name": options.model, "cost_tracking": "ignore_errors"}
    if options.base_url:
        settings["model"]["model_kwargs"]["api_base"] = options.base_url
    return settings


def _show(arms: list[Arm], off: Arm, *, as_json: bool) -> None:
    control = off.outcomes()
    results = {arm.name: summary(arm.outcomes(), control if arm.depth else []) for arm in arms}
    if as_json:
        print(json.dumps(results, default=asdict, indent=2))
        return
    names = results[arms[0].name]
    rows = [[name, *(str(figures[name]) for figures in results.values())] for name in names]
    print(table([["memory", *results], *rows]))


if __name__ == "__main__":
    main()
