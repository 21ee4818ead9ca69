"""What is installed where, why it may not run, and what a client loads by itself."""

import json

import pytest

from oldhand.harnesses.registry import HARNESSES


def command(*words):
    return " ".join(["oldhand hook", *words, "|| true"])


def put(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.fixture
def environment(tmp_path):
    return {"HOME": str(tmp_path)}


@pytest.mark.parametrize(
    ("client", "file", "timeouts"),
    [
        ("claude-code", ".claude/settings.json", {5}),
        ("codex", ".codex/hooks.json", {5, 3}),
        ("gemini-cli", ".gemini/settings.json", {5000}),
        ("copilot-cli", ".copilot/hooks/oldhand.json", {5}),
        ("vscode-copilot", ".copilot/hooks/oldhand-vscode.json", {5}),
    ],
)
def test_each_installed_hook_is_understood(tmp_path, environment, client, file, timeouts):
    harness = HARNESSES[client]
    settings = harness.hook_settings(command, environment)
    assert settings.file == tmp_path / file
    entries = [item.get("hooks", [item])[0] for item in settings.hooks.values()]
    assert {entry.get("timeout") or entry["timeoutSec"] for entry in entries} == timeouts
    assert all(entry["command"].startswith(f"oldhand hook {client} ") for entry in entries)
    for name in settings.hooks:
        assert name != "StopFailure"
        payload = {"session_id": "s", "agent_id": "a", "trigger": "manual", "tool_name": "Bash"}
        assert harness.read_hook(payload, name, environment)
    assert harness.hook_problems(environment) == []


@pytest.mark.parametrize(
    ("client", "file", "text"),
    [
        ("claude-code", ".claude/settings.json", '{"disableAllHooks": true}'),
        ("codex", ".codex/config.toml", "[features]\nhooks = false"),
        ("codex", ".codex/config.toml", "[features"),
        ("gemini-cli", ".gemini/settings.json", '// mine\n{"hooksConfig": {"enabled": false}}'),
        ("copilot-cli", ".copilot/settings.json", '{"disableAllHooks": true}'),
        ("vscode-copilot", ".config/Code/User/settings.json", '{"chat.useHooks": false,\n}'),
    ],
)
def test_hooks_that_are_switched_off(tmp_path, environment, client, file, text):
    put(tmp_path, {file: text})
    (problem,) = HARNESSES[client].hook_problems(environment)
    assert str(tmp_path / file) in problem


def test_codex_hooks_wait_for_trust_and_again_once_changed(tmp_path, environment):
    def install(ours):
        groups = [
            {"hooks": [{"type": "command", "command": c, "timeout": 5}]} for c in ("lint", ours)
        ]
        put(tmp_path, {".codex/hooks.json": json.dumps({"hooks": {"PostToolUse": groups}})})
        return HARNESSES["codex"].hook_problems(environment)

    assert "(PostToolUse)" in install(command("codex"))[0]
    key = f"{tmp_path}/.codex/hooks.json:post_tool_use:1:0"
    reported_by_codex = "842af255b9c081493b3674ea7d4196d4c18ef381a22256f259ebfdbf9acd15a7"
    state = f'[hooks.state."{key}"]\ntrusted_hash = "sha256:{reported_by_codex}"'
    put(tmp_path, {".codex/config.toml": state})
    assert install(command("codex")) == []
    assert "/hooks" in install("/moved/" + command("codex"))[0]


@pytest.mark.parametrize(
    ("client", "loaded"),
    [
        (
            "claude-code",
            ".claude/CLAUDE.md c.md shop/CLAUDE.md shop/docs/a.md .claude/rules/all.md",
        ),
        ("codex", ".codex/AGENTS.override.md shop/AGENTS.md"),
        ("gemini-cli", "shop/AGENTS.md"),
        (
            "copilot-cli",
            "shop/AGENTS.md shop/CLAUDE.md shop/.github/instructions/a.instructions.md",
        ),
    ],
)
def test_loaded_files(tmp_path, environment, client, loaded):
    files = {
        ".claude/CLAUDE.md": "@~/c.md",
        "c.md": "",
        ".claude/rules/all.md": "",
        ".claude/rules/some.md": "---\npaths: api/**\n---\n",
        ".codex/AGENTS.md": "",
        ".codex/AGENTS.override.md": "",
        ".gemini/settings.json": '{"context": {"fileName": ["AGENTS.md"]}}',
        "b.md": "@shop/CLAUDE.md",
        "shop/AGENTS.md": "",
        "shop/CLAUDE.md": "See @docs/a.md. Not `@AGENTS.md`, me@AGENTS.md or @gone.",
        "shop/docs/a.md": "@~/b.md is outside the checkout",
        "shop/.github/instructions/a.instructions.md": "---\napplyTo: '**'\n---\n",
        "shop/.github/instructions/b.instructions.md": "---\napplyTo: '**/*.py'\n---\n",
    }
    put(tmp_path, files)
    found = HARNESSES[client].loaded_files(tmp_path / "shop", environment)
    inside = [str(path.relative_to(tmp_path)) for path in found if path.is_relative_to(tmp_path)]
    assert sorted(inside) == sorted(loaded.split())


def test_claudes_own_memory_is_shared_by_worktrees(tmp_path, environment):
    index = ".claude/projects/-srv-my-shop/memory/MEMORY.md"
    put(tmp_path, {index: "", "tree/.git": "gitdir: /srv/my.shop/.git/worktrees/tree\n"})
    put(tmp_path, {"tree/AGENTS.md": ""})
    claude, tree = HARNESSES["claude-code"], tmp_path / "tree"
    assert claude.own_memory(tree, environment) == [(tmp_path / index).parent]
    assert {tmp_path / index, tree / "AGENTS.md"} <= set(claude.loaded_files(tree, environment))
