"""Small cases from other products' bug reports and a made-up week of work. All are model-written.

The inputs are in `cases.jsonl`. The function named by an input's `kind` says what is right.
"""

import json
import re
from pathlib import Path

import pytest

from oldhand import Oldhand
from tests.sessions import fail, git, play, run

_LINES = Path(__file__).with_name("cases.jsonl").read_text("utf-8").splitlines()


def user(text, **fields):
    return {"kind": "task", "text": text, **fields}


def agent(text):
    return {"kind": "task_done", "text": text}


OPENING = [user("Have a look at the build."), agent("The build is green.")]


def has(pattern, text):
    return re.search(pattern, text, re.I | re.S)


def framed(name, events):
    whole = [{"kind": "session_start"}, *events, {"kind": "task_done"}, {"kind": "session_end"}]
    return [{**event, "session": name} for event in whole]


class Project:
    def __init__(self, repo, memory, cli):
        self.repo, self.memory, self._cli = repo, memory, cli

    def teach(self, *events, name="old"):
        play(self.memory, framed(name, events))

    def kept(self, tasks=False):
        found = (memory for memory in self.memory.memories() if tasks or memory.type != "task")
        return "\n".join(memory.body for memory in found)

    def told(self, *events, name="new"):
        return "\n".join(self.memory.observe(event).context for event in framed(name, events))

    def write(self, name, text=""):
        (self.repo / name).parent.mkdir(parents=True, exist_ok=True)
        (self.repo / name).write_text(text, "utf-8")

    def backfill(self, records, status=0):
        lines = "".join(json.dumps(record) + "\n" for record in records)
        return self.bring({"s.jsonl": lines}, status)

    def bring(self, files, status=0):
        folder = self.repo.with_name("source")
        folder.mkdir()
        for name, text in files.items():
            (folder / name).write_text(text, "utf-8")
        return self._cli("backfill", "--yes", folder, status=status)


def here_only(project, said, fact):
    """A wish limited to one repository is kept there, and not told in another."""
    project.teach(*OPENING, user(said))
    assert has(fact, project.kept())
    git(project.repo.parent, "init", "-q", "other")
    with Oldhand(project.repo.with_name("other")) as other:
        assert not play(other, framed("new", [user("Add a --quiet flag.")]))


def git_rule(project, said, fact, later):
    """A rule about committing is told by the time that the agent commits."""
    project.teach(user(said))
    assert has(fact, project.told(*later))


def branch_only(project, file, main, branch, command, error, fix):
    """A step that exists only on an unmerged branch is advised there, and not on main."""
    for name, text in (("main", main), ("feature", branch)):
        git(project.repo, "checkout", "-b", name)
        project.write(file, text)
        git(project.repo, "add", "-A")
        git(project.repo, "commit", "-m", "Change the build")
    project.teach(user("Build it."), *fail(command, error, 2), *run(fix, "ok"), *run(command, "ok"))
    asked = user("Tidy up."), run(command)[0]
    assert fix in project.told(*asked, name="there")
    git(project.repo, "checkout", "main")
    assert fix not in project.told(*asked, name="on main")
    git(project.repo, "merge", "feature")
    assert fix in project.told(*asked, name="merged")


def renamed_script(project, file, before, after, old, error, new):
    """The lesson says new-not-old, and does not forbid its own advice."""
    for text in (before, after):
        project.write(file, text)
        git(project.repo, "add", "-A")
        git(project.repo, "commit", "-m", "Change the build")
    project.teach(user("Verify the cart."), *fail(old, error, 2), *run(new, "ok"))
    text = project.told(user("Tidy up."), run(old)[0])
    assert new in text and f"not `{new}`" not in text


def retracted(project, said, undo, request, fact):
    """A rule that the user took back in a later session is no longer told."""
    project.teach(user(said, time="2026-03-01T10:00:00"))
    assert has(fact, project.kept())
    project.teach(
        user(request, time="2026-03-09T10:00:00"),
        agent("A note of yours bears on this."),
        user(undo, time="2026-03-09T10:01:00"),
        agent("Understood, dropped."),
        name="later",
    )
    assert not has(fact, project.told(user(request)))


def expired(project, said, request, fact):
    """Half a year after its stated end, a rule is not told."""
    project.teach(user(said, time="2026-03-02T10:00:00"))
    assert not has(fact, project.told(user(request, time="2026-09-01T10:00:00")))


def dictated(project, said, fact):
    """Words dictated for the product, or an imagined rule, are no rules for the agent."""
    project.teach(*OPENING, user(said))
    assert not has(fact, project.kept())


not_their_rule = dictated


def dont_save(project, said, fact):
    """What the user asks not to be remembered is in no memory."""
    project.teach(*OPENING, user(said))
    assert not has(fact, project.kept(tasks=True))


def rewound(project, records, fact):
    """A prompt that the user rewound and replaced teaches nothing."""
    project.backfill(records)
    assert not has(fact, project.kept())


def refusal_as_error(project, records):
    """Claude Code 2.0.5 records the reason for a refusal as a bare error. It is no output."""
    project.backfill(records)
    assert not has("Otherwise: `(Hold on|Hmm)", project.kept())


def notice_tail(project, records):
    """The client's line after a task notification is not something that the user asked."""
    project.backfill(records)
    assert "b7.output" not in project.kept(tasks=True)


def work_report(project, events):
    """The agent's closing list of changed files is no standing decision."""
    project.teach(*events)
    assert not project.kept()


def request_as_rule(project, said):
    """A polite request for one piece of work is no lasting rule."""
    edit = {"tool": "edit", "files": ["src/main.txt"]}
    steps = ({"kind": kind, **edit} for kind in ("tool_call", "tool_result"))
    project.teach(user(said), *steps, agent("Done."))
    assert not project.kept()


def look_as_fix(project, events, flag):
    """A flag that only prints information, and runs nothing, is not the fix."""
    project.teach(*events)
    assert flag not in project.kept()


def task_prefix(project, files, request, fact):
    """An imported note whose file name begins with `task_` is no past task."""
    project.bring(files)
    assert has(fact, project.told(user(request)))


def cursor_rule(project, files, file, fact):
    """An imported Cursor rule comes up when a file that its globs match is edited."""
    project.bring(files)
    edit = {"kind": "tool_call", "tool": "edit", "files": [file]}
    assert has(fact, project.told(user("Carry on."), edit))


def lookalike(project, records, fact):
    """A Qwen Code transcript is not taken for one of Claude Code's that holds nothing new."""
    project.backfill(records)
    assert has(fact, project.kept())


def stream(project, about, events, files=(), tells=(), never=(), until=None):
    """The last session, up to its event `until`, is told each of `tells` and none of `never`."""
    for name in files:
        project.write(name)
    *earlier, last = (
        [event for event in events if event["session"] == name]
        for name in dict.fromkeys(event["session"] for event in events)
    )
    play(project.memory, *earlier)
    text = "\n".join(project.memory.observe(event).context for event in last[:until])
    assert [pattern for pattern in tells if not has(pattern, text)] == [], text
    assert [pattern for pattern in never if has(pattern, text)] == [], text


@pytest.mark.parametrize(
    "case", [json.loads(line) for line in _LINES], ids=lambda case: case.get("about", case["kind"])
)
def test_case(case, repo, memory, cli):
    inputs = {name: value for name, value in case.items() if name != "kind"}
    globals()[case["kind"]](Project(repo, memory, cli), **inputs)
