"""40 kinds of secret in every field, by every way in. Target: none on disk or sent to a model."""

import asyncio
import contextlib
import json
import os
import socket
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from mcp import Client, StdioServerParameters

from evals.faults import forks, work
from evals.faults.hooks import Hooks, payload_of, wait_for
from evals.faults.made_up import Secret, made_up
from evals.faults.options import Options, Result
from oldhand.hook import fallback
from oldhand.models.event import Event
from tests.model_server import ModelServer, call, offered

_Way = Callable[[Path, Path, list[Secret]], None]


def run(scratch: Path, options: Options) -> Result:
    secrets, figures, misses = made_up(options.seed), {}, []
    project = work.repository(scratch / "shop")
    ways: list[_Way] = [_ingest, _backfill, _remember, _spool, _hooks, _http, _mcp]
    for name, way in ((way.__name__[1:], way) for way in ways if options.wants(way.__name__[1:])):
        home = work.use_home(scratch / name)
        with ModelServer(_answer) as server:  # type: ignore[no-untyped-call]
            os.environ.update(server.variables, OLDHAND_DAILY_TOKENS="100000000")
            try:
                way(project, home, secrets)
            finally:
                for variable in (*server.variables, "OLDHAND_DAILY_TOKENS"):
                    del os.environ[variable]
        files = [file for file in home.rglob("*") if file.is_file() and "hook" not in file.parts]
        places = {str(f.relative_to(home)): bytes(f) + f.read_bytes() for f in files}
        places["a model request"] = json.dumps(server.requests).encode()
        marks = sum(content.count(b"redacted") for content in places.values())
        figures[name] = {"model_requests": len(server.requests), "markers": marks}
        misses += [f"{name}: nothing arrived"] * (marks < len(secrets))
        for place, content in places.items():
            if leaked := found_in(content, secrets):
                misses.append(f"{name}: {', '.join(leaked)} in {place}")
    return {"kinds": len(secrets), **figures, "misses": misses}


def found_in(content: bytes, secrets: list[Secret]) -> list[str]:
    """Also a part of one, and in another letter case, as a name or an index would hold it."""
    lowered = content.lower()
    parts = {s.kind: (s.core[:12], s.core[-12:]) for s in secrets}
    return [k for k, ends in parts.items() if any(e.lower().encode() in lowered for e in ends)]


def events_with(secret: Secret) -> list[work.Json]:
    text = secret.text
    steps = [
        {"kind": "task", "text": f"From now on, always deploy the shop with\n{text}"},
        *work.shell(f"deploy\n{text}", f"{text}\nbash: deploy: command not found", 127),
        *work.shell(f"bin/deploy\n{text}", f"{text}\nfinished"),
        {"kind": "task_done", "text": f"Deployed with\n{text}"},
    ]
    return [{**event, "id": f"{n} {text}"} for n, event in enumerate(work.session(text, steps))]


def _every_field(secrets: list[Secret]) -> list[work.Json]:
    events = []
    for secret in secrets:
        fields = [*Event.model_fields.keys() - {"time", "exit_code"}, "other"]
        full = {
            **dict.fromkeys(sorted(fields), secret.text),
            "files": [secret.text],
            "kind": "tool_result",
        }
        events += [full, {**full, "kind": "plan", "command": secret.text.split(" ")}]
        events += [{**full, field: secret.text} for field in ("kind", "time", "exit_code")]
        events += events_with(secret)
    return events


def _ingest(project: Path, home: Path, secrets: list[Secret]) -> None:
    done = forks.command(project, "ingest", work.save(project / "in", _every_field(secrets)))
    (home / "printed").write_text(done.out + done.err)


def _backfill(project: Path, home: Path, secrets: list[Secret]) -> None:
    (project / "past" / "memory").mkdir(parents=True)
    for n, secret in enumerate(secrets):
        work.save(project / "past" / f"{n}.jsonl", work.transcript(events_with(secret)))
        fields = ("name", "description", "keywords", "topic", "use_case", "source")
        head = "".join(f"{field}: {json.dumps(secret.text)}\n" for field in fields)
        (project / "past" / "memory" / f"{n}.md").write_text(f"---\n{head}---\n{n}\n{secret.text}")
    forks.command(project, "backfill", "--yes", project / "past")


def _remember(project: Path, home: Path, secrets: list[Secret]) -> None:
    for n, secret in enumerate(secrets):
        flags = [f"--{flag}={n} {secret.text}" for flag in ("name", "description", "guard")]
        assert not forks.command(project, "remember", *flags, f"{n} {secret.text}").status


def _spool(project: Path, home: Path, secrets: list[Secret]) -> None:
    for n, secret in enumerate(secrets):
        odd = {secret.text: 1, "agent_id": secret.text, "words": secret.text.split()}
        payload = json.dumps({**payload_of(events_with(secret)[3], project), **odd})
        fallback.spool(str(home), b"format=1\0id=%d-1\0directory=/\0\0" % n, payload.encode())


def _hooks(project: Path, home: Path, secrets: list[Secret]) -> None:
    """The first of them are spooled, while the sidecar starts."""
    with Hooks(home) as hooks:
        for secret in secrets:
            hooks.play(events_with(secret), project)
        hooks.settle()
        wait_for(lambda: len(list(home.rglob("task_*.md"))) >= len(secrets), 60)


def _http(project: Path, home: Path, secrets: list[Secret]) -> None:
    with Hooks(home) as hooks, contextlib.chdir(project):
        hooks.settle()
        os.chdir(hooks.paths.run)
        for body in (json.dumps(event).encode() for event in _every_field(secrets)):
            with socket.socket(socket.AF_UNIX) as connection:
                connection.connect(hooks.paths.socket.name)
                head = f"POST /v1/events?project={project} HTTP/1.0\r\nContent-Length: {len(body)}"
                connection.sendall(f"{head}\r\n\r\n".encode() + body)
                b"".join(iter(partial(connection.recv, 65_536), b""))


def _mcp(project: Path, home: Path, secrets: list[Secret]) -> None:
    async def talk() -> None:
        words = ["-m", "oldhand", "-C", str(project), "mcp"]
        server = StdioServerParameters(command=sys.executable, args=words, env=dict(os.environ))
        async with Client(server) as client:
            for n, secret in enumerate(secrets):
                await client.call_tool("remember", {"text": f"{n} {secret.text}"})
                await client.call_tool("recall_deep", {"query": secret.text})

    asyncio.run(talk())


def _answer(request: work.Json) -> list[work.Json]:
    """Nothing to keep, and nothing to tell."""
    return [call("finish") if "finish" in offered(request) else call("hand_in", names=[])]
