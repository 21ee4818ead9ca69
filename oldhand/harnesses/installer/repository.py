"""Write the Copilot convention into a checkout, and take it out.

Only text that is exactly ours is ever replaced or deleted. That is told from the text itself, since
a teammate's machine has no record of it.
"""

import hashlib
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from oldhand.errors import OldhandError
from oldhand.harnesses import copilot_convention as convention
from oldhand.harnesses.installer import files
from oldhand.harnesses.installer.files import Change
from oldhand.harnesses.installer.record import Original, SetupRecord

_THEIRS = "it is your own, or you have edited it"
_OWN_HEADING = re.compile(r"^\ufeff?#+ +Memory\s*$", re.I | re.M)


def install(root: Path, capture: bool, record: SetupRecord) -> Iterator[Change]:
    folder = next((f for f in convention.FOLDERS if (root / f).is_dir()), convention.FOLDERS[-1])
    wanted = convention.whole_files(folder)
    if not capture and not (root / convention.CAPTURE).exists():
        del wanted[convention.CAPTURE]
    # Once the folder exists, `share` picks it too.
    if not (root / folder).exists():
        wanted[f"{folder}/MEMORY.md"] = convention.empty_index()
    for name, text in _read_all(root, [*wanted, convention.INSTRUCTIONS]).items():
        if name == convention.INSTRUCTIONS:
            yield _add_section(root / name, text, convention.section(folder), record)
        elif text is None:
            yield _write(root / name, text, wanted[name], wanted[name], record)
        elif _is_ours(text, root / name, _template(name), record):
            yield _write(root / name, text, _like(text, wanted[name]), wanted[name], record)
        else:
            yield Change(root / name, "skipped", _THEIRS)


def remove(root: Path, record: SetupRecord) -> Iterator[Change]:
    indexes = [f"{folder}/MEMORY.md" for folder in convention.FOLDERS]
    names = [*convention.whole_files(""), convention.INSTRUCTIONS, *indexes]
    for name, text in _read_all(root, names).items():
        file = root / name
        if text is None:
            continue
        if name == convention.INSTRUCTIONS:
            yield from _remove_section(file, text, record)
        elif name in indexes and len(list(file.parent.iterdir())) > 1:
            record.files.pop(str(file), None)
        elif _is_ours(text, file, _template(name), record):
            yield _delete(file, record)
        elif name not in indexes:
            yield Change(file, "skipped", _THEIRS)


def checkouts(record: SetupRecord) -> list[Path]:
    """Those that still hold a file which `install` wrote."""
    names = [*convention.whole_files(""), convention.INSTRUCTIONS]
    written = [file for file in record.files if Path(file).is_file()]
    return sorted({Path(f.removesuffix(n)) for f in written for n in names if f.endswith(f"/{n}")})


def _add_section(file: Path, text: str | None, section: str, record: SetupRecord) -> Change:
    old = text or ""
    if span := _find_section(old):
        if not _is_ours(span[0], file, convention.section, record):
            return Change(file, "skipped", "you have edited its Memory section")
        new = old[: span.start()] + _like(old, section) + old[span.end() :]
    elif _OWN_HEADING.search(old):
        return Change(file, "skipped", "it has a Memory section of your own")
    else:
        record.files[str(file)] = Original(existed=text is not None)
        # The file ends as it did, with or without a line break, which lets `remove` restore it.
        layout = "{}\n" if not old else "\n{}\n" if old.endswith("\n") else "\n\n{}"
        new = old + _like(old, layout.format(section))
    return _write(file, text, new, section, record, "the Memory section")


def _remove_section(file: Path, text: str, record: SetupRecord) -> Iterator[Change]:
    if not (span := _find_section(text)):
        return
    if not _is_ours(span[0], file, convention.section, record):
        yield Change(file, "skipped", "you have edited its Memory section")
        return
    newline = _like(text, "\n")
    before, after = text[: span.start()].removesuffix(newline), text[span.end() :]
    rest = before + after.removeprefix(newline) if after else before.removesuffix(newline)
    if rest or file.is_symlink() or record.files.get(str(file), Original()).existed:
        files.write(file, rest, record)
        record.files.pop(str(file), None)
        yield Change(file, "updated", "removed the Memory section")
    else:
        yield _delete(file, record)


def _find_section(text: str) -> re.Match[str] | None:
    opening, *_, closing = map(re.escape, convention.section("").splitlines())
    return re.search(f"{opening}.*?{closing}", text, re.S)


def _read_all(root: Path, names: list[str]) -> dict[str, str | None]:
    """First, so that one bad file stops all changes."""
    for name in names:
        if not (root / name).resolve().is_relative_to(root):
            raise OldhandError(f"{root / name} is a link to somewhere outside the repository")
    return {name: files.read(root / name) for name in names}


def _template(name: str) -> Callable[[str], str]:
    return lambda folder: convention.whole_files(folder).get(name, convention.empty_index())


def _is_ours(text: str, file: Path, template: Callable[[str], str], record: SetupRecord) -> bool:
    known = {_digest(template(folder)) for folder in convention.FOLDERS}
    return _digest(text) in known | {record.files.get(str(file), Original()).digest}


def _write(
    file: Path, old: str | None, new: str, ours: str, record: SetupRecord, detail: str = ""
) -> Change:
    if new == old:
        return Change(file, "unchanged")
    files.write(file, new, record)
    record.files.setdefault(str(file), Original()).digest = _digest(ours)
    return Change(file, "created" if old is None else "updated", detail)


def _delete(file: Path, record: SetupRecord) -> Change:
    files.delete(file, record)
    record.files.pop(str(file), None)
    return Change(file, "deleted")


def _like(model: str, text: str) -> str:
    """With the model's line endings, which git may have changed on checkout."""
    return text.replace("\n", "\r\n") if "\r\n" in model else text


def _digest(text: str) -> str:
    return hashlib.sha256(text.replace("\r\n", "\n").encode(errors="replace")).hexdigest()
