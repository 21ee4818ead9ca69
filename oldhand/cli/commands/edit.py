"""`edit`."""

import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

from oldhand.cli.projects import opened
from oldhand.errors import OldhandError
from oldhand.store.files import memory_file
from oldhand.ui import refs, views


def run(directory: Path | None, name: str) -> None:
    """The editor gets a copy, so that the change is checked, and is a run that can be undone."""
    with opened(directory) as service:
        memory = service.details(name).memory
        is_own = memory.file is not None
        undo = "oldhand undo --local" if is_own and service.link else "oldhand undo"
        ref = refs.ref_of(service.store, memory) if is_own else memory.key
        shown = service.ask_for(is_own, views.page_memory, ref)
    copy = Path(tempfile.mkdtemp(prefix="oldhand-")) / memory_file.file_name(memory)
    before = shown["text"]
    copy.write_text(before, encoding="utf-8")
    try:
        _open_editor(copy)
        if (text := memory_file.decode(copy.read_bytes()).replace("\r\n", "\n")) != before:
            with opened(directory) as service:
                text = service.fit_to_send(text)
                service.ask_for(is_own, views.page_save, ref, shown["version"], text)
    except OldhandError as error:
        raise OldhandError(f"{error}. Your text is in {copy}") from None
    shutil.rmtree(copy.parent)
    print("Nothing changed." if text == before else f"Saved {memory.name}; `{undo}` reverses it.")


def _open_editor(file: Path) -> None:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    if status := subprocess.run(f"{editor} {shlex.quote(str(file))}", shell=True).returncode:
        raise OldhandError(f"nothing was saved: `{editor}` ended with status {status}; see EDITOR")
