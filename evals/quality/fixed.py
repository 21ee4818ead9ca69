"""The yardstick: keep by keyword, inject the three nearest. It has oldhand's command line.

It shares oldhand's embedding model and nothing else, so that differences come from the method.
"""

import argparse
import json
import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from oldhand.store.index.embeddings import Embedder, load_embedder

Record = dict[str, Any]

DEPTH = 3
ALREADY_KEPT = 0.9
DUPLICATE = 0.8
KEYWORDS = ("always", "never", "don't", "do not", "instead", "prefer", "from now on", "remember")

_KEYWORD = re.compile(rf"\b(?:{'|'.join(KEYWORDS)})\b", re.IGNORECASE)


class Shelf:
    def __init__(self, embedder: Embedder, memories: list[Record]) -> None:
        self.memories = memories
        self._embed = embedder.embed
        self._vectors = [self._embed(memory["body"]) for memory in memories]

    def nearest(self, text: str) -> list[Record]:
        if not self.memories:
            return []
        likeness = np.stack(self._vectors) @ self._embed(text)
        return [self.memories[place] for place in np.argsort(-likeness)[:DEPTH]]

    def add(self, type: str, body: str) -> None:
        vector = self._embed(body)
        if all(vector @ other < ALREADY_KEPT for other in self._vectors):
            self.memories.append(_memory(f"{type}-{len(self.memories)}", type, body))
            self._vectors.append(vector)

    def duplicates(self) -> Iterator[Record]:
        for (one, u), (other, v) in combinations(zip(self.memories, self._vectors, strict=True), 2):
            if u @ v > DUPLICATE:
                yield {"problem": "duplicate", "memories": [one["name"], other["name"]]}


def worth_keeping(events: list[Record]) -> Iterator[tuple[str, str]]:
    talk = [(e["kind"], e.get("text", "")) for e in events if e["kind"] in ("task", "message")]
    for kind, text in talk[1:]:
        if kind == "task" and _KEYWORD.search(text):
            yield "feedback", text[:600]
    if talk:
        yield "task", f"{talk[0][1][:300]}\n{talk[-1][1][:600]}"
    runs = (e for e in events if "command" in e and e["kind"] in ("tool_failure", "tool_result"))
    for run, next_run in pairwise(runs):
        if run["kind"] == "tool_failure" != next_run["kind"] and run.get("output"):
            yield "lesson", f"{_failure(run)} Then worked: {next_run['command'][:120]}"


def ingest(shelf: Shelf, *, learn: bool) -> None:
    histories, told = defaultdict(list), defaultdict(set)
    for line in sys.stdin:
        event = json.loads(line)
        session, news = event["session"], []
        histories[session].append(event)
        if event["kind"] in ("task", "tool_failure"):
            nearest = shelf.nearest(event.get("text") or _failure(event))
            news = [memory for memory in nearest if memory["name"] not in told[session]]
            told[session].update(memory["name"] for memory in news)
        elif event["kind"] == "session_end" and learn:
            for type, body in worth_keeping(histories.pop(session)):
                shelf.add(type, body)
        context = "\n".join(memory["body"] for memory in news)
        print(json.dumps({"session": session, "memories": news, "context": context}), flush=True)


def written_by_hand(folder: Path) -> Iterator[Record]:
    for file in sorted(folder.rglob("*.md")):
        if file.name == "MEMORY.md":
            continue
        lines = file.read_text("utf-8").splitlines(keepends=True)
        names = [line[5:].strip() for line in lines if line.startswith("name:")]
        prose = (x for x in lines if x != "---\n" and not x.startswith(("name:", "type:")))
        yield _memory(names[0] if names else file.stem, "project", "".join(prose), str(file))


def _memory(name: str, type: str, body: str, file: str | None = None) -> Record:
    return {"name": name, "type": type, "description": "", "body": body, "file": file}


def _failure(event: Record) -> str:
    return f"{event.get('command', '')[:100]} failed: {event.get('output', '')[-160:]}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-C", dest="root", type=Path, required=True)
    parser.add_argument("command", choices=("ingest", "list", "audit"))
    parser.add_argument("--no-reflect", action="store_true")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    saved = options.root / ".git" / "fixed-pipeline.json"
    memories = json.loads(saved.read_bytes()) if saved.exists() else []
    memories += written_by_hand(options.root / ".oldhand" / "memory")
    if options.command == "list":
        print(json.dumps(memories))
        return
    embedder = load_embedder(os.environ.get("OLDHAND_EMBEDDINGS", ""))
    shelf = Shelf(embedder or sys.exit("the fixed pipeline needs an embedding model"), memories)
    if options.command == "audit":
        print(json.dumps(list(shelf.duplicates())))
    else:
        ingest(shelf, learn=not options.no_reflect)
        saved.write_text(json.dumps([memory for memory in shelf.memories if not memory["file"]]))


if __name__ == "__main__":
    main()
