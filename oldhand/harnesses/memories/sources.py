"""Find other tools' files, and choose the reader for each."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path, PurePath

from oldhand.harnesses.memories import exports, note_files, rule_files
from oldhand.harnesses.memories.original import Original
from oldhand.harnesses.shared import config
from oldhand.harnesses.shared.records import first_text
from oldhand.store import git
from oldhand.store.disk import read_plain
from oldhand.store.files import memory_file
from oldhand.store.files.folders import Folder, is_passed_over
from oldhand.store.project import find_checkout
from oldhand.text.trim import clean

_FOLDERS = (
    *(".cursor/rules", ".github/instructions"),
    *(".clinerules", "memory-bank", ".serena/memories"),
)
_FILES = (".cursorrules", ".clinerules")
_SNIFFED = 64_000


def in_project(root: Path) -> list[Path]:
    """Git may ignore the usual folders. Cursor's rules in subfolders are found through it."""
    folders = (root / name for name in _FOLDERS if not config.leads_out(root / name, root))
    files = [*(root / name for name in _FILES), *(f for up in folders for f in up.rglob("*"))]
    listed = git.ask(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard").fields
    files += [root / name for name in listed if "/.cursor/rules/" in name]
    found = [file for file in config.confined(sorted(files), root) if _reader_for(file)]
    near = config.confined(sorted([*root.glob("*.json"), *root.glob("*.zip")]), root)
    return found + [file for file in near if _is_own_export(file)]


def among(files: Iterable[Path]) -> list[Path]:
    """The rules, notes and exports. Plain Markdown is not among them."""
    return [file for file in files if _reader_for(file) or _is_export(file)]


def holds_a_tools_folder(folder: Path) -> bool:
    return any((folder / name).is_dir() for name in _FOLDERS)


def markdown_in(folder: Path) -> list[Path]:
    return sorted(Path(path) for path, _ in Folder(folder).walk())


def read(file: Path, root: Path) -> list[Original]:
    """Raises `BadMemoryFile` or `OSError`. A link is followed only within the checkout."""
    is_inside = Path(os.path.realpath(file)).is_relative_to(root)
    if file.suffix.lower() in (".json", ".zip"):
        anchor = find_checkout(root)[1]
        names = {root.name, anchor.parent.name if anchor.name == ".git" else anchor.name}
        return exports.read(read_plain(file, exports.MAX_BYTES, follow=is_inside), names)
    content = read_plain(file, memory_file.MAX_FILE_BYTES, follow=is_inside)
    if reader := _reader_for(file):
        return [reader(clean(memory_file.decode(content)), place_in(root, file) or file)]
    return [note_files.markdown(content, file, is_repositorys=is_inside)]


def place_in(root: Path, file: Path) -> PurePath | None:
    """For a rule or note of the project: its path, which is the same in every checkout."""
    return file.relative_to(root) if file.is_relative_to(root) and _reader_for(file) else None


def _reader_for(file: Path) -> Callable[[str, PurePath], Original] | None:
    name, folders = file.name.lower(), f"{file.parent.as_posix()}/"
    if name.endswith(".mdc") or name == ".cursorrules":
        return rule_files.cursor_rule
    if name == ".clinerules":
        return rule_files.cline_rule
    if not name.endswith(".md") or is_passed_over(name):
        return None
    if name.endswith(".instructions.md"):
        return rule_files.copilot_instructions
    if file.name == "RULE.md" and "/.cursor/rules/" in folders:
        return rule_files.cursor_rule
    if "/.clinerules/" in folders:
        is_other = "/.clinerules/hooks/" in folders or "/.clinerules/skills/" in folders
        return None if is_other else rule_files.cline_rule
    if "/.serena/memories/" in folders:
        return note_files.serena_memory
    is_bank = "memory-bank" in file.parts[-3:-1] or file.with_name(note_files.BANK_BRIEF).exists()
    return note_files.memory_bank if is_bank else None


def _is_export(file: Path) -> bool:
    if file.suffix.lower() == ".zip":
        return file.name.startswith("memories_export")
    opening = first_text(file, _SNIFFED) if file.suffix.lower() == ".json" else ""
    opening = opening.replace("\0", "")  # PowerShell's `>` writes UTF-16
    return bool(exports.CLAUDE_MEM.search(opening) or exports.MEM0.search(opening))


def _is_own_export(file: Path) -> bool:
    """JSON with a `memory` field may be the product's own data, so its name must say mem0."""
    is_named = "mem0" in file.name.lower() or file.suffix == ".zip"
    return _is_export(file) if is_named else '"totalObservations"' in first_text(file)
