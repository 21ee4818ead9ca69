"""`recall`, `list`, `show`, `remember`, `forget` and `share`."""

import logging
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from oldhand.cli.output import fields, print_json
from oldhand.cli.projects import opened, take_in_spool
from oldhand.errors import BadMemoryFile, OldhandError
from oldhand.models.cues import Cues
from oldhand.models.memory import MEMORY_TYPES, Memory
from oldhand.service import Depth
from oldhand.service import Wishes as Wishes
from oldhand.store.files import memory_file
from oldhand.text.counting import count

_FINDINGS_SHOWN = 5
_ON_SERVER = "on the team's server"

_log = logging.getLogger(__name__)


def recall(directory: Path | None, query: str, limit: int, depth: Depth, as_json: bool) -> None:
    with opened(directory) as service:
        hits = service.search_all(query, limit, depth)
        held = service.stale_among([hit.memory for hit in hits]) | service.held_back()
    if as_json:
        print_json([{**_fields(hit.memory, held), "score": round(hit.score, 4)} for hit in hits])
        return
    for hit in hits:
        print(f"{hit.score:.2f}  {_line(hit.memory, held)}")
    if not hits:
        print("No memory matches.")


def topics(directory: Path | None, name: str, as_json: bool) -> None:
    with opened(directory) as service:
        topic, held = service.topic(name), service.held_back()
    if as_json:
        print_json({"topics": topic.sizes, "memories": [_fields(m, held) for m in topic.memories]})
    else:
        lines = [
            *(f"{name}/ ({size})" for name, size in topic.sizes.items()),
            *(_line(memory, held) for memory in topic.memories),
        ]
        print("\n".join(lines) or "No memories yet.")


def list_all(directory: Path | None, kind: str | None, as_json: bool) -> None:
    with opened(directory) as service:
        memories = [memory for memory in service.memories() if kind in (None, memory.type)]
        held = service.held_back()
    memories.sort(key=lambda memory: (MEMORY_TYPES.index(memory.type), memory.name))
    if as_json:
        print_json([_fields(memory, held) for memory in memories])
    else:
        print("\n".join(_line(memory, held) for memory in memories) or "No memories yet.")


def show(directory: Path | None, name: str, as_json: bool) -> None:
    with opened(directory) as service:
        found = service.details(name)
    memory, findings, sayings, held = found.memory, found.findings, found.sayings, found.held
    verdicts, record, told = found.verdicts, found.record, found.sessions_told
    if as_json:
        evidence = [
            f.model_dump(mode="json", include={"session", "events", "day"}) for f in findings
        ]
        evidence += [saying.model_dump(mode="json", exclude={"signs"}) for saying in sayings]
        counts = {
            "held_back": held or None,
            "verdicts": [v.model_dump(include={"session", "effect", "why"}) for v in verdicts],
            "sessions_told": told,
            "sessions_hit": record.hit,
            "sessions_heeded": record.heeded,
        }
        cues = found.cues and found.cues.model_dump(mode="json", exclude={"of"})
        print_json({**fields(memory), "evidence": evidence, "cues": cues, **counts})
        return
    print(f"{memory.name} ({memory.type}): {memory.description}\n\n{memory.body}\n")
    print(f"File: {memory.file or _ON_SERVER}")
    if memory.source:
        print(f"Source: {memory.source}")
    print(f"Injected in {count(told, 'session')}.")
    if held:
        print(f"Held back: {held}")
    _print_cues(memory, found.cues)
    for saying in (saying for saying in sayings[-_FINDINGS_SHOWN:] if saying.quote):
        print(f"  {saying.session}, event {saying.events[0]}: {saying.quote}")
    for verdict in verdicts[:_FINDINGS_SHOWN]:
        print(f"  {verdict.session}: {verdict.effect}: {verdict.why}")
    if record.sessions:
        print(
            f"{count(record.hit, 'session')} hit the trap; {record.heeded} took the advice instead."
        )
    for finding in findings[-_FINDINGS_SHOWN:]:
        failure, success = finding.events
        print(
            f"  {finding.day} {finding.session}: failed at event {failure}, got past at {success}"
        )


def _print_cues(memory: Memory, cues: Cues | None) -> None:
    if cues:
        called = (*cues.triggers.commands, *cues.triggers.paths, *cues.triggers.errors)
        when = {"start": "at every start", "cued": ""}.get(cues.when, f"before each {cues.when}")
        print(f"A model's brief: {cues.brief or 'none'}")
        print(f"Comes up: {'; '.join(filter(None, (when, *called, *cues.moments)))}")
    if check := memory.check or (cues and cues.check):
        print(f"Check: {check.model_dump_json(exclude_defaults=True)}")


def remember(directory: Path | None, text: str, kind: str, wishes: Wishes, as_json: bool) -> None:
    if text == "-":
        try:
            text = memory_file.decode(sys.stdin.buffer.read(memory_file.MAX_FILE_BYTES + 1))
        except BadMemoryFile as error:
            raise OldhandError(f"<stdin>:{error.line}: {error}") from None
    with opened(directory) as service:
        memory = service.remember(text, kind, wishes)
    if as_json:
        print_json(fields(memory))
    else:
        print(f"Remembered {memory.name} {f'in {memory.file}' if memory.file else _ON_SERVER}")


def forget(directory: Path | None, names: list[str], everywhere: bool, as_json: bool) -> None:
    take_in_spool()
    with opened(directory) as service:
        done, root = service.forget(names, everywhere=everywhere), service.project.root
    _print_done("Forgot {name}, and removed {file}", done.memories, as_json)
    if everywhere:
        _log.info("Erased %s from the journal.", count(len(done.sessions), "session"))
    if done.sessions_elsewhere:
        _log.info("Erased %s in your other projects.", count(done.sessions_elsewhere, "session"))
    for memory in done.still_in:
        _log.info("%s has some of the same words", memory.name)
    if any(memory.file and memory.file.is_relative_to(root) for memory in done.memories):
        _log.info("what was committed stays in git's history")


def share(directory: Path | None, names: list[str], force: bool, as_json: bool) -> None:
    with opened(directory) as service:
        shared = service.share(names, force=force)
    _print_done("Shared {name} as {file}; commit it for your team", shared, as_json)


def _print_done(template: str, memories: Sequence[Memory], as_json: bool) -> None:
    if as_json:
        print_json(list(map(fields, memories)))
    else:
        print(
            "\n".join(
                template.format(name=m.name, file=m.file or f"it {_ON_SERVER}") for m in memories
            )
        )


def _fields(memory: Memory, held: Mapping[str, str]) -> dict[str, object]:
    return {**fields(memory), "held_back": held.get(memory.key)}


def _line(memory: Memory, held: Mapping[str, str]) -> str:
    mark = " (held back)" if memory.key in held else ""
    return f"{memory.type:<9} {memory.name}{mark}: {memory.description}"
