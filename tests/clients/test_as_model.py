"""The makers' real clients as oldhand's model."""

import json
import sys
from pathlib import Path

import pytest

from tests.clients.drivers import CLAUDE, CODEX
from tests.clients.machine import SCRIPTED_MODEL

# oldhand passes a client no key or address, so these go where a login is kept: in its folder.
ASK = """
import json, os, pathlib, pydantic
from oldhand.harnesses.registry import HARNESSES
from oldhand.llm.client import Client
from oldhand.llm.model import connect
from oldhand.llm.spend import Spend
from oldhand.settings import Settings

class Verdict(pydantic.BaseModel):
    applies: bool

settings, url, home = Settings.from_environment(), os.environ["URL"], pathlib.Path.home()
client = Client(HARNESSES[settings.model.name])
assert not client.is_logged_in()
if settings.model.name == "codex":
    (home / ".codex/auth.json").write_text('{"OPENAI_API_KEY": "dummy"}')
    config = home / ".codex/config.toml"
    config.write_text(f'''model_provider = "s"
{config.read_text()}
[model_providers.s]
name = "s"
base_url = "{url}/v1"
requires_openai_auth = true
[mcp_servers."a.server"]
command = "touch"
args = ["{home}/server-started"]
''')
else:
    file = home / ".claude/settings.json"
    login = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "dummy"}
    file.write_text(json.dumps({**json.loads(file.read_text()), "env": login}))
assert client.is_logged_in()
verdict = connect(settings).ask("Judge the note.", "A teal note", Verdict, purpose="recall")
print(json.dumps([verdict.applies, Spend(settings.home).today()]))
"""


@pytest.mark.parametrize(
    "driver, step",
    [(CLAUDE, ["StructuredOutput", {"applies": True}]), (CODEX, '{"applies": true}')],
    ids=["claude-code", "codex"],
)
def test_a_client_answers_and_leaves_no_trace(machine, driver, step):
    machine.set_up(driver)
    variables = {
        "URL": "{url}",
        "PATH": f"{machine.programs}:{machine.environment['PATH']}",
        "PYTHONPATH": str(Path(__file__).parents[2]),
        "OLDHAND_MODEL": driver.name,
    }
    job = {"command": [sys.executable, "-c", ASK], "variables": variables, "steps": [step]}
    done = json.loads(machine.run(sys.executable, SCRIPTED_MODEL, input=json.dumps(job)))
    assert done["status"] == 0, done["output"]
    applies, tokens = json.loads(done["output"])
    assert applies is True and 0 < tokens < 1000

    [request] = done["requests"]
    assert "Judge the note." in request and "A teal note" in request
    assert "### `exec_command`" not in request and '"name": "Bash"' not in request
    assert not (machine.data / "spool").exists() and not (machine.home / "server-started").exists()
    files = (file for file in machine.home.rglob("*") if file.is_file())
    assert [file for file in files if b"A teal note" in file.read_bytes()] == []
