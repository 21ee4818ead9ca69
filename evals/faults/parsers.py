"""Each parser that we wrote, with samples. Only `OldhandError` may come out of one."""

import contextlib
import io
import json
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from oldhand.audit import contents, symbols, systems
from oldhand.errors import OldhandError
from oldhand.harnesses import registry, stream
from oldhand.harnesses.installer import jsonc
from oldhand.harnesses.memories import exports, sources
from oldhand.harnesses.shared import config
from oldhand.harnesses.transcripts import unread
from oldhand.ignored_files import IgnoredFiles
from oldhand.llm import conversation, fence
from oldhand.models import injection
from oldhand.models.event import MAX_TEXT_CHARACTERS
from oldhand.privacy import Privacy
from oldhand.rules import files
from oldhand.rules.book import RuleBook
from oldhand.settings import Settings
from oldhand.sidecar import calls
from oldhand.signals import (
    areas,
    commands,
    dating,
    pasted,
    statements,
    symptoms,
    triggers,
    withholding,
)
from oldhand.store.cards import CARD, Card, plain_address
from oldhand.store.files import contents as tables
from oldhand.store.files import memory_file
from oldhand.store.index import memory_text
from oldhand.store.settings_file import save_settings
from oldhand.text import dates, passages, secrets, terms, trim

RULES = RuleBook()
_ROOT = Path(__file__).parents[2]
_CAPTURES = "tests/harnesses/captures"
_OTHER_TOOLS = "tests/harnesses/other_tools"
_PLACES = (
    *("web/.cursor/rules/a.mdc", "a.instructions.md", ".clinerules/a.md"),
    *(".serena/memories/a.md", "memory-bank/techContext.md"),
)


@dataclass(frozen=True)
class Parser:
    read: Callable[[bytes], object]
    """It may write to the working directory."""
    samples: Sequence[bytes]
    limit: int = MAX_TEXT_CHARACTERS


def all_parsers() -> dict[str, Parser]:
    lines = [line for file in _files("evals/stacks/recorded/*") for line in file.splitlines()][::5]
    said, ran, printed = (
        [text.encode() for line in lines if (text := json.loads(line).get(field))]
        for field in ("text", "command", "output")
    )
    lesson = b"---\ntype: lesson\ntriggers:\n  commands: [make x]\n  errors: [no x]\n---\nx"
    memories = [lesson, *_files("evals/data/folders/*/*.md")]
    payloads = [
        b"%s\n%s" % (file.parent.name.encode(), json.dumps(json.loads(line)["payload"]).encode())
        for file in sorted(_ROOT.glob(f"{_CAPTURES}/*/*.hooks.jsonl"))
        for line in file.read_bytes().splitlines()
    ]
    rules = [f.stem.encode() + b"\n" + f.read_bytes() for f in _ROOT.glob("oldhand/rules/*.md")]
    rules += [
        f"{file.stem}\n---\nsettings:\n{textwrap.indent(file.read_text(), '  ')}---\n".encode()
        for file in _ROOT.glob("oldhand/rules/thresholds/*.yaml")
    ]
    table = b"# Memory\n- [A](a.md) - b\n- [[c|d]] `[e](<f g.md>)`\n[h]: i.md\n<!-- j -->\n"
    patch = b"diff --git a/x.py b/x.py\n--- a/x.py\n+++ b/x.py\n@@ -1 +1 @@\n-def a():\n+def b():\n"
    leaks = b'DB_PASSWORD="a b"\nhttps://a:b@c\ncurl -u a:b c\n\x1b[1mtoken: abcdef12\n</data>'
    called = b'{"calls": [{"name": "finish", "arguments": {}}]}'
    card = b'{"format": 2, "first_commit": "", "anchor": "/a", "birth": "1:2", "root": "/a"}'
    choices = b'{"format": 1, "paused_since": 1.5, "pauses": [[1, 2]], "ignored": ["*.pem", "/a"]}'
    whole = memory_file.MAX_FILE_BYTES
    return {
        "events": Parser(_events, lines, whole),
        "hooks": Parser(_hook, payloads, whole),
        "transcripts": Parser(_transcript, _files(f"{_CAPTURES}/*/*.transcript.jsonl"), whole),
        "memories": Parser(_memory, memories, whole),
        "imported notes": Parser(_imported_note, _files(f"{_OTHER_TOOLS}/*.md*"), whole),
        "exports": Parser(_export, _files(f"{_OTHER_TOOLS}/*.json"), whole),
        "rules": Parser(_rule, sorted(rules), whole),
        "settings": Parser(_settings, [b'format = 1\ndepth = 3 # a\nmemory_dir = "~/a"\n']),
        "jsonc": Parser(_jsonc, [b'{"a": [1, "b", {"c": null},], // d\n /* e */ "hooks": {}}']),
        "replies": Parser(_reply, [b"<think>{</think> So:\n```json\n%s\n```" % called]),
        "shell": Parser(lambda data: commands.parse(_text(data), RULES), ran),
        "output": Parser(_output, printed),
        "prose": Parser(_prose, said + memories),
        "repository": Parser(_repository, [table, patch, b"See @a.md, https://b.c/d"], whole),
        "opencode": Parser(_opencode, _files(f"{_CAPTURES}/opencode/*.export.json"), whole),
        "ignored files": Parser(
            _ignored, [patch + b"\0" + leaks, leaks + b"\0a/.env-1-b\n==> x.py <=="]
        ),
        "small files": Parser(_small_files, [card, choices, b"git@a.b:c/d.git", table]),
        "secrets": Parser(_secrets, [leaks, *printed[:5]], whole),
    }


