"""Carry a project's memories, with their evidence, to another machine or project."""

import base64
import re
from collections.abc import Callable
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ValidationError

from oldhand.errors import BadMemoryFile, OldhandError
from oldhand.models.evidence import Assessment, Finding, Outcome, Saying
from oldhand.models.memory import Memory
from oldhand.rules.book import RuleBook
from oldhand.store.files import contents, memory_file
from oldhand.store.journal.ledger import HoldKind
from oldhand.store.store import Store
from oldhand.text.secrets import redact
from oldhand.tools.review import ask_about_unproven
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
    outcomes: dict[str, Outcome] = {}
    holds: dict[HoldKind, tuple[str, list[str]]] = {}
    """Why it is not injected. What is stale is found anew in each checkout."""
    is_vetted: bool = False
    """Whether `holds` would say so if it were unproven. The first release's do not."""

    @classmethod
    def of(cls, file: str, content: bytes) -> Self:
        if (text := content.decode(errors="replace")).encode() == content:
            return cls(file=file, text=text)
        return cls(file=file, text=base64.b64encode(content).decode(), is_base64=True)

    @property
    def content(self) -> bytes:
        return redacted(base64.b64decode(self.text) if self.is_base64 else self.text.encode())


class Bundle(BaseModel):
    format: Literal[1]
    memories: list[Packed]


def pack(store: Store, is_wanted: Callable[[Memory], bool] = lambda _: True) -> Bundle:
    with editing(store, "export", dry=True) as editor:
        plain = {
            memory: Packed.of(memory.file.name, editor.content_of(memory) or b"")
            for memory in editor.memories
            if memory.file and is_wanted(memory)
        }
        packed = [with_evidence(p, memory, store, editor) for memory, p in plain.items()]
    return Bundle(format=1, memories=packed)


def with_evidence(
    packed: Packed, memory: Memory, store: Store, editor: Editor, limit: int = -1
) -> Packed:
    evidence, holds = store.evidence, store.ledger.holds(memory)
    fields = {
        "is_edited": not editor.is_ours(memory),
        "findings": evidence.findings(memory.key, limit),
        "sayings": evidence.sayings(memory.key)[-limit if limit > 0 else 0 :],
        "verdicts": evidence.assessments(memory.key, limit)[::-1],
        "outcomes": evidence.outcomes(memory.key, limit),
        "holds": {kind: hold for kind, hold in holds.items() if kind != "stale"},
        "is_vetted": True,
    }
    return packed.model_copy(update=fields)


def add_evidence(packed: Packed, memory: Memory, store: Store, rules: RuleBook) -> None:
    for finding in packed.findings:
        store.evidence.add(finding, memory.key)
    for saying in packed.sayings:
        store.evidence.add_saying(memory.key, saying)
    for verdict in packed.verdicts:
        store.evidence.add_assessment(memory.key, verdict)
    for session, outcome in packed.outcomes.items():
        store.evidence.set_outcome(memory.key, session, outcome, rules.recall.window)
    for kind, (why, terms) in packed.holds.items():
        store.ledger.hold(memory, kind, why, terms)


def redacted(content: bytes) -> bytes:
    """The same bytes, unless they hold a secret."""
    text = memory_file.decode(content)
    return content if (safe := redact(text)) == text else safe.encode()


def unpack(
    store: Store,
    content: bytes,
    source: Path,
    why_unproven: Callable[[Memory], str],
    rules: RuleBook,
) -> tuple[list[Memory], list[str]]:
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
                added += _add(packed, store, editor, why_unproven, rules)
            except (BadMemoryFile, OldhandError, ValueError) as error:
                problems.append(f"{source}: {packed.file}: {error}")
        ask_about_unproven(store, editor)
    return added, problems


def _add(
    packed: Packed,
    store: Store,
    editor: Editor,
    why_unproven: Callable[[Memory], str],
    rules: RuleBook,
) -> list[Memory]:
    name = re.sub(r"[^\w.-]+", "_", packed.file).lstrip(".")[:120]
    if not name.lower().endswith(".md") or contents.is_contents(name):
        raise OldhandError("not a memory's file name")
    content = packed.content
    memory, project = memory_file.parse(content, Path(name)), store.project
    if present := editor.find(memory.key):
        if present.digest != memory.digest:
            raise OldhandError(f"{present.file} is the same memory in other words, and is kept")
        return []
    file = (project.user_folder if memory.type == "user" else project.private_folder) / name
    add_evidence(packed, memory, store, rules)
    created = editor.create_as(file, content, is_edited=packed.is_edited)
    if not (packed.is_vetted or packed.is_edited) and (why := why_unproven(created)):
        editor.hold(created, "unproven", why)
    return [created]
