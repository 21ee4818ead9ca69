"""Rules of Cursor, Copilot and Cline: Markdown whose frontmatter says when it applies."""

import re
import textwrap
from pathlib import PurePath

from oldhand.errors import BadMemoryFile
from oldhand.harnesses.memories.original import Original, left_out, note
from oldhand.store.files.frontmatter import MAX_CHARACTERS

MAX_GLOBS = 200

_OPENING = re.compile(r"\s*+---[^\S\n]*+\n(?=\s*+(?:#|---|```|[\w\"'-]++[^\S\n]*+:))")
_CLOSING = re.compile(r"^---[^\S\n]*+$", re.M)
_FIELD = re.compile(r"^[\"']?(\w[\w-]*+)[\"']?[^\S\n]*+:(.*+(?:\n(?:[ \t\]#-].*+|$))*+)", re.M)
_COMMENT = re.compile(r"(?<!\S)#.*")
_BLOCK_MARK = re.compile(r"\A\s*+[|>][+-]?[^\S\n]*+\n")
_GLOB = re.compile(r"(?:\{(?:[^{}\n]|\{[^{}\n]*+\})*+\}|[^,\n])++")
_CHOICE = re.compile(r"\{([^{}]*+)\}")
_QUOTES = "\"'“”‘’"
_EVERY_FILE = {"*", "**", "**/*", "**/**", "*.*", "**/*.*"}


def cursor_rule(text: str, path: PurePath) -> Original:
    """One in a subfolder's `.cursor/rules` is about that subfolder."""
    fields, body = split(text)
    always = path.name == ".cursorrules" or _switch(fields.get("alwaysapply", ""))
    globs = ["**"] if always else globs_in(fields.get("globs", ""))
    is_nested = ".cursor" in path.parts and not path.is_absolute()
    folder = "/".join(path.parts[: path.parts.index(".cursor")]) if is_nested else ""
    name = path.parent.name if path.stem == "RULE" else path.stem
    return _rule(name, fields, body, globs, folder)


def copilot_instructions(text: str, path: PurePath) -> Original:
    fields, body = split(text)
    if "-agent" in fields.get("excludeagent", ""):  # `coding-agent`, later `cloud-agent`
        return left_out("meant for code review only")
    name = path.name.removesuffix(".instructions.md")
    return _rule(name, fields, body, globs_in(fields.get("applyto", "")))


def cline_rule(text: str, path: PurePath) -> Original:
    fields, body = split(text)
    if path.stem == "memory-bank" or body.lstrip().startswith("# Cline's Memory Bank"):
        return left_out("the tool's own instructions")
    if path.parent.name == "workflows":
        return note(path.stem, _prose(fields.get("description", "")), body, type="skill")
    globs = globs_in(fields.get("paths", "**"))
    return _rule(path.stem, fields, body, globs) if globs else left_out("switched off")


def split(text: str) -> tuple[dict[str, str], str]:
    """Each field's raw text. Cursor writes `globs: *.ts,*.tsx`, which no YAML reader takes."""
    opening = _OPENING.match(text)
    if not opening:
        return {}, text
    closing = _CLOSING.search(text, opening.end())
    if not closing:
        raise BadMemoryFile("the frontmatter has no closing `---`")
    head = textwrap.dedent(text[opening.end() : closing.start()][: MAX_CHARACTERS + 1])
    if closing.start() - opening.end() > MAX_CHARACTERS:
        raise BadMemoryFile(f"the frontmatter is longer than {MAX_CHARACTERS:,} characters")
    fields = _FIELD.findall(head.replace("\xa0", " "))
    return {name.lower(): value for name, value in fields}, text[closing.end() :]


def globs_in(value: str) -> list[str]:
    """From a list in either YAML style, or from text with commas. `{a,b}` is spelled out."""
    value = _COMMENT.sub("", _BLOCK_MARK.sub("", value)).strip()
    if value.startswith("[") and value.endswith("]"):
        value = value[1:-1]
    items = (item.strip().removeprefix("- ") for item in _GLOB.findall(value))
    waiting, globs = [item.strip(f"{_QUOTES} ") for item in items][::-1], list[str]()
    while waiting:
        if len(waiting) + len(globs) > MAX_GLOBS:
            raise BadMemoryFile(f"it has more than {MAX_GLOBS} globs")
        glob = waiting.pop()
        if choice := _CHOICE.search(glob):
            before, after = glob[: choice.start()], glob[choice.end() :]
            waiting += [before + one.strip() + after for one in choice[1].split(",")][::-1]
        else:
            globs.append(glob.replace("\\", "/").removeprefix("./").lstrip("/"))
    # A trigger cannot exclude files, and `null` is how some generators write "none".
    return [g for g in dict.fromkeys(globs) if g not in ("", "null", "~") and g[0] != "!"]


def _rule(
    name: str, fields: dict[str, str], body: str, globs: list[str], folder: str = ""
) -> Original:
    """Without globs it is told only when a request is about it."""
    always = bool(_EVERY_FILE.intersection(globs))
    if folder:
        inside = (g if g.startswith(f"{folder}/") else f"{folder}/{g}" for g in globs)
        always, globs = False, [f"{folder}/"] if always else list(inside)
    when = {"always": True} if always else {"triggers": {"paths": globs}, "scope": folder}
    return note(name, _prose(fields.get("description", "")), body, **when)


def _prose(value: str) -> str:
    lines = _BLOCK_MARK.sub("", value).split("\n")
    text = " ".join(line.strip() for line in lines if not line.startswith("#")).strip()
    is_quoted = len(text) > 1 and text[0] in _QUOTES and text[-1] in _QUOTES
    return text[1:-1].replace('\\"', '"').replace("''", "'") if is_quoted else text


def _switch(value: str) -> bool:
    return _COMMENT.sub("", value).strip(f"{_QUOTES} \t\n").lower() in ("true", "yes")
