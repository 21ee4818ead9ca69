"""The Markdown form of a memory: read it as people write it, write it as the contract says."""

import codecs
import functools
import io
import re
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

from pydantic import ValidationError
from ruamel.yaml import YAML

from oldhand.errors import BadMemoryFile
from oldhand.models.cues import Check
from oldhand.models.memory import MEMORY_TYPES, Memory, MemoryType, Triggers
from oldhand.store.disk import read_plain
from oldhand.store.files import frontmatter
from oldhand.text.dates import first_date
from oldhand.text.secrets import redact
from oldhand.text.trim import clean, one_line, shorten, visible

FORMAT = 1
MAX_FILE_BYTES = 1_000_000
MAX_NAME = 200

_BASIC = ("name", "description", "type")
_PATTERNS = ("command", "added", "needs", "unless")
_DATED = ("updated", "modified", "date", "created", "source")
_SWITCHES = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(
    ("false", "no", "off", "0"), False
)
_TITLE_THEN_FENCE = re.compile(
    r"\s*+(?:#[^\n]*\n\s*+)?---[^\S\n]*\n(?=\s*+(?:#|---|[\w\"'-]+[^\S\n]*:))"
    # Below other words the dashes may underline a heading, so only our own fields count there.
    r"|\s*+(?:[^\n]++\n\s*+){1,3}?---[^\S\n]*\n(?=\s*+(?:name|description|type) *:)",
    re.I,
)
_FENCE = re.compile(r"^(?:---|\.\.\.)[^\S\n]*$", re.M)
_ID = re.compile(r"[\w-]{1,64}")
"""Without a colon, so that it cannot be the key of a memory that has no id."""
_CONFLICT = re.compile(r"^<{7} ", re.M)
_SLUG_THEN_COMMENT = re.compile(r"[\w.-]++ ++# ")
_PROSE_FIELD = re.compile(r"^((?:name|description|title) *: +)([^\s\"'|>].*)$", re.M | re.I)


def file_name(memory: Memory) -> str:
    return f"{memory.type}_{memory.name.replace('-', '_')}.md"


def render(memory: Memory) -> bytes:
    fields = memory.model_dump(mode="json", exclude_defaults=True, exclude={"body", "file"})
    if memory.updated == first_date(memory.source):
        fields.pop("updated", None)
    head = {key: fields.pop(key) for key in _BASIC}
    dumped = _dumped({**head, **fields, "format": FORMAT})
    return f"---\n{dumped}---\n{memory.body.strip()}\n".encode()


def amend(content: bytes, old: Memory, new: Memory) -> bytes:
    """Change what differs, and add the three basic fields if they are missing.

    All other lines of a person's file stay as they are, as do its encoding and line endings.
    """
    decoded = decode(content)
    text = decoded.replace("\r\n", "\n")
    present, body = split(text)
    opening = _TITLE_THEN_FENCE.match(text)
    closing = opening and _FENCE.search(text, opening.end())
    title = text[: opening.end()] if opening else "---\n"
    head = text[opening.end() : closing.start()] if opening and closing else ""
    before, after = (m.model_dump(mode="json", exclude={"body", "file"}) for m in (old, new))
    for dump, check in ((before, old.check), (after, new.check)):
        dump["check"] = check and check.model_dump(mode="json", exclude_defaults=True)
    for name, value in after.items():
        if value != before[name] or (name in _BASIC and name not in present):
            own = re.compile(rf"^{name} *:.*\n(?:(?:[ \t]|- ).*\n)*", re.M | re.I)
            lines = _dumped({name: value}) if value else ""
            head, replaced = own.subn(lines.replace("\\", "\\\\"), head, count=1)
            head += "" if replaced else lines
    body = f"\n{new.body}\n" if new.body != old.body else body if opening else f"\n{body}"
    text = f"{title}{head}---{body}".replace("\n", "\r\n" if "\r\n" in decoded else "\n")
    return encode_like(content, text)


