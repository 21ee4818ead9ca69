"""Checks and hand-over, in the makers' real clients. The scripts are model-written."""

import json

import pytest

from tests.clients.drivers import CLAUDE, CODEX, DRIVERS, OPENCODE
from tests.sessions import git

RULE = """---
name: check-after-edits
description: Run ./lint after editing a .txt file
type: project
check:
  paths: ["*.txt"]
  needs: \\./lint
  enforced: true
---
"""
SENT_BACK = "oldhand stopped you here"
EDIT = "echo hello > greeting.txt"


# `opencode run` exits at the agent's first stop; test_opencode_plugin.py covers its other ways.
@pytest.mark.parametrize("driver", [d for d in DRIVERS if d is not OPENCODE], ids=lambda d: d.name)
def test_a_broken_rule_sends_the_agent_back_once(machine, driver):
    machine.write("shop/.oldhand/memory/project_check_after_edits.md", RULE)
    machine.set_up(driver)
    steps = [driver.shell("sleep 2"), driver.shell(EDIT), "Done.", "I will not.", "Never asked."]
    with machine.sidecar():
        session = machine.session(driver, "Add a greeting.", steps, unused=["Never asked."])
    *before, last = session.requests
    assert len(before) == 3 and not any(SENT_BACK in request for request in before)
    assert SENT_BACK in last and "Run ./lint after editing" in last
    events = map(json.loads, machine.oldhand("export", "--events").splitlines())
    assert [event["text"] for event in events if event["kind"] == "task"] == ["Add a greeting."]


def test_an_edit_that_breaks_a_rule_is_held_once(machine):
    rule = RULE.replace("needs: \\./lint", "added: TODO").replace("Run ./lint after", "No TODO in")
    machine.write("shop/.oldhand/memory/project_check_after_edits.md", rule)
    machine.set_up(CLAUDE)

    def write(name):
        return "Write", {"file_path": str(machine.repo / name), "content": "TODO: greet\n"}

    with machine.sidecar():
        steps = [CLAUDE.shell("sleep 2"), write("a.txt"), write("b.txt"), "Done."]
        session = machine.session(CLAUDE, "Add a greeting.", steps)
    assert [file.name for file in machine.repo.glob("*.txt")] == ["b.txt"]
    assert session.requests[-1].count(SENT_BACK) == 1


@pytest.mark.parametrize(("first", "second"), [(CLAUDE, CODEX), (CODEX, CLAUDE)], ids=["to", "fro"])
def test_work_left_in_one_client_is_handed_over_in_the_other(machine, first, second):
    git(machine.repo, "checkout", "-b", "greetings")
    machine.set_up(first)
    machine.set_up(second)
    with machine.sidecar():
        steps = [first.shell("sleep 2"), first.shell(EDIT), "Still to do: the Welsh greeting."]
        machine.session(first, "Add greetings in English and Welsh.", steps)
        [request] = machine.session(second, "Finish this please.", ["Done."]).requests
    assert "Goal: Add greetings in English and Welsh." in request
    assert "greeting.txt" in request and "Still to do: the Welsh greeting." in request
