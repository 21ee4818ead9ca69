"""Install a client's hooks in the user's settings, check them, and remove them."""

import functools
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from oldhand.errors import OldhandError
from oldhand.harnesses.base import Environment, Harness, HookSettings, Plugin
from oldhand.harnesses.installer import files, merge, plugin_file
from oldhand.harnesses.installer.files import Change
from oldhand.harnesses.installer.jsonc import Document, Unreadable
from oldhand.harnesses.installer.record import Original, SetupRecord
from oldhand.harnesses.registry import HARNESSES
from oldhand.hook import install as forwarder

State = Literal["absent", "outdated", "installed"]

_BOM = "\ufeff"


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
    with _editing(wanted.file, text) as document:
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
    with _editing(file, text) as document:
        if not merge.has_ours(document):
            original = Original(existed=text is not None, blank=text if _is_blank(text) else None)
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
    with _editing(file, text) as document:
        edits = merge.remove(document, original)
    is_bare = document.text.strip(_BOM + " \t\r\n") == "{}"
    if not edits.removed:
        change = Change(file, "unchanged", "no hooks of oldhand's are there")
    elif is_bare and not original.existed and not file.is_symlink():
        files.delete(file, record)
        change = Change(file, "deleted", "it held only oldhand's hooks")
    else:
        restored = original.blank if is_bare and original.blank is not None else document.text
        files.write(file, restored, record)
        change = Change(file, "updated", str(edits))
    record.files.pop(str(file), None)
    return change


def _wanted(harness: Harness, home: Path, environment: Environment) -> HookSettings | Plugin:
    return harness.hook_settings(functools.partial(forwarder.command, home), environment)


def _guess(wanted: HookSettings) -> Original:
    """With no record: a file that holds nothing else was ours."""
    return Original(added_fields=list(wanted.fields))


def _is_blank(text: str | None) -> bool:
    return not (text or "").removeprefix(_BOM).strip()


@contextmanager
def _editing(file: Path, text: str | None) -> Iterator[Document]:
    try:
        yield Document(text if text and not _is_blank(text) else "{}\n")
    except Unreadable as error:
        raise OldhandError(f"{file}:{error.line}: {error}; mend that, and run this again") from None


def _settings_folder(harness: Harness, environment: Environment) -> Path:
    folder = harness.hook_settings(lambda *_: "", environment).file.parent
    return folder.parent if folder.name in ("hooks", "plugins") else folder
