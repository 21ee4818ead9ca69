"""The makers' real clients, with a scripted model. The scripts are model-written."""

import json
import re
import shlex
import shutil
import signal
import site
import sys
import venv

import pytest

from oldhand import Event
from oldhand.harnesses.registry import HARNESSES
from tests.clients.drivers import CLAUDE, CODEX, COPILOT, DRIVERS, GEMINI, QWEN
from tests.harnesses.samples import gist, read

FIX = "SHOP_REGION=eu ./check"
NOTICE = "oldhand recalled"
NEXT_TASK = "Add a discount code to the cart."
RULE = """---
name: format
description: Format with `tidy <file> 2>&1`
type: feedback
always: true
---
"""

each_client = pytest.mark.parametrize("driver", DRIVERS, ids=lambda driver: driver.name)


def hit_the_trap(machine, driver):
    steps = [driver.shell("./check"), driver.shell(FIX), "All four checks pass."]
    session = machine.session(driver, "Do the checks pass?", steps)
    assert "4 checks passed" in session.requests[-1]


def teach(machine):
    """Gives the project the lesson without a client or a sidecar."""
    call = {"kind": "tool_result", "tool": "shell"}
    events = [
        {"kind": "task", "text": "Do the checks pass?"},
        {**call, "command": "./check", "exit_code": 1, "output": "error: SHOP_REGION is not set"},
        {**call, "command": FIX, "exit_code": 0, "output": "4 checks passed"},
        {"kind": "session_end"},
    ]
    lines = "".join(json.dumps({"session": "earlier", **event}) + "\n" for event in events)
    machine.run(machine.python, "-m", "oldhand", "ingest", input=lines)


def times_told(request):
    return sum(FIX in block for block in request.split("Notes from earlier sessions")[1:])


def notes_in(request):
    """The blocks that the model received, from our opening to our closing."""
    return [block[0] for block in re.finditer(r"[<[]oldhand[]>].*?[<[]/oldhand[]>]", request)]


def assert_recorded_as_its_transcript_reads(machine, driver):
    live = [Event.parse(event) for event in machine.wait_for(driver.last_event)]
    [(path, _)] = HARNESSES[driver.name].find_transcripts(machine.environment)
    assert gist(live) == gist(read(path)[0].events)
    assert not any(event.is_refusal for event in live)
    assert all(event.branch for event in live)


@each_client
def test_the_second_session_starts_with_the_lesson_and_so_does_another_client(machine, driver):
    other = DRIVERS[DRIVERS.index(driver) - 1]
    machine.set_up(driver)
    hit_the_trap(machine, driver)
    [lesson] = machine.wait_for_lessons()
    assert FIX in lesson["body"]
    assert_recorded_as_its_transcript_reads(machine, driver)

    # The same session, now from its transcript, is no new evidence.
    backfill = json.loads(machine.oldhand("backfill", "--json"))
    assert (backfill["transcripts"], backfill["events"], backfill["problems"]) == (1, 0, [])
    assert len(json.loads(machine.oldhand("show", lesson["name"], "--json"))["evidence"]) == 1

    machine.write("shop/.oldhand/memory/feedback_format.md", RULE)
    machine.set_up(other)
    second = machine.session(driver, NEXT_TASK, ["Done."])
    block = "".join(notes_in(second.requests[0]))
    assert block.count(FIX) == 1 and "&lt;" not in block and "&gt;" not in block
    if driver in (GEMINI, QWEN):  # they would escape the brackets
        assert "`tidy ‹file› 2›&1`" in block and "Read ‹ and › as" in block
    else:
        assert "`tidy <file> 2>&1`" in block
    assert NEXT_TASK in second.requests[0] and NOTICE not in second.requests[0]
    if driver in (CLAUDE, GEMINI):  # the others show no notice without a terminal
        assert NOTICE in second.output

    assert times_told(machine.session(other, NEXT_TASK, ["Done."]).requests[0]) == 1
    assert "tidy" not in machine.oldhand("export", "--events")  # our words are no evidence


