"""Install or remove hooks that are a file of their own."""

from oldhand.errors import OldhandError
from oldhand.harnesses.base import Plugin
from oldhand.harnesses.installer import files
from oldhand.harnesses.installer.files import Change
from oldhand.harnesses.installer.record import SetupRecord
from oldhand.hook.install import is_ours


def install(plugin: Plugin, record: SetupRecord) -> Change:
    text = files.read(plugin.file)
    if text == plugin.text:
        return Change(plugin.file, "unchanged", "the plugin is already there")
    if text is not None and not is_ours(text):
        raise OldhandError(f"{plugin.file} is not oldhand's; rename it, and run this again")
    files.write(plugin.file, plugin.text, record)
    return Change(plugin.file, "created" if text is None else "updated", "oldhand's plugin")


def remove(plugin: Plugin, record: SetupRecord) -> Change:
    if not is_ours(files.read(plugin.file) or ""):
        return Change(plugin.file, "unchanged", "no plugin of oldhand's is there")
    files.delete(plugin.file, record)
    return Change(plugin.file, "deleted", "oldhand's plugin")
