"""The plugins hold what `setup` would install. To write them anew, run this file as a module."""

import json
from importlib.metadata import version
from pathlib import Path

from oldhand.harnesses.base import Server
from oldhand.harnesses.registry import HARNESSES

ROOT = Path(__file__).parents[2]
ABOUT = {
    "name": "oldhand",
    "version": version("oldhand"),
    "description": "Memory that needs no asking. It needs the oldhand command on your PATH.",
}


def parts_of(client):
    """Its hooks, its command's file name and text, and its MCP servers."""
    harness, environment = HARNESSES[client], {"HOME": "/"}
    line = f"oldhand hook {client} 2>/dev/null || true"
    hooks = harness.hook_settings(lambda _: line, environment).hooks
    chat = harness.chat_settings(Server("oldhand", ["mcp", "--chat"], {}), environment)
    files = {
        "hooks/hooks.json": {"hooks": {name: [item] for name, item in hooks.items()}},
        f"commands/{chat.command_file.name}": chat.command_text,
    }
    return files, {"oldhand": chat.server}


def wanted():
    listed = {**ABOUT, "source": "./plugins/claude-code"}
    market = {"name": "oldhand", "owner": {"name": "oldhand"}, "plugins": [listed]}
    found = {".claude-plugin/marketplace.json": market}
    manifests = {"claude-code": ".claude-plugin/plugin.json", "gemini-cli": "gemini-extension.json"}
    for client, manifest in manifests.items():
        files, servers = parts_of(client)
        files[manifest] = {**ABOUT, "mcpServers": servers}
        found |= {f"plugins/{client}/{name}": content for name, content in files.items()}
    return {
        ROOT / name: content if isinstance(content, str) else json.dumps(content, indent=2) + "\n"
        for name, content in found.items()
    }


def test_the_plugins_are_up_to_date():
    assert {file: file.read_text("utf-8") for file in wanted()} == wanted()


if __name__ == "__main__":
    for file, text in wanted().items():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, "utf-8")
