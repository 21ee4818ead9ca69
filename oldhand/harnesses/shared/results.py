"""How each client words a tool's result. Its hooks and its transcripts use the same words."""

import re
from pathlib import Path
from urllib.parse import unquote

from oldhand.harnesses.shared.patches import Change, added_in
from oldhand.harnesses.shared.records import with_saved_ending
from oldhand.harnesses.shared.tools import Outcome, role_of
from oldhand.harnesses.shared.user_text import without_wrappers
from oldhand.models.injection import is_our_refusal
from oldhand.text.json_fields import (
    Json,
    decoded,
    integer,
    mapping,
    mappings,
    string,
    strings,
    text_of,
)

_REFUSED = re.compile(
    r"(?:Error: )?(?:The user (?:doesn't want to proceed|rejected|chose to skip|denied)"
    r"|User rejected|The agent proposed a plan that was rejected by the user"
    r"|Permission for this tool use was denied[^\n]{0,500}The user said:"
    r"|(?:exec command|patch) rejected by user"
    r"|\w+ failed[^\n]{0,500}Rejected\(\\?\"rejected by user"
    r"|\[Operation Cancelled\] Reason: User (?:denied|did not allow))"
)
_INTERRUPTED = re.compile(
    r"(?:Error: )?(?:The user (?:doesn't want to|cancelled)"
    r"|\[Request interrupted by user|Interrupted by user"
    r"|Sibling tool call errored|Cancelled: parallel tool call"
    r"|(?:Wall time[^\n]*\n)?aborted(?: by user|\Z)"
    r"|\[Operation Cancelled\]|Command was cancelled by user|Operation aborted by user)"
)
_BEFORE_A_REASON = re.compile(r"[Tt]he user said:\n|User feedback: ")
_AFTER_A_REASON = re.compile(r"\n\n(?:Note: The user's next message|The plan is stored at: )")
_CLAUDE_EXIT = re.compile(r"(?:Error: )?Exit code (-?\d{1,10})\n?")
_CODEX_HEADER = re.compile(
    r"(?:Command: .{0,20000}?\n)??"
    r"((?:(?:Chunk ID|Wall time|Exit code|Process (?:exited|running)|Original token count"
    r"|Total output lines)[^\n]*\n)++)Output:\n?",
    re.S,
)
_CODEX_EXIT = re.compile(r"(?:Exit code:|exited with code) (-?\d{1,10})")
_CODEX_CUT = re.compile(r"\A(?:Warning: truncated output .*\n)?Total output lines: \d+\n\n")
_CODEX_ERROR = re.compile(
    r"(?:apply_patch verification|exec_command|write_stdin) failed|failed to parse function arg"
)
_GEMINI_CUT = re.compile(r"\AOutput too large\..*\n")
_GEMINI_FIELD = re.compile(r"(Error|Exit Code|Signal|Background PIDs|Process Group PGID): (.*)")
_COPILOT_EXIT = re.compile(
    r"<(?:[^<>\n]{0,200} )?(?:completed|exited) with exit code (-?\d{1,10})>\Z"
)
_COPILOT_GUIDANCE = re.compile(r'^Tool "[^"\n]+" \w+\. Additional guidance from ', re.M)
_COPILOT_SAVED = re.compile(
    r"Output too large to read at once .*? Saved to: (.+)\n(?:Consider .*\n)?\n*(?:Preview \(.*\n)?"
)
_COPILOT_SAVED_NAME = re.compile(r"\d+-copilot-tool-output-[\w-]+\.txt")
_VSCODE_EXIT = re.compile(r"^Command exited with code (-?\d{1,10})\s*\Z", re.M)


def error_outcome(error: str) -> Outcome | None:
    text = error.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")
    return _stopped(text) if _was_stopped(text) else Outcome(text, failed=True)


def refusal(message: str) -> Outcome:
    """With the user's reason, if the client's message quotes one."""
    reason = "".join(_BEFORE_A_REASON.split(message, maxsplit=1)[1:])
    return Outcome(_AFTER_A_REASON.split(reason, maxsplit=1)[0], refused=True)


def _was_stopped(text: str) -> bool:
    """A call that our own guard held is no evidence either."""
    return bool(_REFUSED.match(text) or _INTERRUPTED.match(text)) or is_our_refusal(text[:2_000])


def _stopped(text: str) -> Outcome | None:
    return refusal(text) if _REFUSED.match(text) else None


def claude_failure(error: str) -> Outcome | None:
    if code := _CLAUDE_EXIT.match(error):
        output = error[code.end() :]
        stopped = "[Request interrupted by user" in output[:200]
        return None if stopped else Outcome(output, int(code[1]), failed=True)
    return error_outcome(error)


