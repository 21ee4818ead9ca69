"""Cut long text into pieces that can each be searched, and quoted, alone."""

import re
from collections.abc import Iterator

_SENTENCE_END = re.compile(r"(?<=[.!?]) +|(?<=\n)|(?<=[。！？])")


def passages(text: str, size: int) -> list[str]:
    """Paragraphs, or runs of their sentences, of about `size` bytes. A heading joins the next."""
    if "\n" not in text and "  " not in text and len(text.encode()) < 0.8 * size:
        return [text.strip()] if text.strip() else []
    found: list[str] = []
    heading: list[str] = []
    for paragraph in re.split(r"\n[ \t]*\n", text):
        sentences = [*heading, *_sentences(paragraph.strip("\n") + "\n", size)]
        heading = sentences if len("".join(sentences).encode()) < size / 6 else []
        if not heading:
            found += ["".join(group).strip() for group in pack(sentences, size)]
    return [passage for passage in (*found, "".join(heading).strip()) if passage]


def pack(pieces: list[str], size: int) -> list[list[str]]:
    """Neighbours in groups of about `size` bytes, which track tokens better than characters."""
    groups: list[list[str]] = []
    room = 0
    for piece in pieces:
        length = len(piece.encode())
        if not groups or (length > room and room < 0.8 * size):
            groups.append([])
            room = size
        groups[-1].append(piece)
        room -= length
    return groups


def _sentences(paragraph: str, size: int) -> Iterator[str]:
    """Each with the white space after it. One that never ends is cut."""
    for sentence in filter(str.strip, _SENTENCE_END.split(paragraph)):
        sentence += "" if sentence[-1] in "\n。！？" else " "
        yield from (sentence[at : at + 2 * size] for at in range(0, len(sentence), 2 * size))
