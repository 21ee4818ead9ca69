"""The `/oldhand` command and the MCP server's registration. The settings are model-written."""

import json
import tomllib

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from oldhand.harnesses.shared import chat
from oldhand.harnesses.shared.user_text import typed
from tests.installer.test_hooks import BARE, LAYOUTS

TABLES = [
    'model = "é" # mine',
    "[mcp_servers.db]\ncommand = 'db'",
    "[a]\nb = [\n[1],\n]",
    "# end",
    "",
]


@pytest.mark.parametrize("layout", LAYOUTS | BARE)
@pytest.mark.parametrize(
    "client, name", [("claude-code", ".claude.json"), ("gemini-cli", ".gemini/settings.json")]
)
def test_remove_restores_every_byte(setup, user, tree, client, name, layout):
    (user / ".gemini").mkdir()
    (user / name).write_bytes((LAYOUTS | BARE)[layout])
    before = tree(user)
    setup(client)
    assert b'"--chat"' in (user / name).read_bytes()
    setup(client, remove=True)
    assert tree(user) == before


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.sampled_from(TABLES), unique=True), st.sampled_from(["\n", "\r\n"]), st.booleans()
)
def test_codexs_settings_keep_every_byte(setup, user, home, parts, newline, ends_line):
    file = user / ".codex/config.toml"
    file.parent.mkdir(exist_ok=True)
    before = ("\n".join(parts) + "\n" * ends_line).replace("\n", newline).encode()
    file.write_bytes(before)
    setup("codex")
    server = tomllib.loads(file.read_text("utf-8"))["mcp_servers"]["oldhand"]
    assert server["env"] == {"OLDHAND_HOME": str(home)}
    setup("codex", remove=True)
    assert file.read_bytes() == before


def test_what_codex_writes_after_our_table_stays(setup, user):
    setup("codex")
    file, later = user / ".codex/config.toml", '\n[hooks.state.a]\ntrusted_hash = "1"\n'
    file.write_text(file.read_text() + later)
    setup("codex", remove=True)
    assert file.read_text() == later


@pytest.mark.parametrize(
    "name, text, cause",
    [
        (".claude.json", '{"mcpServers": {"oldhand": {"command": "mine"}}}', "did not write"),
        (".claude.json", '{"mcpServers": []}', "must be objects"),
        (".claude.json", '{"a": 1,\n}', "a comma before"),
        (".claude/commands/oldhand.md", "My own", "not oldhand's own"),
    ],
)
def test_a_file_that_is_not_ours_to_change_is_named_and_left(setup, user, name, text, cause):
    (user / name).parent.mkdir(parents=True, exist_ok=True)
    (user / name).write_text(text)
    [report] = setup("claude-code")
    [skipped] = [change for change in report["changes"] if change["action"] == "skipped"]
    assert cause in skipped["detail"] and report["changes"][0]["action"] == "created"
    setup("claude-code", remove=True)
    assert (user / name).read_text() == text


def test_hooks_only_takes_the_rest_out(setup, cli, user):
    setup("claude-code")
    cli("setup", "claude-code", "--hooks-only")
    assert [file.name for file in user.rglob("*") if file.is_file()] == ["settings.json"]


def test_a_switch_that_the_user_added_stays(setup, user):
    setup("claude-code")
    file = user / ".claude.json"
    entry = {**json.loads(file.read_text())["mcpServers"]["oldhand"], "disabled": True}
    entry["env"]["MINE"] = "1"
    file.write_text(json.dumps({"mcpServers": {"oldhand": {**entry, "command": "/old/python"}}}))
    setup("claude-code")
    assert json.loads(file.read_text())["mcpServers"]["oldhand"] == entry


def test_a_switch_in_codexs_table_stays(setup, user):
    setup("codex")
    file = user / ".codex/config.toml"
    file.write_text(file.read_text().replace('command = "', 'enabled = false\ncommand = "/old'))
    setup("codex")
    server = tomllib.loads(file.read_text())["mcp_servers"]["oldhand"]
    assert server["enabled"] is False and not server["command"].startswith("/old")


def test_only_the_request_is_taken_for_the_users_words():
    expanded = tomllib.loads(chat.toml("forget that"))["prompt"]
    assert {typed(text) for text in (expanded, "$oldhand forget that")} == {"forget that"}
