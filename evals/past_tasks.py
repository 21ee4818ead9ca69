"""Replay recorded sessions. Before each, ask for the past tasks most like its request.

`python -m evals.past_tasks RUNS` prints a JSON line for each project in RUNS (`NAME.jsonl.gz`, as
events) and one for all. A request counts if an earlier session edited one of the files that it went
on to edit, and is a hit if such a session is among the top 3. MiniLM alone and BM25 alone search
the same summaries, each with the whole request and with its first line; the best of the four is
the peer. The replay also counts the events that end before any search.
"""

import argparse
import gzip
import itertools
import json
import sqlite3
import subprocess
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

from oldhand.engine.core import Engine
from oldhand.models.event import Event
from oldhand.models.memory import Memory
from oldhand.settings import Settings
from oldhand.signals.session import Session
from oldhand.store.index.embeddings import Vector, load_embedder
from oldhand.text.terms import terms
from oldhand.tools.deep import deep

TOP = 3


class Baselines:
    def __init__(self) -> None:
        embedder = load_embedder("")
        assert embedder, "the embedding model is needed"
        self._embed = embedder.embed
        self._vectors: dict[str, Vector] = {}
        self._text = sqlite3.connect(":memory:")
        self._text.execute(
            "CREATE VIRTUAL TABLE words USING fts5 (key UNINDEXED, title, body, tokenize=porter)"
        )

    def add(self, task: Memory) -> None:
        self._vectors[task.key] = self._embed(f"{task.description}\n{task.body}")
        title, body = (" ".join(terms(t)) for t in (f"{task.name} {task.description}", task.body))
        self._text.execute("INSERT INTO words VALUES (?, ?, ?)", (task.key, title, body))

    def minilm(self, query: str) -> list[str]:
        asked = self._embed(query)
        return sorted(self._vectors, key=lambda key: -float(self._vectors[key] @ asked))[:TOP]

    def bm25(self, query: str) -> list[str]:
        words = " OR ".join(f'"{term}"' for term in set(terms(query, query=True))) or '""'
        found = "SELECT key FROM words(?) ORDER BY bm25(words, 0, 3, 1) LIMIT ?"
        return [key for (key,) in self._text.execute(found, (words, TOP))]


def sessions_in(file: Path) -> list[list[Event]]:
    with gzip.open(file, "rt", encoding="utf-8") as lines:
        events = (Event.parse(json.loads(line)) for line in lines)
        return [list(own) for _, own in itertools.groupby(events, lambda event: event.session)]


def replay(sessions: list[list[Event]], engine: Engine) -> Counter[str]:
    counts, baselines, edited = Counter[str](), Baselines(), dict[str, set[str]]()
    for events in sessions:
        session = Session(events[0].session, events, str(engine.store.project.root), engine.rules)
        wanted = {key for key, files in edited.items() if files.intersection(session.edited)}
        if wanted:
            request, title = session.request, session.request.split("\n")[0]
            answers = {
                "oldhand": [hit.memory.key for hit in deep(engine.store, request, TOP)],
                "minilm": baselines.minilm(request),
                "minilm_first_line": baselines.minilm(title),
                "bm25": baselines.bm25(request),
                "bm25_first_line": baselines.bm25(title),
            }
            counts.update(["requests", *(name for name, top in answers.items() if wanted & {*top})])
        for event in events:
            engine.observe(event)
        searched = {t.number for t in engine.store.injections.traces(session.name) if t.attention}
        counts.update(events=len(events), searched=len(searched))
        for task in engine.reflect([session.name]).created:
            if (memory := engine.store.index.catalog.by_key[task.key]).type == "task":
                edited[memory.key] = set(session.edited)
                baselines.add(memory)
    return counts


def figures(project: str, counts: Counter[str]) -> str:
    names = ("oldhand", "minilm", "minilm_first_line", "bm25", "bm25_first_line")
    ours, *peers = shares = [counts[name] / max(counts["requests"], 1) for name in names]
    return json.dumps(
        {
            "project": project,
            "requests": counts["requests"],
            **{name: round(share, 3) for name, share in zip(names, shares, strict=True)},
            "points_over_the_best_peer": round(100 * (ours - max(peers)), 1),
            "short_circuited": round(1 - counts["searched"] / counts["events"], 3),
        }
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path, metavar="RUNS")
    total = Counter[str]()
    for file in sorted(parser.parse_args().runs.glob("*.jsonl.gz")):
        with tempfile.TemporaryDirectory() as scratch:
            subprocess.run(["git", "init", "-q", f"{scratch}/project"], check=True)
            settings = Settings(Path(scratch, "home"))
            with closing(Engine(Path(scratch, "project"), settings, waits=True)) as engine:
                counts = replay(sessions_in(file), engine)
        print(figures(file.name.split(".")[0], counts), flush=True)
        total += counts
    print(figures("all", total))


if __name__ == "__main__":
    main()
