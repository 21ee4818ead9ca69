"""Input past each stated limit, under a 1 GB cap. Target: refused, with its cause, within 1 s.

Start-up is not counted. Where a limit cuts instead of refusing, the answer must come as fast.
"""

import gzip
import json
import resource
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from evals.faults import forks, work
from evals.faults.hooks import Hooks
from evals.faults.options import Options, Result
from oldhand.harnesses import stream
from oldhand.harnesses.memories import exports
from oldhand.harnesses.shared import records
from oldhand.hook.forward import MAX_PAYLOAD_BYTES
from oldhand.store.files import frontmatter, memory_file

_CAP = 10**9
_MEMORY, _RULE = ".oldhand/memory/a.md", ".oldhand/rules/recall.md"

_Case = tuple[str, str, bytes | int, list[object], str]
"""A name; a file and its content, or its size if sparse; the command; words of the refusal."""


def run(scratch: Path, options: Options) -> Result:
    seconds, misses = {}, []
    for name, path, content, command, cause in _cases():
        project, home = work.repository(scratch / "shop"), work.use_home(scratch / "home")
        forks.command(project, "list")
        file = _put(project / path, content)
        words = [file if word == "FILE" else word for word in command]
        done = forks.command(project, *words, given=file, first=_cap)
        seconds[name] = round(done.seconds, 2)
        if cause not in done.err or "Traceback" in done.err or done.status > 1:
            misses.append(f"{name}: {done.err[-200:] or 'it was taken'}")
        for folder in (project, home):
            shutil.rmtree(folder)
    with Hooks(work.use_home(scratch / "home")) as hooks:
        for name, size in (("hook", MAX_PAYLOAD_BYTES + 1), ("hook, 2 GB", 2 * _CAP)):
            with _put(scratch / "payload", size).open("rb") as given:
                began, words = time.monotonic(), [*shlex.split(hooks.command)]
                hook = subprocess.run(
                    list(map(str, words)), stdin=given, capture_output=True, preexec_fn=_cap
                )
            seconds[name] = round(time.monotonic() - began, 2)
            if hook.returncode or hook.stdout or b"larger than" not in hook.stderr:
                misses.append(f"{name}: {hook.stderr!r}")
    misses += [f"{name}: {taken} s" for name, taken in seconds.items() if taken > 1]
    return {"cases": len(seconds), "seconds_each": seconds, "misses": misses}


def _cases() -> Iterator[_Case]:
    def event(**fields: object) -> bytes:
        return json.dumps({"session": "s", "kind": "message", **fields}).encode()

    def header(text: str) -> bytes:
        return f"---\n{text}\n---\nText\n".encode()

    ingest: list[object] = ["ingest"]
    long = b"x" * (stream.MAX_LINE_CHARACTERS + 1)
    yield "line", "in", long, ingest, "longer than"
    yield "gzipped line", "in", gzip.compress(long * 2), ingest, "longer than"
    yield "nesting", "in", event(x=json.loads("[" * 101 + "]" * 101)), ingest, "nested deeper"
    yield "deep nesting", "in", b"[" * 10**7, ingest, "nested deeper"
    yield "session", "in", event(session="s" * 10**7), ingest, "at most 1000"
    yield "id", "in", event(id="s" * 10**7), ingest, "at most 1000"
    yield "text, cut", "in", event(text="some words\n" * 10**5), ingest, ""
    yield "files, cut", "in", event(files=["a.py"] * 10**6), ingest, ""
    yield "remember", "in", b"a " * 300_000, ["remember", "-"], "larger than"
    yield "remember, 2 GB", "in", 2 * _CAP, ["remember", "-"], "larger than"
    opening = json.dumps(work.transcript(work.sessions(1, 1)[0])[0]).encode() + b"\n"
    line = opening + b"x" * (records.MAX_LINE_BYTES + 1)
    yield "transcript line", "in.jsonl", line, ["backfill", "FILE"], "longer than"
    bring: list[object] = ["backfill", "FILE"]
    yield "rule to import", "a.mdc", 2 * _CAP, bring, "larger than"
    yield "its header", "a.mdc", header("a: b\n" * 100_000), bring, "longer than"
    yield "its globs", "a.mdc", header("globs: " + "{a,b}" * 1_000), bring, "more than"
    yield "export", "memories_export.zip", 2 * _CAP, bring, "larger than"
    notes = [{"id": str(n), "memory": "Text"} for n in range(exports.MAX_NOTES + 1)]
    yield "its notes", "a.json", json.dumps(notes).encode(), bring, "more than"
    yield "settings", "../home/settings.toml", 2 * _CAP, ["list"], "larger than"
    laughs = "\n".join(f"a{n + 1}: [&a{n + 1} [{f'*a{n}, ' * 9}]]" for n in range(12))
    for kind, path, command in (("memory", _MEMORY, "list"), ("rule", _RULE, "rules")):
        contents: dict[str, tuple[bytes | int, str]] = {
            "file": (memory_file.MAX_FILE_BYTES + 1, "larger than"),
            "file, 2 GB": (2 * _CAP, "larger than"),
            "header": (header("a: b\n" * frontmatter.MAX_CHARACTERS), "longer than"),
            "nesting": (header("a: " + "[" * 9_000), "nested deeper"),
            "aliases": (header(f"a0: [&a0 x]\n{laughs}"), "aliases"),
        }
        for name, (content, cause) in contents.items():
            yield f"{kind} {name}", path, content, [command], cause


def _put(file: Path, content: bytes | int) -> Path:
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("wb") as opened:
        opened.truncate(content) if isinstance(content, int) else opened.write(content)
    return file


def _cap() -> None:
    limit = resource.RLIMIT_AS if sys.platform == "linux" else resource.RLIMIT_DATA
    resource.setrlimit(limit, (_CAP, _CAP))
