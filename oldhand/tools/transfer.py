"""Carry a project's memories, with their evidence, to another machine or project."""

import base64
import re
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from oldhand.errors import BadMemoryFile, OldhandError
from oldhand.models.evidence import Assessment, Finding, Saying
from oldhand.models.memory import Memory
from oldhand.store import contents, memory_file
from oldhand.store.store import Store
from oldhand.text.secrets import redact
from oldhand.tools.update import Editor, editing


class Packed(BaseModel):
    file: str
    text: str
    """The file, as it is; in base64 if that is not plain UTF-8."""
    is_base64: bool = False
    is_edited: bool = True
    findings: list[Finding] = []
    sayings: list[Saying] = []
    verdicts: list[Assessment] = []


class Bundle(BaseModel):
    format: Literal[1]
    memories: list[Packed]


def pack(store: Store) -> Bundle:
    packed, evidence = [], store.evidence
    with editing(store, "export", dry=True) as editor:
        for memory in editor.memories:
            content = editor.content_of(memory) or b""
            text = content.decode(errors="replace")
            is_plain = text.encode() == content
            packed.append(
                Packed(
                    file=memory.file.name if memory.file else "",
                    text=text if is_plain else base64.b64encode(content).decode(),
                    is_base64=not is_plain,
                    is_edited=not editor.is_ours(memory),
                    findings=evidence.findings(memory.key, limit=-1),
                    sayings=evidence.sayings(memory.key),
                    verdicts=evidence.assessments(memory.key, limit=-1)[::-1],
                )
            )
    return Bundle(format=1, memories=packed)


def unpack(store: Store, content: bytes, source: Path) -> tuple[list[Memory], list[str]]:
    """Returns what was new, and the problems. It is one run, and overwrites nothing."""
    try:
        is_wide = content.startswith((b"\xff\xfe", b"\xfe\xff"))
        bundle = Bundle.model_validate_json(content.decode("utf-16" if is_wide else "utf-8-sig"))
    except ValidationError as invalid:
        place, cause = invalid.errors()[0]["loc"], invalid.errors()[0]["msg"]
        where = f" at {'.'.join(map(str, place))}" if place else ""
        raise OldhandError(
            f"{source} is no export that this oldhand reads{where}: {cause}"
        ) from None
    except UnicodeDecodeError:
        raise OldhandError(f"{source} is not text") from None
    added, problems = [], []
    with editing(store, f"import of {source.name}") as editor:
        for packed in bundle.memories:
            try:
                added += _add(packed, store, editor)
            except (BadMemoryFile, OldhandError, ValueError) as error:
                problems.append(f"{source}: {packed.file}: {error}")
    return added, problems


def _add(packed: Packed, store: Store, editor: Editor) -> list[Memory]:
    name = re.sub(r"[^\w.-]+", "_", packed.file).lstrip(".")[:120]
    if not name.lower().endswith(".md") or contents.is_contents(name):
        raise OldhandError("not a memory's file name")
    content = base64.b64decode(packed.text) if packed.is_base64 else packed.text.encode()
    if (safe := redact(memory_file.decode(content))) != memory_file.decode(content):
        content = safe.encode()
    memory, project = memory_file.parse(content, Path(name)), store.project
    if present := editor.find(memory.key):
        if present.digest != memory.digest:
            raise OldhandError(f"{present.file} is the same memory in other words, and is kept")
        return []
    file = (project.user_folder if memory.type == "user" else project.private_folder) / name
    if editor.content_of(memory.model_copy(update={"file": file})) is not None:
        file = file.with_stem(f"{file.stem}_{memory.digest[:6]}")
    for finding in packed.findings:
        store.evidence.add(finding, memory.key)
    for saying in packed.sayings:
        store.evidence.add_saying(memory.key, saying)
    for verdict in packed.verdicts:
        store.evidence.add_assessment(memory.key, verdict)
    return [editor.write("amend" if packed.is_edited else "create", file, content)]
