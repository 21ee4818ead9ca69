"""What only an OpenCode that stays open shows. The script is model-written."""

import json
import sys
from pathlib import Path

from oldhand import Event
from oldhand.harnesses.registry import HARNESSES
from tests.clients.drivers import OPENCODE, OpenCode
from tests.clients.test_checks import EDIT, RULE, SENT_BACK
from tests.harnesses.samples import kinds, read, said

SETTINGS = {
    "permission": {"bash": {"rm *": "ask"}},
    "command": {"tidy": {"template": "Never use tabs. Tidy $ARGUMENTS"}},
}


class AtItsTerminal(OpenCode):
    program = sys.executable

    def __init__(self, opencode):
        self.script = [str(Path(__file__).with_name("opencode_user.py")), str(opencode)]

    def arguments(self, prompt):
        return [*self.script, prompt]


def test_a_check_a_slash_command_a_refusal_and_a_compaction(machine):
    machine.write("shop/.oldhand/memory/project_check_after_edits.md", RULE)
    machine.write(".config/opencode/opencode.json", json.dumps(SETTINGS))
    machine.set_up(OPENCODE)
    user, shell = AtItsTerminal(machine.programs / OPENCODE.program), OPENCODE.shell
    steps = [
        shell("sleep 2"),
        shell(EDIT),
        "Done.",
        "I will not.",
        shell("rm check"),
        "As you say.",
    ]
    with machine.sidecar():
        session = machine.session(user, "Add a greeting.", steps)
        live = [Event.parse(event) for event in machine.wait_for("session_end")]
    assert [SENT_BACK in request for request in session.requests[:4]] == [False] * 3 + [True]
    assert "oldhand" in session.output  # the toast

    assert said(live, "task") == ["Add a greeting.", "the cart", "Never delete files."]
    [(path, _)] = HARNESSES[OPENCODE.name].find_transcripts(machine.environment)
    for events in (live, read(path)[0].events):
        assert [event.command for event in events if event.is_refusal] == ["rm check"]
        assert said(events, "task_done", "message") == ["Done.", "I will not.", "As you say."]
        assert kinds(events).count("compact") == 1
