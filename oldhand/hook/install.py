"""Put the forwarder where clients can call it, whatever later happens to the package."""

import os
import re
import shlex
import sys
from pathlib import Path

from oldhand.hook.fallback import private_folder

_PACKAGE = Path(__file__).parents[1]
_WITHOUT_A_SIDECAR = (
    "hook/forward.py",
    "hook/fallback.py",
    "hook/ready.py",
    "ignored_files.py",
    "privacy.py",
    "text/secrets.py",
    "text/trim.py",
)
_OURS = re.compile(r"""/hook/forward\.py'? [\w-]+|\boldhand['"]? (?:-C \S+ )?hook [\w-]+""")


def install(home: Path) -> None:
    private_folder(home, "hook")
    for copy, content in _copies(home).items():
        if not _holds(copy, content):
            copy.parent.mkdir(parents=True, exist_ok=True)
            draft = copy.with_name(f".{copy.name}.{os.getpid()}")
            draft.write_bytes(content)
            draft.replace(copy)


def is_current(home: Path) -> bool:
    return all(_holds(copy, content) for copy, content in _copies(home).items())


def command(home: Path, *arguments: str) -> str:
    """It stays the same through upgrades, since a client may ask to approve a changed one.

    `|| true`, because some clients block the prompt when a hook's program is missing.
    """
    words = [sys.executable, "-I", "-S", str(home / "hook" / "forward.py"), *arguments]
    return f"{shlex.join(words)} 2>/dev/null || true"


def is_ours(command: str) -> bool:
    return bool(_OURS.search(command))


def _copies(home: Path) -> dict[Path, bytes]:
    places = {f"oldhand/{name}": name for name in _WITHOUT_A_SIDECAR} | {
        "forward.py": "hook/forward.py"
    }
    return {home / "hook" / to: (_PACKAGE / name).read_bytes() for to, name in places.items()}


def _holds(file: Path, content: bytes) -> bool:
    return file.is_file() and file.read_bytes() == content