def read(path: Path) -> Memory:
    return parse(read_plain(path, MAX_FILE_BYTES), path)


def parse(content: bytes, path: Path, *, typed_by_name: bool = True) -> Memory:
    """Missing fields are taken from the file's name and first line."""
    text = clean(decode(content))
    if visible(path.name) != path.name or "\n" in path.name:
        raise BadMemoryFile("its name holds control characters; rename it")
    if (conflict := _CONFLICT.search(text)) and "\n>>>>>>> " in text:
        raise BadMemoryFile("unresolved git conflict", _line_at(text, conflict.start()))
    fields, body = split(text)
    body = redact(body.strip())

    written_by = _text(fields, "format")
    if written_by.isdecimal() and len(written_by) < 9 and int(written_by) > FORMAT:
        raise BadMemoryFile(f"format {written_by} needs a newer oldhand", _line_of("format", text))
    description = _text(fields, "description") or first_line(body)
    if not description:
        raise BadMemoryFile("it has no description and no text")
    triggers = fields.get("triggers")
    triggers = _lower_keys(triggers) if isinstance(triggers, Mapping) else {}
    triggers = {f"{key}s": value for key, value in triggers.items()} | triggers  # `command:` too
    scope = _text(fields, "scope").replace("\\", "/").removeprefix("./").strip("/")
    if ".." in scope.split("/"):
        raise BadMemoryFile("`scope` must be a folder of the project", _line_of("scope", text))
    identity = _text(fields, "id")
    return Memory(
        name=shorten(_text(fields, "name") or _text(fields, "title") or clean(path.stem), MAX_NAME),
        type=_type(_text(fields, "type"), _type_in_name(path) if typed_by_name else ""),
        description=description,
        body=body,
        keywords=_texts(fields, "keywords"),
        use_case=_text(fields, "use_case"),
        topic=_text(fields, "topic"),
        triggers=Triggers(**{field: _texts(triggers, field) for field in Triggers.model_fields}),
        always=_switch(fields, "always", text),
        guard=bool(_switch(fields, "guard", text)),
        check=_check(fields, text),
        verbatim=_SWITCHES.get(_text(fields, "verbatim").lower(), False),
        updated=first_date(" ".join(_text(fields, name) for name in _DATED)),
        until=first_date(_text(fields, "until")),
        stacks=tuple(stack.lower() for stack in _texts(fields, "stacks")),
        scope=scope,
        source=_text(fields, "source"),
        id=identity if written_by and _ID.fullmatch(identity) else "",
        file=path,
    )


def first_line(body: str) -> str:
    lines = (line.strip("# ") for line in body.splitlines())
    return one_line(next(filter(None, lines), ""), 150)


def decode(content: bytes) -> str:
    if len(content) > MAX_FILE_BYTES:
        raise BadMemoryFile(f"it is larger than {MAX_FILE_BYTES:,} bytes")
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = content.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise BadMemoryFile(f"invalid {error.encoding.upper()}; save it as UTF-8", line) from None
    if "\0" in text:
        raise BadMemoryFile("it holds NUL bytes; save it as UTF-8", _line_at(text, text.find("\0")))
    return text


def encode_like(present: bytes, text: str) -> bytes:
    """With the same byte order mark."""
    for mark, encoding in (
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
    ):
        if present.startswith(mark):
            return mark + text.encode(encoding, errors="replace")
    return text.encode(errors="replace")


def _dumped(fields: Mapping[str, Any]) -> str:
    yaml, text = YAML(), io.StringIO()
    yaml.width = 100_000
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.dump(fields, text)
    return text.getvalue()


def split(text: str) -> tuple[dict[str, Any], str]:
    opening = _TITLE_THEN_FENCE.match(text)
    if not opening:
        return {}, text
    start = _line_at(text, opening.end())
    closing = _FENCE.search(text, opening.end())
    if not closing:
        raise BadMemoryFile("the frontmatter has no closing `---`", start - 1)
    fields = dict(_load(text[opening.end() : closing.start()], start))
    nested = fields.get("metadata")
    if isinstance(nested, Mapping):
        fields = _lower_keys(nested) | fields
    return fields, text[closing.end() :]


