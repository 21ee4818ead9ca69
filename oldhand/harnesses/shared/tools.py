"""A tool call and its outcome as events, whichever client made it."""

import posixpath
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from oldhand.harnesses.shared.event_origin import EventOrigin
from oldhand.harnesses.shared.patches import PATH_KEYS, Change, added_text, as_patch, changes_in
from oldhand.harnesses.shared.questions import question_events
from oldhand.harnesses.shared.user_text import without_wrappers
from oldhand.models.event import Event
from oldhand.text.json_fields import Json, decoded, mappings, string, strings

_NAMES = {
    "shell": "bash powershell shell shell_command local_shell exec_command container.exec"
    " run_shell_command run_in_terminal",
    "read": "read view read_file read_many_files notebookread view_image",
    "search": "grep glob ls rg list_directory list_dir grep_files grep_search file_search"
    " search_file_content semantic_search",
    "edit": "edit multiedit write notebookedit create apply_patch replace write_file str_replace"
    " create_file replace_string_in_file multi_replace_string_in_file insert_edit_into_file"
    " edit_notebook_file notebook_edit strreplace",
    "plan": "exitplanmode exit_plan_mode update_plan update_topic",
    "todo": "todowrite taskcreate taskupdate write_todos update_todo manage_todo_list"
    " tracker_create_task todo_write",
    "question": "askuserquestion ask_user request_user_input ask_questions vscode_askquestions"
    " ask_user_question question",
}
_ROLES = {name: role for role, names in _NAMES.items() for name in names.split()}
_OUR_TOOL = re.compile(r"oldhand[-_/.]+(?:search|remember|correct|retire|undo|why|recall_[a-z]+)$")
_PLAN_KEYS = ("title", "subject", "explanation", "summary", "description", "strategic_intent")
_LIST_KEYS = ("plan", "todos", "todoList")
_NEW_TODOS = re.compile(r"\binsert\s+(?:or\s+\w+\s+)?into\s+todos\b", re.I)
_SQL_TEXT = re.compile(r"'((?:[^']|'')*+)'")


@dataclass(frozen=True)
class Outcome:
    """How a call ended, without the client's wrapper. An interrupted call has none."""

    output: str = ""
    exit_code: int | None = None
    failed: bool = False
    changes: Sequence[Change] = ()
    """An edit's whole lines, if the client reports them; its arguments may hold only a word."""
    refused: bool = False
    """By the user, whose reason is then the `output`. What the client blocks has `failed`."""
    fields: Json = field(default_factory=dict)
    """The result as data, if the client reports it."""


def role_of(tool: str) -> str:
    name = tool.lower()
    # A program that wraps a client brings its own question tool, as `mcp__<server>__<tool>`.
    if _ROLES.get(name.rpartition("__")[2]) == "question":
        return "question"
    return _ROLES.get(name, name)


def arguments_of(value: object) -> Json:
    """A patch tool takes bare text."""
    return decoded(value) or ({"input": value} if isinstance(value, str) else {})


def tool_events(
    origin: EventOrigin, tool: str, arguments: Json, outcome: Outcome | None
) -> list[Event]:
    role = role_of(tool)
    if role == "plan":
        return origin.says("plan", _outline(arguments)) + _refusal(origin, outcome, tool=role)
    if role == "question" and not (outcome and outcome.failed):
        return _asked(origin, arguments, outcome or Outcome())
    if role == "todo":
        return origin.says("todo", _outline(arguments))
    if role == "sql" and (todos := _sql_todos(string(arguments, "query"))):
        return origin.says("todo", todos)
    if not role or _OUR_TOOL.search(role):  # what oldhand's own tools answer is no evidence
        return []

    command, added, files = "", "", []
    if role == "shell":
        command = command_line(arguments.get("command") or arguments.get("cmd"))
        if folder := string(arguments, "workdir", "dir_path", "directory", "working_directory"):
            origin = replace(origin, cwd=posixpath.normpath(posixpath.join(origin.cwd, folder)))
        if command.startswith("apply_patch") and changes_in({"patch": command}):
            role, arguments = "edit", {"patch": command}
    if role == "edit":
        changes = (outcome.changes if outcome else ()) or changes_in(arguments)
        command, files = as_patch(changes), list(dict.fromkeys(c.path for c in changes))
        added = added_text(changes)
    elif role in ("read", "search"):
        files = strings(string(arguments, *PATH_KEYS, "dir_path") or arguments.get("paths"))
        command = string(arguments, "pattern", "query") if role == "search" else ""

    fields = {"tool": role, "command": command, "files": files}
    call = origin.event("tool_call", added=added, **fields)
    if outcome is None or outcome.refused:
        return [call, *_refusal(origin, outcome, **fields)]
    failed = outcome.failed or bool(outcome.exit_code)
    # What a file tool returns when all went well is the file's contents.
    output = outcome.output if failed or role not in ("read", "search", "edit") else ""
    result = origin.event(
        "tool_failure" if failed else "tool_result",
        output=without_wrappers(output).strip("\n"),
        exit_code=outcome.exit_code,
        **fields,
    )
    return [call, result if failed else result.model_copy(update={"added": call.added})]


def command_line(command: object) -> str:
    """`["bash", "-lc", "make"]` is `make`."""
    words = strings(command)
    if len(words) == 1 or (len(words) == 3 and words[1] in ("-c", "-lc", "-Command")):
        return words[-1]
    return shlex.join(words)


def _refusal(origin: EventOrigin, outcome: Outcome | None, **call: object) -> list[Event]:
    if not (outcome and outcome.refused):
        return []
    return [origin.event("task_failed", **call), *origin.answer(outcome.output)]


def _asked(origin: EventOrigin, arguments: Json, outcome: Outcome) -> list[Event]:
    """To close the dialog and type something else is no refusal of any work."""
    if outcome.refused:
        return question_events(origin, arguments, {}, "") + origin.answer(outcome.output)
    return question_events(origin, arguments, outcome.fields, outcome.output)


def _outline(arguments: Json) -> str:
    lines = [string(arguments, key) for key in (*_PLAN_KEYS, *_LIST_KEYS)]
    for key in _LIST_KEYS:
        # Lists are sent whole at every tick; only what is still to do says what comes next.
        left = (item for item in mappings(arguments.get(key)) if item.get("status") != "completed")
        lines += [string(item, "step", "content", "title", "description") for item in left]
    return "\n".join(filter(None, lines))


def _sql_todos(query: str) -> str:
    """The phrases of an insert; its single words are ids and states."""
    insert = _NEW_TODOS.search(query)
    values = _SQL_TEXT.findall(query, insert.end()) if insert else []
    return "\n".join(v.replace("''", "'") for v in values if " " in v or not v.isascii())
