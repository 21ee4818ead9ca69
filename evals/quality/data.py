"""Read a data folder. `evals/data/README.md` describes the layout."""

import gzip
import json
from pathlib import Path
from typing import Any

Record = dict[str, Any]
Session = list[Record]

SHIPPED = Path(__file__).resolve().parents[1] / "data"
_STACKS = SHIPPED.parent / "stacks"


def records(file: Path) -> list[Any]:
    content = file.read_bytes()
    lines = (gzip.decompress(content) if file.suffix == ".gz" else content).splitlines()
    return [json.loads(line) for line in lines if line.strip()]


def sessions_in(file: Path) -> list[Session]:
    by_name: dict[str, Session] = {}
    for event in records(file):
        by_name.setdefault(event["session"], []).append(event)
    return list(by_name.values())


def recordings(data: Path) -> dict[str, Path]:
    """Each project's file of events."""
    folder = _STACKS / "recorded" if data == SHIPPED else data / "runs"
    files = sorted(file for file in folder.iterdir() if ".jsonl" in file.suffixes)
    return {file.name.partition(".")[0]: file for file in files}


def labelled_traps(data: Path) -> list[Record]:
    return records((_STACKS if data == SHIPPED else data) / "traps.jsonl")
