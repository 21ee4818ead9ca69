"""Read and write a file that belongs to the user."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from oldhand.errors import OldhandError
from oldhand.harnesses.installer.jsonc import Document, Unreadable
from oldhand.harnesses.installer.record import Original, SetupRecord
from oldhand.store.disk import replacing

Action = Literal["created", "updated", "deleted", "unchanged", "skipped"]

_BOM = "\ufeff"


@dataclass(frozen=True)
class Change:
    file: Path
    action: Action
    detail: str = ""


def read(file: Path) -> str | None:
    """Line endings, a byte order mark and stray bytes all survive `write`."""
    try:
        content = file.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise OldhandError(f"{file}: {error.strerror}") from None
    if b"\0" in content:
        raise OldhandError(f"{file}:1: not UTF-8 text (is it UTF-16?); save it as UTF-8")
    return content.decode(errors="surrogateescape")


def if_blank(text: str | None) -> str | None:
    return None if (text or "").removeprefix(_BOM).strip() else text


@contextmanager
def editing(file: Path, text: str | None) -> Iterator[Document]:
    try:
        yield Document(text if text and if_blank(text) is None else "{}\n")
    except Unreadable as error:
        raise OldhandError(f"{file}:{error.line}: {error}; mend that, and run this again") from None


def restore(file: Path, text: str, original: Original, record: SetupRecord) -> Action:
    """Write what is left without our part; or delete the file, if we made it and nothing is."""
    is_bare = text.strip(_BOM + " \t\r\n") in ("{}", "")
    if is_bare and not original.existed and not file.is_symlink():
        delete(file, record)
        return "deleted"
    write(file, original.blank if is_bare and original.blank is not None else text, record)
    return "updated"


def write(file: Path, text: str, record: SetupRecord) -> None:
    """Atomically, through any link, and with the mode and the owner that the file has."""
    target = file.resolve()
    exists = target.exists()
    if exists and not os.access(target, os.W_OK):
        raise OldhandError(f"{target} is read-only; make it writable, and run this again")
    missing = [str(folder) for folder in target.parents if not folder.exists()]
    record.made_folders = sorted({*record.made_folders, *missing})
    try:
        with replacing(target, 0o600 if exists else 0o666) as draft:
            draft.write(text.encode(errors="surrogateescape"))
            if exists:
                with suppress(PermissionError):
                    os.chown(draft.name, target.stat().st_uid, target.stat().st_gid)
                shutil.copymode(target, draft.name)
    except OSError as error:
        raise OldhandError(f"cannot write {target}: {error.strerror}") from None


def delete(file: Path, record: SetupRecord) -> None:
    """Also the folders that `write` made for it, once they are empty."""
    target = file.resolve()
    target.unlink()
    for folder in target.parents:
        if str(folder) not in record.made_folders or any(folder.iterdir()):
            break
        folder.rmdir()
        record.made_folders.remove(str(folder))