@functools.lru_cache(maxsize=16)  # a file that we write is read back several times
def _load(head: str, first_line: int) -> dict[str, Any]:
    # People write `description: Build: use make` and `description: see #12`, and mean all of it.
    quoted = _PROSE_FIELD.sub(_quote_prose, head.replace("\xa0", " "))
    # The base loader keeps every value a string: `no`, `0123` and `3.10` stay as written.
    fields = frontmatter.load(quoted, "base", first_line)
    if fields and not isinstance(fields, Mapping):
        raise BadMemoryFile("the frontmatter must be `field: value` lines", first_line)
    return _lower_keys(fields or {})


def _quote_prose(field: re.Match[str]) -> str:
    if re.match(r" *\n[ \t]+\S", field.string[field.end() : field.end() + 200]):
        return field[0]  # the value goes on in the next line
    if field[1].lower().startswith("name") and _SLUG_THEN_COMMENT.match(field[2]):
        return field[0]
    return field[1] + "'" + field[2].rstrip().replace("'", "''") + "'"


def _type(declared: str, guessed: str) -> MemoryType:
    """Other tools have types of their own; those are facts about the project to us."""
    declared = unicodedata.normalize("NFKC", declared).lower().rstrip(".,;").removesuffix("s")
    return cast(MemoryType, next((t for t in (declared, guessed) if t in MEMORY_TYPES), "project"))


def _type_in_name(path: Path) -> str:
    """`task_queue.md` and `user_accounts.md` are about the product. A wrong `task` would never be
    told and a wrong `user` always, so these must be declared, outside the user's own folder."""
    word = re.split(r"[_-]", path.stem.lower())[0]
    return "" if word == "task" or (word == "user" and path.parent.name != "user") else word


def _check(fields: Mapping[str, Any], text: str) -> Check | None:
    """People used `check` for their own ends before it meant anything here."""
    given = _lower_keys(fields["check"]) if isinstance(fields.get("check"), Mapping) else {}
    patterns = {name: given[name] for name in _PATTERNS if given.get(name)}
    paths = _texts(given, "paths")
    if not (patterns or paths):
        return None
    patterns = {name: redact(p) if isinstance(p, str) else p for name, p in patterns.items()}
    try:
        return Check(**patterns, paths=paths, enforced=bool(_switch(given, "enforced", text)))
    except ValidationError as invalid:
        first = invalid.errors()[0]
        place, cause = ".".join(map(str, ("check", *first["loc"]))), first["msg"]
        line = _line_of("check", text)
        raise BadMemoryFile(f"`{place}`: {cause.removeprefix('Value error, ')}", line) from None


def _switch(fields: Mapping[str, Any], name: str, text: str) -> bool | None:
    value = _text(fields, name).lower()
    if value and value not in _SWITCHES:
        raise BadMemoryFile(f"`{name}` must be true or false", _line_of(name, text))
    return _SWITCHES.get(value)


def _lower_keys(fields: Mapping[Any, Any]) -> dict[str, Any]:
    return {re.sub(r"[ -]", "_", str(key).strip().lower()): value for key, value in fields.items()}


def _text(fields: Mapping[str, Any], name: str) -> str:
    return ", ".join(_texts(fields, name))


def _texts(fields: Mapping[str, Any], name: str) -> tuple[str, ...]:
    value = fields.get(name)
    values = value if isinstance(value, list) else [value]
    texts = (" ".join(clean(v).split()) for v in values if isinstance(v, str))
    return tuple(redact(text) for text in texts if text)


def _line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def _line_of(field: str, text: str) -> int:
    return _line_at(text, max(text.lower().find(f"\n{field}") + 1, 0))
