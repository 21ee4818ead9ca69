"""Install a client's `/oldhand` command and register the MCP server behind it, or remove both."""

import json
import re
import sys
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from oldhand.errors import OldhandError
from oldhand.harnesses.base import ChatSettings, Environment, Harness, Server
from oldhand.harnesses.installer import files, merge
from oldhand.harnesses.installer.files import Change
from oldhand.harnesses.installer.record import Original, SetupRecord
from oldhand.harnesses.shared.chat import MARK
from oldhand.text.json_fields import Json, mapping

_NAME = "oldhand"
_ARGUMENTS = ("-P", "-m", "oldhand", "mcp", "--chat")
"""`-P` keeps the checkout's own modules from standing in for ours."""
_OUR_TABLE = re.compile(
    r"(?:\r?\n)?^\[mcp_servers\.oldhand(?:\.[^\]\n]+)?\][^\n]*+(?:\n(?!\s*+[\[#])[^\n]++)*+\n?",
    re.M,
)

_Step = Callable[[ChatSettings, SetupRecord], Change | None]


def install(
    harness: Harness, home: Path, environment: Environment, record: SetupRecord
) -> list[Change]:
    return list(_take((_add_server, _add_command), harness, home, environment, record))


def remove(
    harness: Harness, home: Path, environment: Environment, record: SetupRecord
) -> list[Change]:
    return list(_take((_remove_command, _remove_server), harness, home, environment, record))


def _take(
    steps: tuple[_Step, _Step],
    harness: Harness,
    home: Path,
    environment: Environment,
    record: SetupRecord,
) -> Iterator[Change]:
    """The hooks work without these, so a file that cannot be changed is only reported."""
    # Some clients give a server none of their own variables.
    server = Server(sys.executable, _ARGUMENTS, {"OLDHAND_HOME": str(home)})
    wanted = harness.chat_settings(server, environment)
    for step in steps:
        file = wanted.command_file if step in (_add_command, _remove_command) else wanted.file
        try:
            if change := step(wanted, record):
                yield change
        except OldhandError as error:
            yield Change(file, "skipped", str(error))


def _add_command(wanted: ChatSettings, record: SetupRecord) -> Change | None:
    file, text = wanted.command_file, files.read(wanted.command_file)
    if text == wanted.command_text:
        return None
    if text is not None and MARK not in text:
        raise OldhandError("it is not oldhand's own command")
    files.write(file, wanted.command_text, record)
    return Change(file, "created" if text is None else "updated", f"the {wanted.typed} command")


def _remove_command(wanted: ChatSettings, record: SetupRecord) -> Change | None:
    if MARK not in (files.read(wanted.command_file) or ""):
        return None
    files.delete(wanted.command_file, record)
    return Change(wanted.command_file, "deleted", f"the {wanted.typed} command")


def _add_server(wanted: ChatSettings, record: SetupRecord) -> Change | None:
    file, text = wanted.file, files.read(wanted.file)
    present = _registered(wanted, text)
    if present is not None and not _is_ours(present):
        raise OldhandError(f"it has a server called {_NAME} that `setup` did not write")
    if (entry := _merged(present or {}, wanted.server)) == present:
        return None
    original = record.files.get(_key(file)) if present else None
    original = original or Original(existed=text is not None, blank=files.if_blank(text))
    if file.suffix == ".toml":
        new = _with_table(wanted, entry, text or "")
    else:
        with files.editing(file, text) as document:
            merge.set_entry(document, wanted.key, _NAME, entry, original)
        new = document.text
    files.write(file, new, record)
    record.files[_key(file)] = original
    return Change(file, "created" if text is None else "updated", "registered the MCP server")


def _remove_server(wanted: ChatSettings, record: SetupRecord) -> Change | None:
    file, text = wanted.file, files.read(wanted.file)
    if not (text and _is_ours(_registered(wanted, text))):
        record.files.pop(_key(file), None)
        return None
    original = record.files.get(_key(file)) or Original(existed=True)
    if file.suffix == ".toml":
        new = _without_table(wanted, text)
    else:
        with files.editing(file, text) as document:
            merge.remove_upwards(document, (wanted.key, _NAME), original)
        new = document.text
    action = files.restore(file, new, original, record)
    record.files.pop(_key(file), None)
    return Change(file, action, "removed the MCP server")


def _merged(present: Json, ours: Json) -> Json:
    """The user or the client may have added to ours, such as a switch that turns it off."""
    merged = {**present, **ours}
    for key, value in ours.items():
        if isinstance(value, dict):
            merged[key] = {**mapping(present.get(key)), **value}
    return merged


def _key(file: Path) -> str:
    """The hooks may be in the same file, and have their own record."""
    return f"{file}#server"


def _is_ours(server: object) -> bool:
    return '"oldhand", ' in (said := json.dumps(server, default=str)) and '"--chat"' in said


def _registered(wanted: ChatSettings, text: str | None) -> Any:
    if wanted.file.suffix == ".toml":
        settings = _toml(wanted.file, text or "")
    else:
        with files.editing(wanted.file, text) as document:
            settings = document.value
    servers = settings.get(wanted.key, {}) if isinstance(settings, dict) else None
    if not isinstance(servers, dict):
        raise OldhandError(f'the settings and their "{wanted.key}" must be objects')
    return servers.get(_NAME)


def _with_table(wanted: ChatSettings, entry: Json, text: str) -> str:
    def value(given: object) -> str:
        if isinstance(given, dict):
            return f"{{ {', '.join(f'{value(k)} = {value(v)}' for k, v in given.items())} }}"
        return json.dumps(given, ensure_ascii=False)

    text, newline = _without_table(wanted, text), "\r\n" if "\r\n" in text else "\n"
    lines = [f"[{wanted.key}.{_NAME}]", *(f"{k} = {value(v)}" for k, v in entry.items())]
    new = text + newline * bool(text) + newline.join(lines) + newline
    _toml(wanted.file, new)
    return new


def _without_table(wanted: ChatSettings, text: str) -> str:
    def others(toml: str) -> tuple[dict[str, Any], dict[str, Any]]:
        settings = _toml(wanted.file, toml)
        return settings.pop(wanted.key, {}), settings

    new, (servers, rest) = _OUR_TABLE.sub("", text), others(text)
    servers.pop(_NAME, None)
    if others(new) != (servers, rest):
        raise OldhandError(f"cannot take [{wanted.key}.{_NAME}] out safely; remove it by hand")
    return new


def _toml(file: Path, text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text.removeprefix("\ufeff"))
    except tomllib.TOMLDecodeError as error:
        raise OldhandError(f"{file}: {error}; mend that, and run this again") from None