def _files(pattern: str) -> list[bytes]:
    return [file.read_bytes() for file in sorted(_ROOT.glob(pattern))]


def _text(data: bytes) -> str:
    return trim.clean(data.decode(errors="replace"))


def _saved(name: str, data: bytes) -> Path:
    Path(name).write_bytes(data)
    return Path(name).absolute()


def _events(data: bytes) -> None:
    for event in stream.read(io.BufferedReader(io.BytesIO(data)), "fuzz"):
        if not isinstance(event, stream.BadLine):
            assert event.model_validate_json(event.model_dump_json()).kind == event.kind


def _hook(data: bytes) -> None:
    client, _, payload = data.partition(b"\n")
    calls.unpack(b"id=1-1\0client=%s\0\0%s" % (client.replace(b"\0", b""), payload), Path.cwd())


def _transcript(data: bytes) -> None:
    if harness := registry.for_transcript(file := _saved("events.jsonl", data)):
        harness.read_transcript(file)
    unread.may_be_a_transcript(file)
    unread.holds_talk(file)


def _opencode(data: bytes) -> None:
    if harness := registry.for_transcript(file := _saved("session.json", data)):
        harness.read_transcript(file)


def _ignored(data: bytes) -> None:
    """An ignored file, a NUL, and what a tool printed."""
    content, _, printed = data.partition(b"\0")
    folder, text = str(_saved(".env", content).parent), _text(printed)
    files = IgnoredFiles(Privacy(ignored=[".env", "*.py"]), folder)
    files.are_named_by(text.replace("/", " ").replace("\\", " ").replace("~", " "), (), folder)
    files.look(folder)
    files.screened_output(text, folder)


def _small_files(data: bytes) -> None:
    """Each is tried on every sample: a project's card, a remote, privacy choices, a table."""
    here = _saved("MEMORY.md", data).parent
    tables.amended(here, [], [here / "a.md"])
    tables.with_lines_back(data[: len(data) // 2], data, data[::2])
    plain_address(_text(data), here)
    with contextlib.suppress(OldhandError):
        _saved(CARD, data)
        [checkout.folder for checkout in Card.read(here).checkouts]
    _saved("privacy.json", data)
    try:
        choices = Privacy.load(here)
    except ValueError:  # it imports too little to have `OldhandError`
        return
    choices.was_paused_at(1)
    choices.ignores_folder("/a")
    choices.ignores_path("a.pem", "/a")


def _imported_note(data: bytes) -> None:
    place = Path(_PLACES[len(data) % len(_PLACES)])
    place.parent.mkdir(parents=True, exist_ok=True)
    [(memory, _, _)] = sources.read(_saved(str(place), data), Path.cwd())
    triggers.TriggerTable([memory] if memory else []).by_paths(["web/a.py"])


def _export(data: bytes) -> None:
    sources.among([_saved("a.json", data)])
    exports.read(data, ["shop"])


def _memory(data: bytes) -> None:
    memory = memory_file.parse(data, Path("a.md"))
    triggers.TriggerTable([memory]).by_paths(["src/a.py"])
    memory_text.handles_of(memory)
    memory_file.parse(memory_file.render(memory), Path("a.md"))
    memory_file.amend(data, memory, memory.model_copy(update={"topic": "b"}))


def _rule(data: bytes) -> None:
    name, _, content = data.partition(b"\n")
    path = Path(f"{name.decode() if name.isalpha() else 'recall'}.md")
    RuleBook([files.parse(memory_file.decode(content), path, "repository")])


def _settings(data: bytes) -> None:
    home = _saved("settings.toml", data).parent
    Settings.from_environment(home, {})
    save_settings(home, depth=2)
    assert Settings.from_environment(home, {}).depth == 2


def _jsonc(data: bytes) -> None:
    config.settings(_saved("settings.json", data))
    with contextlib.suppress(jsonc.Unreadable):
        jsonc.Document(_text(data))


def _reply(data: bytes) -> None:
    conversation.read_calls(_text(data))


def _output(data: bytes) -> None:
    for line in symptoms.candidates(_text(data), RULES, lambda _: False)[:3]:
        symptoms.pattern(symptoms.generalise(line.text, ["cart"], []))


def _prose(data: bytes) -> None:
    text, rule = _text(data), RULES.pasted
    statements.statements(text, date(2026, 3, 1), RULES)
    withholding.to_forget(text, RULES)
    for sentence in pasted.own_sentences(text, rule)[:3]:
        dating.absolute_dates(sentence, date(2026, 3, 1), RULES.dates)
    for read in (dates.first_date, terms.terms, terms.slug, trim.sentences):
        read(text)
    areas.of_text(text, RULES)
    passages.passages(text, 400)


def _repository(data: bytes) -> None:
    for read in (contents.links, symbols.hunks):
        list(read(_text(data)))
    list(systems.pointers(_text(data), RULES))
    registry.named("claude-code").loaded_files(_saved("CLAUDE.md", data).parent, {"HOME": "none"})


def _secrets(data: bytes) -> None:
    text = injection.without_injections(secrets.redact(_text(data)))
    assert injection.delimit([text]).lower().count("</oldhand") == 1
    square = injection.without_angle_brackets(injection.delimit([text]))
    assert square.lower().count("[/oldhand") == 1 and not injection.without_injections(square)
    assert fence.fenced(text[:50], text).lower().count("</data>") == 1
