"""How to run each real client without a terminal, aimed at the scripted model."""

import json
import subprocess


class Driver:
    last_event = "session_end"
    command, tool_prefix = "/oldhand", "mcp__oldhand__"

    def prepare(self, machine):
        """What a user of this client has configured before they meet oldhand."""

    def approve_hooks(self, machine):
        pass

    def ours(self, tool, arguments):
        """A call to one of oldhand's MCP tools."""
        return self.tool_prefix + tool, arguments


class ClaudeCode(Driver):
    name, program = "claude-code", "claude"

    def variables(self):
        quiet = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
        return {"ANTHROPIC_BASE_URL": "{url}", "ANTHROPIC_API_KEY": "dummy", **quiet}

    def arguments(self, prompt):
        shown = ["--output-format", "stream-json", "--verbose"]
        return [
            "-p",
            prompt,
            *shown,
            "--permission-mode",
            "acceptEdits",
            "--allowedTools=Bash,mcp__oldhand",
        ]

    def shell(self, command):
        return "Bash", {"command": command, "description": "Run it"}


class Codex(Driver):
    name, program, command = "codex", "codex", "$oldhand"

    def prepare(self, machine):
        machine.write(".codex/config.toml", 'sandbox_mode = "workspace-write"\n')

    def variables(self):
        return {"SCRIPTED_KEY": "dummy"}

    def arguments(self, prompt):
        provider = '{name="s", base_url="{url}/v1", env_key="SCRIPTED_KEY", wire_api="responses"}'
        settings = ["-c", "model_provider=scripted", "-c", f"model_providers.scripted={provider}"]
        return ["exec", "--json", *settings, prompt]

    def shell(self, command):
        return "exec", f"text(await tools.exec_command({json.dumps({'cmd': command})}));"

    def ours(self, tool, arguments):
        return "exec", f"text(await tools.{self.tool_prefix}{tool}({json.dumps(arguments)}));"

    def approve_hooks(self, machine):
        """What the user does in `/hooks`."""
        client = {"clientInfo": {"name": "test", "version": "0"}}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with machine.start([machine.programs / self.program, "app-server"], **pipes) as server:
            for message in (
                {"id": 1, "method": "initialize", "params": client},
                {"method": "initialized"},
                {"id": 2, "method": "hooks/list", "params": {}},
            ):
                print(json.dumps(message), file=server.stdin, flush=True)
            answer = next(m for m in map(json.loads, server.stdout) if m.get("id") == 2)
        [listed] = answer["result"]["data"]
        assert listed["hooks"] and not listed["warnings"], listed
        with (machine.home / ".codex/config.toml").open("a", encoding="utf-8") as config:
            for hook in listed["hooks"]:
                key = json.dumps(hook["key"], ensure_ascii=False)
                config.write(f'[hooks.state.{key}]\ntrusted_hash = "{hook["currentHash"]}"\n')


class GeminiCli(Driver):
    name, program = "gemini-cli", "gemini"
    tool_prefix = "mcp_oldhand_"

    def prepare(self, machine):
        machine.write(
            ".gemini/settings.json",
            '{\n  "security": {"auth": {"selectedType": "gemini-api-key"}},\n'
            '  "privacy": {"usageStatisticsEnabled": false} // this client allows comments\n}\n',
        )

    def variables(self):
        trusted = {"GEMINI_CLI_TRUST_WORKSPACE": "true"}
        return {"GOOGLE_GEMINI_BASE_URL": "{url}", "GEMINI_API_KEY": "dummy", **trusted}

    def arguments(self, prompt):
        return ["-p", prompt, "--approval-mode", "yolo", "-m", "gemini-2.5-pro"]

    def shell(self, command):
        return "run_shell_command", {"command": command, "description": "Run it"}


class CopilotCli(Driver):
    name, program = "copilot-cli", "copilot"
    tool_prefix = "oldhand-"

    def variables(self):
        provider = {"COPILOT_PROVIDER_BASE_URL": "{url}/v1", "COPILOT_PROVIDER_API_KEY": "dummy"}
        return {"COPILOT_OFFLINE": "true", "COPILOT_MODEL": "gpt-4.1", **provider}

    def arguments(self, prompt):
        return ["-p", prompt, "--allow-all-tools"]

    def shell(self, command):
        return "bash", {"command": command, "description": "Run it"}


class OpenCode(Driver):
    name, program = "opencode", "opencode"
    tool_prefix = "oldhand_"

    def prepare(self, machine):
        """As after its first start, when it fetches the plugin API's types. Ours needs none."""
        lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
        machine.write(".config/opencode/package-lock.json", json.dumps(lock))
        (machine.home / ".config/opencode/node_modules").mkdir()

    def variables(self):
        options = {"baseURL": "{url}/v1", "apiKey": "dummy"}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"m": {}}}
        settings = {"provider": {"s": provider}, "model": "s/m", "snapshot": False}
        return {
            "OPENCODE_CONFIG_CONTENT": json.dumps(settings),
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "npm_config_offline": "true",
        }

    def arguments(self, prompt):
        command, _, words = prompt.partition(" ")
        asked = ["--command", command[1:], *words.split()] if command == self.command else [prompt]
        return ["run", "--title", "Test", *asked]

    def shell(self, command):
        return "bash", {"command": command, "description": "Run it"}


class QwenCode(Driver):
    name, program = "qwen-code", "qwen"
    last_event = "task_done"  # without a terminal, it fires no hook at its end

    def prepare(self, machine):
        """Its own memory would send the model requests of its own, at no fixed time."""
        memory = dict.fromkeys(("enableManagedAutoMemory", "enableManagedAutoDream"), False)
        settings = {"privacy": {"usageStatisticsEnabled": False}, "memory": memory}
        machine.write(".qwen/settings.json", json.dumps(settings))

    def variables(self):
        return {"OPENAI_BASE_URL": "{url}/v1", "OPENAI_API_KEY": "dummy", "OPENAI_MODEL": "m"}

    def arguments(self, prompt):
        return ["-p", prompt, "--approval-mode", "yolo", "--auth-type", "openai"]

    def shell(self, command):
        return "run_shell_command", {"command": command, "is_background": False}


DRIVERS = ClaudeCode(), Codex(), GeminiCli(), CopilotCli(), OpenCode(), QwenCode()
CLAUDE, CODEX, GEMINI, COPILOT, OPENCODE, QWEN = DRIVERS
