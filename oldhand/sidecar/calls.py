"""Unpack what the forwarder sent or spooled."""

import json
import os
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from cachetools import TTLCache, cached

from oldhand.engine.screening import choices
from oldhand.errors import OldhandError
from oldhand.harnesses import registry
from oldhand.harnesses.base import Harness, HookCall
from oldhand.settings import Settings
from oldhand.sidecar.branch import branch_at
from oldhand.store.files.folders import stamp_of

_FORMAT = "1"
_SETTINGS_SECONDS = 2
"""The stamp shows a change at once, except behind a link."""
_BRANCH_SECONDS = 60
"""A call that was spooled longer ago may have been made on another branch."""
_MODEL_VARIABLES = (
    "OLDHAND_MODEL",
    "OLDHAND_BASE_URL",
    "OLDHAND_API_KEY",
    "OLDHAND_EMBEDDINGS_KEY",
)


class NewerFormat(Exception):
    """It comes from a newer forwarder, and must be left for a newer sidecar."""


@dataclass(frozen=True)
class Call:
    id: str
    time: float
    harness: Harness
    hook: HookCall
    """Each of its events has a time and an id."""
    repeat_mark: int | None
    """Equal for calls that say the same, where the client gave no ids to tell by."""
    folders: tuple[str, ...]
    """Where its project may be, likeliest first."""
    environment: dict[str, str]
    settings: Settings
    told: tuple[str, ...] = ()
    """The keys of the memories that the forwarder told by itself, finding no sidecar."""


def unpack(message: bytes, home: Path, *, is_spooled: bool = False) -> Call | None:
    """None for a hook that we do not follow, or were asked not to."""
    envelope, _, payload = message.partition(b"\0\0")
    fields = dict(field.partition("=")[::2] for field in os.fsdecode(envelope).split("\0"))
    if fields.get("format", _FORMAT) != _FORMAT:
        raise NewerFormat
    try:
        identity, client = fields["id"], fields["client"]
        time = int(identity.split("-")[0]) / 1e9
        sent = json.loads(payload.decode("utf-8-sig", errors="replace"))
    except (KeyError, ValueError, RecursionError) as error:
        raise OldhandError(f"the hook's input is not JSON: {error}") from None
    if not isinstance(sent, dict):
        raise OldhandError("the hook's input must be a JSON object")
    environment = {name[1:]: value for name, value in fields.items() if name.startswith("$")}
    if is_spooled:  # the spool keeps no key or address, so the model is this process's own
        environment |= {name: os.environ.get(name, "") for name in _MODEL_VARIABLES}
    harness = registry.for_payload(client, sent)
    hook = harness.read_hook(sent, fields.get("hook", ""), environment)
    folders = (
        fields.get("project", ""),
        hook.directory if hook else "",
        fields.get("main", ""),
        fields.get("directory", ""),
    )
    privacy = choices(home)
    if hook is None or privacy.was_paused_at(time) or any(map(privacy.ignores_folder, folders)):
        return None
    has_ids = all(event.id for event in hook.events)
    said = tuple(event.model_copy(update={"time": None}) for event in hook.events)
    now = datetime.fromtimestamp(time, UTC)
    is_recent = (datetime.now(UTC) - now).total_seconds() < _BRANCH_SECONDS
    branch = branch_at(hook.directory or folders[-1]) if is_recent and hook.events else ""
    # With the call's own id, a call that was both answered and spooled counts once.
    events = [
        e.model_copy(
            update={"id": e.id or f"{identity}-{n}", "time": e.time or now, "branch": branch}
        )
        for n, e in enumerate(hook.events)
    ]
    return Call(
        id=identity,
        time=time,
        harness=harness,
        hook=replace(hook, events=events, can_hold=hook.can_hold and not is_spooled),
        repeat_mark=None if has_ids else hash(said),
        folders=folders,
        environment=environment,
        settings=_settings(home, tuple(environment.items()), stamp_of(f"{home}/settings.toml")),
        told=tuple(json.loads(fields.get("told", "[]"))) if harness.name == client else (),
    )


@cached(TTLCache(64, _SETTINGS_SECONDS))
def _settings(home: Path, environment: tuple[tuple[str, str], ...], _stamp: str) -> Settings:
    return Settings.from_environment(home, dict(environment))
