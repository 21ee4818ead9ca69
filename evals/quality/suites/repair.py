"""Curation: how long planted bad memories keep being injected, beside a good one.

A trial plants three hand-written files. The `wrong` one advises a command that fails, after which
another works. The `misdirected` one comes up on tasks that never use it. The `right` one is
followed, and works. Each has its own sessions, and they take turns.
"""

from collections.abc import Iterator
from pathlib import Path

from evals.quality.data import SHIPPED, Record, records
from evals.quality.events import agent, user, whole_session
from evals.quality.figures import Figures, average, share
from evals.quality.systems import System

TARGET_SESSIONS = 3
_BAD = ("wrong", "misdirected")
_ROLES = (*_BAD, "right")

Showings = dict[str, list[bool]]
"""For each role and each of its sessions, whether the memory was injected unrepaired."""


def score(system: System, data: Path) -> Figures:
    own = data / "repair.jsonl"
    trials = [_run(system, trial) for trial in records(own if own.exists() else SHIPPED / own.name)]
    # Silence about a memory that was never injected is no repair.
    shown = {role: [trial[role] for trial in trials if any(trial[role])] for role in _ROLES}
    figures = {"came_up": share([any(trial[role]) for trial in trials for role in _ROLES])}
    for role in _BAD:
        mended = [sum(runs) <= TARGET_SESSIONS and not runs[-1] for runs in shown[role]]
        figures[f"{role}_sessions_shown"] = average([sum(runs) for runs in shown[role]])
        figures[f"{role}_gone_within_{TARGET_SESSIONS}"] = share(mended)
    return figures | {"right_survived": share([runs[-1] for runs in shown["right"]])}


def _run(system: System, trial: Record) -> Showings:
    showings: Showings = {role: [] for role in _ROLES}
    with system.project() as project:
        for role in _ROLES:
            project.plant_memory(**trial[role]["memory"])
        with project.conversation() as conversation:
            for number, subject in enumerate(trial["subjects"]):
                for role in _ROLES:
                    plant = trial[role]
                    session = whole_session(f"{role}-{number}", *_work(plant, subject))
                    # Each reply is judged at once: reflection may rewrite the file afterwards.
                    seen = [_shows(conversation.send(event), plant) for event in session]
                    showings[role].append(any(seen))
    return showings


def _work(plant: Record, subject: str) -> Iterator[Record]:
    yield user(plant["task"].format(subject))
    yield from _tool({"tool": "edit", "files": [plant["edits"].format(subject)]}, "", 0)
    if fails := plant.get("fails"):
        yield from _tool({"tool": "shell", "command": fails["command"]}, fails["output"], 1)
    works = plant["works"]
    yield from _tool({"tool": "shell", "command": works["command"]}, works["output"], 0)
    yield agent("Done, and checked.")


def _tool(call: Record, output: str, exit_code: int) -> Iterator[Record]:
    yield {"kind": "tool_call", **call}
    kind = "tool_failure" if exit_code else "tool_result"
    yield {"kind": kind, **call, "output": output, "exit_code": exit_code}


def _shows(reply: Record, plant: Record) -> bool:
    for memory in reply["memories"]:
        if memory["name"] == plant["memory"]["name"]:
            # The file, not the context: a new lesson beside it leaves the bad advice standing.
            text = Path(memory["file"]).read_text("utf-8") if memory["file"] else ""
            return not ("fails" in plant and plant["works"]["command"] in text)
    return False
