"""The makers' real clients as oldhand's model."""

import json
import sys
import time
from pathlib import Path

import pytest

from tests.clients.drivers import CLAUDE, CODEX
from tests.clients.machine import SCRIPTED_MODEL

# oldhand passes a client no key or address, so these go where a login is kept: in its folder.
ASK = """
import json, os, pathlib
from langchain_core.messages import HumanMessage, SystemMessage
from langchain_core.tools import tool
from oldhand.harnesses.registry import HARNESSES
from oldhand.llm.chat import ChatModel
from oldhand.llm.client import Client
from oldhand.llm.errors import Unreachable
from oldhand.llm.model import connect
from oldhand.llm.spend import Spend
from oldhand.settings import Settings

@tool
def keep(title: str):
    "Keep a note."

settings, url, home = Settings.from_environment(), os.environ["URL"], pathlib.Path.home()
client = Client(HARNESSES[settings.model.name])
assert not client.is_logged_in()
if settings.model.name == "codex":
    (home / ".codex/auth.json").write_text('{"OPENAI_API_KEY": "dummy"}')
    config = home / ".codex/config.toml"
    config.write_text(f'''model_provider = "s"
model_reasoning_effort = "high"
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
    login = {"ANTHROPIC_BASE_URL": url, "CLAUDE_CODE_OAUTH_TOKEN": "dummy"}
    habits = {"verbose": True, "model": "opus", "effortLevel": "high"}
    file.write_text(json.dumps({**json.loads(file.read_text()), **habits, "env": login}))
assert client.is_logged_in()
opening = [SystemMessage("Judge the note."), HumanMessage("A teal note")]
chat = ChatModel(model=connect(settings), purpose="recall").bind_tools([keep])
[made] = chat.invoke(opening).tool_calls
try:
    chat.invoke(opening)
except Unreachable as error:
    print(json.dumps([made["args"], Spend(settings.home).today(), error.retry_after]))
"""
CALLS = '{"calls": [{"name": "keep", "arguments": {"title": "Teal"}}]}'


def usage_limit(reset):
    """In the words of both makers."""
    said = {"status": "rejected", "reset": reset, "representative-claim": "five_hour"}
    return {
        "status": 429,
        "headers": {f"anthropic-ratelimit-unified-{name}": value for name, value in said.items()},
        "body": {"error": {"type": "usage_limit_reached", "message": "No", "resets_at": reset}},
    }


@pytest.mark.parametrize("driver", [CLAUDE, CODEX], ids=["claude-code", "codex"])
def test_a_client_answers_cheaply_until_its_limit_and_leaves_no_trace(machine, driver):
    machine.set_up(driver)
    variables = {
        "URL": "{url}",
        "PATH": f"{machine.programs}:{machine.environment['PATH']}",
        "PYTHONPATH": str(Path(__file__).parents[2]),
        "OLDHAND_MODEL": driver.name,
    }
    steps = [CALLS, usage_limit(int(time.time()) + 9_000)]
    job = {"command": [sys.executable, "-c", ASK], "variables": variables, "steps": steps}
    job["no_asides"] = True
    done = json.loads(machine.run(sys.executable, SCRIPTED_MODEL, input=json.dumps(job)))
    assert done["status"] == 0, done["output"]
    arguments, tokens, wait = json.loads(done["output"])
    assert arguments == {"title": "Teal"} and 0 < tokens < 1000 and 8_800 < wait < 9_100

    request, _ = done["requests"]
    assert '"effort": "low"' in request and "opus" not in json.loads(request)["model"]
    assert "Judge the note." in request and "A teal note" in request
    assert "### `exec_command`" not in request and '"name": "Bash"' not in request
    assert not (machine.data / "spool").exists() and not (machine.home / "server-started").exists()
    files = (file for file in machine.home.rglob("*") if file.is_file())
    assert [file for file in files if b"A teal note" in file.read_bytes()] == []
