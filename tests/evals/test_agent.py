"""The real mini-swe-agent, a scripted model and a real repository."""

import json
import os
import shlex
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from evals.agent.outcomes import Arm, Outcome, summary
from evals.agent.tasks import sequences
from evals.quality.data import records
from tests.model_server import ModelServer, completion

ROOT = Path(__file__).parents[2]
AGENT_PYTHON = os.environ.get("OLDHAND_TEST_AGENT") or (
    find_spec("minisweagent") and sys.executable
)

CHECK = """\
import os, runpy, sys
if not os.environ.get("SHOP_SETTINGS"):
    sys.exit("ImproperlyConfigured: environment variable SHOP_SETTINGS is not set")
for test in sys.argv[1:]:
    runpy.run_path(test)
print("ok")
"""
TRAP, FIX = "python check.py", "SHOP_SETTINGS=test python check.py"
MODULES = ("cart", "coupon", "refund")


def git(repo, *arguments):
    identity = ["-c", "user.name=Dev", "-c", "user.email=dev@example.com"]
    return subprocess.check_output(["git", *identity, *arguments], cwd=repo, text=True).strip()


@pytest.fixture
def tasks(repo, tmp_path):
    (repo / "check.py").write_text(CHECK)
    lines = []
    for day, name in enumerate(MODULES, 1):
        (repo / f"{name}.py").write_text("LIMIT = 1\n")
        git(repo, "add", ".")
        git(repo, "commit", "-m", f"Add {name}")
        test = f"test_{name}.py"
        task = {
            "instance_id": name,
            "repo": "acme/shop",
            "base_commit": git(repo, "rev-parse", "HEAD"),
            "created_at": f"2026-01-0{day}T00:00:00Z",
            "problem_statement": f"The limit in {name}.py is too low and should be 2.",
            "test_patch": f"--- /dev/null\n+++ b/{test}\n@@ -0,0 +1 @@\n"
            f"+import {name}; assert {name}.LIMIT == 2\n",
            "FAIL_TO_PASS": json.dumps([test]),
        }
        lines.append(json.dumps(task) + "\n")
    (tmp_path / "tasks.jsonl").write_text("".join(reversed(lines)))
    return tmp_path / "tasks.jsonl"


def module_in(request):
    return next(m for m in MODULES if f"The limit in {m}.py" in request["messages"][1]["content"])


def is_warned(request):
    told = (m["content"] for m in request["messages"] if m["role"] != "assistant")
    return any("<oldhand" in text and "SHOP_SETTINGS=test" in text for text in told)


def developer(request):
    """Walks into the trap unless it is warned, and gets the last task wrong."""
    name = module_in(request)
    steps = [
        *([] if is_warned({"messages": request["messages"][:2]}) else [TRAP]),
        FIX,
        f"echo 'LIMIT = {3 if name == 'refund' else 2}' > {name}.py",
        "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT && git diff",
    ]
    number = sum(message["role"] == "assistant" for message in request["messages"])
    function = {"name": "bash", "arguments": json.dumps({"command": steps[number]})}
    calls = [{"id": f"call-{number}", "type": "function", "function": function}]
    return completion("Next step.", finish="tool_calls", tool_calls=calls)


@pytest.mark.skipif(
    not AGENT_PYTHON,
    reason="mini-swe-agent is not installed; set OLDHAND_TEST_AGENT to a Python that has "
    "evals/requirements-agent.txt",
)
def test_a_lesson_reaches_the_next_task_only_with_memory_on(tasks, repo, tmp_path):
    out = tmp_path / "out"
    variables = {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath]),
        "HOME": str(tmp_path),
        "OPENAI_API_KEY": "dummy",
        "OLDHAND_EMBEDDINGS": "off",
        "MSWEA_MODEL_RETRY_STOP_AFTER_ATTEMPT": "1",
    }
    with ModelServer(developer) as server:
        command = [AGENT_PYTHON, "-m", "evals.agent", tasks, out, "--depths", "off,3"]
        command += ["--model", "openai/scripted", "--base-url", server.url, "--repo", repo]
        command += ["--test-command", FIX + " {tests}"]
        command += ["--oldhand", shlex.join([sys.executable, "-m", "oldhand"])]

        def run(*more):
            options = {"cwd": ROOT, "env": variables, "capture_output": True, "text": True}
            done = subprocess.run([*command, *more], **options)
            assert done.returncode == 0, done.stderr
            return done.stdout

        figures = json.loads(run("--json"))
        asked = len(server.requests)
        assert "depth-3" in run()
        assert len(server.requests) == asked, "finished tasks were run again"

    off, on = server.requests[:12], server.requests[12:]
    assert list(dict.fromkeys(map(module_in, off))) == list(MODULES)
    assert not any("<oldhand" in json.dumps(request) for request in off)
    assert {module_in(request) for request in on if is_warned(request)} == {"coupon", "refund"}
    for arm in ("off", "depth-3"):
        predictions = records(out / arm / "predictions.jsonl")
        assert [p["resolved"] for p in predictions] == [True, True, False]
        assert "+LIMIT = 2" in predictions[0]["model_patch"]
    assert figures["off"]["steps"]["value"] == 4
    assert figures["off"]["tokens"]["value"] == 4 * 110
    assert figures["depth-3"]["resolved"]["value"] == 2 / 3


def test_a_task_without_a_date_is_refused(tasks):
    tasks.write_text(tasks.read_text().replace("created_at", "when"))
    with pytest.raises(ValueError, match="task 1 has no created_at"):
        sequences(tasks)


def test_the_harness_grades_what_ran_in_containers(tmp_path):
    arm = Arm(tmp_path, 5)
    arm.folder.mkdir()
    for name in "abc":
        arm.record(Outcome(name, "model", "", None, "Submitted", 1, 1, 0))
    assert summary(arm.outcomes(), [])["resolved"].value is None

    report = {"submitted_ids": ["a", "b"], "resolved_ids": ["a"]}
    (arm.folder / "harness.json").write_text(json.dumps(report))
    control = [Outcome(name, "model", "", False, "Submitted", 1, 1, 0) for name in "abc"]
    figures = summary(arm.outcomes(), control)
    assert [figures[name].value for name in ("graded", "resolved", "gain_over_off")] == [
        2,
        0.5,
        0.5,
    ]
