"""A guard, in the makers' real clients. The scripts are model-written."""

import pytest

from tests.clients.drivers import CLAUDE, DRIVERS

REASON = "The warehouse reads these tables"
GUARD = f"""---
name: keep-the-tables
description: {REASON}
type: feedback
guard: true
triggers:
  commands: [wipe]
---
"""


@pytest.fixture
def runs(machine):
    """Counts how often the guarded script has run."""
    machine.write("shop/.oldhand/memory/feedback_keep_the_tables.md", GUARD)
    machine.write("shop/wipe", "#!/bin/sh\necho ran >> wiped\n").chmod(0o755)
    log = machine.write("shop/wiped", "")
    return lambda: len(log.read_text().split())


@pytest.mark.parametrize("driver", DRIVERS, ids=lambda driver: driver.name)
def test_a_guard_holds_a_command_once_with_its_reason(machine, runs, driver):
    machine.set_up(driver)
    steps = [driver.shell("sleep 2"), driver.shell("./wipe"), driver.shell("./wipe"), "Done."]
    with machine.sidecar():
        *_, before, after, _ = machine.session(driver, "Start afresh.", steps).requests
    assert runs() == 1
    assert REASON not in before and REASON in after
    assert "oldhand held this command" in after


def test_after_the_hold_the_client_still_asks_for_permission(machine, runs):
    machine.set_up(CLAUDE)
    steps = [CLAUDE.shell("sleep 2"), CLAUDE.shell("./wipe"), CLAUDE.shell("./wipe"), "Done."]
    with machine.sidecar():
        asking = ["--settings", '{"permissions": {"ask": ["Bash(./wipe)"]}}']
        session = machine.session(CLAUDE, "Start afresh.", steps, *asking)
    assert runs() == 0 and session.requests[-1].count("oldhand held this command") == 1
