"""Answer a session's first prompt from a ready-made file, while no sidecar runs.

`engine/ready_notes.py` writes the file. Its first line is JSON, and each line after that names a
session that has already begun. Like the forwarder, this avoids slow imports, such as `json`.
"""

# It uses `os.path`: pathlib takes longer to import than a hook takes.

import _json
import os

FORMAT = 1
PREFIX = "ready-notes-"
VARIABLES = ("OLDHAND_HOLDOUT", "OLDHAND_MEMORY_DIR", "OLDHAND_SESSION_TOKENS")
"""The settings that decide what may be told. They must be the same as when the file was written."""


class _Decoding:
    """What the C scanner behind `json` asks of a decoder."""

    strict, object_hook, object_pairs_hook = True, None, None
    parse_float, parse_int, parse_constant = float, int, float


def file_name(root: str) -> str:
    """Each worktree of a project has its own."""
    return f"{PREFIX}{os.stat(root).st_ino}"


def stamp(path: str) -> str:
    """Changes with the file, or with a folder's list of files. Empty if nothing is there."""
    try:
        status = os.stat(path)
    except OSError:
        return ""
    return f"{status.st_ino}:{status.st_size}:{status.st_ctime_ns}"


def read(file: str) -> tuple[dict, list[str]] | None:  # type: ignore[type-arg]
    """Its fields and its sessions. None if anything that it was made from has changed."""
    try:
        with open(file, "rb") as opened:
            first, *sessions = opened.read().decode().split("\n")
        fields = _decoded(first)
        if fields["format"] == FORMAT and all(stamp(p) == s for p, s in fields["stamps"].items()):
            return fields, sessions
    except (OSError, ValueError, LookupError, TypeError):
        pass
    return None


def answer(
    home: str, client: str, hook: str, folders: tuple[str, str], payload: bytes
) -> tuple[str, str] | None:
    """What to print, and the keys of the memories in it, as JSON.

    `folders` are the project that was named, if any, and the hook's working directory.
    """
    sent = _decoded(payload.decode().strip())
    session = sent.get("session_id") or sent["sessionId"]
    is_subagent = any(sent[name] for name in sent if name.endswith(("agent_id", "gentId")))
    places = [os.path.realpath(f) for f in (folders[0], sent.get("cwd"), folders[1]) if f]
    root = checkout_of(places[0])
    name = file_name(root)
    files = (f"{home}/projects/{project}/{name}" for project in os.listdir(f"{home}/projects"))
    file = next(filter(os.path.exists, files), "")
    if is_subagent or not session.isprintable() or not (found := read(file)):
        return None
    fields, begun = found
    reply = fields["replies"].get(client)
    if (
        not reply
        or reply["hook"] != (sent.get("hook_event_name") or hook)
        or session in begun
        or "forget" in str(sent.get("prompt"))[:200].lower()  # perhaps one of these very notes
        or fields["root"] != root
        or (fields["ignores_folders"] and set(places) != {root})
        or fields["variables"] != [os.environ.get(variable, "") for variable in VARIABLES]
    ):
        return None
    # Without O_CREAT: the file may have been withdrawn since it was read.
    with open(os.open(file, os.O_WRONLY | os.O_APPEND), "wb") as opened:
        opened.write(f"\n{session}".encode())
    return reply["printed"], reply["told"]


def checkout_of(folder: str) -> str:
    above = folder
    while above.strip("/") and not os.path.lexists(f"{above}/.git"):
        above = os.path.dirname(above)
    return above if above.strip("/") else folder


def _decoded(text: str) -> dict:  # type: ignore[type-arg]
    try:
        return dict(_json.make_scanner(_Decoding)(text, 0)[0])  # type: ignore[arg-type]
    except (StopIteration, SystemError):  # the scanner's own error class is in `json`
        raise ValueError("not JSON") from None
