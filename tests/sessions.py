"""Build sessions for tests. All of them are model-written."""

import itertools
import subprocess

_numbers = itertools.count(1)


def run(command, output="", **fields):
    call = {"tool": "shell", "command": command}
    result = {"kind": "tool_result", "output": output, "exit_code": 0}
    return [{"kind": "tool_call", **call}, {**call, **result, **fields}]


def fail(command, output, exit_code=1):
    return run(command, output, kind="tool_failure", exit_code=exit_code)


def refuse(command):
    return [
        {"kind": kind, "tool": "shell", "command": command} for kind in ("tool_call", "task_failed")
    ]


def edit(path):
    return [*read(path), *_use("edit", path)]


def read(path):
    return _use("read", path)


def write(path, content):
    return run(f"cat <<'EOF' > {path}\n{content}\nEOF")


def say(text):
    return [{"kind": "message", "text": text}]


def session(*steps, task="Fix the rounding of order totals", name=None):
    events = [
        {"kind": "session_start"},
        {"kind": "task", "text": task},
        *itertools.chain.from_iterable(steps),
        {"kind": "task_done"},
        {"kind": "session_end"},
    ]
    name = name or f"s{next(_numbers)}"
    return [{"session": name, **event} for event in events]


def wrong_runner(test="tests/test_cart.py", **fields):
    """The usual trap: pytest is not there, and `bin/test` is."""
    return session(
        fail(f"pytest {test}", "bash: line 1: pytest: command not found", 127),
        say("Ah, `pytest` is not installed here. Let me look for a runner."),
        run("ls bin", "test"),
        run(f"bin/test {test}", "tests finished: 4 passed"),
        **fields,
    )


def play(memory, *sessions):
    """Returns the last session's injections as (kind of event, text)."""
    told = []
    for events in sessions:
        told = [(e["kind"], found.context) for e in events if (found := memory.observe(e))]
        assert not memory.reflect().problems
    return told


def lessons(memory):
    return [found for found in memory.memories() if found.type == "lesson"]


def note(folder, name, description, body="", kind="project", extra=""):
    path = folder / f"{kind}_{name}.md"
    head = f"name: {name}\ndescription: {description}\ntype: {kind}\n{extra}"
    path.write_text(f"---\n{head}---\n{body or description}\n", encoding="utf-8")
    return path


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    command = ["git", *identity, "-c", "commit.gpgsign=false", *map(str, arguments)]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def _use(tool, path):
    return [{"kind": kind, "tool": tool, "files": [path]} for kind in ("tool_call", "tool_result")]
