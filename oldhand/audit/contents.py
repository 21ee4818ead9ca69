"""Check a folder's `MEMORY.md` against the files beside it."""

import codecs
import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path
from urllib.parse import unquote

from oldhand.errors import BadMemoryFile
from oldhand.models.memory import Memory
from oldhand.rules.book import RuleBook
from oldhand.store.files import contents, memory_file
from oldhand.text.terms import terms

_TOP = "MEMORY.md"
_LINKS = re.compile(
    r"`[^`\n]*`|<!--.*?-->"
    r"|\[\[(?P<wiki>[^\[\]|#]+)[^\[\]]*\]\]"
    r"|\[(?P<title>(?:[^\[\]]|\[[^\[\]]*\])*)\]\( *(?:<(?P<angled>[^<>#]+)[^<>]*>"
    r"|(?P<plain>(?:[^()#\"]|\([^()]*\))+?\.md)(?:#[^ )]*)?(?: +[\"'][^)]*)? *\))"
    r"|^ *\[[^\]]+\]: *(?P<defined>[^\s#]+)",
    re.I,
)
_ITEM = re.compile(r"\s*(?:[-*+|]|\d+[.)]|\[)")
_OUTSIDE = re.compile(r"[a-z][\w+.-]*:|[/~]|\.\./", re.I)
_MAX_LINE = 2_000


@dataclass(frozen=True)
class Link:
    line: int
    place: tuple[int, int]
    """Of the target, in its line."""
    title: str
    target: str
    is_wiki: bool


def contents_flaws(folder: Path, memories: Sequence[Memory]) -> list[tuple[str, list[Memory], str]]:
    broken, orphans = _survey(folder, memories)
    found: list[tuple[str, list[Memory], str]] = [
        ("broken-link", [], f"{folder / page}:{link.line + 1} links to a missing {link.target}")
        for page, link in broken
    ]
    return found + [("orphan", [m], f"{folder / _TOP} does not list it") for m in orphans]


def mended(folder: Path, memories: Sequence[Memory], rules: RuleBook) -> bytes | None:
    """None if there is nothing to mend, or the table is ours and can simply be written again."""
    text = _read(folder / _TOP)
    if text is None or contents.MARK in text:
        return None
    broken, orphans = _survey(folder, memories)
    lines, all_links = text.split("\n"), list(links(text))
    dropped = set()
    for link in reversed([link for page, link in broken if page == _TOP]):
        line = lines[link.line]
        if (heir := _heir(link, orphans, rules)) and heir.file:
            orphans.remove(heir)
            new = contents.link_to(heir.file, folder)
            new = unquote(new).removesuffix(".md") if link.is_wiki else new
            lines[link.line] = line[: link.place[0]] + new + line[link.place[1] :]
        elif _ITEM.match(line) and sum(other.line == link.line for other in all_links) == 1:
            dropped.add(link.line)  # in prose, or beside other links, it is a person's to mend
    newline = "\r\n" if "\r\n" in text else "\n"
    ended = [f"{line}\n" for line in lines[:-1]] + lines[-1:]
    result = "".join(line for at, line in enumerate(ended) if at not in dropped)
    if orphans and result and not result.endswith("\n"):
        result += newline
    result += "".join(contents.line_for(memory, folder) + newline for memory in orphans)
    return None if result == text else _encoded(result, (folder / _TOP).read_bytes())


def links(text: str) -> Iterator[Link]:
    """To Markdown files in the folder. Examples in code and comments are not links."""
    hidden = re.sub(
        r"```.*?(?:```|\Z)|<!--.*?(?:-->|\Z)", lambda m: re.sub(".", " ", m[0]), text, flags=re.S
    )
    for number, line in enumerate(hidden.split("\n")):
        for found in _LINKS.finditer(line[:_MAX_LINE]) if "[" in line else ():
            form = next((f for f in ("wiki", "angled", "plain", "defined") if found[f]), "")
            if not form:
                continue
            target = posixpath.normpath(unquote(found[form].strip()).replace("\\", "/"))
            if form == "wiki":
                target = target.removesuffix(".md") + ".md"
            if target.lower().endswith(".md") and not _OUTSIDE.match(target):
                yield Link(number, found.span(form), found["title"] or "", target, form == "wiki")


def _survey(
    folder: Path, memories: Sequence[Memory]
) -> tuple[list[tuple[str, Link]], list[Memory]]:
    if _read(folder / _TOP) is None:
        return [], []
    own = {
        m.file.relative_to(folder).as_posix(): m
        for m in memories
        if m.file and m.file.is_relative_to(folder)
    }
    by_handle = {handle: path for path, memory in own.items() for handle in memory.handles}
    pages, listed, broken = [_TOP], set(), []
    for page in pages:
        text = _read(folder / page) or ""
        listed |= {
            name.removeprefix("./") for name in re.findall(r"(?<![\w./-])[\w./-]+\.md", text)
        }
        for link in links(text):
            listed.add(link.target)
            if link.is_wiki and (path := by_handle.get(link.target[:-3].casefold())):
                listed.add(path)
            elif "\0" in link.target or not os.path.lexists(folder / link.target):
                broken.append((page, link))
            elif contents.is_contents(link.target) and link.target not in pages:
                pages.append(link.target)
    return broken, [memory for path, memory in sorted(own.items()) if path not in listed]


def _heir(link: Link, orphans: Sequence[Memory], rules: RuleBook) -> Memory | None:
    def is_alike(memory: Memory) -> bool:
        if terms(link.title) and terms(link.title) == terms(memory.name):
            return True
        old, new = _subject(Path(link.target)), _subject(memory.file or Path())
        return SequenceMatcher(None, old, new).ratio() >= rules.audit.renamed

    heirs = list(filter(is_alike, orphans))
    return heirs[0] if len(heirs) == 1 else None


def _subject(file: Path) -> str:
    name = re.sub(r"[_ ]", "-", file.stem.casefold())
    return re.sub(r"^(?:user|feedback|project|reference|lesson|skill|task)-", "", name)


def _read(page: Path) -> str | None:
    try:
        if page.is_symlink() or not page.is_file():
            return None
        with page.open("rb") as opened:
            return memory_file.decode(opened.read(memory_file.MAX_FILE_BYTES + 1))
    except (OSError, BadMemoryFile):
        return None


def _encoded(text: str, like: bytes) -> bytes:
    marks = {
        codecs.BOM_UTF8: "utf-8",
        codecs.BOM_UTF16_LE: "utf-16-le",
        codecs.BOM_UTF16_BE: "utf-16-be",
    }
    mark = next((mark for mark in marks if like.startswith(mark)), b"")
    return mark + text.encode(marks.get(mark, "utf-8"), "replace")
