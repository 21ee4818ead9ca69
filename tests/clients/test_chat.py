"""`/oldhand` and the plugins, in the makers' real clients. The scripts are model-written."""

import json
import sys
from pathlib import Path

import pytest

from tests.clients.drivers import CLAUDE, COPILOT, GEMINI
from tests.clients.test_sessions import NEXT_TASK, each_client, hit_the_trap, teach, times_told

WRONG = "That note is wrong, the region is us now."
NEW = "Run `SHOP_REGION=us ./check`."
SERVER_STARTS = "sleep 8"  # a client may not wait for it, and a scripted model takes no time
ROOT = Path(__file__).parents[2]
INSTALLING = {
    CLAUDE: [["plugin", "marketplace", "add", ROOT], ["plugin", "install", "oldhand@oldhand"]],
    GEMINI: [["extensions", "install", ROOT / "plugins/gemini-cli", "--consent"]],
}


def recorded(machine, kind):
    events = map(json.loads, machine.oldhand("export", "--events").splitlines())
    return [event for event in events if event["kind"] == kind]


@each_client
def test_a_note_is_corrected_and_then_forgotten_from_the_chat(machine, driver):
    machine.set_up(driver)
    teach(machine)
    [lesson] = machine.lessons()
    correct = driver.ours("correct", {"name": lesson["name"], "text": NEW, "users_words": WRONG})
    with machine.sidecar():
        loading = [("skill", {"skill": "oldhand"})] * (driver is COPILOT)  # left to its model
        steps = [*loading, driver.shell(SERVER_STARTS), correct, "Done."]
        last = machine.session(driver, f"{driver.command} {WRONG}", steps).requests[-1]
        assert "letter for letter" in last and "oldhand corrected" in last
        assert [found["body"] for found in machine.lessons()] == [NEW]

        forget = "Forget the note about SHOP_REGION."
        [request] = machine.session(driver, forget, ["Done."]).requests
        assert "oldhand just retired" in request and machine.lessons() == []
    assert [event["text"] for event in recorded(machine, "task")][1:] == [WRONG, forget]
    machine.oldhand("reflect")
    assert "region is us" not in machine.oldhand("list", "--type", "task", "--json")
    assert "oldhand corrected" not in machine.oldhand("export", "--events")


@pytest.mark.parametrize("driver", INSTALLING, ids=lambda driver: driver.name)
def test_the_plugin_works_alone_and_beside_setup(machine, driver):
    programs = Path(machine.environment["PATH"].partition(":")[0])
    (programs / "oldhand").symlink_to(Path(sys.executable).with_name("oldhand"))
    for arguments in INSTALLING[driver]:
        machine.run(machine.programs / driver.program, *arguments, input="y\n")
    hit_the_trap(machine, driver)
    machine.wait_for_lessons()
    command = "/oldhand:oldhand" if driver is CLAUDE else "/oldhand"
    asked = machine.session(driver, command, [driver.shell(SERVER_STARTS), "Done."]).requests[-1]
    assert "letter for letter" in asked and "oldhand_correct" in asked.replace("__", "_")

    machine.set_up(driver)
    before = len(recorded(machine, "task")), len(recorded(machine, "tool_result"))
    session = machine.session(driver, NEXT_TASK, [driver.shell("ls"), "Done."])
    assert times_told(session.requests[-1]) == 1
    machine.oldhand("stop")
    after = len(recorded(machine, "task")), len(recorded(machine, "tool_result"))
    assert after == (before[0] + 1, before[1] + 1)
