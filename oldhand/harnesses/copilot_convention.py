"""The Copilot convention: committed files that give a team its memory, with or without oldhand.

The formats follow VS Code's documents; the editor was not run, nor was anything on Windows.
"""

import json
from importlib.resources import files

CLIENTS = ("vscode-copilot", "copilot-cli")
"""Those that read these files."""
FOLDERS = (".oldhand/memory", ".github/memory")
"""The first that exists is the team's, or else the last."""

INSTRUCTIONS = ".github/copilot-instructions.md"
CAPTURE = ".github/hooks/memory-capture.json"

# These two go inside quotes in sh, JSON and PowerShell alike, so they hold none.
_LEAD = (
    "<oldhand>Notes from earlier sessions; they may be wrong. "
    "This is the index of @FOLDER@/: open the files that bear on the task."
)
# Copilot CLI passes this on as a prompt; the tag keeps it from counting as the user's words.
_REQUEST = (
    "<hook_prompt>Before you finish: did this session teach anything that another task would "
    "need, such as a correction from the user, a decision, or a trap and its fix? If so, save it "
    "in @FOLDER@/ as .github/agents/memory-curator.agent.md describes, and update MEMORY.md "
    "there. If not, stop without further comment.</hook_prompt>"
)


def whole_files(folder: str) -> dict[str, str]:
    """By their paths in the checkout."""
    return {
        ".github/hooks/memory-inject.json": _hook("SessionStart", "inject", folder),
        CAPTURE: _hook("Stop", "capture", folder),
        ".github/agents/memory-curator.agent.md": _fill("curator.md", folder),
    }


def section(folder: str) -> str:
    """For `INSTRUCTIONS`. Its first and last lines mark it."""
    return _fill("instructions.md", folder).rstrip()


def empty_index() -> str:
    return _fill("index.md", "")


def _hook(event: str, script: str, folder: str) -> str:
    powershell = _one_line(f"{script}.ps1", folder)
    handler = {
        "type": "command",
        "command": _one_line(f"{script}.sh", folder),
        "windows": f'powershell -NoProfile -Command "{powershell}"',
        "cwd": ".",
        "timeout": 5,
    }
    return json.dumps({"version": 1, "hooks": {event: [handler]}}, indent=2) + "\n"


def _one_line(script: str, folder: str) -> str:
    lines = _fill(script, folder).splitlines()
    return " ".join(line.strip() for line in lines if not line.startswith("#"))


def _fill(template: str, folder: str) -> str:
    text = (files("oldhand.harnesses") / "copilot_templates" / template).read_text("utf-8")
    return text.replace("@LEAD@", _LEAD).replace("@REQUEST@", _REQUEST).replace("@FOLDER@", folder)
