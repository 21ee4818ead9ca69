"""The clients that oldhand knows, and which of them a payload or a file came from."""

import os
from pathlib import Path

from oldhand.errors import OldhandError
from oldhand.harnesses.base import Harness
from oldhand.harnesses.claude_code import ClaudeCode
from oldhand.harnesses.codex import Codex
from oldhand.harnesses.copilot_cli import CopilotCli
from oldhand.harnesses.cursor import Cursor
from oldhand.harnesses.gemini_cli import GeminiCli
from oldhand.harnesses.opencode import OpenCode
from oldhand.harnesses.qwen_code import QwenCode
from oldhand.harnesses.vscode_copilot import VsCodeCopilot
from oldhand.text.json_fields import Json, mapping, string

_CLIENTS = (ClaudeCode, Codex, GeminiCli, CopilotCli, OpenCode, QwenCode, VsCodeCopilot, Cursor)
HARNESSES: dict[str, Harness] = {client.name: client() for client in _CLIENTS}


def named(name: str) -> Harness:
    if name not in HARNESSES:
        raise OldhandError(f"unknown client {name!r}; the clients are {', '.join(HARNESSES)}")
    return HARNESSES[name]


def for_payload(name: str, payload: Json) -> Harness:
    """The client that sent it. Cursor and both Copilots run Claude Code's hooks too, and the
    Copilots each other's."""
    harness, payload = named(name), mapping(payload)
    if name not in (ClaudeCode.name, CopilotCli.name, VsCodeCopilot.name):
        return harness
    if "cursor_version" in payload:
        return HARNESSES[Cursor.name]
    # Both Copilots stamp every payload; Claude Code stamps none.
    if "timestamp" not in payload or "prompt_id" in payload:
        return harness
    transcript = string(payload, "transcript_path", "transcriptPath")
    in_editor = (transcript and not transcript.endswith("events.jsonl")) or any(
        key in payload for key in ("tool_response", "hookEventName")
    )
    return HARNESSES[VsCodeCopilot.name if in_editor else CopilotCli.name]


def for_transcript(path: Path) -> Harness | None:
    return next((harness for harness in HARNESSES.values() if harness.recognises(path)), None)


def instruction_files(root: Path) -> list[Path]:
    """Those in the checkout that some client loads by itself."""
    environment = {"HOME": str(Path.home()), **os.environ}
    found = (harness.loaded_files(root, environment) for harness in HARNESSES.values())
    inside = (file for files in found for file in files if file.resolve().is_relative_to(root))
    return [file for file in dict.fromkeys(inside) if not file.name.startswith("MEMORY")]
