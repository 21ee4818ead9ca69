"""When the sidecar does not answer: keep the call on disk, and start a sidecar."""

import functools
import json
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

from oldhand.hook.forward import post
from oldhand.hook.ready import checkout_of
from oldhand.ignored_files import IgnoredFiles
from oldhand.privacy import Privacy
from oldhand.text.secrets import REDACTED, redact, redact_name
from oldhand.text.trim import clean

GRACE_SECONDS = 30
"""How long a sidecar may take to start before another takes its place."""
MAX_SPOOLED = 20_000
"""Hooks that outlive an uninstall must not fill the disk."""

_SECRET_FIELDS = (
    *(b"$OLDHAND_API_KEY=", b"$OLDHAND_TOKEN=", b"$OLDHAND_BASE_URL="),
    *(b"$OLDHAND_EMBEDDINGS_KEY=", b"$OLDHAND_DATABASE_URL=", b"$OLDHAND_CHROMA_URL="),
)
_PRINTED, _SAID = ("response", "result", "output", "error"), ("message", "prompt", "text")
"""How the clients' names end for what a tool printed, or someone said."""
_INHERITED = (
    *("HOME", "LANG", "PATH", "TMPDIR", "TZ", "USER", "SSL_CERT_FILE", "SSL_CERT_DIR"),
    *("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "ALL_PROXY", "HF_HOME", "HF_ENDPOINT"),
    # What it takes to get through a company's proxy.
    *("NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "CODEX_CA_CERTIFICATE"),
    *("CLAUDE_CODE_CERT_STORE", "CLAUDE_CODE_CLIENT_CERT", "CLAUDE_CODE_CLIENT_KEY"),
    "CLAUDE_CODE_CLIENT_KEY_PASSPHRASE",
)
_INHERITED_FAMILIES = ("OLDHAND_", "LC_", "XDG_", "HF_HUB_")
_LOGIN_FOLDERS = ("_HOME", "_CONFIG_DIR")
"""How a client that serves as the model finds its login."""


def private_folder(home: str | Path, name: str) -> Path:
    for folder in (Path(home), Path(home, name)):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def spool(home: str, envelope: bytes, payload: bytes) -> bool:
    """False if the user does not want it recorded."""
    sent, privacy = json.loads(payload.decode("utf-8-sig", errors="replace")), Privacy.load(home)
    here = os.fsdecode(envelope.split(b"\0directory=")[1].split(b"\0")[0])
    roots = sent.get("workspace_roots")  # Cursor runs its hooks outside the project
    cwd = str(sent.get("cwd") or (roots[0] if roots and isinstance(roots, list) else here))
    sent.pop("user_email", None)
    # The clients' names for a tool's arguments differ, but all end alike.
    arguments = [v for name, v in sent.items() if name.lower().endswith(("input", "args"))]
    if privacy.paused_since or privacy.ignores_folder(cwd):
        return False
    if privacy.ignored:
        files = IgnoredFiles(privacy, checkout_of(cwd))
        if files.are_named_by(str(arguments), (), cwd):
            return False
        files.look(cwd)
        printed = functools.partial(files.screened_output, folder=cwd)
        for name in sent:
            if name.lower().endswith(_PRINTED + _SAID):
                screen = printed if name.lower().endswith(_PRINTED) else files.screened_words
                sent[name] = _screened(sent[name], screen)
    if main := _main_checkout(cwd):  # the worktree may be gone by the time this is read
        envelope = b"main=" + os.fsencode(main) + b"\0" + envelope
    folder = private_folder(home, "spool")
    if sum(1 for _ in os.scandir(folder)) >= MAX_SPOOLED:
        return True
    safe = _redacted(sent)
    name = envelope.split(b"\0id=")[1].split(b"\0")[0].decode()
    draft = folder / f".{name}"
    fields = (f for f in envelope.split(b"\0") if not f.startswith(_SECRET_FIELDS))
    try:
        draft.write_bytes(b"\0".join(fields) + json.dumps(safe).encode())
        draft.replace(folder / name)
    finally:
        draft.unlink(missing_ok=True)
    return True


def wake(home: str, waiting_hook: int) -> None:
    """Have the sidecar read the spool. If there is none and none is starting, become it."""
    run = private_folder(home, "run")
    starting = _claim(run / "starting.lock")
    # Only now, so that an `oldhand stop` after the hook sees us coming. The number stays taken.
    os.dup2(0, waiting_hook, inheritable=False)
    if post(home, "/ping", b"")[0] == 200 or starting is None:
        return
    log = os.open(run / "sidecar.log", os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    os.dup2(log, 2)
    os.set_inheritable(starting, True)
    command = [sys.executable, "-P", "-m", "oldhand", "serve", "--for-hooks", str(starting)]
    os.execve(sys.executable, command, sidecar_environment(home))


def sidecar_environment(home: str) -> dict[str, str]:
    """A hook inherits the client's API key, which the sidecar has no use for."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if name.upper() in _INHERITED
        or name.startswith(_INHERITED_FAMILIES)
        or name.endswith(_LOGIN_FOLDERS)
    }
    # glibc would give each thread a heap of its own, and keep each at its peak.
    return {**kept, "OLDHAND_HOME": home, "MALLOC_ARENA_MAX": "1"}


def _claim(path: Path) -> int | None:
    """The lock passes to the new sidecar, which drops it once it answers."""
    import fcntl  # not on Windows, where the rest of this module is still imported

    lock = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        if time.time() - os.fstat(lock).st_mtime < GRACE_SECONDS:
            return None
        path.unlink(missing_ok=True)
        return _claim(path)
    os.utime(lock)
    return lock


def _main_checkout(folder: str) -> str:
    """Empty unless the folder is in a linked worktree."""
    try:
        with Path(checkout_of(folder), ".git").open() as file:
            linked = Path(file.name).parent / file.read(4_096).strip().removeprefix("gitdir: ")
    except (OSError, ValueError):
        return ""
    return os.path.normpath(linked).rpartition("/.git/worktrees/")[0]


def _screened(value: object, screen: Callable[[str], str]) -> object:
    if isinstance(value, dict):
        return {name: _screened(inner, screen) for name, inner in value.items()}
    if isinstance(value, list):
        return [_screened(inner, screen) for inner in value]
    return screen(clean(value)) if isinstance(value, str) else value


def _redacted(value: object, name: str = "") -> object:
    if isinstance(value, dict):
        return {redact(clean(key)): _redacted(inner, key) for key, inner in value.items()}
    if isinstance(value, list):
        items = [_redacted(inner, name) for inner in value]
        # In a command's words or a file's lines, what gives a secret away is in another item.
        joined = " ".join(item for item in items if isinstance(item, str))
        if (safe := redact(joined)) == joined:
            return items
        kept = set(safe.split())
        return [REDACTED if isinstance(i, str) and set(i.split()) - kept else i for i in items]
    if not isinstance(value, str):
        return value
    if name.endswith(("_id", "Id")):
        return redact_name(clean(value))
    probes = (f'{clean(name)}="{given}"' for given in ("x", clean(value).split('"')[0][:200]))
    is_secret = any(redact(probe).endswith(f'="{REDACTED}"') for probe in probes)
    return REDACTED if is_secret else redact(clean(value))
