"""A person's changes to a memory. Each is a run in the change log, and so can be undone."""

from oldhand.errors import BadMemoryFile, OldhandError
from oldhand.models.memory import Memory
from oldhand.models.review import RETIRED_BY_HAND
from oldhand.store.files import memory_file
from oldhand.store.store import Store
from oldhand.text.secrets import redact
from oldhand.text.trim import clean
from oldhand.tools.update import Editor, editing
from oldhand.ui import refs


def save(store: Store, ref: str, version: str, text: str) -> dict[str, object]:
    with editing(store, "edited by hand") as editor:
        memory = refs.find(store, ref)
        assert memory.file
        present, typed = _as_shown(editor, memory, version), clean(text)
        kept, name = redact(typed), memory.name
        if (content := _like(present, kept)) != present:
            try:
                memory = editor.write("amend", memory.file, _in_step(memory, content))
            except BadMemoryFile as error:
                raise OldhandError(f"not saved: line {error.line}: {error}") from None
            if memory.name != name and store.index.catalog.names[memory.name]:
                raise OldhandError(f"not saved: another memory is called {memory.name}")
    return {"ref": refs.ref_of(store, memory), "redacted": kept != typed}


def retire(store: Store, ref: str, version: str) -> dict[str, object]:
    with editing(store, RETIRED_BY_HAND) as editor:
        memory = refs.find(store, ref)
        _as_shown(editor, memory, version)
        editor.retire(memory)
    return {"run": store.changes.runs(1, memory.key)[0].id}


def _as_shown(editor: Editor, memory: Memory, version: str) -> bytes:
    """The file's content, if it is still what the person saw."""
    content = editor.content_of(memory)
    if content is None or refs.version_of(content) != version:
        raise OldhandError("the file has changed since you opened it, and was left as it is")
    return content


def _like(present: bytes, text: str) -> bytes:
    """A browser's text box knows nothing of the file's encoding and line endings."""
    if "\r\n" in memory_file.decode(present):
        text = text.replace("\n", "\r\n")
    return memory_file.encode_like(present, text)


def _in_step(old: Memory, content: bytes) -> bytes:
    """A body that opened with the description follows it, or the old words would still be told."""
    assert old.file
    new = memory_file.parse(content, old.file)
    is_alone = new.description != old.description and new.body == old.body
    body = new.body_with(old.description) if is_alone else None
    return (
        memory_file.amend(content, new, new.model_copy(update={"body": body})) if body else content
    )
