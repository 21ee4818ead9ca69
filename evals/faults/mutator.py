"""Change a sample at random. Long repeats find the patterns whose time is not linear."""

import json
import random
import re
from collections.abc import Sequence
from typing import Any

_TOKENS = (
    *(bytes([byte]) for byte in b"\0\t\n\r \"#$%&'()*,-./0:;<=>?@[\\]_`a{|}~\x1b\xff"),
    *(b"---\n", b"```", b"<!--", b"/*", b"<<", b"$(", b"&a ", b"*a", b"!!", b"- ", b": ", b"../"),
    *(b"\\ud800", b"\\U7fffffff", b"\\u0000", b"\xef\xbb\xbf", b"\xff\xfe", b"1e999", b"9" * 30),
    *(text.encode() for text in ("迁", "\u202e", "İ", "²", "\u2028", "0001-01-01", "9999-12-31")),
)
_VALUES: list[Any] = [None, True, -1, 2**70, 1e308, "", "\ud800", "\0", "/" * 5_000, [[]], [], {}]


def mutate(chance: random.Random, sample: bytes, others: Sequence[bytes], limit: int) -> bytes:
    if chance.random() < 0.4 and (changed := _in_json(chance, sample, others, limit)):
        return changed[:limit]
    for _ in range(chance.choice((1, 1, 2, 4))):
        at = chance.randint(0, len(sample))
        end = at + chance.choice((0, 0, 1, 4, 30))
        donor = chance.choice(others)
        start = chance.randint(0, len(donor))
        piece = chance.choice(
            (b"", chance.choice(_TOKENS), donor[start : start + chance.choice((2, 8, 60))])
        )
        if chance.random() < 0.3:
            piece += chance.choice(_TOKENS)
        if piece and chance.random() < 0.05:
            room = max(limit - len(sample), 0) // len(piece)
            piece *= chance.choice((min(room, 100), min(room, 2_000), room))
        sample = sample[:at] + piece + sample[end:]
    return sample[:limit]


def _in_json(chance: random.Random, sample: bytes, others: Sequence[bytes], limit: int) -> bytes:
    """Change one value of one line, so that the reader behind the JSON is reached."""

    def changed(value: Any) -> Any:
        if isinstance(value, dict | list) and value and chance.random() < 0.9:
            key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
            value[key] = changed(value[key])
            return value
        if isinstance(value, str) and chance.random() < 0.7:
            text = mutate(chance, value.encode(errors="replace"), others, limit // 2)
            return text.decode(errors="replace")
        return chance.choice(_VALUES)

    lines = list(re.finditer(rb"(?m)^\{.*\}$", sample))
    try:
        line = chance.choice(lines)
        new = json.dumps(changed(json.loads(line[0]))).encode()
    except (IndexError, ValueError, RecursionError):
        return b""
    return sample[: line.start()] + new + sample[line.end() :]
