"""Folders of notes: Serena's, Cline's memory bank, and plain Markdown memories."""

from pathlib import Path, PurePath

from oldhand.harnesses.memories.original import Original, left_out, note
from oldhand.store.files import memory_file
from oldhand.text.dates import first_date

BANK_BRIEF = "projectbrief.md"

_LASTING_IN_A_BANK = (BANK_BRIEF, "productcontext.md", "systempatterns.md", "techcontext.md")


def serena_memory(text: str, path: PurePath) -> Original:
    if path.stem == "memory_maintenance":
        return left_out("the tool's own instructions")
    if path.parent.name.startswith("_"):  # `_archive` and `_episodes`, in Serena's own example
        return left_out("archived")
    fields, body = memory_file.split(text)
    if first_date(f"{path.stem.replace('_', '-')} {memory_file.first_line(body)}"):
        return left_out("a log of one day's work")
    description = fields.get("description")
    return note(path.stem, description if isinstance(description, str) else "", body)


def memory_bank(text: str, path: PurePath) -> Original:
    """The other files of a bank, such as `progress.md`, follow the work of the day."""
    if path.name.lower() not in _LASTING_IN_A_BANK:
        return left_out("not one of a memory bank's four lasting files")
    return note(path.stem, "", memory_file.split(text)[1])


def markdown(content: bytes, file: Path, *, is_repositorys: bool) -> Original:
    """A file's name tells its type only in a folder that keeps our convention."""
    memory = memory_file.parse(content, file, typed_by_name=file.with_name("MEMORY.md").exists())
    if is_repositorys and memory.type == "user":  # or it would be told in every project
        memory = memory.model_copy(update={"type": "project"})
    return Original(memory)