def claude_success(tool: str, response: object, shown: str = "") -> Outcome | None:
    """`shown` is the text that the model got, where that is known."""
    fields = mapping(response)
    if role_of(tool) == "edit":
        hunks = mappings(fields.get("structuredPatch")) if "oldString" in fields else []
        added = added_in("\n".join(line for hunk in hunks for line in strings(hunk.get("lines"))))
        path = string(fields, "filePath")
        return Outcome(changes=[Change(path, added)] if path and added else ())
    if role_of(tool) != "shell":
        output = shown or text_of(fields.get("content") or fields.get("result") or response)
        return Outcome(output, fields=fields)
    if fields.get("interrupted"):
        return None
    streams = filter(None, [string(fields, "stdout"), string(fields, "stderr")])
    output = "\n".join(streams) if fields else shown or text_of(response)
    saved = Path(string(fields, "persistedOutputPath"))
    if saved.parent.name == "tool-results":
        output = with_saved_ending(output, saved)
    # Claude Code also calls it a success when the command still runs, or `grep` found nothing.
    unknown = fields.get("backgroundTaskId") or fields.get("returnCodeInterpretation")
    return Outcome(output, None if unknown else 0)


def codex_outcome(response: object) -> Outcome | None:
    text = text_of(response)
    wrapped = decoded(text) if text.startswith('{"output"') else mapping(response)
    if "metadata" in wrapped:
        code = integer(mapping(wrapped["metadata"]).get("exit_code"))
        return Outcome(string(wrapped, "output"), code)
    if header := _CODEX_HEADER.match(text):
        found = _CODEX_EXIT.search(header[1])
        return Outcome(_CODEX_CUT.sub("", text[header.end() :]), int(found[1]) if found else None)
    if _was_stopped(text):
        return _stopped(text)
    if wrapped:
        return Outcome(text_of(wrapped.get("content")), failed=wrapped.get("isError") is True)
    return Outcome(_CODEX_CUT.sub("", text), failed=bool(_CODEX_ERROR.match(text)))


def codex_declined(output: str) -> Outcome | None:
    """Codex calls it declined whether the user or its own policy said no."""
    return error_outcome(output) if output.strip() and "by user" not in output else refusal("")


def folder_of(run: Json) -> str:
    """Codex gives a command's folder as a path or as a URL."""
    folder = string(run, "cwd")
    return unquote(folder.removeprefix("file://")) if folder.startswith("file://") else folder


def gemini_outcome(tool: str, content: str, error: str) -> Outcome | None:
    text = _GEMINI_CUT.sub("", without_wrappers(content).strip())
    text = text.removeprefix("<untrusted_context>").removesuffix("</untrusted_context>").strip()
    if role_of(tool) == "plan" and text.startswith("Plan rejected."):
        return refusal(text)
    if _was_stopped(text):
        return _stopped(text)
    before, marker, body = text.partition("Output: ")
    if role_of(tool) != "shell" or not marker or (before and not before.startswith("Command: ")):
        if error:
            return error_outcome(error)
        return Outcome(text, failed=text.startswith("Command was automatically cancelled"))
    # The client's fields are the last lines, each once; lines like them further up are output.
    lines, order = body.split("\n"), ["Process Group PGID", "Background PIDs", "Signal"]
    fields: dict[str, str] = {}
    for name in [*order, "Exit Code", *(["Error"] if before else [])]:
        if len(lines) > 1 and (field := _GEMINI_FIELD.match(lines[-1])) and field[1] == name:
            fields[name] = field[2].replace("(none)", "")
            lines.pop()
    output = "\n".join(lines).removeprefix("(empty)")
    if re.fullmatch(r"-?\d{1,10}", fields.get("Exit Code", "")):
        return Outcome(output, int(fields["Exit Code"]))
    failed = bool(error or fields.get("Signal"))
    return Outcome(output or error, None if failed else 0, failed)


def copilot_outcome(result: str, exit_code: int | None = None) -> Outcome:
    text = _COPILOT_GUIDANCE.split(result, maxsplit=1)[0].rstrip()
    body, _, last = text.rpartition("\n")
    if code := _COPILOT_EXIT.match(last):
        text, exit_code = body, int(code[1])
    if saved := _COPILOT_SAVED.match(text):
        text, path = text[saved.end() :], Path(saved[1])
        # A command can print these words too, so only the client's own kind of file is read.
        if _COPILOT_SAVED_NAME.fullmatch(path.name) and ".." not in path.parts:
            text = with_saved_ending(text, path)
    return Outcome(text, exit_code)


def copilot_error(code: str, message: str) -> Outcome | None:
    """The user rejects; a rule or a hook denies."""
    return refusal(message) if code == "rejected" else error_outcome(message)


def vscode_outcome(tool: str, response: object) -> Outcome | None:
    fields: Json = mapping(response)
    text = text_of(fields.get("content") or fields.get("output") or response)
    if _was_stopped(text):
        return _stopped(text)
    if role_of(tool) == "shell" and (code := _VSCODE_EXIT.search(text)):
        return Outcome(text[: code.start()], int(code[1]))
    return Outcome(text)
