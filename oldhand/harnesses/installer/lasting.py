"""A hook names this Python, and fails in silence once that is gone. So it has to last."""

import json
import shlex
import sys
from importlib import metadata
from pathlib import Path
from urllib.parse import unquote, urlsplit

from oldhand.errors import OldhandError

_CACHE_TAG = "CACHEDIR.TAG"
"""uv and pipx mark their caches with it. So is any environment of uv's, whether it lasts or not."""
_DEPTH_IN_CACHE = 2
"""`uvx` and `uv run --with` use CACHE/KIND/NAME, and `pipx run` uses CACHE/NAME."""


def require_lasting_python() -> None:
    above = Path(sys.prefix).resolve().parents[:_DEPTH_IN_CACHE]
    if cache := next((folder for folder in above if (folder / _CACHE_TAG).is_file()), None):
        python = f"--python {sys.version_info.major}.{sys.version_info.minor}"
        source = _source()
        raise OldhandError(
            f"this copy runs from the cache {cache}, as with uvx, `uv run --with` or `pipx run`.\n"
            "Hooks that point there would stop when it is cleaned, so none were written. Run:\n"
            f"  uv tool install {python} {source}\n"
            "  oldhand setup\n"
            f"Or, for the first: pipx install {source}"
        )


def _source() -> str:
    """What this copy was installed from. Never the bare name: the package is on no index."""
    try:
        origin = json.loads(metadata.distribution("oldhand").read_text("direct_url.json") or "")
        url, vcs = urlsplit(origin["url"]), origin.get("vcs_info", {})
    except (metadata.PackageNotFoundError, ValueError, KeyError):
        return "CLONE_OR_GIT_URL"
    if vcs:
        revision = f"@{vcs['requested_revision']}" if "requested_revision" in vcs else ""
        return shlex.quote(f"{vcs['vcs']}+{origin['url']}{revision}")
    return shlex.quote(unquote(url.path) if url.scheme == "file" else origin["url"])
