"""What oldhand loads, and whom it talks to."""

import ast
import functools
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

import oldhand
from oldhand.cli.commands import server as fleet
from oldhand.errors import OldhandError
from tests.sessions import session, wrong_runner

HEAVY = {"langgraph", "langchain_core", "chromadb", "onnxruntime", "openai"}
LAYERS = [
    {"errors", "privacy", "settings", "text"},
    {"models", "hook", "ignored_files"},
    {"store", "harnesses"},
    {"rules", "llm"},
    {"signals"},
    {"audit"},
    {"tools"},
    {"agents"},
    {"engine"},
    {"team"},
    {"service"},
    {"sidecar", "integrations", "ui"},
    {"cli", "__init__", "__main__"},
]


@pytest.mark.parametrize("command, unwanted", [("--help", HEAVY | {"pydantic"}), ("list", HEAVY)])
def test_quick_commands_import_nothing_heavy(cli, monkeypatch, command, unwanted):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    imported = {
        line.split("|")[-1].strip() for line in cli(command, fresh=True).stderr.splitlines()
    }
    assert "typer" in imported and not imported & unwanted


@functools.cache
def imports():
    """Each file's path in the package, with each part of the package that it imports."""
    package, found = Path(oldhand.__file__).parent, []
    for file in package.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("oldhand"):
                for part in node.module.split(".")[1:2] or [alias.name for alias in node.names]:
                    found.append((file.relative_to(package).with_suffix(""), part, node.module))
    return found


def test_imports_point_one_way():
    layer = {name: depth for depth, names in enumerate(LAYERS) for name in names}
    assert [(f, module) for f, part, module in imports() if layer[part] > layer[f.parts[0]]] == []


def test_only_the_door_and_the_team_commands_reach_into_team():
    outside = {str(file) for file, part, _ in imports() if part == "team" != file.parts[0]}
    assert outside == {"service", "cli/commands/team", "cli/commands/server"}


def test_no_surface_makes_an_engine_of_its_own():
    users = {file for file, _, module in imports() if module == "oldhand.engine.core"}
    assert {str(f) for f in users if f.parts[0] not in ("engine", "team")} == {
        "service",
        "ui/views",  # operations, which `Service.ask` runs
    }


@pytest.fixture
def collector(monkeypatch):
    """A stand-in for LangSmith, with tracing switched on as a developer might have it."""
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(self.path)
            self.send_response(200)
            self.send_header("Content-Length", "2")
            self.end_headers()
            self.wfile.write(b"{}")

        do_GET = do_PATCH = do_POST

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("LANGSMITH_TRACING", "true")
        monkeypatch.setenv("LANGSMITH_API_KEY", "dummy")
        monkeypatch.setenv("LANGSMITH_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        yield received
        server.shutdown()


def test_inherited_tracing_uploads_nothing(cli, collector):
    cli("ingest", input=wrong_runner() + session(), fresh=True)
    assert collector == []
    traced = "from langchain_core.runnables import RunnableLambda; RunnableLambda(str).invoke(1)"
    wait = "from langchain_core.tracers.langchain import wait_for_all_tracers as w; w()"
    subprocess.run([sys.executable, "-c", f"{traced}\n{wait}"], check=True, capture_output=True)
    assert collector, "the stand-in would not have noticed"


def test_with_the_model_cached_python_opens_no_connection(embeddings, repo):
    program = """
import os, sys
def watch(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        os._exit(7)
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"))
os.environ.pop("ORT_DISABLE_TELEMETRY", None)
sys.addaudithook(watch)
from oldhand import Oldhand
memory = Oldhand()
memory.remember("Deploy only from tags")
assert memory.observe({"session": "s", "kind": "task", "text": "Deploy from a tag"})
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=repo, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "1\n"), done.stderr


def test_only_the_server_needs_the_fleet_extra(monkeypatch):
    package = Path(oldhand.__file__).parent
    extra = re.compile(r"^\s*(from|import) (dbos|psycopg|prometheus_client|sqlalchemy)", re.M)
    users = [file for file in package.rglob("*.py") if extra.search(file.read_text("utf-8"))]
    assert {file.parent.name for file in users} == {"server"}
    monkeypatch.setitem(sys.modules, "dbos", None)
    with pytest.raises(OldhandError, match="needs the `fleet` extra: pip install"):
        fleet.work(1)
