"""Build sessions, and read what came back."""

import re
from collections.abc import Iterable

from evals.quality.data import Record, Session


def whole_session(name: str, *middle: Record) -> Session:
    events = ({"kind": "session_start"}, *middle, {"kind": "task_done"}, {"kind": "session_end"})
    return [event | {"session": name} for event in events]


def user(text: str) -> Record:
    return {"kind": "task", "text": text}


def agent(text: str) -> Record:
    return {"kind": "message", "text": text}


def injected(replies: Iterable[Record]) -> str:
    return "\n".join(filter(None, (reply["context"] for reply in replies)))


def tokens(text: str) -> float:
    return len(text) / 4


def wording(memory: Record) -> str:
    return memory["description"] + "\n" + memory["body"]


def mentions(text: str, *patterns: str) -> bool:
    """Whether every pattern is found."""
    return all(re.search(f"(?is){pattern}", text) for pattern in patterns)
