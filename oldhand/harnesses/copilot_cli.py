"""GitHub Copilot CLI."""

from collections.abc import Callable, Iterator
from pathlib import Path

from oldhand.harnesses.base import (
    ChatSettings,
    Environment,
    HookCall,
    HookSettings,
    Recording,
    Server,
    Transcript,
)
from oldhand.harnesses.shared import chat, config
from oldhand.harnesses.shared.copilot import Copilot, copilot_folder, instructions_for_all_files
from oldhand.harnesses.shared.event_origin import EventOrigin
from oldhand.harnesses.shared.hooks import TIMEOUT_SECONDS, ToolCall, recording_of
from oldhand.harnesses.shared.results import copilot_error, copilot_outcome, error_outcome
from oldhand.harnesses.transcripts import copilot as transcripts
from oldhand.harnesses.transcripts.timeline import Reader
from oldhand.models.event import Event
from oldhand.text.json_fields import Json, mapping, string

# If the preToolUse hook fails, the client denies the tool. Our line exits 0 whatever happens.
_INSTALLED = (
    "userPromptSubmitted",
    "preToolUse",
    "postToolUse",
    "postToolUseFailure",
    "preCompact",
    "subagentStart",
    "agentStop",
    "sessionEnd",
)


class CopilotCli(Copilot):
    name = "copilot-cli"
    title = "Copilot CLI"
    program = "copilot"
    rule_folders = (".github/instructions",)
    after_setup = "Start a new Copilot CLI session to load the hooks."
    prompt_hook = "userPromptSubmitted"
    subagents_send_stop = True

    def after_tool(self, call: ToolCall, payload: Json) -> list[Event]:
        if error := string(payload, "error"):
            return call.events(error_outcome(error))
        result = mapping(payload.get("tool_result", payload.get("toolResult")))
        text = string(result, "text_result_for_llm", "textResultForLlm")
        kind = string(result, "result_type", "resultType")
        if kind in ("rejected", "denied", "failure", "timeout"):
            return call.events(copilot_error(kind, text))
        return call.events(copilot_outcome(text))

    def reply(self, call: HookCall, context: str, notice: str) -> Json | None:
        codes = [event.exit_code for event in call.events if event.exit_code]
        if context and codes:
            # The client puts `Tool "bash" succeeded.` in front, whatever the exit code was.
            context = f"The command failed with exit code {codes[0]}.\n{context}"
        return super().reply(call, context, notice)

    def hook_settings(self, command: Callable[..., str], environment: Environment) -> HookSettings:
        entry = {"type": "command", "timeoutSec": TIMEOUT_SECONDS}
        entries = {hook: {**entry, "command": command(self.name, hook)} for hook in _INSTALLED}
        file = copilot_folder(environment) / "hooks" / "oldhand.json"
        return HookSettings(file, entries, {"version": 1})

    def hook_problems(self, environment: Environment) -> list[str]:
        folder = copilot_folder(environment)
        ours = folder / "hooks" / "oldhand.json"
        off = config.switched_off(folder / "settings.json", folder / "config.json", ours)
        return off + config.strictness_problems(ours, comments=False, bom=False)

    def chat_settings(self, server: Server, environment: Environment) -> ChatSettings:
        folder = copilot_folder(environment)
        skill, file = folder / "skills" / "oldhand" / "SKILL.md", folder / "mcp-config.json"
        return ChatSettings(skill, chat.skill(), file, {**server.entry(), "tools": ["*"]})

    def loaded_files(self, root: Path, environment: Environment) -> list[Path]:
        user = copilot_folder(environment)
        names = (".github/copilot-instructions.md", "AGENTS.md", "CLAUDE.md", "GEMINI.md")
        files = [user / "copilot-instructions.md", *(root / name for name in names)]
        for folder in (user / "instructions", root / ".github" / "instructions"):
            files += instructions_for_all_files(folder, root)
        return config.confined(files, root)

    def find_transcripts(self, environment: Environment) -> Iterator[tuple[Path, str]]:
        folder = copilot_folder(environment) / "session-state"
        return transcripts.find([*folder.glob("*/events.jsonl"), *folder.glob("*.jsonl")])

    def recognises(self, path: Path) -> bool:
        return bool(start := transcripts.header(path)) and "vscodeVersion" not in start

    def recording(
        self, payload: Json, origin: EventOrigin, environment: Environment
    ) -> Recording | None:
        """Some hooks do not name the transcript."""
        session = Path(origin.parent or origin.session).name
        usual = copilot_folder(environment) / "session-state" / session / "events.jsonl"
        return recording_of(payload, origin, usual)

    def reader(self, recording: Recording, directory: str) -> Reader:
        return transcripts.CopilotReader(recording.path, recording.session, directory)

    def read_transcript(self, path: Path) -> list[Transcript]:
        return transcripts.read(path)