def test_failures_that_no_hook_tells_of_are_recorded(machine):
    machine.set_up(CLAUDE)
    missing = {"file_path": str(machine.repo / "check"), "old_string": "absent", "new_string": "y"}
    unheard = [("Edit", missing), ("Read", {"file_path": "/not/allowed"})]
    steps = [CLAUDE.shell("./check"), *unheard, CLAUDE.shell(FIX), "All four checks pass."]
    machine.session(CLAUDE, "Do the checks pass?", steps)
    assert_recorded_as_its_transcript_reads(machine, CLAUDE)


def test_the_prompt_that_starts_the_sidecar_gets_the_lesson_at_the_next_chance(machine):
    machine.set_up(CLAUDE)
    teach(machine)
    socket = shlex.quote(str(machine.data / "run/sidecar.sock"))
    wait = f"until [ -e {socket} ]; do sleep 0.2; done"
    steps = [CLAUDE.shell(wait), CLAUDE.shell("sleep 3"), CLAUDE.shell("sleep 1"), "Done."]
    assert times_told(machine.session(CLAUDE, NEXT_TASK, steps).requests[-1]) == 1


def test_a_subagent_and_a_compacted_context_get_the_lesson_anew(machine):
    machine.set_up(CLAUDE)
    hit_the_trap(machine, CLAUDE)
    machine.wait_for_lessons()

    task = {"description": "Check", "prompt": "Run the checks.", "run_in_background": False}
    agent = "Agent", {**task, "subagent_type": "general-purpose"}
    steps = [agent, CLAUDE.shell("./check"), "They fail.", "Done."]
    parent, _, subagent, parent_again = machine.session(CLAUDE, NEXT_TASK, steps).requests
    assert NEXT_TASK not in subagent
    assert [times_told(request) for request in (parent, subagent, parent_again)] == [1, 1, 1]

    resumed = machine.session(CLAUDE, "Now add a gift card.", ["Done."], "--continue")
    assert times_told(resumed.requests[0]) == 1
    machine.session(CLAUDE, "/compact", [], "--continue")
    compacted = machine.session(CLAUDE, "Now add a coupon.", ["Done."], "--continue")
    assert NEXT_TASK not in compacted.requests[0] and times_told(compacted.requests[0]) == 1


@each_client
def test_a_session_without_oldhands_python_runs_and_is_backfilled(machine, driver, tmp_path):
    environment = tmp_path / "venv"
    venv.create(environment, symlinks=True)
    [packages] = environment.glob("lib/*/site-packages")
    lines = (f"import site; site.addsitedir({folder!r})\n" for folder in site.getsitepackages())
    (packages / "borrowed.pth").write_text("".join(lines))
    machine.python = environment / "bin/python"
    machine.set_up(driver)
    shutil.rmtree(environment)

    hit_the_trap(machine, driver)
    assert not (machine.data / "run").exists()

    machine.python = sys.executable
    machine.oldhand("backfill")
    [lesson] = machine.lessons()
    assert FIX in lesson["body"]


# The hook gives up by itself, so the two that are slowest to start would show nothing more.
@pytest.mark.parametrize("driver", [CLAUDE, CODEX, GEMINI, COPILOT], ids=lambda driver: driver.name)
def test_a_session_runs_through_when_the_sidecar_is_frozen(machine, driver):
    machine.set_up(driver)
    with machine.sidecar() as sidecar:
        sidecar.send_signal(signal.SIGSTOP)
        hit_the_trap(machine, driver)


def test_the_copilot_convention_works_without_oldhand(machine):
    machine.set_up(COPILOT, "--capture")
    machine.oldhand("setup", COPILOT.name, "--remove")
    machine.write("shop/.github/memory/MEMORY.md", "- [Ship](ship.md) — Never on Fridays\n")
    session = machine.session(COPILOT, NEXT_TASK, ["Done.", "Nothing new."], "--trust-folder")
    first, asked = session.requests
    assert "Never on Fridays" in first and "## Memory" in first
    assert "Before you finish" not in first and "Before you finish" in asked
