"""Install a client's hooks in the user's settings, check them, and remove them."""

import functools
import shutil
from pathlib import Path
from typing import Literal

from oldhand.harnesses.base import Environment, Harness, HookSettings, Plugin
from oldhand.harnesses.installer import files, merge, plugin_file
from oldhand.harnesses.installer.files import Change
from oldhand.harnesses.installer.record import Original, SetupRecord
from oldhand.harnesses.registry import HARNESSES
from oldhand.hook import install as forwarder

State = Literal["absent", "outdated", "installed"]

_ONLY_OURS = "it held only oldhand's hooks"


def found(environment: Environment) -> list[Harness]:
    """The clients whose program is on the PATH, or whose settings folder exists."""
    owners: dict[Path, Harness] = {}
    for harness in HARNESSES.values():
        # A folder that two clients read is a sign of only the first, which creates it.
        owners.setdefault(_settings_folder(harness, environment), harness)
    with_folder = [harness for folder, harness in owners.items() if folder.is_dir()]
    path = environment.get("PATH")
    return [h for h in HARNESSES.values() if h in with_folder or shutil.which(h.program, path=path)]


def state(harness: Harness, home: Path, environment: Environment) -> State:
    wanted = _wanted(harness, home, environment)
    text = files.read(wanted.file)
    if isinstance(wanted, Plugin):
        is_ours = forwarder.is_ours(text or "")
        return "installed" if text == wanted.text else "outdated" if is_ours else "absent"
    with files.editing(wanted.file, text) as document:
        if not merge.has_ours(document):
            return "absent"
        merge.add(document, wanted, Original())
    return "installed" if document.text == text else "outdated"


def install(harness: Harness, home: Path, environment: Environment, record: SetupRecord) -> Change:
    wanted = _wanted(harness, home, environment)
    if isinstance(wanted, Plugin):
        forwarder.install(home)
        return plugin_file.install(wanted, record)
    file, text = wanted.file, files.read(wanted.file)
    with files.editing(file, text) as document:
        if not merge.has_ours(document):
            original = Original(existed=text is not None, blank=files.if_blank(text))
        else:
            original = record.files.get(str(file)) or _guess(wanted)
        edits = merge.add(document, wanted, original)
    forwarder.install(home)
    if document.text == text:
        return Change(file, "unchanged", "the hooks are already there")
    files.write(file, document.text, record)
    record.files[str(file)] = original
    return Change(file, "created" if text is None else "updated", str(edits))


def remove(harness: Harness, home: Path, environment: Environment, record: SetupRecord) -> Change:
    wanted = _wanted(harness, home, environment)
    if isinstance(wanted, Plugin):
        return plugin_file.remove(wanted, record)
    file, text = wanted.file, files.read(wanted.file)
    original = record.files.get(str(file)) or _guess(wanted)
    with files.editing(file, text) as document:
        edits = merge.remove(document, original)
    if edits.removed:
        action = files.restore(file, document.text, original, record)
        change = Change(file, action, str(edits) if action == "updated" else _ONLY_OURS)
    else:
        change = Change(file, "unchanged", "no hooks of oldhand's are there")
    record.files.pop(str(file), None)
    return change


def _wanted(harness: Harness, home: Path, environment: Environment) -> HookSettings | Plugin:
    return harness.hook_settings(functools.partial(forwarder.command, home), environment)


def _guess(wanted: HookSettings) -> Original:
    """With no record: a file that holds nothing else was ours."""
    return Original(added_fields=list(wanted.fields))


def _settings_folder(harness: Harness, environment: Environment) -> Path:
    folder = harness.hook_settings(lambda *_: "", environment).file.parent
    return folder.parent if folder.name in ("hooks", "plugins") else folder
